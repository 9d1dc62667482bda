"""AIMA's samplers, and the standard errors of their estimates."""

"""Domains, variables, propositions, tables, and the interface that every model shares."""

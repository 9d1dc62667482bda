"""Influence diagrams, classical and quantum-like."""

"""What a quantum query returns: its formula, arithmetic on it, and its derivation."""

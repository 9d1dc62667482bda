"""How far a fit can be trusted: identifiability, intervals and the bootstrap."""

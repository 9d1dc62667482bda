"""Classical probability: the full joint model, Bayesian networks, and their samplers."""

"""Learning a network's tables from a frame."""

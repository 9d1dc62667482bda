"""Finding the parameters that fit best."""

"""Comparing models on the same data, and tests of why no joint fits."""

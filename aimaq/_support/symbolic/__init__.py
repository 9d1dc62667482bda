"""Work on sympy's formulas: shortening them, and telling whether two are equal."""

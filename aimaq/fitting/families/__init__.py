"""One family for each theory, and the family of any model that is written with symbols."""

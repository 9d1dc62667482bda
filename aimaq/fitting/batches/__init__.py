"""Each theory's answers for a whole batch of values of its numbers, with their derivatives."""

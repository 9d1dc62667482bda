"""What was observed: tables of answers, and how to read them from a frame."""

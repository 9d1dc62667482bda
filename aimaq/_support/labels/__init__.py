"""Reading dicts and pandas objects by their labels."""

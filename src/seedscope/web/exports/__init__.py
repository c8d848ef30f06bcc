"""A batch's results as a download."""

"""A photo's analysis, and its stored result."""

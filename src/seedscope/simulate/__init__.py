"""Rendered scenes with exact truth, for training, tests and examples."""

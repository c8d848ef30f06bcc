"""A batch's settings, uploads and progress."""

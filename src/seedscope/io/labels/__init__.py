"""Labelled photos, read from and written to the formats of labelling tools."""

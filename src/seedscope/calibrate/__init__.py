"""Millimetres and true colour, from a disc, a printed sheet, a lens profile or a DPI."""

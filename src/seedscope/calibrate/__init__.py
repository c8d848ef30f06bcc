"""Millimetres and true colour, from whatever lies in the photo or is known of it."""

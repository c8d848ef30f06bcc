"""Identities across frames: which detection is which seed, and when it counts."""

"""Multi-object tracking: which detection is which seed, and when it counts."""

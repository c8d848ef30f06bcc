"""Sub-pixel edges, shape, colour and millimetres: plain functions on arrays and outlines."""

"""Grading grain with no teaching: whole, broken or impurity, and the defects of milled rice."""

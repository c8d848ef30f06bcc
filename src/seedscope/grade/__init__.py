"""Grading grain with no teaching: whole, broken or impurity, and the defects of milled rice."""

from seedscope.grade.sorting import Sorting, sort_objects

__all__ = ["Sorting", "sort_objects"]

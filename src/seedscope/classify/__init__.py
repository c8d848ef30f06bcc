"""Classes of seeds that users teach from their own photos."""

from seedscope.classify.model import ClassModel, load_classes

__all__ = ["ClassModel", "load_classes"]

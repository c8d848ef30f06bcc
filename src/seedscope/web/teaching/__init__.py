"""Classes and detectors that are learnt from a project's photos."""

"""Many photos on an executor, with resume."""

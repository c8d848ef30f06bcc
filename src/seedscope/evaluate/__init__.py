"""How well a model agrees with a lab's labels, counts and readings, and what it costs."""

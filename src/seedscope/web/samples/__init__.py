"""A batch's samples: their pooled results, their strays and their certificates."""

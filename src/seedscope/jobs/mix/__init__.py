"""The make-up of a seed mix: shares, the recipe, and whether a series of samples drifts."""

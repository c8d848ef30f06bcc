"""From grains and a stalk map to whole panicles: their paths, branches, totals and ripeness."""

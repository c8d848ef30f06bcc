"""Looking at a result, and correcting it."""

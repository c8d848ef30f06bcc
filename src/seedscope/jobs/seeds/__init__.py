"""The seeds job: count and measure loose seeds."""

"""The printed sheet: its layout, its PDF, finding it in a photo, and camera profiles."""

"""Files into data and back: photos, video, typed tables and label formats."""

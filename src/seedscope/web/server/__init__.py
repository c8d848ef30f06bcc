"""The processes: the web server, and the workers with their supervisor."""

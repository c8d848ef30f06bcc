"""The bodies of the published networks, written from their descriptions."""

"""Photos into samples, and samples into groups: for the tables, the exports and the web app."""

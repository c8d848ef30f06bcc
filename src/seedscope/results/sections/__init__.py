"""A module for each job that has a part in the report, with `sections(run) -> list[Section]`."""

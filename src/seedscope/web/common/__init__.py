"""What every feature uses: access, files, tasks and wording."""

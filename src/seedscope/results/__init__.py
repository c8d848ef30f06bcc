"""The results folder: tables, overlays, the report and exports."""

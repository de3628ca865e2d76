"""The report: a page, and a module for each of its sections."""

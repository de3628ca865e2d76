"""The report of a prevalence study: its figures, and a module for each part."""

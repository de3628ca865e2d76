"""Studies: their keys, how they are loaded, and what each job is told. Light enough for the Snakefile to import."""

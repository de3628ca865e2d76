"""What the prevalence rules run: read files, call the statistics, write files."""

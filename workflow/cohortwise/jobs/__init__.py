"""What the rules run. Each module has `run(job)`, which reads files, calls the statistics and writes files."""

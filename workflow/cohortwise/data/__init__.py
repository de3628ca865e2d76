"""From source files to the locked table."""

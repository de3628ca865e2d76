"""Reading and checking the tables that users bring."""

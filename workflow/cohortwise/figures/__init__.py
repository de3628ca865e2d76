"""Figures. Each function takes frames or arrays and returns a matplotlib Figure."""

"""Ranks of units with their uncertainty. Rank 1 is the lowest value throughout."""

"""Predicting TB prevalence where no survey exists, after Alba and others (2018)."""

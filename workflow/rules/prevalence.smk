"""The prevalence studies."""

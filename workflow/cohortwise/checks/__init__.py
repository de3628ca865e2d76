"""Statistics of fitted models: summaries, predictive checks, comparison and forecasts."""

"""The count models: their parameters, priors and simulation. Their densities are the programs in stan/."""

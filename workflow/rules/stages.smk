# Targets that stop after a stage, as in `snakemake --cores 2 fit`.


rule lock:
    """The locked tables."""
    input:
        expand(locked(), study=PLAN.studies),


rule explore:
    """Descriptions and prior predictive checks."""
    input:
        expand(tables("coverage"), study=PLAN.rates),


rule fit:
    """The fits and their posterior tables."""
    input:
        expand(tables("posterior"), study=PLAN.rates),
        [f"results/{name}/fits/{model}.nc" for name, study in PLAN.rates.items() for model in study.models],
        expand("results/{study}/fits/bayesian.nc", study=PLAN.prevalence),


rule check:
    """Predictive checks and the comparison of models."""
    input:
        expand(tables("comparison", "ppc"), study=PLAN.rates),
        expand(tables("r_squared"), study=PLAN.prevalence),


rule rank:
    """League tables."""
    input:
        expand(tables("ranks"), study=PLAN.rates),


rule recovery:
    """Parameter recovery."""
    input:
        expand(tables("recovery"), study=PLAN.having("recovery")),


rule calibration:
    """Simulation-based calibration."""
    input:
        expand(tables("calibration"), study=PLAN.having("calibration")),


rule sensitivity:
    """Sensitivity arms, scaled priors and maximum likelihood."""
    input:
        expand(tables("prior_sensitivity"), study=PLAN.rates),
        expand(tables("sensitivity"), study=PLAN.having("arms")),


rule forecast:
    """Out-of-sample checks."""
    input:
        expand(tables("forecast"), study=PLAN.having("time")),


rule report:
    """The reports."""
    input:
        expand("results/{study}/report.html", study=PLAN.studies),

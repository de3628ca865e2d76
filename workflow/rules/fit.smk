# Needs a locked table. Makes a fit for each model, and the tables of their posteriors.


rule fit_model:
    """One model, for a study or for one of its arms or folds."""
    input:
        locked("results/{variant}"),
        compiled("results/{variant}/fits/{model}.nc"),
    output:
        "results/{variant}/fits/{model}.nc",
    log:
        "results/{variant}/logs/fit_{model}.log",
    benchmark:
        "results/{variant}/logs/fit_{model}.tsv"
    # The study's own fits come before those of its arms and folds, since all its checks wait for them.
    priority: lambda wildcards: 1 if "/" in wildcards.variant else 2
    conda:
        ENVIRONMENT
    threads: lambda wildcards: PLAN.fit_threads(wildcards.variant, local_cores())
    resources:
        mem_mb=doubling(4000),
        runtime=doubling(60),
    params:
        job=lambda wildcards: PLAN.fit_job(wildcards.variant, wildcards.model),
    shell:
        JOB


rule summarise_fits:
    """Parameters, unit effects, unit rates and diagnostics."""
    input:
        locked(),
        fits(),
    output:
        tables("posterior", "unit_effects", "unit_rates", "population_rate", "diagnostics", "priors"),
    log:
        "results/{study}/logs/summarise.log",
    benchmark:
        "results/{study}/logs/summarise.tsv"
    conda:
        ENVIRONMENT
    resources:
        mem_mb=doubling(4000),
        runtime=doubling(20),
    params:
        job=lambda wildcards: PLAN.job("jobs.summarise", wildcards.study, "models"),
    shell:
        JOB

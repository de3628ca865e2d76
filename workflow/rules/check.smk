# Needs the fits. Makes the posterior predictive checks and the comparison of models.


rule predictive_checks:
    """Replicate the table from one fit."""
    input:
        locked(),
        "results/{study}/fits/{model}.nc",
    output:
        [
            f"results/{{study}}/parts/{{model}}/ppc_{part}.csv"
            for part in ("statistics", "replicates", "rows", "densities")
        ],
    log:
        "results/{study}/logs/ppc_{model}.log",
    benchmark:
        "results/{study}/logs/ppc_{model}.tsv"
    conda:
        ENVIRONMENT
    resources:
        mem_mb=doubling(4000),
        runtime=doubling(20),
    params:
        job=lambda wildcards: PLAN.job(
            "jobs.ppc", wildcards.study, "seed", "better", "checks.tail_rate", model=wildcards.model
        ),
    shell:
        JOB


rule leave_one_out:
    """PSIS-LOO and DIC for one fit, with exact refits for a few hard rows."""
    input:
        locked(),
        "results/{study}/fits/{model}.nc",
        compiled("results/{study}/parts/{model}/loo.csv"),
    output:
        "results/{study}/parts/{model}/loo.csv",
    log:
        "results/{study}/logs/loo_{model}.log",
    benchmark:
        "results/{study}/logs/loo_{model}.tsv"
    priority: 2
    conda:
        ENVIRONMENT
    resources:
        mem_mb=doubling(4000),
        runtime=doubling(60),
    params:
        job=lambda wildcards: PLAN.job("jobs.loo", wildcards.study, "seed", "checks.max_refits", model=wildcards.model),
    shell:
        JOB


rule compare_models:
    """Gather the checks into tables."""
    input:
        locked(),
        lambda wildcards: expand(
            "results/{{study}}/parts/{model}/{part}.csv",
            model=models_of(wildcards),
            part=["loo", "ppc_statistics", "ppc_rows"],
        ),
    output:
        tables("comparison", "loo_rows", "ppc", "ppc_by_size"),
    log:
        "results/{study}/logs/compare.log",
    benchmark:
        "results/{study}/logs/compare.tsv"
    conda:
        ENVIRONMENT
    resources:
        mem_mb=doubling(2000),
        runtime=doubling(20),
    params:
        job=lambda wildcards: PLAN.job("jobs.compare", wildcards.study, "models"),
    shell:
        JOB

# Needs the source files. Makes the locked table, which is all that later stages read, and describes it.


rule lock_table:
    """Filter, standardise and fingerprint."""
    input:
        lambda wildcards: source_files(wildcards.study),
    output:
        locked(),
        tables("attrition", "dropped_rows", "removed_units", "flags"),
    log:
        "results/{study}/logs/lock.log",
    benchmark:
        "results/{study}/logs/lock.tsv"
    priority: 3
    conda:
        ENVIRONMENT
    resources:
        mem_mb=doubling(2000),
        runtime=doubling(20),
    params:
        job=lambda wildcards: PLAN.lock_job(wildcards.study),
    shell:
        JOB


rule lock_variant:
    """The same for an arm or a fold, once the study's own table has locked."""
    input:
        lambda wildcards: source_files(wildcards.study),
        "results/{study}/lock.json",
    output:
        locked("results/{study}/{part}"),
    log:
        "results/{study}/{part}/logs/lock.log",
    benchmark:
        "results/{study}/{part}/logs/lock.tsv"
    wildcard_constraints:
        part=f"(?:arms|folds)/{NAME_PATTERN}",
    priority: 3
    conda:
        ENVIRONMENT
    resources:
        mem_mb=doubling(2000),
        runtime=doubling(20),
    params:
        job=lambda wildcards: PLAN.lock_job(f"{wildcards.study}/{wildcards.part}"),
    shell:
        JOB


rule explore_table:
    """Correlations, coverage and prior predictive checks."""
    input:
        locked(),
    output:
        tables("correlations", "vif", "coverage", "prior_predictive"),
        "results/{study}/parts/prior_replicates.csv",
    log:
        "results/{study}/logs/explore.log",
    benchmark:
        "results/{study}/logs/explore.tsv"
    conda:
        ENVIRONMENT
    resources:
        mem_mb=doubling(2000),
        runtime=doubling(20),
    params:
        job=lambda wildcards: PLAN.job(
            "jobs.explore",
            wildcards.study,
            "seed",
            "better",
            "checks.tail_rate",
            models=[PLAN.rates[wildcards.study].model_settings(model) for model in models_of(wildcards)],
        ),
    shell:
        JOB

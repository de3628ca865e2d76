# Needs the fits. Makes the recovery and calibration studies.


rule run_replicates:
    """Snakemake deletes the outputs of a job that it reruns, so this declares a marker and stores replicates elsewhere."""
    input:
        locked(),
        lambda wildcards: ["results/{study}/fits/{model}.nc"] if wildcards.kind == "recovery" else [],
        compiled("results/{study}/parts/{model}/{kind}_{span}.done"),
    output:
        "results/{study}/parts/{model}/{kind}_{span}.done",
    log:
        "results/{study}/logs/{kind}/{model}_{span}.log",
    benchmark:
        "results/{study}/logs/{kind}/{model}_{span}.tsv"
    wildcard_constraints:
        kind=one_of(KINDS),
        span=r"\d+-\d+",
    conda:
        ENVIRONMENT
    resources:
        mem_mb=doubling(2000),
        runtime=doubling(60),
    params:
        job=lambda wildcards: PLAN.job(
            "jobs.replicates",
            wildcards.study,
            span=wildcards.span,
            series=series(PLAN.rates[wildcards.study], wildcards.kind, wildcards.model),
        ),
    shell:
        JOB


rule summarise_recovery:
    """Bias, RMSE and coverage."""
    input:
        locked(),
        batch_files("recovery"),
    output:
        tables("recovery", "recovery_replicates"),
    log:
        "results/{study}/logs/recovery.log",
    benchmark:
        "results/{study}/logs/recovery.tsv"
    conda:
        ENVIRONMENT
    resources:
        mem_mb=doubling(4000),
        runtime=doubling(20),
    params:
        job=lambda wildcards: PLAN.job(
            "jobs.recovery",
            wildcards.study,
            kind="recovery",
            wanted=wanted_series(PLAN.rates[wildcards.study], "recovery"),
        ),
    shell:
        JOB


rule summarise_calibration:
    """Tests and ECDF bands of the ranks."""
    input:
        locked(),
        batch_files("calibration"),
    output:
        tables("calibration", "calibration_ecdf", "calibration_replicates"),
    log:
        "results/{study}/logs/calibration.log",
    benchmark:
        "results/{study}/logs/calibration.tsv"
    conda:
        ENVIRONMENT
    resources:
        mem_mb=doubling(4000),
        runtime=doubling(20),
    params:
        job=lambda wildcards: PLAN.job(
            "jobs.recovery",
            wildcards.study,
            kind="calibration",
            wanted=wanted_series(PLAN.rates[wildcards.study], "calibration"),
        ),
    shell:
        JOB

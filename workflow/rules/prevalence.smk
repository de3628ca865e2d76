# Needs the source files of a prevalence study. Makes its locked database, fits, tables and report.

DATABASE = [*locked(PREVALENCE), f"{PREVALENCE}/locked_later.csv", f"{PREVALENCE}/locked_panel.csv"]


wildcard_constraints:
    prevalence=one_of(PLAN.prevalence),


rule lock_prevalence:
    """Compile surveys and predictors, and fingerprint them."""
    input:
        lambda wildcards: source_files(wildcards.prevalence),
    output:
        DATABASE,
        prevalence_tables("lock"),
    log:
        "results/{prevalence}/logs/lock.log",
    benchmark:
        "results/{prevalence}/logs/lock.tsv"
    conda:
        ENVIRONMENT
    resources:
        mem_mb=doubling(2000),
        runtime=doubling(20),
    params:
        job=lambda wildcards: PLAN.job(
            "prevalence.jobs.lock",
            wildcards.prevalence,
            "compilation",
            sources=PLAN.source_digests(wildcards.prevalence),
        ),
    shell:
        JOB


rule fit_prevalence:
    """The Bayesian model."""
    input:
        DATABASE,
        compiled("results/{prevalence}/fits/bayesian.nc", "prevalence"),
    output:
        "results/{prevalence}/fits/bayesian.nc",
        prevalence_tables("fit"),
    log:
        "results/{prevalence}/logs/fit.log",
    benchmark:
        "results/{prevalence}/logs/fit.tsv"
    conda:
        ENVIRONMENT
    resources:
        mem_mb=doubling(2000),
        runtime=doubling(60),
    params:
        job=prevalence_job("fit", "bayesian", "sampling", "seed", program="prevalence"),
    shell:
        JOB


rule estimate_prevalence:
    """Selection, odds ratios, and the test on later surveys."""
    input:
        DATABASE,
        "results/{prevalence}/fits/bayesian.nc",
    output:
        prevalence_tables("estimate"),
    log:
        "results/{prevalence}/logs/estimate.log",
    benchmark:
        "results/{prevalence}/logs/estimate.tsv"
    conda:
        ENVIRONMENT
    resources:
        mem_mb=doubling(2000),
        runtime=doubling(20),
    params:
        job=prevalence_job("estimate", "models", "predictors"),
    shell:
        JOB


rule validate_prevalence:
    """Leave out each row and each country, selecting and fitting afresh."""
    input:
        DATABASE,
        compiled("results/{prevalence}/tables/r_squared.csv", "prevalence"),
    output:
        prevalence_tables("validate"),
    log:
        "results/{prevalence}/logs/validate.log",
    benchmark:
        "results/{prevalence}/logs/validate.tsv"
    conda:
        ENVIRONMENT
    resources:
        mem_mb=doubling(2000),
        runtime=doubling(120),
    params:
        job=prevalence_job("validate", "models", "predictors", "seed", program="prevalence"),
    shell:
        JOB


rule predict_prevalence:
    """Predictions, their checks, and the comparison with WHO."""
    input:
        DATABASE,
        "results/{prevalence}/fits/bayesian.nc",
    output:
        prevalence_tables("predict"),
    log:
        "results/{prevalence}/logs/predict.log",
    benchmark:
        "results/{prevalence}/logs/predict.tsv"
    conda:
        ENVIRONMENT
    resources:
        mem_mb=doubling(2000),
        runtime=doubling(20),
    params:
        job=prevalence_job("predict", "models", "predictors", "predict"),
    shell:
        JOB


rule report_prevalence:
    """The figures and the page."""
    input:
        map_file,
        DATABASE,
        prevalence_tables(*PREVALENCE_TABLES),
    output:
        report("results/{prevalence}/report.html", category="{prevalence}", labels={"figure": "report"}),
        report(
            directory("results/{prevalence}/figures"),
            patterns=["{section}/{figure}.png"],
            category="{prevalence}",
            subcategory="{section}",
            labels={"figure": "{figure}"},
        ),
    log:
        "results/{prevalence}/logs/report.log",
    benchmark:
        "results/{prevalence}/logs/report.tsv"
    conda:
        ENVIRONMENT
    resources:
        mem_mb=doubling(2000),
        runtime=doubling(20),
    params:
        job=prevalence_job(
            "report",
            *("title", "name", "simulated", "credit", "seed", "models", "predictors", "predict", "published"),
        ),
    shell:
        JOB

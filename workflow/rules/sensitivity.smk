# Needs the fits of the study and of its arms. Makes the tables of how far its conclusions move.


rule check_robustness:
    """Power-scaled priors, and maximum likelihood."""
    input:
        locked(),
        fits(lambda form: not form.conjugate),
    output:
        tables("prior_sensitivity", "maximum_likelihood"),
    log:
        "results/{study}/logs/robustness.log",
    benchmark:
        "results/{study}/logs/robustness.tsv"
    conda:
        ENVIRONMENT
    resources:
        mem_mb=doubling(4000),
        runtime=doubling(20),
    params:
        job=lambda wildcards: PLAN.job(
            "jobs.robustness", wildcards.study, models=models_of(wildcards, lambda form: not form.conjugate)
        ),
    shell:
        JOB


rule compare_arms:
    """Each arm beside the main analysis."""
    input:
        locked(),
        tables("posterior"),
        lambda wildcards: expand(
            "results/{{study}}/arms/{arm}/fits/{model}.nc",
            arm=PLAN.arms[wildcards.study],
            model=PLAN.rates[wildcards.study].arm_models,
        ),
    output:
        tables("sensitivity", "sensitivity_fits"),
    log:
        "results/{study}/logs/sensitivity.log",
    benchmark:
        "results/{study}/logs/sensitivity.tsv"
    conda:
        ENVIRONMENT
    resources:
        mem_mb=doubling(4000),
        runtime=doubling(20),
    params:
        job=lambda wildcards: PLAN.job(
            "jobs.sensitivity",
            wildcards.study,
            arms=list(PLAN.arms[wildcards.study]),
            models=PLAN.rates[wildcards.study].arm_models,
        ),
    shell:
        JOB

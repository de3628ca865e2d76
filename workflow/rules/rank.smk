# Needs the locked table and the fits. Makes the league tables.


rule rank_rates:
    """Confidence sets for the ranks of one period's rates."""
    input:
        lambda wildcards: [ancient(str(path)) for path in PLAN.rates[wildcards.study].ranking.draw_files.values()],
        locked(),
    output:
        tables("frequentist_ranks"),
    log:
        "results/{study}/logs/rank_rates.log",
    benchmark:
        "results/{study}/logs/rank_rates.tsv"
    conda:
        ENVIRONMENT
    resources:
        mem_mb=doubling(4000),
        runtime=doubling(20),
    params:
        job=lambda wildcards: PLAN.job(
            "jobs.rank_rates",
            wildcards.study,
            "seed",
            "better",
            "ranking.methods",
            "ranking.period",
            "ranking.alpha",
            "ranking.top",
            draws=PLAN.draw_digests[wildcards.study],
        ),
    shell:
        JOB


rule rank_models:
    """Posterior ranks, and the table of every ranking."""
    input:
        locked(),
        tables("frequentist_ranks"),
        fits(lambda form: form.ranks_units),
    output:
        tables("ranks", "bayesian_ranks", "rank_distributions", "rank_pairs"),
    log:
        "results/{study}/logs/rank_models.log",
    benchmark:
        "results/{study}/logs/rank_models.tsv"
    conda:
        ENVIRONMENT
    resources:
        mem_mb=doubling(4000),
        runtime=doubling(20),
    params:
        job=lambda wildcards: PLAN.job(
            "jobs.rank_models",
            wildcards.study,
            "better",
            "ranking.alpha",
            "ranking.top",
            models=models_of(wildcards, lambda form: form.ranks_units),
        ),
    shell:
        JOB

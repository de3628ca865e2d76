# Needs the fits of the study and of its folds. Makes the out-of-sample scores and next period's intervals.


rule score_fold:
    """Predict the rows that a fold held out."""
    input:
        locked("results/{study}/folds/{fold}"),
        lambda wildcards: expand("results/{{study}}/folds/{{fold}}/fits/{model}.nc", model=models_of(wildcards)),
    output:
        "results/{study}/folds/{fold}/scores.csv",
        "results/{study}/folds/{fold}/account.csv",
    log:
        "results/{study}/folds/{fold}/logs/score.log",
    benchmark:
        "results/{study}/folds/{fold}/logs/score.tsv"
    conda:
        ENVIRONMENT
    resources:
        mem_mb=doubling(4000),
        runtime=doubling(20),
    params:
        job=lambda wildcards: job_spec(
            "jobs.score",
            f"results/{wildcards.study}/folds/{wildcards.fold}",
            seed=PLAN.rates[wildcards.study].seed,
            models=models_of(wildcards),
        ),
    shell:
        JOB


rule summarise_forecasts:
    """Gather the folds, and predict the next period."""
    input:
        locked(),
        fits(lambda form: form.ranks_units),
        lambda wildcards: expand(
            "results/{{study}}/folds/{fold}/{file}.csv", fold=PLAN.folds[wildcards.study], file=["scores", "account"]
        ),
    output:
        tables("forecast", "forecast_rolling", "forecast_overall", "new_units"),
        tables("held_out_rows", "surprises", "fold_fits", "next_period"),
    log:
        "results/{study}/logs/forecast.log",
    benchmark:
        "results/{study}/logs/forecast.tsv"
    conda:
        ENVIRONMENT
    resources:
        mem_mb=doubling(4000),
        runtime=doubling(20),
    params:
        job=lambda wildcards: PLAN.job(
            "jobs.forecast",
            wildcards.study,
            "seed",
            folds=list(PLAN.folds[wildcards.study]),
            models=models_of(wildcards, lambda form: form.ranks_units),
        ),
    shell:
        JOB

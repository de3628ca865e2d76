# Needs the tables. Makes the figures and report.html.


rule write_section:
    """One section's figures and text."""
    input:
        lambda wildcards: section_inputs(PLAN, wildcards.study, wildcards.section),
    output:
        "results/{study}/parts/{section}.html",
        report(
            directory("results/{study}/figures/{section}"),
            patterns=["{figure}.png"],
            category="{study}",
            subcategory="{section}",
            labels={"figure": "{figure}"},
        ),
    log:
        "results/{study}/logs/section_{section}.log",
    benchmark:
        "results/{study}/logs/section_{section}.tsv"
    wildcard_constraints:
        section="[a-z]+",
    conda:
        ENVIRONMENT
    resources:
        mem_mb=doubling(4000),
        runtime=doubling(20),
    params:
        job=lambda wildcards: section_job(PLAN, wildcards.study, wildcards.section),
    shell:
        JOB


rule write_report:
    """The answer, then the sections, in one file."""
    input:
        lambda wildcards: section_inputs(PLAN, wildcards.study, "answer"),
        lambda wildcards: expand("results/{{study}}/parts/{section}.html", section=section_names(PLAN, wildcards.study)),
    output:
        report("results/{study}/report.html", category="{study}", labels={"figure": "report"}),
    log:
        "results/{study}/logs/report.log",
    benchmark:
        "results/{study}/logs/report.tsv"
    conda:
        ENVIRONMENT
    resources:
        mem_mb=doubling(2000),
        runtime=doubling(20),
    params:
        job=lambda wildcards: section_job(PLAN, wildcards.study, "answer"),
    shell:
        JOB

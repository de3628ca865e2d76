# Makes the source files that data_dir does not hold, and the Stan executables. Compute nodes may have no network.


rule download_source:
    """Its parameter names no code, so that no upgrade replaces a file that was downloaded."""
    output:
        "data/raw/{file}",
    log:
        "results/.logs/download_{file}.log",
    wildcard_constraints:
        file=one_of(PLAN.downloads),
    localrule: True
    conda:
        ENVIRONMENT
    params:
        job=lambda wildcards: PLAN.download_job(wildcards.file),
    shell:
        JOB


for generator, files in PLAN.generators.items():

    rule:
        name:
            generator.replace(".", "_")
        output:
            [f"results/.simulated/{generator}/{file}" for file in sorted(files)],
        log:
            f"results/.logs/{generator}.log",
        localrule: True
        conda:
            ENVIRONMENT
        params:
            job=lambda wildcards, generator=generator: PLAN.simulate_job(generator),
        shell:
            JOB


rule compile_program:
    """Compile into the user's cache, installing CmdStan first if there is none."""
    output:
        temp("results/.programs/{key}/{program}"),
    log:
        "results/.logs/compile_{program}_{key}.log",
    priority: 3
    localrule: True
    conda:
        ENVIRONMENT
    resources:
        mem_mb=3000,
    params:
        job=lambda wildcards: job_spec("jobs.compile", "results", name=wildcards.program),
    shell:
        JOB

# snakemake --profile workflow/profiles/slurm --default-resources slurm_account=A slurm_partition=P
executor: slurm
jobs: 100
local-cores: 2
# Each rule states its memory and time, and both double on every retry.
retries: 3
latency-wait: 60
# sacct hangs where there is no accounting, and after a job is cancelled. squeue needs MinJobAge above 180.
slurm-status-command: squeue
slurm-jobname-prefix: cohortwise

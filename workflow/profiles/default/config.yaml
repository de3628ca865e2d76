# Applies to every run, so that the same plain command resumes one that was cut off.
rerun-incomplete: true
# Snakemake's own lock outlives a killed run. The workflow takes one that does not.
nolock: true
# Every job's parameters name all that decides it. The list of its inputs also changes with things that do not,
# such as the batch size or where the sources lie.
rerun-triggers: [mtime, params, code]
# A copied folder has new times: compare contents before rerunning, for fits too.
max-checksum-file-size: 4GB
keep-going: true
scheduler: greedy

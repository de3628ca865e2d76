# What a job needs beyond the Python that runs Snakemake, for --software-deployment-method conda.
channels: [conda-forge]
dependencies:
  - cmdstan=2.39.0

usage:
  mandatory-flags:
    desc: Install the package first (`pip install .`), since every job runs in the Python that runs Snakemake.
    flags: --config studies=STUDY
  software-stack-deployment:
    conda: true
    apptainer: false
    apptainer+conda: false
  report: true

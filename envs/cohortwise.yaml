# Everything, for working in a checkout: conda env create --file envs/cohortwise.yaml
# The Python packages come from pyproject.toml, so that their versions are pinned once.
name: cohortwise
channels: [conda-forge]
dependencies:
  - python=3.14
  - cmdstan=2.39.0
  - pip
  - pip:
      - --editable ..[dev]

PYTHON ?= python$(shell cat .python-version)
CORES ?= all
VENV := .venv

.PHONY: run test setup lint

run: setup
	$(VENV)/bin/snakemake --cores $(CORES)

# Each file's tests stay on one worker, since they share finished studies.
test: setup
	OMP_NUM_THREADS=1 $(VENV)/bin/pytest --numprocesses auto --dist loadfile --no-loadscope-reorder $(TESTS)

setup: $(VENV)/.installed

lint: setup
	$(VENV)/bin/ruff check
	$(VENV)/bin/ruff format --check
	$(VENV)/bin/mypy
	$(VENV)/bin/snakefmt --check Snakefile workflow/Snakefile workflow/rules
	$(VENV)/bin/snakemake --lint

$(VENV)/pyvenv.cfg: .python-version
	@$(PYTHON) --version || { echo "cohortwise needs Python $$(cat $<): make PYTHON=/path/to/python"; exit 1; }
	$(PYTHON) -m venv --clear $(VENV)

# pip would byte-compile on one core, and the libraries' own tests too.
$(VENV)/.installed: pyproject.toml $(VENV)/pyvenv.cfg
	$(VENV)/bin/pip install --quiet --no-compile --editable '.[dev]'
	-$(VENV)/bin/python -W ignore -m compileall -qq -j 0 -x /tests/ $(VENV)/lib workflow
	touch $@

# Needs only Python 3.11 or later. Every package is installed at its version in requirements.lock.
PYTHON ?= python3
BIN = .venv/bin
INSTALL = -m pip install --quiet --constraint requirements.lock --editable

.PHONY: demo test lint test-cluster test-lowest lock

demo: .venv/.installed
	$(BIN)/readtrend demo demo

test: .venv/.installed-dev
	$(BIN)/pytest --numprocesses auto --maxprocesses 4 --dist loadfile

lint: .venv/.installed-dev
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache
	$(BIN)/snakefmt --check Snakefile workflow
	$(BIN)/snakemake --lint

# Needs root, and Slurm or, with SCHEDULER=sge, Grid Engine.
SCHEDULER ?= slurm
test-cluster: .venv/cluster/.installed
	tests/cluster/run.sh .venv/cluster/bin/readtrend $(SCHEDULER)

# Every dependency at the lowest version that pyproject.toml allows. Needs Python 3.11.
test-lowest:
	$(PYTHON) -m venv --clear .venv/lowest
	grep -oE '[a-z0-9-]+>=[0-9.]+' pyproject.toml | sed 's/>=/==/' >.venv/lowest/versions.txt
	.venv/lowest/bin/pip install --quiet --constraint .venv/lowest/versions.txt --editable '.[dev]'
	NUMBA_CACHE_DIR=$(CURDIR)/.venv/lowest/kernels .venv/lowest/bin/pytest -W ignore $(TESTS)

# Needs uv.
lock:
	uv pip compile pyproject.toml --all-extras --universal --python-version 3.11 \
		--no-header --no-annotate --quiet --output-file requirements.lock

.venv/.installed: pyproject.toml requirements.lock
	$(PYTHON) -m venv .venv
	$(BIN)/python $(INSTALL) .
	touch $@

.venv/.installed-dev: .venv/.installed
	$(BIN)/python $(INSTALL) '.[dev]'
	touch $@

# Apart, because the Slurm plugin asks for the cluster every time that Snakemake starts.
.venv/cluster/.installed: pyproject.toml requirements.lock
	$(PYTHON) -m venv .venv/cluster
	.venv/cluster/bin/python $(INSTALL) '.[slurm,cluster]'
	touch $@

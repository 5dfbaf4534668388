# Every target is a thin wrapper: without make, install the package and call `workbook` or `pytest` yourself.
ifeq ($(OS),Windows_NT)
PYTHON ?= python
VENV_PYTHON := .venv/Scripts/python
else
PYTHON ?= python3
VENV_PYTHON := .venv/bin/python
endif

ifneq ($(wildcard ../shared/data),)
export WORKBOOK_DATA ?= $(abspath ../shared/data)
endif

ifneq ($(and $(CONDA_PREFIX),$(wildcard $(CONDA_PREFIX)/bin/workbook)),)
PY := "$(CONDA_PREFIX)/bin/python"
READY :=
else
PY := $(VENV_PYTHON)
READY := .venv/installed
endif
WORKBOOK := $(PY) -m helpers.cli

.PHONY: all test test-book lab publish html bench scale lint clean help

all: $(READY) ## Execute every notebook; write figures/ and build/html/index.html
	$(WORKBOOK) run

test: $(READY) ## Run the tests
	$(PY) -m pytest -q -n 2 --dist worksteal

test-book: $(READY) ## After `make all`: check the pages and JupyterLab in Chromium, own data, and clean installs
	$(PY) -m pytest -q -n 2 --dist worksteal -m book

lab: $(READY) ## Open JupyterLab on the notebooks
	JUPYTER_PREFER_ENV_PATH=1 $(PY) -m jupyterlab --notebook-dir=. notebooks/00_start.ipynb

publish: $(READY) ## Put the last run's outputs into notebooks/, for a commit
	$(WORKBOOK) publish

html: $(READY) ## Build the book without executing anything
	$(WORKBOOK) html

bench: $(READY) ## Time every solver against its peers, and every wait; rewrite docs/speed.md
	$(PY) -m pip install -q -c constraints.txt -e ".[bench]"
	-$(PY) -m pip install -q --no-deps --only-binary=:all: adelie==1.1.52
	$(PY) -m benchmarks.run
	$(PY) -m benchmarks.accelerators
	$(PY) -m benchmarks.waits

scale: $(READY) ## Measure time and memory at ten times the usual size, and rewrite docs/scale.md
	$(PY) -m benchmarks.scale

lint: $(READY) ## Run ruff on all code, and mypy on helpers/
	$(PY) -m ruff check .
	$(PY) -m ruff format --check .
	$(PY) -m ruff format --check --config notebooks/ruff.toml $(wildcard helpers/models/*/algorithm.py)
	$(PY) -m mypy

clean: $(READY) ## Delete what the workbook wrote under build/
	$(WORKBOOK) clean

help: ## List the targets
	@sed -n 's/^\([a-z-]*\):.*## /\1	/p' Makefile | expand -t 12

# On Linux the default torch brings several GB of CUDA. Take the CPU build, unless pip has sources of its own.
.venv/installed: pyproject.toml constraints.txt
	@$(PYTHON) check_python.py
	$(PYTHON) -m venv .venv
	@if [ "$$(uname)" = Linux ] && ! $(PY) -m pip config list | grep -E 'index-url|find-links' >/dev/null; then \
	  $(PY) -m pip install -q -c constraints.txt --no-deps torch --index-url https://download.pytorch.org/whl/cpu; fi
	$(PY) -m pip install -q --only-binary=:all: -c constraints.txt -e ".[dev]"
	touch $@

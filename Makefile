PYTHON ?= python3
BIN := .venv/bin
LOCK_FLAGS := --quiet --universal --python-version 3.11 --no-header --no-annotate
COMPILE := $(BIN)/uv pip compile pyproject.toml $(LOCK_FLAGS)
# Unlike pip, uv compiles nothing unless told, and where Python may not cache bytecode every start would pay.
INSTALL := $(BIN)/uv pip install --quiet --compile-bytecode --python $(BIN)/python

SPREAD := --numprocesses=auto --maxprocesses=4 --dist=loadfile

.PHONY: install run test test-postgres lint studies drills bench forest-studies lock

install: .venv/.dev-installed

# Flags go in ARGS: make run ARGS="--port 8080"
run: .venv/.installed
	@exec $(BIN)/oo-admin up $(ARGS)

test: install
	$(BIN)/pytest $(SPREAD) $(ARGS)

test-postgres: install
	$(BIN)/python -m tests.on_postgres $(SPREAD) $(ARGS)

studies: install
	$(BIN)/pytest -m study $(SPREAD) $(ARGS)

drills: install
	$(BIN)/pytest -m drill $(ARGS)

# The usual benchmarks, or some: make bench ARGS="speed storage"
bench: install .venv/rivals/.installed
	@$(BIN)/python -m benchmarks $(ARGS)

forest-studies: install
	@$(BIN)/python -m benchmarks forest forest-calibration forest-null forest-graduation forest-simulated $(ARGS)

# The checks load the settings, which would otherwise create the real home.
lint: export OO_HOME := $(CURDIR)/.venv/lint-home
lint: install
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports
	$(BIN)/oo-admin makemigrations --check --dry-run

lock: | $(BIN)/uv
	$(COMPILE) -o requirements.txt
	$(COMPILE) --extra dev -c requirements.txt -o requirements-dev.txt
	$(BIN)/uv pip compile benchmarks/rivals.in $(LOCK_FLAGS) -o requirements-bench.txt

$(BIN)/uv:
	@$(PYTHON) -c 'import sys; sys.exit(0 if (3, 11) <= sys.version_info < (3, 15) else "oO Admin needs Python 3.11 to 3.14. Name one with: make PYTHON=python3.11")'
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --disable-pip-version-check uv

.venv/.installed: requirements.txt | $(BIN)/uv
	$(INSTALL) -r requirements.txt -e .
	@$(BIN)/python -m compileall -q oo_admin policies simulations
	@$(BIN)/python -m oo_admin.kernels simulations.engine.loop policies.algorithms.catalog
	@touch $@

.venv/.dev-installed: requirements-dev.txt .venv/.installed
	$(INSTALL) -r requirements-dev.txt
	@touch $@

# The libraries that we are measured against get an environment of their own.
.venv/rivals/.installed: requirements-bench.txt | $(BIN)/uv
	$(BIN)/uv venv --quiet --allow-existing --python $(BIN)/python $(@D)
	$(BIN)/uv pip sync --quiet --compile-bytecode --python $(@D)/bin/python $<
	@touch $@

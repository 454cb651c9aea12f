PYTHON ?= python3
BIN := .venv/bin
INSTALL := $(BIN)/pip install --quiet --constraint constraints.txt

.PHONY: demo labor-demo test lint pytest quick clients bench manual installs

demo: .venv/.runtime
	$(BIN)/python examples/demo.py

labor-demo: .venv/.runtime
	$(BIN)/econ-env train maskable-ppo --out runs/demo

# Many tests start a new Python. Without cached bytecode, each would compile all of torch again.
test pytest quick clients: export PYTHONDONTWRITEBYTECODE :=
test: .venv/.dev
	$(MAKE) --no-print-directory --jobs 2 lint pytest

lint: .venv/.dev
	$(BIN)/ruff check --no-cache .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

# With worksteal the workers start far apart, and so seldom compile the same kernel at once.
pytest: .venv/.dev
	$(BIN)/pytest --numprocesses auto --maxprocesses 4 --dist worksteal

# Leaves out whatever trains a planner, starts other processes or compiles from an empty cache.
quick: .venv/.dev
	$(BIN)/ruff check .
	$(BIN)/pytest --numprocesses auto --maxprocesses 4 --ignore tests/econ_env/core/test_kernels.py \
		tests/curricula tests/econ_env tests/baselines/configs tests/baselines/surveys tests/test_architecture.py

# The vector env's tests run here too, under the older Gymnasium.
clients: .venv-clients/.installed
	.venv-clients/bin/pytest tests/clients tests/econ_env/adapters/test_vector.py

bench: .venv/.runtime .venv-peer/.installed
	$(BIN)/python -m benchmarks.speed --peer .venv-peer/bin/python

manual: .venv/.dev
	$(BIN)/mkdocs build

installs: .venv/.runtime
	$(BIN)/python -m tests.installs

$(BIN)/pip:
	$(PYTHON) -m venv .venv

.venv/.runtime: pyproject.toml constraints.txt | $(BIN)/pip
	$(INSTALL) --editable .
	touch $@

.venv/.dev: pyproject.toml constraints.txt | $(BIN)/pip
	$(INSTALL) --no-compile --editable '.[dev]'
	touch $@ .venv/.runtime

.venv-clients/.installed: pyproject.toml constraints.txt tests/clients/requirements.txt
	$(PYTHON) -m venv .venv-clients
	grep -v '^gymnasium==' constraints.txt > .venv-clients/constraints.txt
	.venv-clients/bin/pip install --quiet --no-compile --constraint .venv-clients/constraints.txt \
		--requirement tests/clients/requirements.txt --editable .
	touch $@

# The AI Economist's own pins no longer resolve. These are enough to step its environments.
.venv-peer/.installed:
	$(PYTHON) -m venv .venv-peer
	.venv-peer/bin/pip install --quiet numpy==1.23.5 'scipy<1.12' lz4 pycryptodome GPUtil setuptools
	.venv-peer/bin/pip install --quiet --no-deps ai-economist==1.7.1
	touch $@

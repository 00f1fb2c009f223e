PYTHON ?= python3
BIN := .venv/bin

# Tests start hundreds of processes, and each would compile the whole package again.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: demo install test lint bench

demo: install
	@$(BIN)/queue-triage check examples/timeout.png

install: .venv/installed

# The lab's tests mostly wait for real workers, so more of them run side by side.
test: .venv/installed-dev
	$(BIN)/pytest -n 2 --ignore tests/lab
	$(BIN)/pytest -n 8 tests/lab

lint: .venv/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

bench: .venv/installed-dev
	$(BIN)/python -m benchmarks $(ONLY)

$(BIN)/pip:
	$(PYTHON) -m venv .venv

.venv/installed: pyproject.toml constraints.txt | $(BIN)/pip
	$(BIN)/pip install --quiet --constraint constraints.txt --editable .
	@touch $@

.venv/installed-dev: pyproject.toml constraints.txt | $(BIN)/pip
	$(BIN)/pip install --quiet --constraint constraints.txt --editable '.[dev]'
	@touch $@ .venv/installed

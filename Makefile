PYTHON ?= python3
BIN := .venv/bin
PIP := $(BIN)/python -m pip install --quiet --constraint constraints.txt
SERVICES ?= .venv/services

.PHONY: run install test test-peers test-browser test-cluster fuzz lint bench soak

run: install
	$(BIN)/wordprior serve --demo $(ARGS)

install: .venv/installed

test: .venv/with-test
	$(BIN)/pytest $(ARGS)

test-peers: .venv/with-test .venv/with-peers
	$(BIN)/pytest -m peers $(ARGS)

test-browser: .venv/with-test .venv/with-browser
	$(BIN)/pytest -m browser $(ARGS)

test-cluster: .venv/with-test .venv/with-cluster $(SERVICES)/bin/weed
	PATH="$(abspath $(SERVICES))/bin:$$PATH" $(BIN)/pytest -m cluster $(ARGS)

fuzz: .venv/with-test
	$(BIN)/pytest -m fuzz $(ARGS)

lint: .venv/with-test .venv/with-lint .venv/with-cluster
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

bench: .venv/with-test .venv/with-peers
	$(BIN)/python -m benchmarks $(ARGS)

soak: .venv/with-test
	$(BIN)/python -m tests.soak $(ARGS)

.venv/installed: pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv
	$(PIP) "pip>=25.1"
	$(PIP) --editable .
	$(BIN)/python -m compileall -q app core
	touch $@

.venv/with-cluster: .venv/installed
	$(PIP) --editable ".[postgres,s3,dask]"
	touch $@

.venv/with-%: .venv/installed
	$(PIP) --group $*
	touch $@

$(SERVICES)/bin/weed:
	micromamba create --yes --quiet --prefix $(abspath $(SERVICES)) --channel conda-forge postgresql seaweedfs

# Each target sets up what it needs in $(VENV). PYTHON must be 3.11 or later.
PYTHON ?= python3
VENV ?= .venv
# CONSTRAINTS=constraints-floor.txt, with Python 3.11 and a VENV of its own, installs the oldest libraries.
CONSTRAINTS ?=
PEERS := .venv-peers
BIN := $(VENV)/bin
PYTEST := OMP_NUM_THREADS=1 $(BIN)/python -m pytest -q -n auto --maxprocesses 4 --dist loadfile

.PHONY: demo test test-all lint bench pango

demo: $(VENV)/.demo pango
	$(BIN)/python examples/credit_risk.py
	$(BIN)/python examples/house_prices.py

test: $(VENV)/.test pango
	$(PYTEST) -m "not long"

test-all: $(VENV)/.test pango
	$(PYTEST)

lint: $(VENV)/.lint
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

bench: $(VENV)/.bench $(if $(PEERS_PYTHON),,$(PEERS)/.ready) pango
	$(BIN)/python -m compileall -q reportgen plugins benchmarks
	$(BIN)/python -m benchmarks

# The stamp's name is the extra that it installs.
$(VENV)/.%: pyproject.toml $(CONSTRAINTS)
	test -x $(BIN)/pip || $(PYTHON) -m venv $(VENV)
	$(BIN)/pip install --quiet $(addprefix --constraint ,$(CONSTRAINTS)) --editable ".[$*]"
	touch $@

# Some of the benchmarks' peers need pandas 2. PEERS_PYTHON names an interpreter that has them already.
$(PEERS)/.ready: benchmarks/peers.txt
	test -x $(PEERS)/bin/pip || $(PYTHON) -m venv $(PEERS)
	$(PEERS)/bin/pip install --quiet --requirement $<
	touch $@

# PDFs need Pango, which pip cannot install.
PANGO := libpango-1.0-0 libpangoft2-1.0-0 libharfbuzz-subset0
AS_ROOT := $(if $(filter 0,$(shell id -u)),,sudo)
pango:
	@$(PYTHON) -c "import ctypes.util as u; exit(not u.find_library('pangoft2-1.0'))" || \
	if command -v apt-get >/dev/null; then $(AS_ROOT) apt-get update -qq && $(AS_ROOT) apt-get install -y -qq $(PANGO); \
	elif command -v brew >/dev/null; then brew install pango; \
	else echo "Install Pango with your system's package manager, then run make again."; exit 1; fi

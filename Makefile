PYTHON ?= python3
VENV ?= .venv
BIN = $(VENV)/bin
CLIENTS = tests/clients

.PHONY: demo test test-clients endurance properties fuzz lint docs clean

demo: $(VENV)/.has-package
	@$(BIN)/soulkeep demo

test: $(VENV)/.has-test
	$(BIN)/pytest -q -n auto

# Options for pytest go in ARGS, as in `make test-clients ARGS="-k codex"`.
test-clients: $(VENV)/.has-test $(CLIENTS)/node_modules/.installed
	$(CLIENTS)/offline $(BIN)/pytest -v $(CLIENTS) $(ARGS)

endurance: $(VENV)/.has-test
	SOULKEEP_ENDURANCE=1 $(BIN)/pytest -q -n auto tests/operations/test_endurance.py

properties: $(VENV)/.has-test
	SOULKEEP_PROPERTY_CASES=20000 $(BIN)/pytest -q -s tests/statements/merge/test_*parents.py

# Targets and options go in ARGS, as in `make fuzz ARGS="merge --seconds 600"`.
fuzz: $(VENV)/.has-fuzz
	nice $(BIN)/python benchmarks/fuzz/run.py $(ARGS)
	nice $(BIN)/python benchmarks/fuzz/growth.py $(ARGS)

lint: $(VENV)/.has-lint
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

docs: $(VENV)/.has-package
	$(BIN)/soulkeep rules --format markdown > docs/rules.md
	$(BIN)/soulkeep help --all > docs/commands.md

clean:
	rm -rf $(VENV) dist .mypy_cache .pytest_cache .ruff_cache $(CLIENTS)/node_modules

# Debian's Python comes without ensurepip. There the environment borrows the system's pip.
$(BIN)/python:
	$(PYTHON) -m venv $(VENV) || { $(PYTHON) -m venv --without-pip $(VENV) && \
		$(PYTHON) -m pip --python $(BIN)/python install -q pip; } || { rm -rf $(VENV); exit 1; }

$(VENV)/.has-package: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install -q -e .
	@touch $@

$(VENV)/.has-%: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install -q -e '.[$*]'
	@touch $@

# The namespace is tried first, so that 2 GB are not downloaded for nothing.
$(CLIENTS)/node_modules/.installed: $(CLIENTS)/package-lock.json
	@$(CLIENTS)/offline true
	cd $(CLIENTS) && npm ci --ignore-scripts --no-audit --no-fund --loglevel=error
	@touch $@

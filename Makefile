PYTHON ?= python3
VENV ?= .venv
BIN = $(VENV)/bin
CLIENTS = tests/clients
HERMES = $(CLIENTS)/hermes/.venv
NANOBOT = $(CLIENTS)/nanobot/.venv
LETTA = $(CLIENTS)/letta/node_modules
LLM = $(CLIENTS)/llm/.venv
MODEL = tests/real_model/.venv

# Where `make install` puts soulkeep. The hooks record this Python, so it must stay.
PREFIX ?= $(HOME)/.local
INSTALLED = $(PREFIX)/share/soulkeep

.PHONY: demo install test test-clients test-probes test-cron test-without-proc endurance properties fuzz coverage mutation lint docs languages clean

demo: $(VENV)/.has-package
	@$(BIN)/soulkeep demo

# Optional parts go in EXTRAS, as in `make install EXTRAS=mcp,semantic`.
install:
	@test -x "$(INSTALLED)/bin/pip" || $(call new_environment,"$(INSTALLED)")
	"$(INSTALLED)/bin/python" -m pip install -q '.$(if $(EXTRAS),[$(EXTRAS)])'
	@mkdir -p "$(PREFIX)/bin"
	@ln -sf "$(INSTALLED)/bin/soulkeep" "$(PREFIX)/bin/soulkeep"
	@echo "Installed $(PREFIX)/bin/soulkeep."
	@case ":$$PATH:" in *":$(PREFIX)/bin:"*) ;; *) \
		echo 'That folder is not on your PATH. Run this, and add it to your shell profile:'; \
		echo '  export PATH="$(PREFIX)/bin:$$PATH"' ;; esac

test: $(VENV)/.has-test
	$(BIN)/pytest -q -n auto

# Options for pytest go in ARGS, as in `make test-clients ARGS="-k codex"`.
test-clients: $(VENV)/.has-test $(CLIENTS)/node_modules/.installed $(HERMES)/.installed \
		$(NANOBOT)/.installed $(LETTA)/.installed $(LLM)/.installed
	$(CLIENTS)/offline $(BIN)/pytest -v $(CLIENTS) $(ARGS)

test-probes: $(VENV)/.has-test $(MODEL)/.installed
	$(BIN)/pytest -q -s -rs tests/real_model $(ARGS)

test-cron: $(VENV)/.has-test
	SOULKEEP_CRON_TESTS=1 $(BIN)/pytest -q -rs tests/harness/test_real_cron.py

# `ps` still answers, as on macOS. With PROCESSES=none, nothing shows a process.
test-without-proc: $(VENV)/.has-test
	tests/without_proc $(or $(PROCESSES),ps) $(BIN)/pytest -q tests/hooks $(ARGS)

endurance: $(VENV)/.has-test
	SOULKEEP_ENDURANCE=1 $(BIN)/pytest -q -n auto tests/operations/test_endurance.py

properties: $(VENV)/.has-test
	SOULKEEP_PROPERTY_CASES=20000 $(BIN)/pytest -q -s tests/statements/merge/test_*parents.py

# Targets and options go in ARGS, as in `make fuzz ARGS="merge --seconds 600"`.
fuzz: $(VENV)/.has-fuzz
	nice $(BIN)/python benchmarks/fuzz/run.py $(ARGS)
	nice $(BIN)/python benchmarks/fuzz/growth.py $(ARGS)

# Tests and options go in ARGS, as in `make coverage ARGS=tests/rules`.
coverage: $(VENV)/.has-coverage
	$(BIN)/python benchmarks/branch_coverage.py $(or $(ARGS),-n auto)

# Packages and options go in ARGS, as in `make mutation ARGS="merge --mutants 200"`.
mutation: $(VENV)/.has-mutation
	nice $(BIN)/python benchmarks/mutation.py $(ARGS)

lint: $(VENV)/.has-lint
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/lint-imports
	$(BIN)/mypy

docs: $(VENV)/.has-package
	$(BIN)/soulkeep rules --format markdown > docs/rules.md
	$(BIN)/soulkeep help --all > docs/commands.md

languages: $(VENV)/.has-package
	$(BIN)/python -m soulkeep.text.lang

clean:
	rm -rf $(VENV) dist .mypy_cache .pytest_cache .ruff_cache $(CLIENTS)/node_modules $(HERMES)
	rm -rf $(NANOBOT) $(LETTA) $(LLM) $(MODEL)

# Debian's Python comes without ensurepip. There the environment borrows the system's pip.
new_environment = $(PYTHON) -m venv $1 >/dev/null 2>&1 || { $(PYTHON) -m venv --without-pip $1 && \
	$(PYTHON) -m pip --python $1/bin/python install -q pip; } || { rm -f $1/bin/python; \
	echo "$(PYTHON) could not make an environment. On Debian: apt install python3-venv" >&2; exit 1; }

$(BIN)/python:
	@$(call new_environment,$(VENV))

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

# These pin their own dependencies, so each gets an environment. Hermes needs Python 3.11 to 3.13.
$(HERMES)/.installed $(NANOBOT)/.installed $(LLM)/.installed: %/.venv/.installed: %/requirements.txt
	@$(CLIENTS)/offline true
	@$(call new_environment,$(@D))
	$(@D)/bin/python -m pip install -q -r $<
	@touch $@

$(MODEL)/.installed: tests/real_model/requirements.txt
	@$(call new_environment,$(MODEL))
	$(MODEL)/bin/python -m pip install -q -r $<
	@touch $@

$(LETTA)/.installed: $(CLIENTS)/letta/package-lock.json
	@$(CLIENTS)/offline true
	cd $(<D) && npm ci --ignore-scripts --no-audit --no-fund --loglevel=error
	@touch $@

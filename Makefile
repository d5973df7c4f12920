PYTHON ?= python3
PORT ?= 8000
UV := $(or $(shell command -v uv),.tools/bin/uv)
BIN := .venv/bin
INSTALL := $(UV) pip install --quiet --compile-bytecode --python $(BIN)/python --constraint requirements.txt
CATALOGUES := $(patsubst %.po,%.mo,$(wildcard locale/*/LC_MESSAGES/django.po))

.PHONY: run test node bench lint reference translations pin wheel
.DELETE_ON_ERROR:

run: .venv/.run $(CATALOGUES)
	@exec $(BIN)/gardefou start --demo --port $(PORT)

# Without npm, or if it fails, the tests that need Node are skipped by name.
test: .venv/.dev $(CATALOGUES)
	-@if command -v npm >/dev/null; then $(MAKE) --silent node; fi
	@$(BIN)/python -m compileall -q apps config
	$(BIN)/pytest --numprocesses 2 --dist worksteal $(ARGS)

node: tests/node/node_modules/.installed

bench: .venv/.dev $(CATALOGUES) | $(UV)
	@UV=$(UV) $(BIN)/python -m bench $(ARGS)

lint: .venv/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	DATABASE_URL= DJANGO_SETTINGS_MODULE=tests.settings $(BIN)/python manage.py makemigrations --check --dry-run
	$(BIN)/python -m tools.translations --check

reference: .venv/.dev
	$(BIN)/python -m tools.reference

translations: .venv/.dev
	$(BIN)/python -m tools.translations

# ARGS=--upgrade moves to the newest releases. The dry run fails on a pin that has no wheel for Linux.
pin: | $(UV)
	$(UV) pip compile --quiet --universal --python-version 3.11 --only-binary :all: --group dev pyproject.toml \
		--no-annotate --custom-compile-command "make pin" --output-file requirements.txt $(ARGS)
	$(UV) pip install --quiet --dry-run --target .tools/pin-check --python-version 3.11 --python-platform linux \
		--only-binary :all: --requirement requirements.txt

wheel: | $(UV)
	$(UV) build --quiet --wheel --clear

%.mo: %.po | .venv/.run
	@$(BIN)/pybabel --quiet compile --input-file $< --output-file $@

.venv/.run: pyproject.toml requirements.txt | $(BIN)/python $(UV)
	@echo "Installing Gardefou in .venv"
	@$(INSTALL) --editable . babel
	@touch $@

.venv/.dev: .venv/.run
	@echo "Installing the development tools in .venv"
	@$(INSTALL) --group dev
	@touch $@

tests/node/node_modules/.installed: tests/node/package.json tests/node/package-lock.json
	@echo "Installing Node 22 and the official MCP tools in tests/node"
	@cd tests/node && npm ci --no-audit --no-fund --loglevel error
	@touch $@

$(BIN)/python: | $(UV)
	@$(UV) venv --quiet --allow-existing --python ">=3.11" .venv

# Some systems ship Python with pip but no venv, and others the reverse.
.tools/bin/uv:
	@echo "Fetching uv into .tools"
	@if $(PYTHON) -m pip --version >/dev/null 2>&1; \
	then $(PYTHON) -m pip install --quiet --target .tools uv==0.14.0; \
	else $(PYTHON) -m venv .tools && .tools/bin/pip install --quiet uv==0.14.0; fi

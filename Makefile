PYTHON ?= python$(shell cat .python-version)
BIN := .venv/bin
OXLINT := node_modules/.bin/oxlint

.PHONY: demo test test-fast lint format benchmark lock

demo: .venv/installed
	$(BIN)/python app.py

test: .venv/installed
	$(BIN)/python -m pytest $(ARGS)

test-fast: .venv/installed
	$(BIN)/python -m pytest -m "not (slow or browser or ray or network)" $(ARGS)

lint: .venv/installed $(OXLINT)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/lint-imports --no-cache --no-logo
	$(OXLINT) --deny-warnings absa_models app
	$(BIN)/mypy

format: .venv/installed
	$(BIN)/ruff check --fix-only .
	$(BIN)/ruff format .

benchmark: .venv/installed
	$(BIN)/python benchmarks/speed.py $(ARGS)

# Keeps the locked versions that pyproject.toml still allows. `make lock ARGS=--upgrade` takes the newest.
lock: .venv/bin/pip
	$(BIN)/pip install --quiet uv
	$(BIN)/uv pip compile pyproject.toml --all-extras --universal --python-version 3.12 --system-certs \
		--no-annotate --custom-compile-command "make lock" --quiet --output-file requirements.lock $(ARGS)

.venv/bin/pip: .python-version
	$(PYTHON) -m venv --clear .venv

.venv/installed: pyproject.toml requirements.lock .venv/bin/pip
	$(BIN)/pip install --quiet --constraint requirements.lock --editable ".[app,serve,train,ray,dev]"
	touch $@

$(OXLINT): package.json package-lock.json
	npm ci --no-audit --no-fund
	touch $@

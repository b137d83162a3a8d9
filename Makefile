PYTHON ?= python3
BIN := .venv/bin
ASSET_SOURCES := build.js $(wildcard static/replay/* static/css/* replay_project/locale/*/*/*.po)
INTEROP := tests/interop/checks.py tests/interop/coding/checks.py

.PHONY: demo test test-slow test-exhaustive interop lint format bench wheel constraints assets

demo: assets  ## Serve from ./.data, record sample runs, and print a tour of them
	RUNREEL_DATA_DIR=$${RUNREEL_DATA_DIR:-.data} $(BIN)/runreel demo $(ARGS)

test: assets
	npm test --silent
	$(BIN)/pytest -n 2 --dist loadfile -m "not slow and not exhaustive" $(ARGS)

test-slow: assets  ## Drills with real faults and limits, and the longer journeys
	$(BIN)/pytest -n 2 --dist loadfile -m slow $(ARGS)

test-exhaustive: assets  ## More seeds, combinations and real logs. Run it before a release.
	$(BIN)/pytest -n 2 -m exhaustive $(ARGS)

interop: assets $(BIN)/uv  ## Real frameworks and coding agents against a scripted model. ARGS="-k agno" runs one.
	$(BIN)/pytest $(INTEROP) --quiet --install $(ARGS)
	tests/interop/offline $(BIN)/pytest $(INTEROP) $(ARGS)

$(BIN)/uv: | .venv/installed
	$(BIN)/pip install --quiet uv==0.13.15

lint: assets
	$(BIN)/ruff check
	$(BIN)/ruff format --check --quiet
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache
	npm run --silent lint

format: assets
	$(BIN)/ruff check --fix
	$(BIN)/ruff format
	npm run --silent format

wheel: assets  ## Build dist/, for the server and for the recorder alone
	$(BIN)/python -m build --wheel
	$(BIN)/python -m build --wheel --outdir dist packaging/recorder

bench: assets .venv/mlflow/bin/mlflow  ## Set BENCH_DATABASE_URL to measure on PostgreSQL too
	$(BIN)/python -m benchmarks.peers .venv/mlflow/bin/mlflow
	for name in native single_posts live growth player logs following recorder proxy fleet patches overload limits scaling scale_out; do $(BIN)/python -m benchmarks.$$name || exit; done
	$(BIN)/python -m benchmarks.player 1000000
	for name in $${BENCH_DATABASE_URL:+native fleet overload}; do $(BIN)/python -m benchmarks.$$name $$BENCH_DATABASE_URL || exit; done

.venv/mlflow/bin/mlflow:
	$(PYTHON) -m venv .venv/mlflow
	.venv/mlflow/bin/pip install --quiet mlflow==3.18.2

constraints:  ## Pin what is installed now. Pins with a marker differ by platform, and stay as they are.
	marked=$$(grep ';' constraints.txt) && \
	plain=$$($(BIN)/pip list --format=freeze --exclude-editable --exclude pip --exclude setuptools --exclude uv \
		$$(echo "$$marked" | sed 's/==.*//; s/^/--exclude /')) && \
	printf '%s\n' "$$plain" "$$marked" > constraints.txt

assets: static/dist/player.js

static/dist/player.js: .venv/installed $(ASSET_SOURCES)
	$(BIN)/python build_assets.py

.venv/installed: pyproject.toml constraints.txt | node_modules/.package-lock.json
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --constraint constraints.txt --editable '.[dev]'
	touch $@

node_modules/.package-lock.json: package-lock.json
	@command -v npm >/dev/null || { echo "Building Runreel from source needs Node.js 20 or later, with npm."; exit 1; }
	npm ci --no-audit --no-fund

PYTHON ?= python3
BIN := .venv/bin
UV := $(BIN)/uv
LOCK := $(UV) pip compile pyproject.toml --universal --python-version 3.11 --no-header --no-annotate -q

.PHONY: install install-dev install-models demo test test-floors lint check-data benchmark simulate load lock

install: .venv/installed
install-dev: .venv/installed-dev
install-models: .venv/installed-models

.venv/installed: requirements.lock pyproject.toml setup.py $(wildcard app/earmark/dsp/*.pyx app/earmark/dsp/loops/*)
	$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "Earmark needs Python 3.11+: make PYTHON=python3.11")'
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --no-deps -r requirements.lock
	$(BIN)/python -m pip install --no-deps -e .
	touch $@

.venv/installed-dev: requirements-dev.lock | .venv/installed
	$(BIN)/python -m pip install --no-deps -r requirements-dev.lock
	touch $@

# The lock leaves out torch, so that a build for your GPU or CPU stays if you install it first.
.venv/installed-models: requirements-models.lock | .venv/installed
	$(BIN)/python -m pip install -c requirements.lock "torch>=2.6"
	$(BIN)/python -m pip install --no-deps -r requirements-models.lock
	touch $@

demo: install
	$(BIN)/earmark demo

# Tests share the cores by process, and start many short ones, which should not each compile the source.
test test-floors check-data simulate: export OPENBLAS_NUM_THREADS = 1
test test-floors check-data: export PYTHONDONTWRITEBYTECODE =

test: install-dev
	$(BIN)/pytest -n auto --maxprocesses 4 --dist worksteal

# The lowest versions that pyproject.toml allows, on a quick part of the tests. Old FastAPI needs httpx.
FLOOR_TOOLS := pytest pytest-xdist hypothesis httpx httpx2 playwright axe-playwright-python openpyxl pandas \
	jiwer jsonschema statsmodels
FLOOR_TESTS := tests/formats tests/stats/test_models.py tests/dsp/test_loudness.py tests/report/test_exports.py \
	tests/storage/test_releases.py::test_its_data_folder \
	tests/worker/test_service_processes.py::test_create_needs_no_server_and_scoring_waits_for_one \
	checks/operation/test_bucket.py::test_an_export_goes_from_bucket_to_bucket

test-floors: install-dev
	$(UV) venv -q --clear --python $(BIN)/python .venv-floors
	$(UV) pip compile -q -p .venv-floors pyproject.toml --resolution lowest-direct -o .venv-floors/floors.txt
	$(UV) pip install -q -p .venv-floors -r .venv-floors/floors.txt . $(FLOOR_TOOLS)
	.venv-floors/bin/pytest -n 2 --dist worksteal --data=unused $(FLOOR_TESTS)

lint: install-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

check-data: install-dev install-models
	$(BIN)/pytest checks -n 2 --dist loadfile --data="$(DATA)"

benchmark: install-dev install-models
	$(BIN)/python benchmarks/score_speed.py "$(DATA)/tts/audio"
	$(BIN)/python benchmarks/inversion_speed.py "$(DATA)/ema/female"
	$(BIN)/python -m benchmarks.models.speed "$(DATA)/zeroshot"
	$(BIN)/python -m benchmarks.models.agreement "$(DATA)"

simulate: install-dev
	$(BIN)/python -m benchmarks.calibration
	$(BIN)/python -m benchmarks.score_intervals
	$(BIN)/python -m benchmarks.planning
	$(BIN)/python -m benchmarks.verdicts "$(DATA)/ratings"

load: install-dev
	$(BIN)/python -m benchmarks.load
	$(BIN)/python -m benchmarks.faults
	$(BIN)/python -m benchmarks.workers
	$(BIN)/python -m benchmarks.launch
	$(BIN)/python -m benchmarks.slow_link

lock: install-dev
	$(LOCK) -o requirements.lock
	$(LOCK) --extra dev -c requirements.lock -o requirements-dev.lock
	printf 'torch\ntorchaudio\ntyping\n' > .venv/not-locked.txt # Earmark never imports the last two
	$(LOCK) --extra models -c requirements-dev.lock --excludes .venv/not-locked.txt -o requirements-models.lock

PYTHON ?= python3
BIN := .venv/bin
# The CPU build of torch that the tests are run with. Other releases can pull gigabytes of CUDA libraries.
TORCH ?= torch==$(if $(filter aarch64 arm64,$(shell uname -m)),2.9.1,2.13.0)

.PHONY: demo test lint

demo: .venv/installed
	$(BIN)/waysay plan "fly to the medicine store, then the cathedral, but keep away from the park" --flat-ground -o route.plan -o route.png

test: .venv/installed-dev
	$(BIN)/pytest -n 2 --dist loadfile

lint: .venv/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

$(BIN)/pip:
	$(PYTHON) -m venv .venv

.venv/installed: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install --quiet --editable .
	touch $@

.venv/installed-dev: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install --quiet "$(TORCH)" --editable ".[dev,speech,train,vision]"
	touch $@

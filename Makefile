# The recipes are plain commands, so that they run in sh and in Windows' cmd alike.
ifeq ($(OS),Windows_NT)
PYTHON ?= py -3
BIN := .venv/Scripts
else
PYTHON ?= python3
BIN := .venv/bin
endif
STAMP = "$(BIN)/python" -c "import pathlib; pathlib.Path('$@').touch()"

.PHONY: run setup test lint

run: .venv/runtime.stamp
	"$(BIN)/streamlit" run app.py

setup: .venv/dev.stamp

test: export OMP_NUM_THREADS = 1
test: setup
	"$(BIN)/pytest" --numprocesses 2 --dist loadfile

lint: setup
	"$(BIN)/ruff" check
	"$(BIN)/ruff" format --check
	"$(BIN)/mypy"
	"$(BIN)/lint-imports"

# A stamp is written last, so an install that broke off is run again.
.venv/runtime.stamp: requirements.txt pyproject.toml
	@$(PYTHON) -c "import sys; sys.version_info >= (3, 11) or sys.exit('hallu needs Python 3.11 or newer. Name one: make PYTHON=python3.12')"
	$(if $(wildcard $(BIN)/pip $(BIN)/pip.exe),,$(PYTHON) -m venv .venv)
	"$(BIN)/python" -m pip install -r requirements.txt
	"$(BIN)/python" -m pip install --no-deps --editable .
	$(STAMP)

.venv/dev.stamp: .venv/runtime.stamp requirements-dev.txt
	"$(BIN)/python" -m pip install -r requirements-dev.txt
	$(STAMP)

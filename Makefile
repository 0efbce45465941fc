PYTHON ?= python3
BIN := .venv/bin
INSTALL := $(BIN)/pip install --quiet --constraint constraints.txt --editable

.PHONY: demo test serve lint lock

demo: .venv/test  ## Start a service, enrol real photos and identify others.
	$(BIN)/python examples/demo.py

test: .venv/test
	$(BIN)/pytest --numprocesses 2 --dist loadfile --no-loadscope-reorder

serve: .venv/test  ## Leave the service running on port 8000.
	$(BIN)/mien serve

lint: .venv/dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

lock:  ## Needs uv.
	uv pip compile pyproject.toml --quiet --upgrade --all-extras --universal --python-version 3.11 \
		--no-annotate --custom-compile-command "make lock" --output-file constraints.txt

.venv/test .venv/dev: pyproject.toml constraints.txt | $(BIN)/pip
	$(INSTALL) ".[$(@F)]"
	touch $@

$(BIN)/pip:
	$(PYTHON) -m venv .venv

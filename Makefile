PYTHON ?= python$(shell cat .python-version)
BIN := .venv/bin

.PHONY: demo reproduce studies test bench reference

demo: .venv/.base
	$(BIN)/corrface reproduce --synthetic

reproduce: .venv/.base
	$(BIN)/corrface reproduce

studies: .venv/.base
	$(BIN)/corrface reproduce --studies

test: .venv/.test
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/pytest -n auto --maxprocesses 4 --dist worksteal

bench: .venv/.bench
	$(BIN)/python -m benchmarks $(ONLY)

reference: reproduce studies
	$(BIN)/python scripts/refresh_reference.py
	$(BIN)/python scripts/draw_guide.py

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/.base: pyproject.toml constraints.txt | $(BIN)/python
	$(BIN)/python -m pip install --quiet --constraint constraints.txt --editable .
	touch $@

.venv/.test .venv/.bench: .venv/.%: pyproject.toml constraints.txt | $(BIN)/python
	$(BIN)/python -m pip install --quiet --constraint constraints.txt --editable '.[$*]'
	touch $@ .venv/.base

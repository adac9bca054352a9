PYTHON ?= python$(shell cat .python-version)
# DVC starts each stage by name, so the environment has to be on the PATH.
IN_VENV = PATH="$(CURDIR)/.venv/bin:$$PATH"
INSTALLED = .venv/.installed

.PHONY: repro test lint install

repro: $(INSTALLED)
	test -e data || $(IN_VENV) labelworth sample data
	$(IN_VENV) dvc repro
	@echo "Open reports/index.html."

test: $(INSTALLED)
	$(IN_VENV) pytest

lint: $(INSTALLED)
	$(IN_VENV) ruff check .
	$(IN_VENV) ruff format --check .
	$(IN_VENV) mypy
	$(IN_VENV) lint-imports

install: $(INSTALLED)

$(INSTALLED): pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv
	.venv/bin/pip install --quiet --constraint constraints.txt --editable ".[dev]"
	touch $@

PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo test lint quality bench

demo: .venv/demo
	$(BIN)/wordtide demo

test: .venv/dev
	$(BIN)/pytest

lint: .venv/dev build/typed/wordtide
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy --strict -p wordtide.stream -p wordtide.models

quality: .venv/demo
	$(BIN)/python -m bench.quality $(ARGS)

# BERTopic's own requirements bring PyTorch, which it does not need when it is given vectors.
bench: .venv/bench
	$(BIN)/pip install --quiet --no-deps bertopic
	$(BIN)/python -m bench $(ARGS)

# One stamp for each extra of pyproject.toml.
.venv/demo .venv/dev .venv/bench: .venv/%: pyproject.toml
	test -x $(BIN)/pip || $(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --editable ".[$*]"
	touch $@

# mypy cannot follow setuptools' package-dir, so show it the tree under its import names.
build/typed/wordtide:
	mkdir -p $@
	ln -s ../../../models ../../../stream $@

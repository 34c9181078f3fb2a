# torch 2.13 and h5py have no builds for a later Python than this one.
PYTHON ?= python$(shell cat .python-version)
BIN := .venv/bin

.PHONY: demo test install

demo: install
	$(BIN)/gance train examples/sample.jsonl --output runs/demo --overwrite \
		--encoder sentence-transformers/all-MiniLM-L6-v2 --epochs 8 --adversarial-norm 0
	$(BIN)/python examples/predict.py runs/demo

test: install
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/pytest

install: .venv/installed

.venv/installed: setup.cfg pyproject.toml .python-version
	$(PYTHON) -m venv --clear .venv
	$(BIN)/pip install --quiet torch==2.13.0
	$(BIN)/pip install --quiet --editable '.[dev]'
	touch $@

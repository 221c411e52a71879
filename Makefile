BIN := $(CURDIR)/.venv/bin
export PATH := $(BIN):$(PATH):/usr/sbin:/sbin

.PHONY: setup run test test-full test-vm lint docs bench

setup:
	@sh scripts/setup.sh $(MAKECMDGOALS)

run: setup
	$(BIN)/outlast run --suite pr -n auto

test: setup
	$(BIN)/pytest tests -n 2 -m "not full and not vm"

test-full: setup
	$(BIN)/pytest tests -n 2 -m "not vm"

test-vm: setup
	$(BIN)/pytest tests -m vm -v

docs: setup
	$(BIN)/python scripts/reference.py > docs/reference.md

bench: setup
	$(BIN)/python benchmarks/bench.py

lint: setup
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

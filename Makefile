BIN := $(CURDIR)/.venv/bin
export PATH := $(BIN):$(PATH):/usr/sbin:/sbin

.PHONY: records scoreboard setup run test-unit test test-full test-soak test-vm test-vm-host test-vm-runner test-vm-spark test-tools lint docs bench lock

setup:
	@sh scripts/setup.sh $(MAKECMDGOALS)

run: setup
	$(BIN)/outlast run --suite pr -n auto

# These need no root, no capabilities and no Docker. `make test` runs them too.
test-unit: setup
	$(BIN)/pytest tests/unit -n 2 --dist worksteal

# A test spends much of its time waiting, so three workers keep two cores busy.
test: setup
	$(BIN)/pytest tests -n 3 --dist worksteal -m "not full and not soak and not vm"

test-full: setup
	$(BIN)/pytest tests -n 3 --dist worksteal -m "not soak and not vm"

# These look for rare wrong verdicts by sheer repetition, so they take hours and no change has to wait for them.
test-soak: setup
	$(BIN)/pytest tests -n 3 --dist worksteal -m soak

test-vm: test-vm-host test-vm-runner test-vm-spark

# One of its tests takes Debian 12's package lists, for Linux 6.1.
test-vm-host: setup
	$(BIN)/pytest tests/vm "tests/project/test_docs.py::test_page[vm]" -n 2 --dist worksteal

# The first guest is like GitHub's runner, and the second like a DGX Spark. Each is built on its first use.
test-vm-runner test-vm-spark: setup
	$(BIN)/pytest tests/guests/test_$(@:test-vm-%=%).py -v --durations 0

# This runs the contracts on real tools that are not ours.
test-tools: setup
	sh scripts/install-tools.sh
	PATH="$(CURDIR)/.tools/real/node_modules/.bin:$$PATH" $(BIN)/outlast run --suite tools -n 2

# This plays the scenarios of tests/records/ again, and needs the tools of `make test-tools`.
records: setup
	sh scripts/install-tools.sh
	$(BIN)/python tests/stored_records.py $(ONLY)

# This sweeps real tools for docs/findings.md, which takes hours. ONLY names some of them.
scoreboard: setup
	sh scripts/install-tools.sh scoreboard
	PATH="$(CURDIR)/.tools/real/node_modules/.bin:$(CURDIR)/.tools/real/conda/bin:$$PATH" \
		$(BIN)/python benchmarks/scoreboard.py $(ONLY)

docs: setup
	$(BIN)/python scripts/reference.py > docs/reference.md
	$(BIN)/python scripts/workflows.py .

bench: setup
	$(BIN)/python benchmarks/bench.py

# Versions and hashes without addresses, so that any package index serves. A pin stays until its line is removed.
lock: setup
	$(BIN)/uv pip compile --quiet --universal --python-version 3.11 --generate-hashes --no-annotate \
		--custom-compile-command "make lock" pyproject.toml --group dev --group bench --output-file requirements.lock

lint: setup
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache

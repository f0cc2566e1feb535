RW := target/release/rw
PYTHON := .venv/bin/python
DEMO := examples/flight_delays.rw --data examples/flights

# Not `:=`, because which LLVM there is becomes known only once the packages are installed.
LLVM ?= $(if $(shell command -v llvm-config-22),22,19)
CARGO_FLAGS = --locked $(if $(filter 22,$(LLVM)),,--no-default-features --features llvm$(LLVM))

.PHONY: build demo test lint fuzz bench packages

build: packages
	cargo build --release $(CARGO_FLAGS)

demo: build
	$(RW) explain $(DEMO) --format summary
	@echo
	$(RW) run $(DEMO) --timings

test: packages
	cargo test --workspace --no-fail-fast $(CARGO_FLAGS)

lint: packages .venv/installed
	cargo fmt --all --check
	cargo clippy --workspace --all-targets $(CARGO_FLAGS) -- -D warnings
	$(PYTHON) -m ruff format --check
	$(PYTHON) -m ruff check
	$(PYTHON) -m mypy

fuzz: build
	$(RW) fuzz --seed 1 --programs 2000

bench: build .venv/installed
	$(PYTHON) bench/report.py $(RW)

packages:
	@scripts/install-packages

.venv/installed: bench/requirements.txt .ci/requirements.txt
	@scripts/install-packages python3-venv
	python3 -m venv .venv
	$(PYTHON) -m pip install --quiet $(addprefix --requirement ,$^)
	touch $@

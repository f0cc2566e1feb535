RW := target/release/rw
PYTHON := .venv/bin/python
DEMO := examples/flight_delays.rw --data examples/flights

# Not `:=`, because which LLVM there is becomes known only once the packages are installed.
LLVM ?= $(if $(shell command -v llvm-config-22),22,19)
CARGO_FLAGS = --locked $(if $(filter 22,$(LLVM)),,--no-default-features --features llvm$(LLVM))
STRICT_C := -Wall -Wextra -Werror
SANITIZERS := -fsanitize=address,undefined,float-cast-overflow -fno-sanitize-recover=all
SANITIZER_RUNTIME = , 'LD_PRELOAD=$(shell gcc -print-file-name=libasan.so)', 'UBSAN_OPTIONS=exitcode=99', \
	'ASAN_OPTIONS=exitcode=99:detect_leaks=0:allocator_may_return_null=1'
# The variables go to the tests alone: Cargo would build its own C dependencies with that CC.
c_cases = cargo test --workspace $(CARGO_FLAGS) --config "target.'cfg(all())'.runner=['env', $(1)]" --test cases ::c
FUZZ_DIR ?= target/fuzz-parser
FUZZ_SECONDS ?= 600
HOST = $(shell rustc --print host-tuple)
COVERAGE := -Cpasses=sancov-module \
	$(addprefix -Cllvm-args=-sanitizer-coverage-,level=4 inline-8bit-counters pc-table trace-compares)

.PHONY: build demo test sanitize lint prove fuzz fuzz-parser bench pictures packages

build: packages
	cargo build --release $(CARGO_FLAGS)

demo: build
	$(RW) explain $(DEMO) --format summary
	@echo
	$(RW) run $(DEMO) --timings

test: packages
	@scripts/install-packages chromium
	cargo test --workspace --no-fail-fast $(CARGO_FLAGS)

# The cases on the C back end: under the sanitizers with gcc, and then with clang. Any warning fails.
# rw loads the sanitized code, so it must start with their runtime, which the C compiler can do without.
sanitize: packages
	@scripts/install-packages clang-$(LLVM)
	$(call c_cases,'CC=env LD_PRELOAD= gcc $(STRICT_C) $(SANITIZERS)'$(SANITIZER_RUNTIME))
	$(call c_cases,'CC=clang-$(LLVM) $(STRICT_C)')

lint: packages .venv/installed
	cargo fmt --all --check
	cargo clippy --workspace --all-targets $(CARGO_FLAGS) -- -D warnings
	$(PYTHON) -m ruff format --check
	$(PYTHON) -m ruff check
	$(PYTHON) -m mypy

prove: build
	$(RW) prove

fuzz: build
	$(RW) fuzz --seed 1 --programs 2000

# Naming the target keeps the instrumentation out of build scripts. What fails is saved in FUZZ_DIR.
fuzz-parser:
	RUSTFLAGS='$(COVERAGE)' cargo build --locked -p rw-fuzz-parser --features libfuzzer --target $(HOST) \
		--target-dir $(FUZZ_DIR) --config profile.dev.opt-level=1
	mkdir -p $(FUZZ_DIR)/corpus
	find tests/cases examples rewrites/rules syntax/src -name '*.rw' | while read -r file; do \
		sed '/^#/d' "$$file" > "$(FUZZ_DIR)/corpus/$$(echo "$$file" | tr / _)"; done
	$(FUZZ_DIR)/$(HOST)/debug/rw-fuzz-parser $(FUZZ_DIR)/corpus -artifact_prefix=$(FUZZ_DIR)/ \
		-max_total_time=$(FUZZ_SECONDS) -max_len=1024 -timeout=60 -print_final_stats=1

bench: build .venv/installed
	$(PYTHON) bench/report.py $(RW)
	$(PYTHON) bench/reductions.py $(RW)
	$(PYTHON) bench/models.py $(RW)
	$(PYTHON) bench/loading.py $(RW)
	$(PYTHON) bench/streaming.py $(RW)
	$(PYTHON) bench/stages.py $(RW)
	$(PYTHON) bench/repl.py $(RW)
	$(PYTHON) bench/limits.py $(RW)

# The picture in the README. Chromium starts as root only without its sandbox.
pictures: build
	@scripts/install-packages chromium
	$(RW) explain examples/ifaq_retail.rw --data examples/retail --format html > target/explain.html
	echo '<script>show(steps.find((step) => step.querySelector(".factorise")))</script>' >> target/explain.html
	chromium --headless --disable-gpu --no-first-run --disable-background-networking --disable-component-update \
		--disable-quic --disable-sync --user-data-dir=target/chromium --hide-scrollbars --virtual-time-budget=2000 \
		$(if $(filter 0,$(shell id -u)),--no-sandbox) --window-size=1280,920 --screenshot=docs/images/explain.png \
		"file://$(CURDIR)/target/explain.html"

packages:
	@scripts/install-packages

.venv/installed: bench/requirements.txt .ci/requirements.txt
	@scripts/install-packages python3-venv
	python3 -m venv .venv
	$(PYTHON) -m pip install --quiet $(addprefix --requirement ,$^)
	touch $@

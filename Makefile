CARGO ?= cargo
PYTHON ?= python3
CFLAGS ?= -std=c11 -Wall -Wextra -Werror -g
TARGET := $(abspath $(or $(CARGO_TARGET_DIR),target))
RELEASE := $(TARGET)/release
CXXFLAGS ?= -std=c++17 -Wall -Wextra -Werror -g
SANITIZE ?= -fsanitize=address,undefined
LINK := -Iinclude -L$(RELEASE) -lturnstate -Wl,-rpath,$(RELEASE)
VENV := $(TARGET)/venv

.PHONY: run test setup build example-c header dist test-dist test-aarch64 test-gpu soloist sapt sapt-lora python test-python lint bench

run: setup
	@$(RELEASE)/turnstate chat < examples/trip.txt

test: setup example-c
	$(CARGO) test --release --locked
	$(CC) $(CFLAGS) $(SANITIZE) -pthread tests/c/api.c $(LINK) -ldl -o $(TARGET)/c-tests
	$(TARGET)/c-tests
	$(CXX) $(CXXFLAGS) $(SANITIZE) tests/c/wrapper.cpp $(LINK) -o $(TARGET)/cpp-tests
	$(TARGET)/cpp-tests

setup: build
	@$(RELEASE)/turnstate setup

build:
	$(CARGO) build --release --locked

# MODEL is a tracker bundle's folder.
example-c: setup
	$(CC) $(CFLAGS) examples/chat.c $(LINK) -o $(TARGET)/chat
	$(TARGET)/chat $(if $(MODEL),'{"model": "$(MODEL)"}')

header:
	WRITE_HEADER=1 $(CARGO) test --release --locked --test api header

# ARCH=aarch64 cross-builds for Linux. BUNDLES="soloist sapt" adds those bundles.
HOST_ARCH := $(shell uname -m)
ARCH ?= $(HOST_ARCH)
CROSS := $(if $(filter-out $(HOST_ARCH),$(ARCH)),$(ARCH)-unknown-linux-gnu)
dist: build $(BUNDLES)
	$(if $(CROSS),$(CARGO) build --release --locked --target $(CROSS) \
		--config 'target.$(CROSS).linker="$(ARCH)-linux-gnu-gcc"')
	$(RELEASE)/turnstate setup --into $(TARGET)/runtime/$(ARCH) $(if $(CROSS),--linux $(ARCH))
	packaging/archive.sh $(TARGET)/$(CROSS)/release $(TARGET)/runtime/$(ARCH) $(ARCH) \
		$(TARGET)/dist $(BUNDLES:%=$(TARGET)/models/%)

test-dist: dist
	tests/dist/archive.sh $(TARGET)/dist/*-$(ARCH).tar.gz

test-aarch64:
	$(MAKE) dist ARCH=aarch64
	tests/dist/emulated.sh $(TARGET)/dist/*-aarch64.tar.gz

# It replaces the installed ONNX Runtime with the build for NVIDIA's GPUs. DEVICE=cuda tests one.
test-gpu: build
	$(RELEASE)/turnstate setup --gpu
	$(CARGO) test --release --locked --lib ::on_$(DEVICE) -- --ignored --nocapture --test-threads 1

# The targets below install PyTorch.

$(VENV)/bin/uv:
	$(PYTHON) -m venv $(VENV)
	$(VENV)/bin/pip install --quiet uv

python: $(VENV)/bin/uv
	$(VENV)/bin/uv pip install --quiet --python $(VENV) --reinstall-package turnstate \
		./bindings/python --editable ./models/training --group dev

# The bias was chosen on dev. The model card has the rest of the recipe.
soloist: python
	$(VENV)/bin/turnstate-train soloist export --delta models/soloist/delta.safetensors \
		--set keep_bias=-0.5 --out $(TARGET)/models/soloist

# The threshold is the median that docs/sapt-table.md gives.
sapt: python
	$(VENV)/bin/turnstate-train sapt export --prompts models/sapt --skeleton-threshold 0.6236 \
		--out $(TARGET)/models/sapt

sapt-lora: python
	$(VENV)/bin/turnstate-train sapt export --prompts models/sapt/lora --out $(TARGET)/models/sapt-lora

test-python: python
	$(VENV)/bin/pytest

lint: python
	$(CARGO) fmt --all --check
	$(CARGO) clippy --locked --workspace --all-targets -- -D warnings
	$(CARGO) clippy --locked --no-default-features -- -D warnings
	cd fuzz && $(CARGO) fmt --check && $(CARGO) clippy --locked --target-dir $(TARGET) -- -D warnings
	$(VENV)/bin/ruff format --check
	$(VENV)/bin/ruff check
	$(VENV)/bin/mypy

# DATA is a labelled dialogue file with summaries. docs/speed.md explains the other options.
DATA ?= examples/trip.jsonl
SOLOIST ?= $(wildcard $(TARGET)/models/soloist)
SAPT ?= $(wildcard $(TARGET)/models/sapt)
bench: setup python
	$(VENV)/bin/uv pip install --quiet --python $(VENV) --group bench
	$(VENV)/bin/python -m benches.peers $(DATA) --cache $(TARGET)/peers \
		$(SOLOIST:%=--soloist %) $(SAPT:%=--sapt %) $(LLAMA:%=--llama %) \
		$(DATA_2_4:%=--plot $(RELEASE)/turnstate % docs/speed.svg)
	$(VENV)/bin/python -m benches.commands $(DATA) --program $(RELEASE)/turnstate $(LARGE:%=--large)
	$(CARGO) bench --locked --quiet --bench interfaces --bench memory -- $(abspath $(DATA))

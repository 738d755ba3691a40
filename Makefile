CARGO ?= cargo
PYTHON ?= python3
CFLAGS ?= -std=c11 -Wall -Wextra -Werror -g
TARGET := $(abspath $(or $(CARGO_TARGET_DIR),target))
RELEASE := $(TARGET)/release
LINK := -Iinclude -L$(RELEASE) -lturnstate -Wl,-rpath,$(RELEASE)
VENV := $(TARGET)/venv

.PHONY: run test setup build example-c header python test-python lint bench

run: setup
	@$(RELEASE)/turnstate chat < examples/trip.txt

test: setup example-c
	$(CARGO) test --release --locked
	$(CC) $(CFLAGS) -pthread tests/c/api.c $(LINK) -o $(TARGET)/c-tests
	$(TARGET)/c-tests

setup: build
	@$(RELEASE)/turnstate setup

build:
	$(CARGO) build --release --locked

example-c: setup
	$(CC) $(CFLAGS) examples/chat.c $(LINK) -o $(TARGET)/chat
	$(TARGET)/chat

header:
	WRITE_HEADER=1 $(CARGO) test --release --locked --test api header

# The targets below are for work on turnstate itself, and install PyTorch.

$(VENV)/bin/uv:
	$(PYTHON) -m venv $(VENV)
	$(VENV)/bin/pip install --quiet uv

python: $(VENV)/bin/uv
	$(VENV)/bin/uv pip install --quiet --python $(VENV) --reinstall-package turnstate \
		./bindings/python --editable ./models/training --group dev

test-python: python
	$(VENV)/bin/pytest

lint: python
	$(CARGO) fmt --all --check
	$(CARGO) clippy --locked --workspace --all-targets -- -D warnings
	$(CARGO) clippy --locked --no-default-features -- -D warnings
	$(VENV)/bin/ruff format --check
	$(VENV)/bin/ruff check
	$(VENV)/bin/mypy

# DATA is a labelled dialogue file, such as MultiWOZ's test set.
DATA ?= examples/trip.jsonl
bench: setup python
	$(VENV)/bin/uv pip install --quiet --python $(VENV) --group bench
	$(CARGO) bench --locked --bench interfaces -- $(abspath $(DATA))
	$(VENV)/bin/python benches/peers.py $(DATA) --cache $(TARGET)/peers

# Each target installs the tools that it needs. docs/testing.md and docs/performance.md describe them.

CACHE := $(or $(XDG_CACHE_HOME),$(HOME)/.cache)/firesteel
export CARGO_TARGET_DIR ?= $(CACHE)/target
export PATH := $(CACHE)/tools/kubernetes/bin:$(CACHE)/tools/actionlint/bin:$(CACHE)/venv/bin:$(PATH)

# Cargo always gets --workspace: a single package resolves other features, and so rebuilds DataFusion.
WORKSPACE := --workspace --locked
SCRIPTS = $(shell grep -rlIE '^.(!/.*sh$$| shellcheck shell=)' .ci bench e2e manifests src)

.NOTPARALLEL:
.PHONY: help demo test lint test-rust test-cli test-pyspark test-stores test-kind test-long bench release

help: ## List the targets
	@sed -n 's/^\([a-z-]*\):.*## /make \1\t/p' Makefile | expand -t 16

demo: ## Start a kind cluster, run an example on it and print the result
	e2e/cluster up
	e2e/demo

test: lint test-rust test-cli test-pyspark test-stores test-kind ## Run the next six

lint: ## Check formatting, lints, types, generated files and links
	e2e/install build lint python kubernetes
	cargo fmt --all --check
	ruff format --check
	ruff check
	mypy
	shellcheck --external-sources $(SCRIPTS)
	helm lint --strict charts/firesteel
	actionlint
	.ci/version
	manifests/generate --check
	python docs/generate.py --check
	pytest e2e/manual --quiet
	cargo clippy $(WORKSPACE) --all-targets -- -D warnings

# The API server's network has no route out, so cargo downloads and compiles first.
test-rust: ## Run the crates' tests, beside a real API server
	e2e/install build
	cargo test $(WORKSPACE) --no-run
	e2e/apiserver cargo test $(WORKSPACE) --no-fail-fast

test-cli: ## Run the command on a terminal, and beside a real API server
	e2e/install build python
	cargo build $(WORKSPACE) --bin firesteel --bin firesteel-operator
	PROFILE=dev e2e/apiserver pytest e2e/cli

test-pyspark: ## Run the stock PySpark client against the engine
	e2e/install build python pyspark kubernetes
	cargo build $(WORKSPACE) --bin firesteel
	PROFILE=dev e2e/isolated pytest e2e/pyspark

test-stores: ## Read and write a real S3 server and an Azure emulator
	e2e/install build python s3 azure kubernetes
	cargo build $(WORKSPACE) --bin firesteel
	PROFILE=dev e2e/isolated pytest e2e/stores

test-kind: ## Run applications on a new kind cluster
	e2e/install build python pyspark s3
	cargo build $(WORKSPACE)
	PROFILE=dev e2e/with-cluster pytest e2e/suite

test-long: release ## Run the slow suites: faults, large data, and comparisons with Apache Spark
	e2e/install python spark browser
	cargo test $(WORKSPACE) --test operator --no-run
	FIRESTEEL_TEST_LONG=1 e2e/apiserver cargo test $(WORKSPACE) --test operator cluster::crashes
	FIRESTEEL_TEST_LONG=1 cargo test $(WORKSPACE) --release --test kubernetes application::
	PROFILE=release e2e/isolated pytest e2e/browser
	PROFILE=release e2e/with-cluster pytest e2e/long
	PROFILE=release e2e/apiserver pytest e2e/differential --ignore e2e/differential/test_generated.py
	python src/sql/tests/cases/record.py --check
	python -m e2e.pyspark.record --check
	python -m src.sql.tests.formats.record --check
	rm -f $(CACHE)/formats.jsonl && python -m src.sql.tests.formats.record --fuzz 2 --output $(CACHE)/formats.jsonl
	FORMAT_CASES=$(CACHE)/formats.jsonl cargo test $(WORKSPACE) --test sql formats::recorded
	PROFILE=release e2e/isolated pytest e2e/differential/test_generated.py

bench: release ## Time Firesteel beside Apache Spark, and the operator under load
	e2e/install python spark valgrind
	python -m bench

release: ## Build the release binaries
	e2e/install build
	cargo build $(WORKSPACE) --release

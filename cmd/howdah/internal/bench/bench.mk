# Benchmarks of whole processes. See docs/speed.md.

# A regular expression for the rows to run, and further flags such as -runs 3.
ROWS ?= .
BENCH_FLAGS ?=

.PHONY: bench bench-local bench-tools

bench: bench-tools ## Run the benchmarks, on a cluster of their own unless one is up
	testdata/cluster/cluster.sh with bin/bench -rows '$(ROWS)' $(BENCH_FLAGS)

bench-local: bench-tools ## Run the benchmarks that need no cluster
	bin/bench -local -rows '$(ROWS)' $(BENCH_FLAGS)

bench-tools: build
	$(BUILD) -o bin/ ./cmd/howdah/internal/bench ./cmd/howdah/internal/bench/parse

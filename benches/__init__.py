"""The benchmarks that run in Python. `make bench` runs them all."""

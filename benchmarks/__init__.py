"""Timings of the service beside its peers: `python -m benchmarks --help`."""

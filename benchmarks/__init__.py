"""Measurements of ecbatch on this machine. In a checkout, run `python -m benchmarks --help`."""

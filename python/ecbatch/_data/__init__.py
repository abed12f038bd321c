"""Operands in and results out: every form of column, on the host and on a GPU."""

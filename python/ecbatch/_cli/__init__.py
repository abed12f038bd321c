"""The `ecbatch` command."""

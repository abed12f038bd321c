"""The twin of each operation on `ecbatch.reference`, for one row."""

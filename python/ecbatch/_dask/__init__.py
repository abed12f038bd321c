"""The parts of `ecbatch.dask.map`."""

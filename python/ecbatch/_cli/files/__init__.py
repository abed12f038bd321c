"""`ecbatch verify` and `ecbatch sign`. `flags` and `console` can be imported without pyarrow.

A source cuts a file into pieces of rows, `cells` decodes them, and `pipeline` joins them into
batches for the library. Each stage has its own threads, and runs a bounded way ahead of the next.
"""

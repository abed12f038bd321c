"""The twin of each operation on `ecbatch.reference`: a function of one row.

It gives the row's result, followed by the rewritten operand if there is one, or raises BadRow.
"""

"""The calls, curves and operands that the checks run on."""

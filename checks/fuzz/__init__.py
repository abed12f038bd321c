"""Fuzz targets for every parser of ours, each with an oracle.

A target is one file in targets/, and is named by it. It defines `check`, which takes an input,
fails if the parser and the oracle disagree, and tells whether the parser accepted it. C++ files
are built with libFuzzer and sanitizers; Python files run under atheris, on whichever ecbatch is
importable. A target starts from the function of seeds.py that has its stem, or else from noise.
"""

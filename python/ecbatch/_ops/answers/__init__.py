"""The cases of the self-test, by operation. The tests recompute each with the reference."""

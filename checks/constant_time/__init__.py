"""The checks that no time depends on a secret."""

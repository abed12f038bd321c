"""Errors, statuses, devices, domains and the registry of named curves."""

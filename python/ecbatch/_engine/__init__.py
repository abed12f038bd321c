"""Choosing a device, and running a job on it."""

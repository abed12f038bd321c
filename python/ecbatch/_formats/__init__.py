"""Calls that start from a format: transactions, certificates, tokens and wallets."""

"""The evidence behind docs/security.md. Run these from a checkout."""

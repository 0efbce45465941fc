"""Backups: their format, writing one from a snapshot, and loading one of any earlier schema."""

"""Supervising one process for each served version. `inference` has what those processes do."""

"""Assembling each kind of model version, and upgrading those of earlier releases."""

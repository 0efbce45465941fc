"""Measuring a model on a protocol."""

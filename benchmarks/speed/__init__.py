"""Mien's speed beside the peer's, in one run on the same photos."""

"""Mien's speed beside its peers', in one run on the same photos."""

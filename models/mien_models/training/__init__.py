"""Building a model version from annotated photos."""

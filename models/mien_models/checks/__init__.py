"""Whether a face is good enough to use."""

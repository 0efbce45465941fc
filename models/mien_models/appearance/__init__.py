"""The shape-free face, and coding a face in a few numbers."""

"""The point distribution model, and the ways of fitting it to a face."""

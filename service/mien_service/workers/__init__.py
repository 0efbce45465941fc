"""One process for each served version: everything that decodes a photo or runs a model.

The HTTP process imports `pool`, `worker`, `process`, `errands` and `jobs`. The rest is the child.
"""

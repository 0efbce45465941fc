"""One process for each served version: everything that decodes a photo or runs a model.

The HTTP process imports `pool`, `worker`, `process` and `jobs`. The rest runs in the child.
"""

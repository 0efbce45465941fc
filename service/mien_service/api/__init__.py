"""HTTP: thin routes over the operations, with keys, limits and problem replies."""

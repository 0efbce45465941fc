"""What a worker remembers of the enrolled people. Only workers import it: it loads Numba."""

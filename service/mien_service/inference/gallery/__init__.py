"""What a worker remembers of the enrolled people."""

"""What a worker does with a job. The HTTP process imports only `jobs` and `results`."""

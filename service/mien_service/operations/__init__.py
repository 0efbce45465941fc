"""What the service can be asked to do. Operations block, and own their transactions."""

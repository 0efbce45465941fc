"""Liveness, arrivals and strangers at a door, and the work of a frame."""

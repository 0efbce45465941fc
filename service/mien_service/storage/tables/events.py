"""Where events go, and those that have yet to get there."""

"""Reading who is on a list, and planning what importing it would change."""

"""Fischler and Elschlager's template of parts joined by springs."""

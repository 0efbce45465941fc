"""The kinds of evidence that a fitted face gives of identity."""

"""Asking a person for a few moves, chosen at random, to tell them from a picture or a film.

`reading` measures one frame, `moves` says which move a reading shows, and `challenge` chooses the
prompts and judges the answers.
"""

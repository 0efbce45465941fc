"""From the frames of one person's stay in front of a camera to one decision.

`tracker` follows faces and picks the frames to describe, `visit` fuses what they show, and `stream`
and `burst` decide: the first while frames keep coming, and the second once they have all come.
"""

"""Presentation attack detection: is a person in front of the camera, or a picture of one?"""

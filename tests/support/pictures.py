"""The test faces as pictures, for the tests that call a model directly."""

import cv2
import numpy as np
from skimage import data

from mien_models.detection.detections import FaceQuery
from mien_models.imaging.picture import Picture
from mien_models.matching.keys import KeyTable
from mien_models.numerics.procrustes import Similarity
from tests.support.faces import photo

ORL_NOSE = (46, 64)
ASTRONAUT_NOSE = (224, 125)


def orl(person, index=0):
    return Picture(
        cv2.imdecode(np.frombuffer(photo(person, index), np.uint8), cv2.IMREAD_GRAYSCALE)
    )


def astronaut():
    return Picture(data.astronaut())


def moved(picture, pose: Similarity, size):
    """The picture with each point taken to `pose(point)`."""
    return Picture(picture.sample(pose.inverse(), size))


def covered(picture, corners, tone):
    pixels = picture.grey.copy()
    return Picture(cv2.fillPoly(pixels, [np.rint(corners).astype(np.int32)], tone))


def masked(picture, face, tone=215):
    left, _, right, bottom = face.box
    top = face.points["nose_tip"][1] - 0.08 * face.width
    corners = [(left + 3, top), (right - 3, top), (right - 10, bottom + 3), (left + 10, bottom + 3)]
    return covered(picture, corners, tone)


def locate(model, picture, hint=None, min_face=None):
    hint = None if hint is None else tuple(hint)
    return next(iter(model.find(picture, FaceQuery(hint, min_face))), None)


def find_all(model, picture, ratio=0):
    return model.find(picture, FaceQuery(ratio=ratio))


def template(model, picture, hint=ORL_NOSE):
    return model.encode(picture, locate(model, picture, hint))


def rank(model, probe, subjects, cues=None):
    return list(model.matcher.gallery(subjects, len(subjects)).rank(probe, cues))


def by_key(model, probe, people):
    """The people's places, in the order of a large collection's search. Each has some templates."""
    matcher, table = model.matcher, KeyTable()
    for place, own in enumerate(people):
        table.add(str(place), matcher.subject_key(list(map(matcher.photo_key, own))))
    return list(map(int, table.nearest(*matcher.key_query(probe))))

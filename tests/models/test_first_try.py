"""Photos as people first try them: mirrored, dark, turned, in spectacles, or of no face."""

from itertools import combinations

import cv2
import numpy as np
import pytest

from mien_models.arrays import to_pixels
from mien_models.errors import PhotoRefused
from mien_models.imaging.photo import DecodedPhoto
from mien_models.imaging.picture import Picture
from mien_models.numerics.procrustes import Similarity
from mien_models.training.textures import emblems
from tests.support.pictures import ORL_NOSE, locate, moved, orl, rank, template

PEOPLE = range(8)


def best(model, probe, *enrolled):
    return rank(model, probe, [model.matcher.subject(enrolled)])[0]


def is_named(model, probe, *enrolled):
    return model.decide([best(model, probe, *enrolled).score]) == "match"


def dark(grey):
    return to_pixels(grey * 0.2 + np.random.default_rng(0).normal(0, 1, grey.shape))


def infrared(grey):
    return to_pixels(cv2.GaussianBlur(290 * (grey / 255) ** 0.5, (0, 0), 0.7))


@pytest.mark.parametrize("alter", [lambda grey: cv2.flip(grey, 1), dark, infrared])
def test_an_altered_photo_matches_its_original(model, alter):
    for person in PEOPLE:
        probe = template(model, Picture(alter(orl(person).grey)))
        assert is_named(model, probe, template(model, orl(person)))


def test_a_mirror_leaves_another_photos_evidence_nearly_alone(model):
    def evidence(person, flip):
        probe = template(model, Picture(np.ascontiguousarray(orl(person, 1).grey[:, ::flip])))
        return sum(best(model, probe, template(model, orl(person))).cues.values())

    plain, mirrored = (np.mean([evidence(person, flip) for person in PEOPLE]) for flip in (1, -1))
    assert mirrored == pytest.approx(plain, rel=0.1)


def test_a_side_view_never_lowers_the_similarity(model):
    rng = np.random.default_rng(0)
    for cue, span in model.encoder.spans:
        front, probe, side = (
            np.frombuffer(template(model, orl(person, index)), np.int8)[span].copy()
            for person, index in ((0, 0), (0, 1), (rng.integers(1, 8), 0))
        )
        front[-1], side[-1] = 5, rng.choice([-45, 45])
        alone, both = cue.merge(front[None]), cue.merge(np.array([front, side]))
        assert cue.compare(probe, both[None]) >= cue.compare(probe, alone[None])
        assert cue.compare(side, both[None]) > cue.compare(side, alone[None])


def test_the_same_spectacles_match_nobody(model):
    def wearing(person):
        picture = moved(orl(person), Similarity(2, 0), (184, 224))
        hint = np.multiply(ORL_NOSE, 2)
        points, pixels = locate(model, picture, hint).points, picture.grey.copy()
        left, right = points["left_pupil"], points["right_pupil"]
        half = (right - left)[0] * np.array([0.42, 0.3])
        for pupil in (left, right):
            cv2.rectangle(pixels, (pupil - half).astype(int), (pupil + half).astype(int), 10, 5)
        return template(model, Picture(pixels), hint)

    assert not any(is_named(model, a, b) for a, b in combinations(map(wearing, PEOPLE), 2))


def test_no_emblem_is_enrolled(model):
    for rng in np.random.default_rng(1).spawn(20):
        with pytest.raises(PhotoRefused):
            model.enrol(DecodedPhoto(emblems(rng)))

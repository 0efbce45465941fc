import random

import numpy as np
import pytest

from mien_models.detection.detections import FaceQuery
from mien_models.imaging.photo import DecodedPhoto
from mien_models.liveness.evidence import SEND_A_BURST, Evidence, judge_photo
from mien_models.liveness.rule import REMEMBERED
from tests.support.presentations import in_a_room, shifted

SWAY = 0, 8, 16, 6


def gathered(measures):
    evidence = Evidence()
    for each in measures:
        evidence.add(each)
    return evidence


def watched(model, pictures, log_odds):
    evidence = Evidence()
    for pixels in pictures:
        evidence.add(log_odds)
        evidence.follow(model.detect(DecodedPhoto(pixels), FaceQuery()))
    return evidence.verdict().liveness


def test_a_photo_needs_strong_evidence():
    assert [judge_photo(each).liveness for each in (6, 2, -3)] == ["live", "unsure", "spoof"]
    assert judge_photo(2).advice == SEND_A_BURST


def test_repeating_a_weak_frame_adds_nothing(model):
    assert watched(model, [in_a_room()] * 8, 2) == "unsure"


def test_a_head_that_moves_before_a_still_room_needs_less(model):
    assert watched(model, map(in_a_room, SWAY), 2) == "live"
    assert watched(model, map(in_a_room, SWAY), -1) == "unsure"


def test_a_face_that_takes_its_room_along_needs_more(model):
    assert watched(model, [in_a_room()] * 4, 4.5) == "live"
    assert watched(model, (shifted(in_a_room(), right) for right in SWAY), 4.5) == "unsure"


def test_a_change_of_exposure_is_no_movement(model):
    pictures = (np.uint8(in_a_room() * gain) for gain in (1, 0.5, 0.9, 0.4))
    assert watched(model, pictures, 2) == "unsure"


def test_frames_that_cannot_be_judged_never_change_a_verdict():
    chance = random.Random(0)
    for _ in range(200):
        judged = [chance.uniform(-8, 10) for _ in range(chance.randint(1, 5))]
        mixed = list(judged)
        for _ in range(chance.randint(1, 30)):
            mixed.insert(chance.randint(0, len(mixed)), "too_close")
        assert gathered(mixed).verdict().liveness == gathered(judged).verdict().liveness


@pytest.mark.parametrize("start", [[-12], [-3, -2, -3]])
def test_a_proven_spoof_stays_one_for_a_time(start):
    evidence = gathered(start + [9] * 50)
    assert evidence.verdict().liveness == "spoof"
    evidence.add(9, now=REMEMBERED + 1)
    assert evidence.verdict().liveness == "live"


def test_one_bad_frame_does_not_condemn_a_person():
    assert gathered([7, -4, 8, 7]).verdict().liveness == "live"


def test_a_lucky_try_does_not_outweigh_the_ones_before():
    assert gathered([4.5]).verdict().liveness == "live"
    assert gathered([4.5]).verdict([0, 2, 3]).liveness == "unsure"
    assert gathered([9]).verdict([0, 2, 3]).liveness == "live"
    assert gathered([2]).verdict([9]).liveness == "unsure"

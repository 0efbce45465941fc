import json

import cv2
import numpy as np
import pytest

from mien_models.bundle.card import Card
from mien_models.bundle.components import MANIFEST, json_array, pack
from mien_models.detection.detections import FaceQuery
from mien_models.imaging.photo import DecodedPhoto
from mien_models.liveness.evidence import ADVICE, judge_photo
from mien_models.versions.liveness import with_liveness
from mien_models.versions.loading import load_pipeline
from tests.support.hybrids import built, stored
from tests.support.networks import onnx_weights
from tests.support.presentations import held_up, in_a_room

NOISE = np.random.default_rng(0)


def verdict(pixels, model=None):
    model = model or built("onnx")
    found = model.detect(DecodedPhoto(np.ascontiguousarray(pixels)), FaceQuery(min_face=20))
    return judge_photo(model.liveness.measure(found.picture, found.faces[0]))


def test_a_person_is_live_and_her_print_is_a_spoof():
    assert built("onnx").card.liveness
    assert verdict(in_a_room()).liveness == "live"
    assert verdict(held_up()).liveness == "spoof"


@pytest.mark.parametrize(
    ("change", "obstacle"),
    [
        (lambda pixels: pixels[70:180, 172:278], "too_close"),
        (lambda pixels: cv2.resize(pixels, (170, 133), interpolation=cv2.INTER_AREA), "too_small"),
        (lambda pixels: pixels[..., 1], "no_colour"),
        (lambda pixels: np.uint8(pixels[..., 1:2] * (1, 0.9, 0.97)), "no_colour"),
        (lambda pixels: pixels // 8, "too_dark"),
        (lambda pixels: np.uint8(pixels // 4 + NOISE.integers(0, 30, pixels.shape)), "too_dark"),
    ],
)
def test_a_face_that_cannot_be_judged_is_told_what_to_do(change, obstacle):
    answer = verdict(change(in_a_room()))
    assert (answer.liveness, answer.advice) == ("unsure", ADVICE[obstacle])


@pytest.mark.parametrize("gains", [(1, 0.83, 0.6), (0.65, 0.83, 1), (0.4, 0.4, 0.4)])
def test_white_balance_and_exposure_sway_no_verdict(gains):
    for pixels in (in_a_room(), held_up()):
        assert verdict(np.uint8(pixels * gains)).liveness == verdict(pixels).liveness


def test_flexible_can_carry_the_check(model):
    checked = stored(with_liveness(model, onnx_weights()))
    assert checked.card.liveness
    assert "MiniFASNet" in checked.card.licence
    assert verdict(in_a_room(), checked).liveness == "live"
    assert verdict(held_up(), checked).liveness == "spoof"


def test_a_version_from_before_the_check_opens_without_one(model):
    arrays = pack(model)
    manifest = json.loads(arrays[MANIFEST].tobytes())
    del manifest["liveness"], manifest["card"]["liveness"]
    arrays[MANIFEST] = json_array(manifest)
    assert load_pipeline(arrays).liveness is None
    assert not Card.from_arrays(arrays).liveness


def test_a_folder_without_the_graphs_gives_a_version_that_says_so():
    model = built("dlib")
    assert (model.liveness, model.card.liveness) == (None, False)
    assert "no liveness check" in model.card.notes

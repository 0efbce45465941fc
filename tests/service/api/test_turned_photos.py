"""A photo that lies on its side, with no EXIF to say so."""

import io

import numpy as np
import pytest
from PIL import Image
from skimage import data

from tests.support.api import ok
from tests.support.faces import saved

UPRIGHT = Image.fromarray(data.astronaut()[:300, 60:420])
SIDEWAYS = UPRIGHT.transpose(Image.Transpose.ROTATE_90)


def sideways(point):
    return pytest.approx([point[1], UPRIGHT.width - 1 - point[0]], abs=1.5)


def pixels_of(response):
    return np.asarray(Image.open(io.BytesIO(response.content)), float)


def test_an_analysis_keeps_the_uploads_coordinates(api):
    (plain,), (turned,) = (
        ok(api.upload("/analyse", image=saved(image)))["faces"] for image in (UPRIGHT, SIDEWAYS)
    )
    left, top, right, bottom = plain["box"]
    assert turned["box"][:2] == sideways((right, top))
    assert turned["box"][2:] == sideways((left, bottom))
    assert turned["points"]["chin"] == sideways(plain["points"]["chin"])
    assert turned["landmarks"][0] == sideways(plain["landmarks"][0])
    assert turned["eyes"]["left"]["pupil"] == sideways(plain["eyes"]["left"]["pupil"])
    assert turned["mouth"]["angle"] == pytest.approx(plain["mouth"]["angle"] - 90, abs=2)
    assert turned["quality"]["roll"] == pytest.approx(plain["quality"]["roll"] - 90, abs=2)


def test_the_overlay_lies_as_the_upload_does(api):
    plain, turned = (
        pixels_of(api.upload("/analyse", {"Accept": "image/png"}, image=saved(image)))
        for image in (UPRIGHT, SIDEWAYS)
    )
    assert np.abs(turned - np.rot90(plain)).mean() < 0.5


def test_the_stored_crop_is_upright(api):
    (face,) = ok(api.enrol("Eileen", saved(SIDEWAYS)))["accepted"]
    crop = api.get(f"/faces/{face['face_id']}/image").content
    assert abs(ok(api.upload("/analyse", image=crop))["faces"][0]["quality"]["roll"]) < 10
    assert ok(api.identify(saved(UPRIGHT)))["subject"] == "Eileen"

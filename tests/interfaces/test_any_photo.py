"""Whatever way a photo, a name or a hint is written, the service gives the clean answer."""

import base64
import unicodedata

import numpy as np
import pytest
from PIL import Image

from mien_service.client import ServiceError
from tests.interfaces.photos import VARIANTS, portrait, saved, turned
from tests.support.api import ok, refusal
from tests.support.faces import photo

CLEAN = portrait()
PNG = saved(CLEAN, "PNG")


@pytest.fixture(scope="module")
def kiosk(server):
    """A collection with the astronaut and two others in it."""
    with server.api("any-photo") as api:
        ok(api.enrol("Eileen", PNG))
        for person in range(2):
            ok(api.enrol(f"Other {person}", photo(person)))
        yield api


@pytest.fixture(scope="module")
def assert_clean(kiosk):
    clean = ok(kiosk.identify(PNG))["face"]["points"]
    pupils = np.linalg.norm(np.subtract(clean["left_pupil"], clean["right_pupil"]))

    def check(response, zoom=1, origin=(0, 0), within=0.03):
        result = ok(response)
        assert result["subject"] == "Eileen"
        points = [result["face"]["points"][name] for name in clean]
        moved = (np.array(points) + 0.5) / zoom - 0.5 + origin - list(clean.values())
        assert np.linalg.norm(moved, axis=1).mean() < within * pupils

    return check


@pytest.mark.parametrize("variant", VARIANTS)
def test_every_format(kiosk, assert_clean, variant):
    assert_clean(kiosk.identify(VARIANTS[variant](CLEAN)))


@pytest.mark.parametrize("orientation", range(1, 9))
def test_every_orientation_with_an_upright_hint(kiosk, assert_clean, orientation):
    assert_clean(kiosk.identify(turned(CLEAN, orientation, "JPEG"), nose_x=160, nose_y=125))


@pytest.mark.parametrize(("name", "kind"), [("a.jpg", "image/jpeg"), ("a", "text/plain")])
def test_a_wrong_extension_and_content_type(kiosk, assert_clean, name, kind):
    assert_clean(kiosk.post("/identify", files={"image": (name, PNG, kind)}))


def test_48_megapixels_from_a_phone_on_its_side(kiosk, assert_clean):
    large = CLEAN.crop((0, 0, 320, 240)).resize((8000, 6000), Image.Resampling.BILINEAR)
    assert_clean(kiosk.identify(turned(large, 6, "JPEG")), zoom=25, within=0.05)


def test_a_tight_crop(kiosk, assert_clean):
    box = ok(kiosk.identify(PNG))["face"]["box"]
    assert_clean(kiosk.identify(saved(CLEAN.crop(box), "PNG")), origin=box[:2], within=0.05)


@pytest.mark.parametrize(
    "text",
    [
        base64.b64encode(PNG).decode(),
        base64.encodebytes(PNG).decode().replace("\n", "\r\n"),
        "data:image/jpeg;base64," + base64.b64encode(PNG).decode(),
    ],
    ids=["bare", "wrapped", "data URL"],
)
def test_base64(kiosk, assert_clean, text):
    assert_clean(kiosk.post("/identify", json={"image": text}))


def test_each_unusable_upload_is_named_with_its_own_cause(client):
    tiny = saved(CLEAN.resize((9, 9)), "PNG")
    files = [PNG, b"", PNG[:9000], tiny, b"a shopping list"]
    rejected = client.enrol("Eileen", files).rejected
    assert [one.code for one in rejected] == ["bad_image"] * 3 + ["unsupported_image"]
    for one, cause in zip(rejected, ["empty", "truncated", "too small", "not a JPEG"], strict=True):
        assert f"images[{one.index}]" in one.detail and cause in one.detail
    with pytest.raises(ServiceError, match=r"other_image.*empty"):
        client.verify(PNG, other_image=b"")


@pytest.mark.parametrize("hint", [("160.25", "124.5"), ("", ""), (" ", " ")])
def test_a_hint_may_be_fractional_or_blank(kiosk, assert_clean, hint):
    assert_clean(kiosk.identify(PNG, nose_x=hint[0], nose_y=hint[1]))


@pytest.mark.parametrize("hint", [(160, ""), ("", 120), (-3, 120), (160, 300), ("nan", 1)])
def test_half_a_hint_or_one_outside_is_bad(kiosk, hint):
    assert refusal(kiosk.identify(PNG, nose_x=hint[0], nose_y=hint[1])) == (422, "bad_hint")


@pytest.mark.parametrize(
    "name", ["José", "李雷", "a/b", "[x]", "50%", "..", "<b>", "=1+1", "007", 'a "b" & c?#', "null"]
)
def test_any_name_from_enrolment_to_erasure(client, name):
    other_spelling = f"  {unicodedata.normalize('NFD', name)}\t"
    first = client.enrol(other_spelling, [photo(0, 0), photo(0, 1)])
    assert client.enrol(name, [photo(0, 2)]).subject_id == first.subject_id
    assert client.identify(photo(0, 0)).subject == name
    assert client.verify(photo(0, 0), subject=other_spelling).subject == name
    assert [one.subject for one in client.subjects(search=name)] == [name]
    client.erase_subject(client.subject(other_spelling).subject_id)
    assert client.identify(photo(0, 0)).matches == []

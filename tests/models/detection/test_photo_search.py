"""Photos as cameras take them: turned, with small faces, blurred, dark or with no face."""

import cv2
import numpy as np
import pytest
from numpy.testing import assert_allclose
from skimage import data

from mien_models.appearance.aligned_face import AlignedFace
from mien_models.detection.detections import FaceQuery
from mien_models.detection.photo_reader import PhotoReader
from mien_models.detection.photo_search import PhotoSearch
from mien_models.errors import PhotoRefused
from mien_models.imaging.photo import DecodedPhoto
from mien_models.imaging.picture import Picture, TurnedPicture
from mien_models.matching.search import Search
from mien_models.networks.yunet import YuNet
from mien_models.numerics.procrustes import Similarity
from mien_models.versions.loading import load_shipped
from mien_service.images import Photo, encode_jpeg
from tests.support import faces
from tests.support.hybrids import built
from tests.support.pictures import ASTRONAUT_NOSE, ORL_NOSE, orl

PORTRAIT = data.astronaut()[:300, 60:420]
NOSE = ASTRONAUT_NOSE[0] - 60, ASTRONAUT_NOSE[1]
ORL_WIDTH = 78
FULL_HD, UHD = (1920, 1080), (3840, 2160)


@pytest.fixture(scope="module", params=["flexible", "dlib", "onnx"])
def model(request):
    return load_shipped() if request.param == "flexible" else built(request.param)


def turned(pixels, quarters):
    return DecodedPhoto(np.ascontiguousarray(np.rot90(pixels, quarters)))


def turned_points(points, pixels, quarters):
    (x, y), (height, width) = np.transpose(points), pixels.shape[:2]
    for _ in range(quarters):
        x, y, width, height = y, width - 1 - x, height, width
    return np.transpose([x, y])


def frame(size, *placed):
    """A JPEG with each (person, left, top, face width), and their noses."""
    pasted = [(faces.photo(person), x, y, width / ORL_WIDTH) for person, x, y, width in placed]
    noses = [np.multiply(ORL_NOSE, zoom) + np.array([x, y]) for _, x, y, zoom in pasted]
    return Photo(faces.scene(size, *pasted, format="JPEG")), noses


def decision(model, enrolled, probe):
    template, known = (
        model.encode(found.picture, found.faces[0])
        for found in (model.detect(probe, FaceQuery()), model.enrol(enrolled))
    )
    return model.verify(template, [known], Search()).decision


def refusal(model, pixels, hint=None):
    with pytest.raises(PhotoRefused) as raised:
        model.enrol(DecodedPhoto(pixels), hint)
    return raised.value


@pytest.mark.parametrize("quarters", [1, 2, 3])
def test_a_turned_picture_samples_its_own_pixels(quarters):
    picture = TurnedPicture(Picture(PORTRAIT), quarters)
    view = picture.sample(Similarity(1, 0), (picture.width, picture.height), colour=True)
    assert np.array_equal(view, np.rot90(PORTRAIT, quarters))


@pytest.mark.parametrize("hinted", [False, True])
@pytest.mark.parametrize("quarters", [1, 2, 3])
def test_a_turned_photo_is_read_upright_in_its_own_coordinates(model, quarters, hinted):
    (plain,) = model.detect(DecodedPhoto(PORTRAIT), FaceQuery()).faces
    hint = tuple(turned_points(NOSE, PORTRAIT, quarters)) if hinted else None
    found = model.detect(turned(PORTRAIT, quarters), FaceQuery(hint))
    assert np.array_equal(found.picture.pixels, PORTRAIT)
    expected = turned_points(plain.landmarks, PORTRAIT, quarters)
    assert_allclose(found.in_photo(found.faces[0]).landmarks, expected, atol=0.04 * plain.width)


@pytest.mark.parametrize("quarters", [1, 2])
def test_a_turned_enrolment_names_its_person_and_no_turned_stranger(model, quarters):
    for person in range(3):
        enrolled = turned(orl(person).pixels, quarters)
        assert decision(model, enrolled, turned(orl(person).pixels, 0)) == "match"
        assert decision(model, enrolled, turned(orl(person + 3).pixels, quarters)) == "unknown"


def test_a_large_upright_face_takes_one_search(model):
    searched = []

    def find(picture, query):
        searched.append((picture.width, picture.height))
        return model.find(picture, query)

    photo, _ = frame(UHD, (0, 1500, 400, 1000))
    assert len(PhotoSearch(PhotoReader(photo, find), 112, False)(FaceQuery()).faces) == 1
    assert searched == [(960, 540)]


@pytest.mark.parametrize("placed", [[], [(0, 1300, 700, 120)]], ids=["faceless", "one face"])
def test_a_camera_s_frame_is_decoded_once_and_no_view_is_scanned_twice(placed, monkeypatch):
    model, decoded, views, scan = built("onnx"), [], [], YuNet.__call__

    class Counted(Photo):
        def decode(self, reduce, colour):
            decoded.append(reduce)
            return super().decode(reduce, colour)

    def counted(network, picture, view, *rest):
        views.append((picture, view))
        return scan(network, picture, view, *rest)

    monkeypatch.setattr(YuNet, "__call__", counted)
    found = model.detect(Counted(frame(FULL_HD, *placed)[0].data), FaceQuery(), or_none=True)
    assert (len(found.faces), decoded) == (len(placed), [1])
    assert len(views) == len(set(views)) > 0


@pytest.mark.parametrize(("size", "width"), [((1280, 720), 80), (FULL_HD, 100), (UHD, 200)])
def test_a_turned_face_is_found_from_the_documented_size(model, size, width):
    (face,) = model.detect(DecodedPhoto(PORTRAIT), FaceQuery()).faces
    head = cv2.resize(PORTRAIT, None, fx=width / face.width, fy=width / face.width)
    scene = np.full((*size[::-1], 3), 110, np.uint8)
    scene[300 : 300 + head.shape[0], 700 : 700 + head.shape[1]] = head
    found = model.detect(turned(scene, 1), FaceQuery())
    assert (len(found.faces), abs(found.clockwise)) == (1, 90)


def test_a_photo_that_cannot_be_decoded_larger_is_searched_once(model):
    searched = []

    class Huge(Photo):
        def scale(self, reduce):
            return 2

    def find(picture, query):
        searched.append(picture.width)
        return model.find(picture, query)

    reader = PhotoReader(Huge(encode_jpeg(PORTRAIT)), find)
    assert PhotoSearch(reader, 256, False)(FaceQuery()).faces
    assert searched == [180]


@pytest.mark.parametrize(("size", "width"), [(FULL_HD, 40), (UHD, 60)])
def test_a_small_face_in_a_large_frame_is_found(model, size, width):
    photo, (nose,) = frame(size, (0, 1300, 700, width))
    found = model.detect(photo, FaceQuery())
    assert found.in_photo(found.faces[0]).holds(nose)


@pytest.mark.parametrize("width", [85, 100])
def test_a_face_just_under_the_first_size_is_fitted_as_well_as_any(model, width):
    for person in range(4):
        photo, _ = frame(FULL_HD, (person, 1300, 700, width))
        default, sized = (model.detect(photo, FaceQuery(min_face=least)) for least in (None, 50))
        faces = [found.in_photo(found.faces[0]).landmarks for found in (default, sized)]
        assert np.linalg.norm(np.subtract(*faces), axis=1).mean() < 0.02 * width


def test_a_small_face_in_a_large_frame_is_named(model):
    photo, _ = frame(FULL_HD, (0, 1300, 700, 60))
    assert decision(model, turned(orl(0).pixels, 0), photo) == "match"


@pytest.mark.parametrize(
    "placed",
    [
        [(n % 20, 40 + 230 * (n % 8), 30 + 200 * (n // 8), 80) for n in range(40)],
        [(0, 200, 100, 600), (1, 1300, 300, 50), (2, 1600, 500, 70)],
    ],
    ids=["group", "behind"],
)
def test_every_face_is_found(model, placed):
    photo, noses = frame(FULL_HD, *placed)
    found = model.detect(photo, FaceQuery(ratio=0))
    holding = [sum(found.in_photo(face).holds(nose) for face in found.faces) for nose in noses]
    assert holding == [1] * len(found.faces)


def test_two_small_faces_make_an_enrolment_ambiguous(model):
    photo, _ = frame(FULL_HD, (0, 300, 300, 135), (1, 900, 300, 95))
    with pytest.raises(PhotoRefused, match="several_faces"):
        model.enrol(photo)


@pytest.mark.parametrize("name", ["coins", "rocket", "clock", "logo", "coffee"])
def test_a_thing_is_not_enrolled(model, name):
    pixels = getattr(data, name)()
    assert refusal(model, pixels if pixels.ndim == 2 else pixels[..., :3].copy()).code == "no_face"


@pytest.mark.parametrize("blur", [0.04, 0.055, 0.07])
def test_a_jpegs_blocks_are_not_taken_for_detail(model, blur):
    for person in range(6):
        large = cv2.resize(orl(person).pixels, None, fx=3, fy=3, interpolation=cv2.INTER_CUBIC)
        face = model.detect(DecodedPhoto(large), FaceQuery()).faces[0]
        blurred = cv2.GaussianBlur(large, (0, 0), blur * face.width)
        _, file = cv2.imencode(".jpg", blurred, (cv2.IMWRITE_JPEG_QUALITY, 80))
        saved = Picture(cv2.imdecode(file, cv2.IMREAD_GRAYSCALE))
        with pytest.raises(PhotoRefused, match="blurred"):
            model.check(AlignedFace(model.shape, saved, face))


def test_a_refusal_names_its_cause(model):
    assert refusal(model, cv2.GaussianBlur(PORTRAIT, (0, 0), 2.8), NOSE).code == "blurred"
    assert "dark" in refusal(model, PORTRAIT // 40, NOSE).detail
    assert "dark" in refusal(model, PORTRAIT // 255).detail
    assert "dark" not in refusal(model, PORTRAIT * 0 + 128).detail
    assert model.enrol(DecodedPhoto(PORTRAIT // 8)).faces

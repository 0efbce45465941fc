from dataclasses import replace
from functools import cache
from itertools import pairwise

import cv2
import numpy as np
import pytest

from mien_models.appearance.aligned_face import AlignedFace
from mien_models.cues.embedding import OCCLUSION, WEAK
from mien_models.detection.spring.detector import SpringDetector
from mien_models.errors import DataError, ModelError
from mien_models.imaging.picture import Picture
from mien_models.networks.chips import ARCFACE_CHIP, Occlusion
from mien_models.networks.embedder import Embedder, PixelFormat
from mien_models.networks.runtime import Network
from mien_models.networks.weights import RESNET, YUNET
from mien_models.versions.calibration_faces import shipped_faces
from mien_models.versions.embedder_calibration import calibrate
from mien_models.versions.hybrid import assemble_hybrid, with_embedder
from mien_models.versions.loading import load_shipped
from tests.support import faces
from tests.support.hybrids import built, stored
from tests.support.networks import (
    TEST_EMBEDDER,
    expecting,
    onnx_weights,
    pooling_embedder,
)
from tests.support.pictures import astronaut, by_key, find_all, locate, rank

ENROLLED, STRANGERS = range(10), range(10, 16)


@cache
def photo(person, index):
    data = np.frombuffer(faces.photo(person, index), np.uint8)
    return Picture(cv2.imdecode(data, cv2.IMREAD_GRAYSCALE))


def masked(picture, face):
    pixels, top = picture.pixels.copy(), face.points["nose_tip"][1] - 0.12 * face.width
    left, _, right, chin = map(round, face.box)
    cv2.rectangle(pixels, (left + 2, round(top)), (right - 2, chin + 2), 225, -1)
    return Picture(pixels)


def shaded(picture, face):
    pixels, axes = picture.pixels.copy(), (round(0.2 * face.width), round(0.14 * face.width))
    for pupil in ("left_pupil", "right_pupil"):
        cv2.ellipse(pixels, face.points[pupil].round().astype(int), axes, 0, 0, 360, 20, -1)
    return Picture(pixels)


def blurred(picture, _):
    return Picture(cv2.GaussianBlur(picture.pixels, (0, 0), 2.2))


def dark(picture, _):
    return Picture(picture.pixels // 8)


def clear(picture, _):
    return picture


def template(model, person, index, degrade=clear, probe=False):
    bare = locate(model, photo(person, index))
    picture = degrade(photo(person, index), bare)
    face = model.fitter.fit(picture, model.shape.pose(bare.landmarks))
    return model.encode(picture, face, probe)


def enrol(model, degrade=clear):
    photos = [[template(model, person, index, degrade) for index in (0, 1)] for person in ENROLLED]
    return [model.matcher.subject(own) for own in photos]


def identify(model, gallery, person, degrade=clear, cues=None):
    """Who comes first, and the decision."""
    probe = template(model, person, 2, degrade, probe=True)
    matches = rank(model, probe, gallery, cues)
    return matches[0].index, model.decide([match.score for match in matches])


@pytest.fixture(scope="module", params=["dlib", "onnx"])
def model(request):
    return built(request.param)


@pytest.fixture(scope="module")
def gallery(model):
    return enrol(model)


def test_the_card_names_the_cue_and_the_weights(model):
    assert (model.card.kind, model.card.cues[-1]) == ("hybrid", "embedding")
    assert RESNET.sha256 in model.card.notes or YUNET.sha256 in model.card.notes
    assert model.encoder.needs_colour


def test_people_are_named_and_strangers_are_not(model, gallery):
    assert [identify(model, gallery, p) for p in ENROLLED] == [(p, "match") for p in ENROLLED]
    assert {identify(model, gallery, person)[1] for person in STRANGERS} == {"unknown"}


def test_another_persons_photo_is_an_outsider(model):
    photos = [[template(model, person, index) for index in range(3)] for person in range(6)]
    for own, other in pairwise(photos):
        assert model.matcher.outsiders(own, []) == []
        assert model.matcher.outsiders([own[0], other[0]], own[1:]) == [1]


@pytest.mark.parametrize("degrade", [clear, masked])
def test_keys_order_a_large_collection_as_the_embedding_does(model, gallery, degrade):
    people = [[template(model, person, index) for index in (0, 1)] for person in ENROLLED]
    probe = template(model, 3, 2, degrade, probe=True)
    ranked = [match.index for match in rank(model, probe, gallery, ["embedding"])]
    assert by_key(model, probe, people)[:3] == ranked[:3]


def test_appearance_is_read_only_where_it_helps_or_on_request(model, gallery):
    def cues(degrade, named=None):
        picture = degrade(photo(0, 2), face := locate(model, photo(0, 2)))
        face = model.fitter.fit(picture, model.shape.pose(face.landmarks))
        probe = model.encoder.encode(AlignedFace(model.shape, picture, face, True, named))
        return tuple(rank(model, probe, gallery, named)[0].cues)

    strong = model.encoder.embedding.separation >= WEAK
    assert (len(template(model, 0, 2, probe=True)) == model.encoder.embedding.size) == strong
    assert cues(clear) == (("embedding",) if strong else model.card.cues)
    assert cues(masked) == cues(clear, model.card.cues) == model.card.cues
    assert cues(clear, ["grey"]) == ("grey",)


@pytest.mark.parametrize(
    ("degrade", "view"),
    [(clear, Occlusion.WHOLE), (masked, Occlusion.MASKED), (shaded, Occlusion.SHADED)],
)
def test_a_cover_chooses_its_view_and_keeps_the_person_first(model, gallery, degrade, view):
    views = [template(model, p, 2, degrade, True)[OCCLUSION] for p in ENROLLED]
    first = [identify(model, gallery, p, degrade, ["embedding"])[0] == p for p in ENROLLED]
    assert views.count(view) >= 8
    assert sum(first) >= 8


@pytest.mark.parametrize("degrade", [masked, shaded, blurred, dark])
def test_sharing_a_cover_or_a_poor_camera_makes_no_match(model, degrade):
    gallery = enrol(model, degrade)
    for people in (gallery, gallery[:1]):
        for cues in (None, ["embedding"]):
            assert "match" not in {identify(model, people, p, degrade, cues)[1] for p in STRANGERS}


def test_more_is_expected_of_a_subject_with_more_photos(model):
    probe = np.frombuffer(template(model, 0, 2, probe=True), np.int8)
    one, three = (model.matcher.subject([template(model, 0, 0)] * count) for count in (1, 3))
    expected = model.encoder.embedding.owner_evidence
    assert expected(probe, three) > expected(probe, one)


def test_a_masked_enrolment_photo_leaves_the_bare_vector_alone(model):
    bare, probe = template(model, 0, 0), template(model, 0, 2, probe=True)
    subjects = [
        model.matcher.subject(own) for own in ([bare], [bare, template(model, 0, 1, masked)])
    ]
    alone, both = (match.cues["embedding"] for match in rank(model, probe, subjects, ["embedding"]))
    assert both == pytest.approx(alone, abs=0.1)


def test_integers_stay_close_to_floats_on_photos():
    model = built("dlib")
    fast = model.encoder.embedding.embedder
    exact = replace(fast, network=Network(fast.network.graph))
    chips = [
        fast.cut(photo(p, 0), locate(model, photo(p, 0)).points, Occlusion.WHOLE) for p in (0, 1)
    ]
    drift = np.linalg.norm(fast.embed(chips[0]) - exact.embed(chips[0]))
    assert drift < 0.12 * np.linalg.norm(exact.embed(chips[0]) - exact.embed(chips[1]))


def test_the_networks_find_faces_without_the_spring_detector(model, monkeypatch):
    pixels = np.full((220, 380, 3), 120, np.uint8)
    pixels[:200, :200] = astronaut().pixels[26:226, 129:329]
    pixels[100:200, 250:350] = cv2.resize(
        pixels[:200, :200], (100, 100), None, 0, 0, cv2.INTER_AREA
    )
    picture = Picture(pixels)
    expected = [
        pytest.approx(f.points["left_pupil"], abs=3) for f in find_all(load_shipped(), picture)
    ]
    monkeypatch.setattr(SpringDetector, "at", lambda *_: None)
    monkeypatch.setattr(SpringDetector, "find", lambda *_: [])
    assert len(expected) == 2
    assert [face.points["left_pupil"] for face in find_all(model, picture)] == expected
    assert locate(model, picture, (297, 150)).points["left_pupil"] == expected[1]
    assert locate(model, picture, (300, 30)) is None


def test_appearance_outweighs_an_embedder_that_hardly_tells_people_apart():
    embedder = Embedder(Network(pooling_embedder()), ARCFACE_CHIP, PixelFormat(-1, 1, False, True))
    model = assemble_hybrid(load_shipped(), calibrate(embedder, shipped_faces()[:120]))
    gallery = enrol(model)
    answers = [identify(model, gallery, person) for person in ENROLLED]
    assert sum(answer == (p, "match") for p, answer in enumerate(answers)) >= 6
    assert {identify(model, gallery, person)[1] for person in STRANGERS} == {"unknown"}


def album(people=range(16, 23), count=3):
    return [(str(person), photo(person, index)) for person in people for index in range(count)]


@pytest.mark.parametrize(
    "feed", [PixelFormat(-1, 1, False, True), PixelFormat(0, 1, True, False)], ids=str
)
def test_any_embedder_is_fed_as_it_expects(feed):
    graph = expecting(onnx_weights() / TEST_EMBEDDER, feed)
    model = stored(with_embedder(load_shipped(), graph, shipped_faces()[:120], album()))
    assert model.encoder.embedding.embedder.feed == feed
    assert "On the operator's people: of 21 photos, 100.0%" in model.card.notes


def test_too_few_of_the_operators_people_are_refused():
    graph = (onnx_weights() / TEST_EMBEDDER).read_bytes()
    with pytest.raises(DataError, match=r"5 people .* found 4"):
        with_embedder(load_shipped(), graph, shipped_faces()[:60], album(range(4), 2))


def test_an_embedder_that_cannot_be_fed_rightly_is_refused():
    graph = expecting(onnx_weights() / TEST_EMBEDDER, PixelFormat(-4000, 4000, False, True))
    with pytest.raises(ModelError, match=r"cannot tell people apart|same vector"):
        with_embedder(load_shipped(), graph, shipped_faces()[:240])


@pytest.mark.parametrize(
    ("graph", "cause"),
    [
        pytest.param(b"weights", "not a usable ONNX", id="no graph"),
        pytest.param(pooling_embedder((1, 3, 160, 160)), "112x112", id="size"),
        pytest.param(pooling_embedder(gain=np.nan), "not finite", id="nan"),
        pytest.param(pooling_embedder(gain=0), "same vector", id="constant"),
        pytest.param(pooling_embedder(), "cannot tell people apart", id="weak"),
    ],
)
def test_an_unusable_embedder_is_refused(graph, cause):
    with pytest.raises(ModelError, match=cause):
        with_embedder(load_shipped(), graph, shipped_faces())

import io
from dataclasses import replace
from functools import cache
from itertools import pairwise

import cv2
import numpy as np
import pytest
from click.testing import CliRunner
from onnx import TensorProto, helper, numpy_helper

from mien_models.bundle.archive import read_arrays, write_arrays
from mien_models.detection.spring.detector import SpringDetector
from mien_models.errors import DataError, ModelError
from mien_models.imaging.picture import Picture
from mien_models.networks.chips import Occlusion
from mien_models.networks.embedder import Feed
from mien_models.networks.runtime import Network
from mien_models.networks.weights import RESNET
from mien_models.versions.hybrid import with_dlib, with_embedder
from mien_models.versions.loading import load_pipeline
from mien_service.cli import main
from tests.support import faces
from tests.support.pictures import by_hash, find_all, locate, rank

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


def template(model, person, index, spoil=clear, probe=False):
    bare = locate(model, photo(person, index))
    picture = spoil(photo(person, index), bare)
    face = model.fitter.fit(picture, model.shape.pose(bare.landmarks))
    return model.encode(picture, face, probe)


def enrol(model, spoil=clear):
    photos = [[template(model, person, index, spoil) for index in (0, 1)] for person in ENROLLED]
    return [model.matcher.subject(own) for own in photos]


def identify(model, gallery, person, spoil=clear, cues=None):
    """Who comes first, and the decision."""
    probe = template(model, person, 2, spoil, probe=True)
    matches = rank(model, probe, gallery, cues)
    return matches[0].index, model.decide([match.score for match in matches])


def stored(arrays):
    file = io.BytesIO()
    write_arrays(file, arrays)
    return load_pipeline(read_arrays(file))


@pytest.fixture(scope="module")
def model(dlib_folder):
    return stored(with_dlib(dlib_folder))


@pytest.fixture(scope="module")
def gallery(model):
    return enrol(model)


def test_the_card_names_the_cue_and_the_weights(model):
    assert (model.card.kind, model.card.cues[-1]) == ("hybrid", "embedding")
    assert RESNET.sha256 in model.card.notes
    assert model.encoder.needs_colour


def test_people_are_named_and_strangers_are_not(model, gallery):
    assert [identify(model, gallery, p) for p in ENROLLED] == [(p, "match") for p in ENROLLED]
    assert {identify(model, gallery, person)[1] for person in STRANGERS} == {"unknown"}


def test_another_persons_photo_is_an_outsider(model):
    photos = [[template(model, person, index) for index in range(3)] for person in range(6)]
    for own, other in pairwise(photos):
        assert model.matcher.outsiders(own, []) == []
        assert model.matcher.outsiders([own[0], other[0]], own[1:]) == [1]


def test_the_shortlist_puts_the_right_person_first(model, gallery):
    for person in ENROLLED:
        assert by_hash(model, template(model, person, 2, probe=True), gallery)[0] == person


@pytest.mark.parametrize(
    ("spoil", "view"),
    [(clear, Occlusion.WHOLE), (masked, Occlusion.MASKED), (shaded, Occlusion.SHADED)],
)
def test_a_cover_chooses_its_view_and_keeps_the_person_first(model, gallery, spoil, view):
    views = [template(model, p, 2, spoil, True)[-model.encoder.cues[-1].size] for p in ENROLLED]
    first = [identify(model, gallery, p, spoil, ["embedding"])[0] == p for p in ENROLLED]
    assert views.count(view) >= 8
    assert sum(first) >= 8


@pytest.mark.parametrize("spoil", [masked, shaded, blurred, dark])
def test_sharing_a_cover_or_a_poor_camera_makes_no_match(model, spoil):
    gallery = enrol(model, spoil)
    for people in (gallery, gallery[:1]):
        for cues in (None, ["embedding"]):
            assert "match" not in {identify(model, people, p, spoil, cues)[1] for p in STRANGERS}


def test_the_embedding_has_less_say_for_a_blurred_probe(model):
    cue = model.encoder.cues[-1]
    sharp, soft = (template(model, 0, 2, spoil)[-cue.size :] for spoil in (clear, blurred))
    assert cue.weight(soft) < 0.6 * cue.weight(sharp)


def test_a_probe_scores_as_its_full_template_does(model, gallery):
    for spoil in (clear, masked, shaded):
        short, full = (template(model, 0, 2, spoil, probe) for probe in (True, False))
        assert rank(model, short, gallery) == rank(model, full, gallery)


def test_a_masked_enrolment_photo_leaves_the_whole_view_alone(model):
    cue, bare = model.encoder.cues[-1], template(model, 0, 0)
    both = model.matcher.subject([bare, template(model, 0, 1, masked)])[-cue.size :]
    alone = np.frombuffer(bare, np.int8)[-cue.size :]
    assert np.abs(both[:258].astype(int) - alone[:258]).max() <= 1


def test_integers_stay_close_to_floats_on_photos(model):
    fast = model.encoder.cues[-1].embedder
    exact = replace(fast, network=Network(fast.network.graph, None))
    chips = [
        fast.cut(photo(p, 0), locate(model, photo(p, 0)).points, Occlusion.WHOLE) for p in (0, 1)
    ]
    drift = np.linalg.norm(fast.embed(chips[0]) - exact.embed(chips[0]))
    assert drift < 0.12 * np.linalg.norm(exact.embed(chips[0]) - exact.embed(chips[1]))


def test_the_networks_find_faces_that_the_global_template_misses(model, crowd, monkeypatch):
    picture = Picture(crowd)
    large, small = find_all(model, picture)
    monkeypatch.setattr(SpringDetector, "at", lambda *_: None)
    for fitted in ([], [small]):
        monkeypatch.setattr(SpringDetector, "find", lambda *_, fitted=fitted: fitted)
        pupils = [face.points["left_pupil"] for face in find_all(model, picture)]
        assert pupils[0] == pytest.approx(large.points["left_pupil"], abs=3)
        assert pupils[1:] == [pytest.approx(small.points["left_pupil"], abs=3)]
    hinted = locate(model, picture, tuple(small.points["nose_tip"]))
    assert hinted.points["left_pupil"] == pytest.approx(small.points["left_pupil"], abs=3)
    assert locate(model, picture, (300, 30)) is None


def small_embedder(shape=("batch", 3, 112, 112), gain=1.0):
    """The middle of the face, pooled and less its mean. Pixels from 0 to 255 saturate it."""
    nodes = [
        helper.make_node(
            "Transpose", ["x"], ["a"], perm=(0, 3, 1, 2) if shape[-1] == 3 else range(4)
        ),
        helper.make_node("Tanh", ["a"], ["b"]),
        helper.make_node("AveragePool", ["b"], ["c"], kernel_shape=(14, 14), strides=(14, 14)),
        helper.make_node("ReduceMean", ["c"], ["d"]),
        helper.make_node("Sub", ["c", "d"], ["e"]),
        helper.make_node("Mul", ["e", "gain"], ["f"]),
        helper.make_node("Flatten", ["f"], ["y"]),
    ]
    graph = helper.make_graph(
        nodes,
        "small",
        [helper.make_tensor_value_info("x", TensorProto.FLOAT, shape)],
        [helper.make_tensor_value_info("y", TensorProto.FLOAT, None)],
        [numpy_helper.from_array(np.array(gain, np.float32), "gain")],
    )
    operators = [helper.make_opsetid("", 17)]
    return helper.make_model(graph, opset_imports=operators, ir_version=8).SerializeToString()


def album(people=range(16, 23), count=3):
    return [(str(person), photo(person, index)) for person in people for index in range(count)]


@pytest.mark.parametrize("shape", [("batch", 3, 112, 112), (1, 112, 112, 3)])
def test_any_embedder_is_fed_as_it_expects_and_calibrated(shape):
    model = stored(with_embedder(small_embedder(shape), album()))
    model.warm_up()
    assert model.encoder.cues[-1].embedder.feed == Feed(True, False, planar=shape[1] == 3)
    gallery = enrol(model)
    assert sum(identify(model, gallery, p, cues=["embedding"])[0] == p for p in ENROLLED) >= 7
    for cues in (None, ["embedding"]):
        assert {identify(model, gallery, p, cues=cues)[1] for p in STRANGERS} == {"unknown"}


@pytest.mark.parametrize(
    ("graph", "people", "error", "cause"),
    [
        pytest.param(b"weights", range(5), ModelError, "not a usable ONNX", id="no graph"),
        pytest.param(small_embedder((1, 3, 160, 160)), range(5), ModelError, "112x112", id="size"),
        pytest.param(small_embedder(gain=np.nan), range(5), ModelError, "not finite", id="nan"),
        pytest.param(small_embedder(gain=0), range(5), DataError, "same vector", id="constant"),
        pytest.param(small_embedder(), range(4), DataError, "5 people .* found 4", id="few"),
        pytest.param(small_embedder(), (), DataError, "found 0", id="nobody"),
    ],
)
def test_an_unusable_embedder_or_folder_is_refused(graph, people, error, cause):
    with pytest.raises(error, match=cause):
        with_embedder(graph, album(people, 2))


def test_an_embedder_is_added_by_the_command_line(tmp_path):
    (tmp_path / "own.onnx").write_bytes(small_embedder())
    for person, index in np.ndindex(5, 2):
        (tmp_path / f"people/{person}").mkdir(parents=True, exist_ok=True)
        (tmp_path / f"people/{person}/{index}.pgm").write_bytes(faces.photo(person, index))
    files = ["--embedder", tmp_path / "own.onnx", tmp_path / "people", "--data-dir", tmp_path / "d"]
    result = CliRunner().invoke(main, ["models", "add", "hybrid", *map(str, files)])
    assert (result.exit_code, "hybrid-1" in result.output) == (0, True)

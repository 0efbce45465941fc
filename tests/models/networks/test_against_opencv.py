"""OpenCV's own classes are the reference for running YuNet and for feeding an embedder."""

import cv2
import numpy as np
import pytest
from onnx import helper
from skimage import data

from mien_models.imaging.picture import Picture
from mien_models.networks.chips import ARCFACE_CHIP, Occlusion
from mien_models.networks.embedder import Embedder, PixelFormat, unit
from mien_models.networks.rewriting import streamlined
from mien_models.networks.runtime import Network
from mien_models.networks.weights import YUNET
from mien_models.networks.yunet import POINTS
from mien_models.networks.yunet_graph import yunet_of
from mien_models.numerics.procrustes import Similarity
from tests.support.networks import TEST_EMBEDDER, graph_of, onnx_weights

PIXELS = np.ascontiguousarray(data.astronaut()[:256, 64:384])
BLUE_FIRST = np.ascontiguousarray(PIXELS[..., ::-1])


@pytest.fixture(scope="module")
def theirs():
    detector = cv2.FaceDetectorYN.create(str(onnx_weights() / YUNET.name), "", (320, 256), 0.6)
    (face,) = detector.detect(BLUE_FIRST)[1]
    return face


def test_yunet_finds_what_opencv_finds(theirs):
    network = yunet_of(YUNET.read(onnx_weights()))
    # With this floor only the best answer is left, which is the one that OpenCV gives.
    (ours,) = network(Picture(PIXELS), Similarity(1, 0), (320, 256), theirs[-1] - 1e-4)
    assert ours.score == pytest.approx(theirs[-1], abs=1e-3)
    assert ours.centre - ours.size / 2 == pytest.approx(theirs[:2], abs=0.01)
    assert ours.points.ravel() == pytest.approx(theirs[4:14], abs=0.01)


def test_a_face_is_aligned_and_fed_as_opencv_does_it(theirs):
    file = onnx_weights() / TEST_EMBEDDER
    recogniser = cv2.FaceRecognizerSF.create(str(file), "")
    expected = recogniser.alignCrop(BLUE_FIRST, theirs)
    embedder = Embedder(
        Network(streamlined(file.read_bytes())), ARCFACE_CHIP, PixelFormat(0, 255, False, True)
    )
    points = dict(zip(POINTS, theirs[4:14].reshape(5, 2), strict=True))
    chip = embedder.cut(Picture(PIXELS), points, Occlusion.WHOLE)
    assert np.abs(chip[..., ::-1].astype(int) - expected).mean() < 0.5
    assert embedder.embed(chip) @ unit(recogniser.feature(expected).ravel()) > 0.999


@pytest.mark.parametrize("slopes", [(4, 1, 1), (1, 4, 1, 1), (1,), (6,)])
def test_a_streamlined_graph_answers_as_before(slopes):
    rng = np.random.default_rng(0)
    nodes = [
        helper.make_node("Conv", ["x", "w"], ["a"]),
        helper.make_node("PRelu", ["a", "s"], ["y"]),
    ]
    weights = [("w", rng.normal(size=(4, 3, 3, 3))), ("s", rng.normal(size=slopes))]
    graph = graph_of(nodes, (1, 3, 8, 8), weights, list_weights=True)
    image = rng.normal(size=(3, 8, 8)).astype(np.float32)
    assert Network(streamlined(graph))(image) == pytest.approx(Network(graph)(image), abs=1e-4)
    assert (b"PRelu" in streamlined(graph)) == (len(slopes) == 1)

import cv2
import numpy as np
import pytest

from mien_models.detection.mmod import Mmod
from mien_models.imaging.picture import Picture
from mien_models.networks.chips import DLIB_CHIP
from mien_models.networks.dlib.five_points import IN_CHIP, FivePoints
from mien_models.networks.dlib.graphs import write_detector, write_resnet
from mien_models.networks.dlib.layers import read_detector, read_resnet
from mien_models.networks.dlib.quantising import build_network
from mien_models.networks.runtime import Network
from mien_models.networks.weights import DETECTOR, PREDICTOR, RESNET
from mien_models.numerics.procrustes import Similarity


@pytest.fixture(scope="module")
def landmarks(dlib, dlib_folder):
    predictor = dlib.shape_predictor(str(dlib_folder / PREDICTOR.name))
    return lambda pixels, low, high: predictor(pixels, dlib.rectangle(low, low, high, high))


@pytest.fixture(scope="module")
def chip(dlib, landmarks, astronaut):
    return dlib.get_face_chip(astronaut, landmarks(astronaut, 50, 140))


@pytest.fixture(scope="module")
def resnet(dlib_files, chip):
    layers = read_resnet(dlib_files[RESNET])
    exact = Network(build_network(write_resnet, layers, [chip]).graph, None)
    return lambda pixels: exact(pixels) @ layers.projection


@pytest.fixture(scope="module")
def detector(dlib_files, crowd):
    return Mmod(build_network(write_detector, read_detector(dlib_files[DETECTOR]), [crowd]))


def as_array(detection):
    return np.array([(point.x, point.y) for point in detection.parts()], float)


def test_descriptors_equal_dlibs(dlib, dlib_folder, resnet, chip):
    oracle = dlib.face_recognition_model_v1(str(dlib_folder / RESNET.name))
    noise = np.random.default_rng(0).integers(0, 256, chip.shape, np.uint8)
    for pixels in (chip, noise):
        assert resnet(pixels) == pytest.approx(oracle.compute_face_descriptor(pixels), abs=2e-6)


def test_five_points_are_dlibs_before_it_rounds_them(dlib_files, landmarks, astronaut):
    predictor = FivePoints.read(dlib_files[PREDICTOR])
    grey = cv2.cvtColor(astronaut, cv2.COLOR_RGB2GRAY)
    for low, high in [(50, 140), (41, 152), (60, 133), (-30, 197)]:
        expected = as_array(landmarks(grey, low, high))
        assert predictor.predict(grey, low, high - low) == pytest.approx(expected, abs=0.75)


def test_chips_are_aligned_as_dlibs(resnet, landmarks, chip, astronaut):
    pose = Similarity.between(as_array(landmarks(astronaut, 50, 140)), IN_CHIP).inverse()
    ours = DLIB_CHIP.cut(Picture(astronaut), pose)
    assert np.abs(ours.astype(int) - chip).mean() < 4
    assert np.linalg.norm(resnet(ours) - resnet(chip)) < 0.08


def test_the_detector_finds_what_dlib_finds(dlib, dlib_folder, detector, astronaut):
    pixels = cv2.resize(astronaut, None, fx=0.85, fy=0.85, interpolation=cv2.INTER_AREA)
    (expected,) = dlib.cnn_face_detection_model_v1(str(dlib_folder / DETECTOR.name))(pixels)
    (box,) = detector.everywhere(Picture(pixels), expected.rect.width())
    middle = expected.rect.center()
    assert box.centre == pytest.approx((middle.x, middle.y), abs=8)
    assert box.score == pytest.approx(expected.confidence, abs=0.1)


def test_the_detector_gives_larger_faces_first(detector, crowd):
    centres = np.array([box.centre for box in detector.boxes(Picture(crowd), 40)])
    small = np.abs(centres - (297, 147)).max(axis=1) < 8
    assert np.abs(centres[~small] - (95, 95)).max() < 15
    assert small.tolist() == sorted(small)
    assert small[-1]


def test_a_hint_narrows_the_detector_to_one_face(detector, crowd):
    boxes = list(detector.boxes(Picture(crowd), 40, np.array([300.0, 150.0])))
    assert np.abs(np.array([box.centre for box in boxes]) - (297, 147)).max() < 8


@pytest.mark.parametrize("shape", [(1, 1), (40, 40), (45, 3000), (3000, 45), (200, 300)])
def test_noise_of_any_shape_shows_no_face(detector, shape):
    picture = Picture(np.random.default_rng(1).integers(0, 256, shape, np.uint8))
    assert list(detector.boxes(picture, 40)) == []
    assert list(detector.boxes(picture, 40, np.zeros(2))) == []

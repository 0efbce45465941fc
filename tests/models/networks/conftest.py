import cv2
import numpy as np
import pytest
from skimage import data

from mien_models.networks.weights import DETECTOR, PREDICTOR, RESNET
from tests.support.networks import dlib_weights


@pytest.fixture(scope="session")
def dlib_folder():
    return dlib_weights()


@pytest.fixture(scope="session")
def dlib_files(dlib_folder):
    return {file: file.read(dlib_folder) for file in (RESNET, PREDICTOR, DETECTOR)}


@pytest.fixture(scope="session")
def dlib():
    return pytest.importorskip("dlib", reason="needs dlib, from the dev extra")


@pytest.fixture(scope="session")
def astronaut():
    """Her face fills the square of side 90 from (50, 50)."""
    return np.ascontiguousarray(data.astronaut()[26:226, 129:329])


@pytest.fixture(scope="session")
def crowd(astronaut):
    """The astronaut at full size around (95, 95), and at half of it around (297, 147)."""
    pixels = np.full((220, 380, 3), 120, np.uint8)
    pixels[:200, :200] = astronaut
    pixels[100:200, 250:350] = cv2.resize(astronaut, (100, 100), interpolation=cv2.INTER_AREA)
    return pixels

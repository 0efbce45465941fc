"""Spoiling an aligned face in the ways that cameras and clothes do."""

import cv2
import numpy as np
from numpy.random import Generator

from mien_models.arrays import Pixels, to_pixels
from mien_models.networks.chips import Chip, Occlusion


def degraded(chip: Chip, pixels: Pixels, blur: float, light: float, rng: Generator) -> Pixels:
    """`blur` is in pupil distances, and `light` is the share of the exposure that is left."""
    if blur:
        pixels = cv2.GaussianBlur(pixels, (0, 0), blur * chip.pupil_distance)
    return pixels if light == 1 else to_pixels(pixels * light + rng.normal(0, 2, pixels.shape))


def wearing(chip: Chip, pixels: Pixels, occlusion: Occlusion, rng: Generator) -> Pixels:
    """With a mask or sunglasses of any colour and not quite in place, as people wear them."""
    lightest, lowest = (255, 0.3) if occlusion is Occlusion.MASKED else (70, 0.05)
    weave = rng.uniform(0, lightest, 3) + rng.normal(0, 15, (12, 12, 1))
    cloth = to_pixels(cv2.resize(weave, pixels.shape[:2]))
    drop = round(rng.uniform(-0.05, lowest) * chip.pupil_distance)
    return np.roll(chip.painted(np.roll(pixels, -drop, 0), occlusion, cloth), drop, 0)

"""Generated surfaces and faceless pictures."""

from typing import SupportsIndex

import cv2
import numpy as np
from numpy.random import Generator

from mien_models.arrays import Floats, Pixels, to_pixels


def clouds(rng: Generator, side: int, cells: SupportsIndex) -> Floats:
    """Smooth noise of about unit deviation, with `cells` bumps across."""
    coarse = rng.standard_normal((cells, cells), np.float32)
    return np.asarray(cv2.resize(coarse, (side, side), interpolation=cv2.INTER_CUBIC))


def clutter(rng: Generator, side: int = 512) -> Pixels:
    """Overlapping leaves, bars and letters of every size, which have a photo's statistics."""
    canvas = np.full((side, side), rng.integers(256), np.uint8)
    smallest, straight = rng.uniform(2, 10), rng.random()
    for _ in range(rng.integers(60, 1500)):
        size = min(smallest / rng.random() ** 0.7, side / 3)
        centre, tone = rng.uniform(0, side, 2), int(rng.integers(256))
        box = (centre.tolist(), (2 * size, 2 * size * rng.uniform(0.05, 1)), rng.uniform(0, 180))
        if rng.random() < straight:
            cv2.fillConvexPoly(canvas, cv2.boxPoints(box).astype(np.int32), tone, cv2.LINE_AA)
        else:
            cv2.ellipse(canvas, box, tone, -1 if rng.random() < 0.85 else 2, cv2.LINE_AA)
    for _ in range(rng.integers(60) * (rng.random() < 0.5)):
        word = "".join(map(chr, rng.integers(48, 123, rng.integers(1, 14))))
        font, stroke, tone = int(rng.integers(5)), int(rng.integers(1, 6)), int(rng.integers(256))
        at = rng.integers(0, side, 2).tolist()
        cv2.putText(canvas, word, at, font, rng.uniform(0.5, 3), tone, stroke, cv2.LINE_AA)
    soft = cv2.GaussianBlur(canvas, (0, 0), rng.uniform(0.4, 2.5))
    grain = sum(clouds(rng, side, cells) * rng.uniform(0, 16) for cells in (6, 24, 80, 250))
    return to_pixels(soft * rng.uniform(0.3, 1) + grain + 20)


def emblems(rng: Generator, side: int = 512) -> Pixels:
    """Rings, letters and symmetric figures on a plain ground, as on signs, logos and lamps."""
    canvas = np.full((side, side), rng.integers(256), np.uint8)
    tile = side // int(rng.choice([2, 4]))
    for top, left in np.ndindex(side // tile, side // tile):
        figure = canvas[top * tile : (top + 1) * tile, left * tile : (left + 1) * tile]
        tones = rng.integers(256, size=3)
        for size in np.sort(rng.uniform(0.04, 0.45, rng.integers(2, 9)))[::-1] * tile:
            centre = (tile / 2 + rng.normal(0, 0.5, 2) * (0.45 * tile - size)).tolist()
            tone, stroke = int(rng.choice(tones)), int(rng.integers(2, 3 + size // 3))
            if (kind := rng.random()) < 0.35:
                letter, at = chr(rng.integers(48, 123)), np.add(centre, (-size, size)).astype(int)
                font = int(rng.integers(5))
                cv2.putText(figure, letter, at.tolist(), font, size / 11, tone, stroke, cv2.LINE_AA)
                continue
            box = (
                centre,
                (2 * size, 2 * size * min(1, rng.uniform(0.1, 1.6))),
                90.0 * (kind < 0.7),
            )
            if rng.random() < 0.3:
                cv2.fillConvexPoly(figure, cv2.boxPoints(box).astype(np.int32), tone, cv2.LINE_AA)
            else:
                cv2.ellipse(figure, box, tone, stroke if rng.random() < 0.5 else -1, cv2.LINE_AA)
        if rng.random() < 0.6:
            figure[:, tile // 2 :] = figure[:, tile // 2 - 1 :: -1]
    soft = cv2.GaussianBlur(canvas, (0, 0), rng.uniform(0.4, 2.5))
    return to_pixels(soft + clouds(rng, side, 12) * rng.uniform(0, 14))


def patch(rng: Generator, pictures: list[Pixels], side: int) -> Floats:
    """A square from one of the pictures, at any scale."""
    picture = pictures[rng.integers(len(pictures))]
    size = min(int(side * rng.uniform(0.3, 2)), *picture.shape)
    top, left = (rng.integers(extent - size + 1) for extent in picture.shape)
    return cv2.resize(picture[top : top + size, left : left + size], (side, side)).astype(
        np.float32
    )

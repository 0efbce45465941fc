"""Augmented samples of the training photos: turned, occluded, relit and degraded."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np
from numpy.random import Generator

from mien_models.arrays import Floats, Pixels, Points, to_pixels
from mien_models.imaging.picture import Picture
from mien_models.landmarks.shape_model import ShapeModel, upright_view
from mien_models.numerics.procrustes import Similarity
from mien_models.numerics.spline import mesh, spline_weights, warp
from mien_models.training.occluders import (
    Canvas,
    add_accessories,
    age_skin,
    cover,
    darken_skin,
    open_mouth,
)
from mien_models.training.textures import clouds, patch

SIDE = 176
WIDTH = 104
"""Of a sample, and of the face in it."""
DARK_SKIN = 0.25
"""The share of samples whose skin is darkened."""


@dataclass(frozen=True)
class Sample:
    person: str
    pixels: Pixels
    landmarks: Points
    visible: Floats

    @property
    def picture(self) -> Picture:
        return Picture(self.pixels)


def crop_face(shape: ShapeModel, person: str, picture: Picture, landmarks: Points) -> Sample:
    """A photo cut to the face, with room to turn it."""
    pose = shape.pose(landmarks)
    view, placed = upright_view(picture, pose, WIDTH * 1.25, SIDE * 3 // 2)
    return Sample(person, view, (placed @ pose.inverse())(landmarks), np.ones(len(landmarks)))


@dataclass(frozen=True)
class Augmenter:
    shape: ShapeModel
    originals: list[Sample]
    backgrounds: list[Pixels]
    """Faceless grey pictures."""

    def new_face(self, rng: Generator, covered: float = 0.35) -> Sample:
        """A reshaped face, for the detector and the fitter. `covered` is the chance of a cover."""
        source = self.originals[rng.choice(len(self.originals), p=self._frontal_first)]
        if rng.random() < 0.5:
            source = self.mirrored(source)
        return self._render(
            source, rng, reshape=1, accessories=True, covered=rng.random() < covered
        )

    def same_face(self, source: Sample, rng: Generator, covered: bool = False) -> Sample:
        """The same face on another occasion, to train the cues."""
        accessories = rng.random() < 0.5
        return self._render(source, rng, 0, accessories, covered)

    def mirrored(self, source: Sample) -> Sample:
        flipped = self.shape.scheme.mirrored(source.landmarks) + np.array(
            [len(source.pixels) - 1, 0]
        )
        return Sample(source.person, cv2.flip(source.pixels, 1), flipped, source.visible)

    @cached_property
    def _frontal_first(self) -> Floats:
        yaws = np.array([self.shape.turn(source.landmarks)[0] for source in self.originals])
        weights = 0.26 + np.exp(-((yaws / 0.25) ** 2))
        return np.asarray(weights / weights.sum())

    @cached_property
    def _jaw(self) -> Floats:
        """How far each landmark drops when the mouth opens."""
        (x, y), named = self.shape.mean.T, self.shape.scheme.named(self.shape.mean)
        parting = 0.6 * named["upper_lip"][1] + 0.4 * named["lower_lip"][1]
        softness = 0.008 + 0.25 * np.abs(x) ** 1.5
        return np.asarray(0.5 + 0.5 * np.tanh((y - parting) / softness))

    def _render(
        self, source: Sample, rng: Generator, reshape: float, accessories: bool, covered: bool
    ) -> Sample:
        shape, anchors = self.shape, self.shape.anchors
        flat, yaw = self._turned(source.landmarks, rng, reshape)
        pose = Similarity(WIDTH, complex(SIDE - 1, SIDE - 1) / 2)
        gape = rng.uniform(0.02, 0.09) if rng.random() < 0.12 else 0
        flat[:, 1] += gape * self._jaw
        landmarks = pose(flat)

        # Anchors that crowd together on the far side must not fold the picture.
        grid = pose.inverse()(mesh((SIDE, SIDE), 8))
        spline = spline_weights(flat[anchors], grid.reshape(-1, 2), smoothing=5e-4)
        pixels = warp(source.pixels, (spline @ source.landmarks[anchors]).reshape(grid.shape), 8)
        on_mean = (spline @ shape.mean[anchors]).reshape(grid.shape)
        on_mean, grid = (
            np.asarray(cv2.resize(at, None, fx=2, fy=2), float) for at in (on_mean, grid)
        )

        canvas = Canvas(
            pixels.astype(np.float32), pose, shape.scheme.named(flat), rng, self.backgrounds
        )
        if gape:
            open_mouth(canvas, gape)
        age_skin(canvas)
        if dark := rng.random() < DARK_SKIN:
            darken_skin(canvas, _hull([flat * 0.92]))
        if accessories:
            add_accessories(canvas)
        hidden = cover(canvas) if covered and rng.random() < 0.5 else None
        canvas.pixels *= _shading(rng, shape.depth(on_mean), grid, yaw)
        if rng.random() < (0.5 if dark else 0.75):
            head = _hull([flat * rng.uniform(1, 1.25), flat * 0.95 - (0, rng.uniform(0.1, 0.4))])
            backdrop = patch(rng, self.backgrounds, SIDE) if rng.random() < 0.6 else canvas.cloth()
            canvas.paint(1 - canvas.stencil([head], blur=rng.uniform(0.6, 3)), backdrop)
        if covered and hidden is None:
            hidden = cover(canvas)

        x, y = np.clip(np.rint(landmarks), 0, SIDE - 1).astype(int).T
        visible = np.ones(len(flat)) if hidden is None else 1 - hidden[y, x]
        return Sample(source.person, _photograph(rng, canvas.pixels, landmarks), landmarks, visible)

    def _turned(self, landmarks: Points, rng: Generator, reshape: float) -> tuple[Points, float]:
        """The landmarks in the face's frame after a turn of the head, and the new yaw."""
        shape = self.shape
        flat = shape.pose(landmarks).inverse()(landmarks)
        was = shape.turn(landmarks)[0]
        depth = shape.relief * np.cos(was) - shape.mean[:, 0] * np.sin(was)
        yaw, pitch = (
            rng.normal(-0.25 * was, 0.13),
            rng.normal(*((0, 0.15) if rng.random() < 0.85 else (-0.3, 0.22))),
        )
        flat = flat * np.cos([yaw, pitch]) + np.outer(depth, np.sin([yaw, pitch]))
        modes = shape.flexible
        change = rng.normal(0, 0.6 * reshape, len(modes.modes)) * np.minimum(modes.deviations, 0.1)
        flat += (change @ modes.modes).reshape(-1, 2)
        flat *= (1, np.exp(rng.normal(0, 0.02 + 0.03 * reshape)))
        return shape.pose(flat).inverse()(flat), was + yaw


def _hull(outlines: Iterable[Points]) -> Points:
    return np.asarray(cv2.convexHull(np.vstack(list(outlines)).astype(np.float32)), "f4")[:, 0]


def _shading(rng: Generator, relief: Floats, grid: Points, yaw: float) -> Floats:
    """A lamp on the generic head, uneven ambient light, and perhaps the edge of a shadow."""
    down, across = np.clip(np.gradient(relief, grid[0, 2, 0] - grid[0, 1, 0]), -2.5, 2.5)
    lamp = rng.normal((-yaw * 0.3, -0.25), (0.8, 0.55))
    lit = (1 - across * lamp[0] - down * lamp[1]) / np.sqrt(1 + across**2 + down**2)
    lit = np.maximum(lit / np.sqrt(1 + lamp @ lamp), 0)
    direct = rng.uniform(0, 0.92)
    light = (1 - direct + direct * lit ** rng.uniform(1, 2)) * np.exp(grid @ rng.normal(0, 0.4, 2))
    if rng.random() < 0.15:
        edge = (grid - rng.normal(0, 0.25, 2)) @ rng.normal(0, 12, 2)
        light *= 1 + rng.uniform(0.1, 0.4) * np.tanh(edge)
    light /= np.mean(light[len(light) // 3 : -len(light) // 3, len(light) // 3 : -len(light) // 3])
    smooth = cv2.resize(light.astype(np.float32), (SIDE, SIDE))
    return np.asarray(smooth * np.exp(clouds(rng, SIDE, rng.integers(4, 14)) * rng.uniform(0, 0.1)))


def _photograph(rng: Generator, scene: Floats, landmarks: Points) -> Pixels:
    """Exposure, lens, sensor, frame and compression."""
    scene = np.maximum(scene, 0)
    face = scene[SIDE // 3 : -SIDE // 3, SIDE // 3 : -SIDE // 3].mean() + 1
    exposure = rng.triangular(20, 110, 225)
    scene = exposure * (scene / face) ** np.float32(np.exp(rng.normal(0, 0.25)))
    side = int(SIDE * rng.uniform(0.33, 1)) if rng.random() < 0.4 else SIDE
    scene = cv2.resize(scene, (side, side), interpolation=cv2.INTER_AREA)
    if (lens := rng.random()) < 0.55:
        soft = cv2.GaussianBlur(scene, (0, 0), rng.triangular(0.4, 0.7, 2.6) * side / SIDE)
        scene = soft if lens < 0.3 else scene + (scene - soft) * rng.uniform(0.3, 1.5)
    pixels = to_pixels(scene + rng.standard_normal(scene.shape, np.float32) * rng.uniform(0, 3))
    if rng.random() < 0.3:
        _, jpeg = cv2.imencode(
            ".jpg", pixels, [cv2.IMWRITE_JPEG_QUALITY, int(rng.integers(40, 90))]
        )
        pixels = np.asarray(cv2.imdecode(jpeg, cv2.IMREAD_GRAYSCALE))
    pixels = cv2.resize(pixels, (SIDE, SIDE))
    if rng.random() < 0.15:
        low = np.maximum(landmarks.min(axis=0) - rng.uniform(-8, 20, 2), 0).astype(int)
        high = np.minimum(landmarks.max(axis=0) + rng.uniform(-8, 20, 2), SIDE).astype(int)
        kept = pixels[low[1] : high[1], low[0] : high[0]]
        pixels = np.pad(kept, [(low[1], SIDE - high[1]), (low[0], SIDE - high[0])], "edge")
    return pixels

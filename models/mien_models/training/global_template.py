"""Learning the global template's fitness measures and springs."""

import numpy as np
from numpy.random import Generator

from mien_models.arrays import Array, Floats, Indices, Pixels, Points
from mien_models.detection.spring import parts, whole
from mien_models.detection.spring.global_template import GlobalTemplate
from mien_models.detection.spring.parts import Part
from mien_models.imaging.picture import Picture
from mien_models.landmarks.shape_model import ShapeModel, upright_view
from mien_models.numerics.boosted_trees import BoostedTrees
from mien_models.numerics.gradients import CELL, channels, window_offsets
from mien_models.numerics.procrustes import Similarity
from mien_models.training.augmentation import Portrait
from mien_models.training.boosting import boost
from mien_models.training.context import TrainingContext

PARTS = (
    (("nose_tip",), 0),
    (("left_pupil",), 0),
    (("right_pupil",), 0),
    (("left_eye_inner", "right_eye_inner"), 0),
    (("mouth_left",), 0),
    (("mouth_right",), 0),
    (("chin", "chin", "lower_lip"), 0),
)
"""The named points whose mean each part sits on, and the part that it hangs from."""
MAX_ROLL = np.radians(28)


def train_global_template(
    shop: TrainingContext, shape: ShapeModel, portraits: list[Portrait], scenery: list[Pixels]
) -> GlobalTemplate:
    nose = shape.scheme.named(shape.mean)["nose_tip"]
    forest = _train_whole(shop, shape, portraits, scenery, nose)
    coarse = GlobalTemplate(forest, (), nose)
    return GlobalTemplate(forest, _train_parts(shop, shape, portraits, scenery, coarse), nose)


def jolt(rng: Generator, shift: float, zoom: float, roll: float) -> Similarity:
    """A random error of pose, given its deviations."""
    return Similarity(
        np.exp(complex(*rng.normal(0, (zoom, roll)))), complex(*rng.normal(0, shift, 2))
    )


def varied(scene: Pixels, rng: Generator) -> Picture:
    """A faceless picture made new: turned, flipped, and perhaps in negative."""
    scene = np.rot90(scene, int(rng.integers(4)))[:, :: rng.choice([1, -1])]
    return Picture(np.ascontiguousarray(255 - scene if rng.random() < 0.3 else scene))


def _coarse_pose(shape: ShapeModel, portrait: Portrait, rng: Generator) -> Similarity:
    """Where the coarse search might put this face, which may be rolled."""
    roll = np.clip(rng.normal(0, 0.24), -MAX_ROLL, MAX_ROLL)
    return (
        shape.pose(portrait.landmarks)
        @ jolt(rng, 0.04, 0.075, 0)
        @ Similarity(np.exp(1j * roll), 0)
    )


def _train_whole(
    shop: TrainingContext,
    shape: ShapeModel,
    portraits: list[Portrait],
    scenery: list[Pixels],
    nose: Points,
) -> BoostedTrees:
    """Each round adds the faceless windows that fooled the last."""
    side = whole.COARSE_CELLS

    def window(portrait: Portrait, rng: Generator) -> Array:
        pose = _coarse_pose(shape, portrait, rng)
        view, _ = upright_view(portrait.picture, pose, whole.COARSE_WIDTH, (side + 6) * CELL)
        return channels(view)[:, 3:-3, 3:-3].ravel()

    def mistakes(scene: Pixels, rng: Generator) -> Array:
        found = []
        for bands, _ in whole.coarse_levels(varied(scene, rng), rng.uniform(32, 44), nose):
            cells = bands[:, 0]
            windows = np.lib.stride_tricks.sliding_window_view(cells, (side, side), axis=(1, 2))
            y, x = np.indices(windows.shape[1:3]).reshape(2, -1)
            if forest is None:
                fooled = rng.random(len(x)) < 0.005
            else:
                fooled = whole.sweep(bands, forest.features, forest.trees).ravel() > -2.5
            chosen = rng.permutation(np.flatnonzero(fooled))[:12]
            found.append(windows[:, y[chosen], x[chosen]].swapaxes(0, 1).reshape(-1, yes.shape[1]))
        return np.concatenate([yes[:0], *found])

    yes = np.array(shop.each(window, portraits))
    no, forest = yes[:0], None
    for trees in (48, 128, 256, 400):
        found = shop.rng.permutation(np.concatenate(shop.each(mistakes, scenery)))
        no = np.concatenate([no, found[: len(yes) // 2]])
        forest = boost(yes, no, max(16, shop.many(trees)), 3, shop.rng, slack=0.4)
    assert forest is not None
    return forest


def _train_parts(
    shop: TrainingContext,
    shape: ShapeModel,
    portraits: list[Portrait],
    scenery: list[Pixels],
    coarse: GlobalTemplate,
) -> tuple[Part, ...]:
    def places(landmarks: Points) -> Points:
        named = shape.scheme.named(landmarks)
        return np.array([np.mean([named[name] for name in names], axis=0) for names, _ in PARTS])

    rests = places(shape.mean)
    nearest = np.linalg.norm(rests[:, None] - shape.mean, axis=2).argmin(axis=1)

    def seen(portrait: Portrait, rng: Generator) -> tuple[Array, Floats, Floats]:
        """The fine view, and how many cells from its rest each part truly lies."""
        pose = _coarse_pose(shape, portrait, rng) @ jolt(rng, 0.02, 0.04, 0)
        cells, placed = parts.fine_cells(portrait.picture, pose)
        truth = (placed @ pose.inverse())(places(portrait.landmarks))
        return cells, (truth - parts.window_centres(rests)) / CELL, portrait.visible[nearest]

    def imagined(scene: Pixels, rng: Generator) -> list[Array]:
        picture = varied(scene, rng)
        return [parts.fine_cells(picture, c.pose)[0] for c in coarse.coarse(picture, 36, None)[:25]]

    faces, shifts, visible = map(np.array, zip(*shop.each(seen, portraits[::2]), strict=True))
    others = np.array([faces[0] * 0, *(c for found in shop.each(imagined, scenery) for c in found)])
    offsets = window_offsets(parts.FINE_CELLS, parts.FINE_CELLS, parts.PART_CELLS)

    def train(part: int, rng: Generator) -> Part:
        starts = parts.part_starts(rests[part])

        def windows(views: Array, rows: Indices, at: Indices) -> Array:
            return np.asarray(
                views.flat[rows[:, None] * views[0].size + starts[at, None] + offsets]
            )

        misses = np.linalg.norm(shifts[:, part, None] - parts.SHIFTS, axis=2)
        right = np.flatnonzero((misses.min(axis=1) < 0.75) & (visible[:, part] > 0.5))
        wrong = rng.permutation(np.argwhere(misses > 1.6))[: len(faces)]
        anywhere = rng.integers((len(others), len(starts)), size=(2 * len(faces), 2))
        yes = windows(faces, right, misses[right].argmin(axis=1))
        no = np.concatenate([windows(faces, *wrong.T), windows(others, *anywhere.T)])
        fitness = boost(yes, no, max(16, shop.many(100)), 3, rng, slack=0.3)
        parent = PARTS[part][1]
        stretch = np.cov(shifts[:, part] - shifts[:, parent], rowvar=False) + 0.2 * np.eye(2)
        return Part(rests[part], fitness, parent, np.linalg.inv(stretch) / 2)

    return tuple(shop.each(train, range(len(PARTS))))

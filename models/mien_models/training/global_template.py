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
from mien_models.training.augmentation import Sample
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
    context: TrainingContext, shape: ShapeModel, samples: list[Sample], backgrounds: list[Pixels]
) -> GlobalTemplate:
    nose = shape.scheme.named(shape.mean)["nose_tip"]
    ensemble = _train_whole(context, shape, samples, backgrounds, nose)
    coarse = GlobalTemplate(ensemble, (), nose)
    return GlobalTemplate(
        ensemble, _train_parts(context, shape, samples, backgrounds, coarse), nose
    )


def pose_jitter(rng: Generator, shift: float, zoom: float, roll: float) -> Similarity:
    """A random error of pose, given its deviations."""
    return Similarity(
        np.exp(complex(*rng.normal(0, (zoom, roll)))), complex(*rng.normal(0, shift, 2))
    )


def varied_background(background: Pixels, rng: Generator) -> Picture:
    """A faceless picture made new: turned, flipped, and perhaps symmetric or in negative."""
    background = np.rot90(background, int(rng.integers(4)))[:, :: rng.choice([1, -1])]
    if rng.random() < 0.25:
        half = background[:, : background.shape[1] // 2 + 1]
        background = np.hstack([half, half[:, ::-1]])
    return Picture(np.ascontiguousarray(255 - background if rng.random() < 0.3 else background))


def _coarse_pose(shape: ShapeModel, sample: Sample, rng: Generator) -> Similarity:
    """Where the coarse search might put this face, which may be rolled."""
    roll = np.clip(rng.normal(0, 0.24), -MAX_ROLL, MAX_ROLL)
    return (
        shape.pose(sample.landmarks)
        @ pose_jitter(rng, 0.04, 0.075, 0)
        @ Similarity(np.exp(1j * roll), 0)
    )


def _train_whole(
    context: TrainingContext,
    shape: ShapeModel,
    samples: list[Sample],
    backgrounds: list[Pixels],
    nose: Points,
) -> BoostedTrees:
    """Each round adds the faceless windows that fooled the last."""
    side = whole.COARSE_CELLS

    def window(sample: Sample, rng: Generator) -> Array:
        pose = _coarse_pose(shape, sample, rng)
        view, _ = upright_view(sample.picture, pose, whole.COARSE_WIDTH, (side + 6) * CELL)
        return channels(view)[:, 3:-3, 3:-3].ravel()

    def mistakes(background: Pixels, rng: Generator) -> Array:
        found = []
        for bands, _ in whole.coarse_levels(
            varied_background(background, rng), rng.uniform(32, 44), nose
        ):
            cells = bands[:, 0]
            windows = np.lib.stride_tricks.sliding_window_view(cells, (side, side), axis=(1, 2))
            y, x = np.indices(windows.shape[1:3]).reshape(2, -1)
            if ensemble is None:
                fooled = rng.random(len(x)) < 0.005
            else:
                fooled = whole.sweep(bands, ensemble.features, ensemble.trees).ravel() > -2.5
            chosen = rng.permutation(np.flatnonzero(fooled))[:12]
            found.append(windows[:, y[chosen], x[chosen]].swapaxes(0, 1).reshape(-1, yes.shape[1]))
        return np.concatenate([yes[:0], *found])

    yes = np.array(context.each(window, samples))
    no, ensemble = yes[:0], None
    for trees in (48, 128, 256, 400):
        found = context.rng.permutation(np.concatenate(context.each(mistakes, backgrounds)))
        no = np.concatenate([no, found[: len(yes) // 2]])
        ensemble = boost(yes, no, max(16, context.many(trees)), 3, context.rng, slack=0.4)
    assert ensemble is not None
    return ensemble


def _train_parts(
    context: TrainingContext,
    shape: ShapeModel,
    samples: list[Sample],
    backgrounds: list[Pixels],
    coarse: GlobalTemplate,
) -> tuple[Part, ...]:
    def places(landmarks: Points) -> Points:
        named = shape.scheme.named(landmarks)
        return np.array([np.mean([named[name] for name in names], axis=0) for names, _ in PARTS])

    rests = places(shape.mean)
    nearest = np.linalg.norm(rests[:, None] - shape.mean, axis=2).argmin(axis=1)

    def seen(sample: Sample, rng: Generator) -> tuple[Array, Floats, Floats]:
        """The fine view, and how many cells from its rest each part truly lies."""
        pose = _coarse_pose(shape, sample, rng) @ pose_jitter(rng, 0.02, 0.04, 0)
        cells, placed = parts.fine_cells(sample.picture, pose)
        truth = (placed @ pose.inverse())(places(sample.landmarks))
        return cells, (truth - parts.window_centres(rests)) / CELL, sample.visible[nearest]

    def false_detections(background: Pixels, rng: Generator) -> list[Array]:
        picture = varied_background(background, rng)
        return [parts.fine_cells(picture, c.pose)[0] for c in coarse.coarse(picture, 36, None)[:25]]

    faces, shifts, visible = map(np.array, zip(*context.each(seen, samples[::2]), strict=True))
    others = np.array(
        [faces[0] * 0, *(c for found in context.each(false_detections, backgrounds) for c in found)]
    )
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
        fitness = boost(yes, no, max(16, context.many(100)), 3, rng, slack=0.3)
        parent = PARTS[part][1]
        stretch = np.cov(shifts[:, part] - shifts[:, parent], rowvar=False) + 0.2 * np.eye(2)
        return Part(rests[part], fitness, parent, np.linalg.inv(stretch) / 2)

    return tuple(context.each(train, range(len(PARTS))))

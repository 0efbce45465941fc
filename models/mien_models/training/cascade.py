"""Learning the stages that fit the shape."""

import numpy as np
from numpy.random import Generator

from mien_models.arrays import Floats, Points
from mien_models.detection.spring.global_template import GlobalTemplate, Proposal
from mien_models.landmarks.cascade import Stage, gated, hog_features
from mien_models.landmarks.shape_model import ShapeModel
from mien_models.numerics.flexible import FlexibleModel
from mien_models.numerics.linear import LinearMap
from mien_models.numerics.procrustes import Similarity
from mien_models.training.augmentation import Sample
from mien_models.training.context import TrainingContext
from mien_models.training.global_template import pose_jitter

STAGES = ((28, 12), (36, 24), (48, 36), (64, 48), (80, 60), (96, 60))
"""How wide each stage shows the face, and in how many ways it may move the shape."""
RIDGE = 0.25


def train_cascade(
    context: TrainingContext,
    model: ShapeModel,
    global_template: GlobalTemplate,
    samples: list[Sample],
) -> tuple[Stage, ...]:
    def start(sample: Sample, rng: Generator) -> Points:
        # The detector's errors are not random: on a turned face it follows the features.
        if rng.random() < 0.4:
            proposal = Proposal(0, model.pose(sample.landmarks) @ pose_jitter(rng, 0.06, 0.12, 0.1))
            return global_template.fine(sample.picture, proposal).pose(model.mean)
        spread = 1.7 if rng.random() < 0.3 else 0.9
        error = pose_jitter(rng, 0.045 * spread, 0.07 * spread, 0.13 * spread)
        return (model.pose(sample.landmarks) @ error)(model.mean)

    shapes = context.each(start, samples)
    stages = []
    for width, moves in STAGES:
        stage, shapes = _train_stage(context, model, samples, shapes, width, moves)
        stages.append(stage)
    return tuple(stages)


def _train_stage(
    context: TrainingContext,
    model: ShapeModel,
    samples: list[Sample],
    shapes: list[Points],
    width: int,
    count: int,
) -> tuple[Stage, list[Points]]:
    """The stage, and the shapes after it."""
    size = hog_features(model, samples[0].picture, shapes[0], width)[0].size
    rows = np.empty((len(samples), size), np.float32)
    features = rows.reshape(len(rows), len(model.anchors), -1)

    def observe(i: int, rng: Generator) -> Similarity:
        # A new face is fitted worse than a training one, so the stage must expect more error.
        error = model.instance(rng.normal(0, 0.25 * np.minimum(model.flexible.deviations, 0.2)))
        wobble = pose_jitter(rng, 0.4 / width, 0.5 / width, 0.5 / width)
        pose = model.pose(shapes[i])
        shapes[i] = (pose @ wobble)(pose.inverse()(shapes[i]) + error - model.mean)
        features[i], pose = hog_features(model, samples[i].picture, shapes[i], width)
        return Similarity(pose.turn, 0)

    turns = context.each(observe, range(len(rows)))
    seen = np.array([sample.visible[model.anchors] for sample in samples])
    visibility = LinearMap.regress(rows[: len(rows) // 2], seen[: len(rows) // 2], 2 * RIDGE)
    for i, row in enumerate(rows):
        row[:] = gated(features[i], visibility.arrays)

    errors: Floats = np.array(
        [
            turn.inverse()(sample.landmarks - shape).ravel()
            for turn, sample, shape in zip(turns, samples, shapes, strict=True)
        ]
    )
    moves = FlexibleModel.fit(errors, count).modes
    step = LinearMap.regress(rows, errors @ moves.T, RIDGE)
    moved: list[Points] = [
        shape + turn((step(row) @ moves).reshape(-1, 2))
        for shape, turn, row in zip(shapes, turns, rows, strict=True)
    ]
    return Stage(width, visibility, step, moves), moved

"""Learning to judge fits, from the search's own successes and mistakes."""

import numpy as np
from numpy.random import Generator

from mien_models.arrays import Array, Pixels
from mien_models.detection.spring.global_template import GlobalTemplate
from mien_models.landmarks.cascade import Stage, refine
from mien_models.landmarks.cascade_fitter import ROUGH_STAGES, fit_evidence
from mien_models.landmarks.fit_classifier import FitClassifier
from mien_models.landmarks.shape_model import ShapeModel
from mien_models.numerics.boosted_trees import BoostedTrees
from mien_models.numerics.distances import squared_gaps
from mien_models.training.augmentation import Sample
from mien_models.training.boosting import boost
from mien_models.training.context import TrainingContext
from mien_models.training.global_template import pose_jitter, varied_background

NEIGHBOURS = 5
"""Whether an anchor is seen is judged from the features of so many anchors."""


def train_fit_classifier(
    context: TrainingContext,
    model: ShapeModel,
    global_template: GlobalTemplate,
    stages: tuple[Stage, ...],
    samples: list[Sample],
    backgrounds: list[Pixels],
) -> FitClassifier:
    """`samples` must be new to the stages."""

    def fitted(sample: Sample, rng: Generator) -> Array:
        picture, pose = sample.picture, model.pose(sample.landmarks)
        start = (pose @ pose_jitter(rng, 0.04, 0.06, 0.1))(model.mean)
        shape = refine(model, stages[: rng.integers(ROUGH_STAGES, 5)], picture, start)
        return fit_evidence(model, stages, picture, shape)

    def false_detections(background: Pixels, rng: Generator) -> list[Array]:
        picture = varied_background(background, rng)
        coarse = global_template.coarse(picture, rng.uniform(28, 40), None)[:40]
        fine = sorted(
            (global_template.fine(picture, match) for match in coarse), key=lambda m: -m.fitness
        )
        starts = [match.pose(model.mean) for match in fine[:8]]
        shapes = [
            refine(model, stages[: rng.integers(ROUGH_STAGES, 6)], picture, s) for s in starts
        ]
        return [fit_evidence(model, stages, picture, shape) for shape in shapes]

    def failed_fit(sample: Sample, rng: Generator) -> list[Array]:
        """A fit that began far off, if it never found its way."""
        picture, pose = sample.picture, model.pose(sample.landmarks)
        shape = refine(
            model, stages[:4], picture, (pose @ pose_jitter(rng, 0.25, 0.4, 0.5))(model.mean)
        )
        error = np.linalg.norm(shape - sample.landmarks, axis=1).mean() / pose.scale
        return [fit_evidence(model, stages, picture, shape)] if error > 0.15 else []

    faces = np.array(context.each(fitted, samples))
    found = context.each(false_detections, backgrounds * context.many(6)) + context.each(
        failed_fit, samples[::3]
    )
    others = np.array([row for rows in found for row in rows])
    visible = np.array([sample.visible[model.anchors] for sample in samples])
    columns = np.arange(faces.shape[1], dtype=np.uint32).reshape(len(model.anchors), -1)
    anchors = model.mean[model.anchors]

    def seen(anchor: int, rng: Generator) -> BoostedTrees:
        near = squared_gaps(anchors[anchor, None], anchors)[0].argsort()[:NEIGHBOURS]
        summaries = columns[:, -3:].ravel()
        read = np.concatenate([columns[near].ravel(), summaries, *[columns[near, -1]] * 6])
        yes, no = (
            faces[:, read][side] for side in (visible[:, anchor] > 0.7, visible[:, anchor] < 0.3)
        )
        ensemble = boost(yes, no, max(16, context.many(100)), 4, rng)
        ensemble.features[:] = read[ensemble.features]
        # Boosting weighed the two sides alike, but most anchors are seen.
        ensemble.leaves[0] += np.log(len(yes) / len(no))
        return ensemble

    face = boost(faces, others, max(16, context.many(900)), 3, context.rng)
    return FitClassifier(face, tuple(context.each(seen, range(len(anchors)))))

"""Fitted samples of the training people, and the grey model that is learned from them."""

from dataclasses import dataclass, replace

import numpy as np
from numpy.random import Generator

from mien_models.appearance.aligned_face import AlignedFace
from mien_models.appearance.coding import GREY_PARAMETERS, SHAPE_PARAMETERS, GreyModel, grey_levels
from mien_models.appearance.shape_free import ShapeFree
from mien_models.arrays import Array
from mien_models.imaging.picture import Picture
from mien_models.landmarks.fitter import LandmarkFitter
from mien_models.numerics.discriminant import Discriminant
from mien_models.numerics.flexible import FlexibleModel
from mien_models.training.augmentation import Augmenter, Sample
from mien_models.training.context import TrainingContext

FRONTAL = 0.45
"""The yaw, in radians, up to which both halves of a face show well."""


@dataclass(frozen=True)
class FittedSamples:
    """Several fitted samples of each training photo, and then all their mirror images in order."""

    faces: list[AlignedFace]
    people: Array
    """2 * person, plus 1 for a mirror image."""
    frontal: Array
    clear: Array
    """Covered samples train only the nuisance directions."""
    original: Array
    """The photos as they were taken."""


def fit_samples(
    context: TrainingContext, augmenter: Augmenter, fitter: LandmarkFitter
) -> FittedSamples:
    shape = augmenter.shape

    def fitted(source: Sample, rng: Generator) -> list[AlignedFace]:
        frontal = abs(shape.turn(source.landmarks)[0]) < FRONTAL
        more = max(4, context.many(20 if frontal else 4))
        samples = [source, *(augmenter.same_face(source, rng, i % 4 == 3) for i in range(more))]
        return [
            AlignedFace(shape, each.picture, fitter.fit(each.picture, shape.pose(each.landmarks)))
            for each in samples
        ]

    groups = context.each(fitted, augmenter.originals)
    faces = [aligned for group in groups for aligned in group]
    photos = np.repeat(np.arange(len(groups)), [len(group) for group in groups])
    _, person = np.unique([source.person for source in augmenter.originals], return_inverse=True)
    clear = np.array([aligned.face.visible.mean() > 0.85 for aligned in faces])
    frontal = clear & (np.abs(np.radians([aligned.yaw for aligned in faces])) < FRONTAL)
    original = np.diff(photos, prepend=-1) > 0
    return FittedSamples(
        [*faces, *map(_mirrored, faces)],
        np.concatenate([2 * person[photos], 2 * person[photos] + 1]),
        *(np.tile(each, 2) for each in (frontal, clear, original)),
    )


def _mirrored(aligned: AlignedFace) -> AlignedFace:
    scheme, face = aligned.shape.scheme, aligned.face
    landmarks = scheme.mirrored(face.landmarks) + np.array([aligned.picture.width - 1, 0])
    visible, points = face.visible[list(scheme.mirror)], scheme.named(landmarks)
    return AlignedFace(
        aligned.shape,
        Picture(np.ascontiguousarray(aligned.picture.pixels[:, ::-1])),
        replace(face, landmarks=landmarks, visible=visible, points=points),
    )


def train_grey_model(fitted: FittedSamples) -> GreyModel:
    shape = fitted.faces[0].shape
    free = ShapeFree(shape)
    # A few drawn views teach it light; many would spend its modes on nothing else.
    rows = np.flatnonzero(
        fitted.frontal & (fitted.original | (np.arange(len(fitted.people)) % 16 == 0))
    )
    levels = np.array([grey_levels(free, fitted.faces[row]) for row in rows])
    flexible = FlexibleModel.fit(levels, GREY_PARAMETERS)
    b = np.array([shape.project(s.face.landmarks)[:SHAPE_PARAMETERS] for s in fitted.faces])
    # Here a mirror image is the same person, so that no turn or side light passes for identity.
    return GreyModel(
        flexible,
        Discriminant.fit(b, fitted.people // 2, SHAPE_PARAMETERS, 1e-4),
        Discriminant.fit(flexible.project(levels), fitted.people[rows] // 2, GREY_PARAMETERS, 1e-3),
        b[rows].mean(axis=0),
    )

"""Learning what tells people apart: the cues' metrics, and the paper's grey and profile models."""

from dataclasses import dataclass, replace

import numpy as np
from numpy.random import Generator

from mien_models.appearance.aligned_face import AlignedFace
from mien_models.appearance.coding import GREY_PARAMETERS, SHAPE_PARAMETERS, GreyModel, grey_levels
from mien_models.appearance.shape_free import ShapeFree
from mien_models.arrays import Array, Floats
from mien_models.cues import profiles
from mien_models.cues.blocks import ONE, BlockMetric, clearness
from mien_models.cues.grey import GreyBlocks, GreyCue
from mien_models.cues.profiles import ProfileCue, read_profiles
from mien_models.cues.shape import ShapeCue, read_shape
from mien_models.landmarks.fitter import LandmarkFitter
from mien_models.landmarks.profiles import ProfileModel
from mien_models.numerics.discriminant import Discriminant
from mien_models.numerics.flexible import FlexibleModel
from mien_models.training.augmentation import Augmenter, Sample
from mien_models.training.context import TrainingContext

FRONTAL = 0.45
"""The yaw, in radians, up to which both halves of a face show well."""


@dataclass(frozen=True)
class FittedSamples:
    """Several fitted views of each training photo. A mirror image counts as another person."""

    faces: list[AlignedFace]
    people: Array
    """2 * person, plus 1 for a mirror image."""
    frontal: Array
    clear: Array
    """Covered views teach only which patterns strangers share."""
    original: Array
    """The photos as they were taken."""


def fit_samples(
    context: TrainingContext, augmenter: Augmenter, fitter: LandmarkFitter
) -> FittedSamples:
    shape = augmenter.shape
    sources = [*augmenter.originals, *map(augmenter.mirrored, augmenter.originals)]
    _, person = np.unique([source.person for source in sources], return_inverse=True)
    person = 2 * person + (np.arange(len(sources)) >= len(augmenter.originals))

    def views(source: Sample, rng: Generator) -> list[AlignedFace]:
        frontal = abs(shape.turn(source.landmarks)[0]) < FRONTAL
        more = max(2, context.many(16 if frontal else 3))
        samples = [
            source,
            *(augmenter.same_face(source, rng, number % 4 == 3) for number in range(more)),
        ]
        faces = [fitter.fit(sample.picture, shape.pose(sample.landmarks)) for sample in samples]
        return [
            AlignedFace(shape, sample.picture, face)
            for sample, face in zip(samples, faces, strict=True)
        ]

    groups = context.each(views, sources)
    faces = [aligned for group in groups for aligned in group]
    yaws = np.array([shape.turn(aligned.face.landmarks)[0] for aligned in faces])
    clear = np.array([aligned.face.visible.mean() > 0.85 for aligned in faces])
    people = np.repeat(person, [len(group) for group in groups])
    original = np.concatenate([np.arange(len(group)) == 0 for group in groups])
    return FittedSamples(faces, people, clear & (abs(yaws) < FRONTAL), clear, original)


def train_cues(fitted: FittedSamples) -> tuple[ShapeCue, GreyCue, ProfileCue]:
    blocks = GreyBlocks(fitted.faces[0].shape)
    shapes, whole = map(np.array, zip(*map(read_shape, fitted.faces), strict=True))
    greys, facing = map(np.array, zip(*map(blocks, fitted.faces), strict=True))
    across = np.array([read_profiles(aligned) for aligned in fitted.faces])
    seen = np.array([clearness(aligned.face.visible) for aligned in fitted.faces])
    return (
        ShapeCue(_metric(fitted, shapes, whole, Recipe(64, 64, 1e-4, 3)), 0.15, 0.5, 1.7),
        GreyCue(_metric(fitted, greys, facing, Recipe(96, 64, 0.03, 120)), 1, -1.1, 2.25),
        ProfileCue(
            _metric(fitted, across, seen, Recipe(8, 8, 0.01, 40)),
            0.3,
            0.8,
            1.5,
            ProfileModel.fit(profiles.STEP, across[fitted.clear]),
        ),
    )


@dataclass(frozen=True)
class Recipe:
    modes: int
    functions: int
    shrinkage: float
    common: int


def _metric(fitted: FittedSamples, values: Floats, visible: Floats, recipe: Recipe) -> BlockMetric:
    """Strangers' statistics come from a metric that is fitted without a third of the people."""
    values = values.astype(np.float32)

    def fit_metric(rows: Array) -> tuple[BlockMetric, Array]:
        clear = rows & fitted.clear
        flexible = FlexibleModel.fit(values[clear], recipe.modes)
        b = flexible.project(values[clear])
        discriminant = Discriminant.fit(b, fitted.people[clear], recipe.functions, recipe.shrinkage)
        metric = BlockMetric(flexible, discriminant, np.empty(0), 0, 1)
        described = np.array([metric.encode(*seen) for seen in zip(values, visible, strict=True)])
        # Alternate signs put the mean at zero, so that the mean pattern is among the modes.
        signs = np.resize(np.array([1 / ONE, -1 / ONE], np.float32), (int(rows.sum()), 1))
        count = min(recipe.common, len(np.unique(fitted.people[rows])))
        common = FlexibleModel.fit(described[rows] * signs, count).modes
        return replace(metric, common=common.astype(np.float16)), described

    held_out = fitted.people // 2 % 3 == 0
    partial, described = fit_metric(~held_out)
    rows = held_out & fitted.frontal
    people, described = fitted.people[rows], described[rows]
    names = np.unique(people)
    enrolled = np.array([partial.merge(described[people == name][::4]) for name in names])
    agreements = np.array([partial.agreement(probe, enrolled) for probe in described])
    strangers = agreements[people[:, None] // 2 != names // 2]
    return replace(
        fit_metric(np.ones_like(held_out))[0],
        stranger_mean=float(strangers.mean()),
        stranger_deviation=float(strangers.std()),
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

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
from mien_models.training.augmentation import Portrait, Studio
from mien_models.training.context import TrainingContext

FRONTAL = 0.45
"""The yaw, in radians, up to which both halves of a face show well."""


@dataclass(frozen=True)
class Album:
    """Several fitted views of each training photo. A mirror image counts as another person."""

    sightings: list[AlignedFace]
    people: Array
    """2 * person, plus 1 for a mirror image."""
    frontal: Array
    clear: Array
    """Covered views teach only which patterns strangers share."""
    original: Array
    """The photos as they were taken."""


def make_album(shop: TrainingContext, studio: Studio, fitter: LandmarkFitter) -> Album:
    shape = studio.shape
    sources = [*studio.sittings, *map(studio.mirrored, studio.sittings)]
    _, person = np.unique([source.person for source in sources], return_inverse=True)
    person = 2 * person + (np.arange(len(sources)) >= len(studio.sittings))

    def views(source: Portrait, rng: Generator) -> list[AlignedFace]:
        frontal = abs(shape.turn(source.landmarks)[0]) < FRONTAL
        more = max(2, shop.many(16 if frontal else 3))
        shots = [source, *(studio.again(source, rng, shot % 4 == 3) for shot in range(more))]
        faces = [fitter.fit(shot.picture, shape.pose(shot.landmarks)) for shot in shots]
        return [
            AlignedFace(shape, shot.picture, face) for shot, face in zip(shots, faces, strict=True)
        ]

    groups = shop.each(views, sources)
    sightings = [aligned for group in groups for aligned in group]
    yaws = np.array([shape.turn(aligned.face.landmarks)[0] for aligned in sightings])
    clear = np.array([aligned.face.visible.mean() > 0.85 for aligned in sightings])
    people = np.repeat(person, [len(group) for group in groups])
    original = np.concatenate([np.arange(len(group)) == 0 for group in groups])
    return Album(sightings, people, clear & (abs(yaws) < FRONTAL), clear, original)


def train_cues(album: Album) -> tuple[ShapeCue, GreyCue, ProfileCue]:
    blocks = GreyBlocks(album.sightings[0].shape)
    shapes, whole = map(np.array, zip(*map(read_shape, album.sightings), strict=True))
    greys, facing = map(np.array, zip(*map(blocks, album.sightings), strict=True))
    across = np.array([read_profiles(aligned) for aligned in album.sightings])
    seen = np.array([clearness(aligned.face.visible) for aligned in album.sightings])
    return (
        ShapeCue(_metric(album, shapes, whole, Recipe(64, 64, 1e-4, 3)), 0.15, 0.5, 1.7),
        GreyCue(_metric(album, greys, facing, Recipe(96, 64, 0.03, 120)), 1, -1.1, 2.25),
        ProfileCue(
            _metric(album, across, seen, Recipe(8, 8, 0.01, 40)),
            0.3,
            0.8,
            1.5,
            ProfileModel.fit(profiles.STEP, across[album.clear]),
        ),
    )


@dataclass(frozen=True)
class Recipe:
    modes: int
    functions: int
    shrinkage: float
    common: int


def _metric(album: Album, values: Floats, visible: Floats, recipe: Recipe) -> BlockMetric:
    """Strangers' statistics come from a rehearsal, which leaves a third of the people out."""
    values = values.astype(np.float32)

    def fitted(rows: Array) -> tuple[BlockMetric, Array]:
        clear = rows & album.clear
        flexible = FlexibleModel.fit(values[clear], recipe.modes)
        b = flexible.project(values[clear])
        discriminant = Discriminant.fit(b, album.people[clear], recipe.functions, recipe.shrinkage)
        metric = BlockMetric(flexible, discriminant, np.empty(0), 0, 1)
        described = np.array([metric.encode(*seen) for seen in zip(values, visible, strict=True)])
        # Alternate signs put the mean at zero, so that the mean pattern is among the modes.
        signs = np.resize(np.array([1 / ONE, -1 / ONE], np.float32), (int(rows.sum()), 1))
        count = min(recipe.common, len(np.unique(album.people[rows])))
        common = FlexibleModel.fit(described[rows] * signs, count).modes
        return replace(metric, common=common.astype(np.float16)), described

    held_out = album.people // 2 % 3 == 0
    rehearsal, described = fitted(~held_out)
    rows = held_out & album.frontal
    people, described = album.people[rows], described[rows]
    names = np.unique(people)
    enrolled = np.array([rehearsal.merge(described[people == name][::4]) for name in names])
    agreements = np.array([rehearsal.agreement(probe, enrolled) for probe in described])
    strangers = agreements[people[:, None] // 2 != names // 2]
    return replace(
        fitted(np.ones_like(held_out))[0],
        stranger_mean=float(strangers.mean()),
        stranger_deviation=float(strangers.std()),
    )


def train_grey_model(album: Album) -> GreyModel:
    shape = album.sightings[0].shape
    free = ShapeFree(shape)
    # A few drawn views teach it light; many would spend its modes on nothing else.
    rows = np.flatnonzero(
        album.frontal & (album.original | (np.arange(len(album.people)) % 16 == 0))
    )
    levels = np.array([grey_levels(free, album.sightings[row]) for row in rows])
    flexible = FlexibleModel.fit(levels, GREY_PARAMETERS)
    b = np.array([shape.project(s.face.landmarks)[:SHAPE_PARAMETERS] for s in album.sightings])
    # Here a mirror image is the same person, so that no turn or side light passes for identity.
    return GreyModel(
        flexible,
        Discriminant.fit(b, album.people // 2, SHAPE_PARAMETERS, 1e-4),
        Discriminant.fit(flexible.project(levels), album.people[rows] // 2, GREY_PARAMETERS, 1e-3),
        b[rows].mean(axis=0),
    )

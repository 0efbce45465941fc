"""The `paper` version, from annotated photos and a flexible model's detector."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

import numpy as np
from numpy.random import Generator

from mien_models.appearance.aligned_face import AlignedFace
from mien_models.arrays import Floats, Pixels
from mien_models.bundle.card import Card
from mien_models.cues.paper import AppearanceModels, GreyPatch, PaperEncoder
from mien_models.detection.detector import SMALLEST
from mien_models.detection.spring.detector import SpringDetector
from mien_models.errors import DataError
from mien_models.imaging.picture import Picture
from mien_models.landmarks.active_shape import ActiveShapeFitter, ProfileSearch, SearchLevel
from mien_models.landmarks.face import Face
from mien_models.landmarks.profiles import LENGTH, ProfileModel, sample_profiles
from mien_models.landmarks.scheme import Scheme
from mien_models.landmarks.shape_model import VIEW_WIDTH, ShapeModel
from mien_models.numerics.discriminant import Discriminant
from mien_models.numerics.flexible import FlexibleModel
from mien_models.numerics.gaussian import Gaussian, LogOdds
from mien_models.numerics.procrustes import Similarity, align
from mien_models.pipeline import Pipeline
from mien_models.training.annotations import Annotation, completed
from mien_models.training.augmentation import Augmenter, Sample
from mien_models.training.context import TrainingContext
from mien_models.training.global_template import pose_jitter
from mien_models.training.identity import FRONTAL
from mien_models.training.trainer import MIN_PEOPLE, make_augmenter
from mien_models.versions.paper import assemble_paper

STEPS = 5
SHAPE_MODES = 40
GREY_MODES = 200
PROFILE_STEP = 0.02
SEARCH_STEPS = {"coarse": 0.05, "medium": 0.025, "fine": 0.0125}
OFF_STEPS = 3
"""How far from a landmark the profiles are taken that the search learns to reject."""
DISCRIMINANTS = {"shape": (24, 1e-3), "grey": (200, 3e-3), "profiles": (192, 1.0)}
"""Each cue's number of functions, and their shrinkage."""
VISIBLE_PRIOR = 3
"""The log-odds that a landmark is uncovered."""


def train(
    context: TrainingContext,
    scheme: Scheme,
    annotations: list[Annotation],
    faceless: list[Path],
    load: Callable[[Path], Picture],
    card: Card,
    base: Pipeline,
) -> Pipeline:
    """Calls `context.on_step` as each of `STEPS` begins."""
    if not isinstance(base.detector, SpringDetector) or base.shape.scheme != scheme:
        raise DataError("The base must be a flexible model of the same landmark scheme.")
    if len({annotation.person for annotation in annotations}) < MIN_PEOPLE:
        raise DataError(f"Training needs at least {MIN_PEOPLE} people.")
    context.on_step("Reading photos")
    augmenter = make_augmenter(context, scheme, completed(annotations), faceless, load)
    context.on_step("Drawing new photos")
    samples = _samples(context, augmenter)
    context.on_step("Learning shape and profiles")
    shapes = np.array([align(sample.landmarks, base.shape.mean).ravel() for sample in samples])
    shape = replace(base.shape, flexible=FlexibleModel.fit(shapes, SHAPE_MODES))
    annotated = [
        AlignedFace(shape, sample.picture, Face.unfitted(sample.landmarks, scheme))
        for sample in samples[::3]
    ]
    levels = {name: _search_level(annotated, step) for name, step in SEARCH_STEPS.items()}
    context.on_step("Learning to judge a fit")
    fitter = _train_fitter(context, augmenter, base.detector, ProfileSearch(shape, levels))
    context.on_step("Learning identity")
    return assemble_paper(card, base, fitter, _train_encoder(context, fitter, annotated, samples))


def _samples(context: TrainingContext, augmenter: Augmenter) -> list[Sample]:
    """Each photo and new views of it, most of them frontal. A mirror image is another person."""

    def views(source: Sample, rng: Generator) -> list[Sample]:
        frontal = abs(augmenter.shape.turn(source.landmarks)[0]) < FRONTAL
        count = context.many(8) if frontal else 1
        return [source, *(augmenter.same_face(source, rng) for _ in range(count))]

    mirrored = [
        replace(augmenter.mirrored(s), person=f"{s.person} mirrored") for s in augmenter.originals
    ]
    return [view for own in context.each(views, augmenter.originals + mirrored) for view in own]


def _profiles(faces: list[AlignedFace], step: float, reach: int) -> Floats:
    """(faces, landmarks, 2 * reach + 1, LENGTH)"""
    scheme = faces[0].shape.scheme
    return np.array([sample_profiles(*f.upright, scheme, step * VIEW_WIDTH, reach) for f in faces])


def _search_level(annotated: list[AlignedFace], step: float) -> SearchLevel:
    profiles = _profiles(annotated, step, OFF_STEPS).swapaxes(0, 1)
    off = np.delete(profiles, OFF_STEPS, axis=2).reshape(len(profiles), -1, LENGTH)
    return SearchLevel(step, Gaussian.fit(profiles[:, :, OFF_STEPS]), Gaussian.fit(off))


def _train_fitter(
    context: TrainingContext, augmenter: Augmenter, detector: SpringDetector, search: ProfileSearch
) -> ActiveShapeFitter:
    """From searches on faces, half of them covered, and where the detector errs."""

    def on_face(_: int, rng: Generator) -> tuple[Floats, Floats]:
        sample = augmenter.new_face(rng, covered=0.5)
        return search(sample.picture, _start(search.shape, sample, rng))[1], sample.visible

    def on_background(pixels: Pixels, _: Generator) -> list[float]:
        picture, template = Picture(pixels), detector.template
        proposals = template.coarse(picture, SMALLEST, None)[:2]
        return [search(picture, template.fine(picture, p).pose)[1].mean() for p in proposals]

    faces = context.each(on_face, range(max(50, context.many(800))))
    fitness, visible = map(np.array, zip(*faces, strict=True))
    means = np.concatenate(
        [fitness.mean(axis=1), *context.each(on_background, augmenter.backgrounds)]
    )
    is_face = np.arange(len(means)) < len(faces)
    return ActiveShapeFitter(
        search,
        LogOdds.fit(means[:, None], is_face[:, None]),
        LogOdds.fit(fitness, visible > 0.5, VISIBLE_PRIOR),
    )


def _train_encoder(
    context: TrainingContext,
    fitter: ActiveShapeFitter,
    annotated: list[AlignedFace],
    samples: list[Sample],
) -> PaperEncoder:
    """The discriminants see the search's own fits, so that its errors count as within-class."""
    shape = fitter.shape
    patch = GreyPatch(shape)
    appearance = AppearanceModels(
        patch,
        FlexibleModel.fit(np.array([patch(face) for face in annotated]), GREY_MODES),
        ProfileModel.fit(PROFILE_STEP, _profiles(annotated, PROFILE_STEP, 0)[:, :, 0]),
    )

    def parameters(sample: Sample, rng: Generator) -> dict[str, Floats]:
        face = fitter.fit(sample.picture, _start(shape, sample, rng))
        return appearance(AlignedFace(shape, sample.picture, face))

    rows, people = context.each(parameters, samples), np.array([s.person for s in samples])
    discriminants = {
        cue: Discriminant.fit(np.array([row[cue] for row in rows]), people, count, shrinkage)
        for cue, (count, shrinkage) in DISCRIMINANTS.items()
    }
    return PaperEncoder(appearance, discriminants)


def _start(shape: ShapeModel, sample: Sample, rng: Generator) -> Similarity:
    """About as far from the true pose as the detector's is."""
    return shape.pose(sample.landmarks) @ pose_jitter(rng, 0.02, 0.03, 0.03)

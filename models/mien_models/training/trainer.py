"""A whole model version, from annotated photos."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np

from mien_models.appearance.coding import Coder
from mien_models.arrays import Pixels
from mien_models.bundle.card import Card
from mien_models.checks.quality_check import QualityCheck
from mien_models.detection.spring.detector import SpringDetector
from mien_models.errors import DataError
from mien_models.imaging.picture import Picture
from mien_models.landmarks.cascade_fitter import CascadeFitter
from mien_models.landmarks.scheme import Scheme
from mien_models.landmarks.shape_model import ShapeModel
from mien_models.pipeline import Pipeline
from mien_models.training import identity
from mien_models.training.annotations import Annotation, completed
from mien_models.training.augmentation import Augmenter, Sample, crop_face
from mien_models.training.cascade import train_cascade
from mien_models.training.context import TrainingContext
from mien_models.training.cues import train_cues
from mien_models.training.fit_classifier import train_fit_classifier
from mien_models.training.global_template import train_global_template
from mien_models.training.textures import clutter, emblems
from mien_models.training.thresholds import set_thresholds
from mien_models.versions.flexible import assemble_flexible

MIN_PEOPLE = 12
HELD_OUT = 5
"""One background in so many sets the thresholds, and trains nothing."""
STEPS = 8
CUES = ("shape", "grey", "profiles")


def train(
    context: TrainingContext,
    scheme: Scheme,
    annotations: list[Annotation],
    faceless: list[Path],
    load: Callable[[Path], Picture],
    card: Card,
) -> Pipeline:
    """Calls `context.on_step` as each of `STEPS` begins."""
    if (people := len({annotation.person for annotation in annotations})) < MIN_PEOPLE:
        raise DataError(f"Training needs at least {MIN_PEOPLE} people; these photos show {people}.")
    context.on_step("Reading photos")
    augmenter = make_augmenter(context, scheme, completed(annotations), faceless, load)
    detector, fitter, check = train_search(context, augmenter)
    context.on_step("Learning identity")
    fitted = identity.fit_samples(context, augmenter, fitter)
    cues, calibration = train_cues(fitted)
    context.on_step("Learning the grey model")
    coder = Coder(augmenter.shape, identity.train_grey_model(fitted))
    return assemble_flexible(card, coder, detector, fitter, check, cues, calibration)


def make_augmenter(
    context: TrainingContext,
    scheme: Scheme,
    annotations: list[Annotation],
    faceless: list[Path],
    load: Callable[[Path], Picture],
) -> Augmenter:
    shape = ShapeModel.fit(scheme, np.array([annotation.landmarks for annotation in annotations]))
    originals = context.each(
        lambda a, _: crop_face(shape, a.person, load(a.photo), a.landmarks), annotations
    )
    backgrounds = context.each(lambda path, _: _background(load(path)), faceless)
    backgrounds += context.each(lambda _, rng: clutter(rng), range(max(20, context.many(100))))
    backgrounds += context.each(lambda _, rng: emblems(rng), range(max(10, context.many(60))))
    return Augmenter(shape, originals, backgrounds)


def train_search(
    context: TrainingContext, augmenter: Augmenter
) -> tuple[SpringDetector, CascadeFitter, QualityCheck]:
    held_out = augmenter.backgrounds[::HELD_OUT]
    backgrounds = [each for index, each in enumerate(augmenter.backgrounds) if index % HELD_OUT]
    augmenter, shape = replace(augmenter, backgrounds=backgrounds), augmenter.shape

    def samples(count: int, covered: float) -> list[Sample]:
        return context.each(
            lambda _, rng: augmenter.new_face(rng, covered), range(max(600, context.many(count)))
        )

    context.on_step("Drawing new photos")
    training, validation = samples(30_000, 0.35), samples(12_000, 0.55)
    context.on_step("Learning the global template")
    global_template = train_global_template(
        context, shape, training[: len(training) * 2 // 3], backgrounds
    )
    context.on_step("Learning to fit the shape")
    stages = train_cascade(context, shape, global_template, training)
    context.on_step("Learning to judge a fit")
    classifier = train_fit_classifier(
        context, shape, global_template, stages, validation, backgrounds
    )
    context.on_step("Setting the thresholds")
    fitter = CascadeFitter(shape, stages, classifier, sure_prior=0, rough_margin=0)
    return set_thresholds(context, global_template, fitter, samples(1500, 0.35), held_out)


def _background(picture: Picture) -> Pixels:
    zoom = min(1, 1024 / max(picture.width, picture.height))
    return cv2.resize(picture.grey, None, fx=zoom, fy=zoom, interpolation=cv2.INTER_AREA)

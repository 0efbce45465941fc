"""A whole model version, from annotated photos."""

from collections.abc import Callable
from pathlib import Path

import cv2
import numpy as np

from mien_models.appearance.coding import Coder
from mien_models.arrays import Pixels
from mien_models.bundle.card import Card
from mien_models.detection.spring.detector import SpringDetector
from mien_models.errors import DataError
from mien_models.imaging.picture import Picture
from mien_models.landmarks.cascade_fitter import CascadeFitter
from mien_models.landmarks.scheme import Scheme
from mien_models.landmarks.shape_model import ShapeModel
from mien_models.matching.calibration import APPEARANCE
from mien_models.pipeline import Pipeline
from mien_models.training import identity
from mien_models.training.annotations import Annotation, completed
from mien_models.training.augmentation import Portrait, Studio, sitting
from mien_models.training.cascade import train_cascade
from mien_models.training.context import TrainingContext
from mien_models.training.fit_classifier import train_fit_classifier
from mien_models.training.global_template import train_global_template
from mien_models.training.textures import clutter
from mien_models.versions.flexible import assemble_flexible

MIN_PEOPLE = 12
STEPS = 7
CUES = ("shape", "grey", "profiles")


def train(
    shop: TrainingContext,
    scheme: Scheme,
    annotations: list[Annotation],
    backgrounds: list[Path],
    load: Callable[[Path], Picture],
    card: Card,
) -> Pipeline:
    """Calls `shop.on_step` as each of `STEPS` begins."""
    if (people := len({annotation.person for annotation in annotations})) < MIN_PEOPLE:
        raise DataError(f"Training needs at least {MIN_PEOPLE} people; these photos show {people}.")
    shop.on_step("Reading photos")
    studio = open_studio(shop, scheme, completed(annotations), backgrounds, load)
    detector, fitter = train_search(shop, studio)
    shop.on_step("Learning identity")
    album = identity.make_album(shop, studio, fitter)
    cues = identity.train_cues(album)
    shop.on_step("Learning the grey model")
    coder = Coder(studio.shape, identity.train_grey_model(album))
    return assemble_flexible(card, coder, detector, fitter, cues, APPEARANCE)


def open_studio(
    shop: TrainingContext,
    scheme: Scheme,
    annotations: list[Annotation],
    backgrounds: list[Path],
    load: Callable[[Path], Picture],
) -> Studio:
    shape = ShapeModel.fit(scheme, np.array([annotation.landmarks for annotation in annotations]))
    sittings = shop.each(
        lambda a, _: sitting(shape, a.person, load(a.photo), a.landmarks), annotations
    )
    scenery = shop.each(lambda path, _: _scene(load(path)), backgrounds)
    scenery += shop.each(lambda _, rng: clutter(rng), range(max(20, shop.many(100))))
    return Studio(shape, sittings, scenery)


def train_search(shop: TrainingContext, studio: Studio) -> tuple[SpringDetector, CascadeFitter]:
    def portraits(count: int, covered: float) -> list[Portrait]:
        return shop.each(
            lambda _, rng: studio.anybody(rng, covered), range(max(600, shop.many(count)))
        )

    shape, scenery = studio.shape, studio.scenery
    shop.on_step("Drawing new photos")
    lessons, exams = portraits(30_000, 0.35), portraits(12_000, 0.55)
    shop.on_step("Learning the global template")
    template = train_global_template(shop, shape, lessons[: len(lessons) * 2 // 3], scenery)
    shop.on_step("Learning to fit the shape")
    stages = train_cascade(shop, shape, lessons)
    shop.on_step("Learning to judge a fit")
    classifier = train_fit_classifier(shop, shape, template, stages, exams, scenery)
    return SpringDetector(template), CascadeFitter(shape, stages, classifier)


def _scene(picture: Picture) -> Pixels:
    zoom = min(1, 1024 / max(picture.width, picture.height))
    return cv2.resize(picture.grey, None, fx=zoom, fy=zoom, interpolation=cv2.INTER_AREA)

"""Learning the cues, and from held-out people how to weigh and calibrate them."""

from collections.abc import Callable
from itertools import compress

import numpy as np

from mien_models.appearance.aligned_face import AlignedFace
from mien_models.arrays import Floats, Points
from mien_models.cues import profiles
from mien_models.cues.blocks import BlockCue, BlockMetric
from mien_models.cues.grey import GreyBlocks, GreyCue, LightFilter
from mien_models.cues.profiles import ProfileCue, read_profiles, read_visible_profiles
from mien_models.cues.shape import ShapeCue, read_shape
from mien_models.landmarks.profiles import ProfileModel
from mien_models.matching.strangers import StrangerModel
from mien_models.numerics.distances import squared_gaps
from mien_models.training.calibration import Trials, calibrate
from mien_models.training.identity import FittedSamples
from mien_models.training.metrics import Measurements, MetricSize, describe, fit_metric

LIGHT_FILTER = LightFilter(sigma=0.7, surround=7, contrast_window=15)
SHAPE = MetricSize(modes=64, functions=64, shrinkage=1e-4, shared=2, within=1)
GREY = MetricSize(modes=128, functions=96, shrinkage=0.1, shared=24, within=72)
PROFILES = MetricSize(modes=8, functions=8, shrinkage=0.01, shared=16, within=24)
HELD_OUT = 3
"""One person in so many is left out of the metrics that are measured."""


def train_cues(fitted: FittedSamples) -> tuple[tuple[BlockCue, ...], StrangerModel]:
    shape = fitted.faces[0].shape
    blocks = GreyBlocks(shape, LIGHT_FILTER)
    originals = list(compress(fitted.faces, fitted.original & fitted.clear))
    usual_contrast = np.median([blocks(aligned).contrast for aligned in originals], axis=0)
    clear = np.array([read_profiles(aligned) for aligned in compress(fitted.faces, fitted.clear)])
    local = ProfileModel.fit(profiles.STEP, clear)

    def learn(
        read: Callable[[AlignedFace], tuple[Floats, Floats]], places: Points, size: MetricSize
    ) -> tuple[BlockMetric, Floats]:
        """The metric of everybody, and the held-out people's similarities in one without them."""
        values, visible = (
            np.array(each, np.float32) for each in zip(*map(read, fitted.faces), strict=True)
        )
        measured = Measurements(
            values, visible, squared_gaps(places * (-1, 1), places).argmin(axis=1)
        )
        metric = fit_metric(fitted, measured, size, ~held_out)
        probes = describe(metric, fitted, measured, trials.probes)
        subjects = np.array([metric.merge(probes[own]) for own in trials.enrolled])
        similarities = np.array([metric.similarity(probe, subjects) for probe in probes])
        return fit_metric(fitted, measured, size, np.ones_like(held_out)), similarities

    held_out = fitted.people // 2 % HELD_OUT == 0
    trials = Trials.among(fitted, held_out)
    learned = (
        learn(read_shape, np.zeros((1, 2)), SHAPE),
        learn(lambda aligned: blocks(aligned).weighted(usual_contrast), blocks.centres, GREY),
        learn(lambda aligned: read_visible_profiles(aligned, local), shape.mean, PROFILES),
    )
    metrics = [metric for metric, _ in learned]
    scales, calibration = calibrate(trials, np.array([similarities for _, similarities in learned]))
    cues = (
        ShapeCue(metrics[0], *scales[0]),
        GreyCue(metrics[1], *scales[1], LIGHT_FILTER, usual_contrast),
        ProfileCue(metrics[2], *scales[2], local),
    )
    return cues, calibration

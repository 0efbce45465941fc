"""The robust measure of fit, and the analysis of what it leaves unexplained.

The imaging model gives each region of a template one grey level, to which a photo adds noise and
perhaps an occluding object.
"""

import cv2
import numpy as np

from mien_models.arrays import Array, Floats
from mien_models.templates.fields import Field, Patch
from mien_models.templates.geometry import RESOLUTION, THETA, A, B, C
from mien_models.templates.parameters import Feature, Occluder
from mien_models.templates.template import Fit

ALPHA = 0.25
"""The share of pixels that the imaging model need not explain."""

_LEAST_FIT = 0.3
_OUTLIER = 4.0
"""In standard deviations of the kept residuals."""
_COHERENT = 0.12
"""The share of a feature that connected outliers must cover to be an occluder."""


def judged(patch: Patch, fit: Fit, regions: list[Array]) -> Feature:
    """The fitted contour in the picture, with the verdict of its regions' grey levels on it."""
    p = fit.parameters
    explained, occluder = assess(patch, regions)
    return Feature(
        centre=patch.place(p, 0, 0),
        angle=float(np.degrees(patch.angle + p[THETA])),
        half_width=float(p[B] * patch.scale),
        upper=float(p[A] * patch.scale),
        lower=float(p[C] * patch.scale),
        fit=explained,
        occluder=occluder,
        failure=fit.failure or ("poor_fit" if explained < _LEAST_FIT else None),
    )


def trimmed_level(values: Floats) -> float:
    """The least trimmed squares estimate (equation 17): the mean of the tightest run of values."""
    kept = len(values) - int(ALPHA * len(values))
    ordered = np.sort(values)
    sums, squares = (np.convolve(ordered**power, np.ones(kept), "valid") for power in (1, 2))
    return float(sums[np.argmin(squares - sums**2 / kept)] / kept)


def assess(patch: Patch, regions: list[Array]) -> tuple[float, Occluder | None]:
    """The share of variance explained in the best-fitting pixels, and any coherent occluder."""
    intensity = patch.fields[Field.PEAK]
    residuals, inside = np.zeros_like(intensity), np.logical_or.reduce(regions)
    for region in regions:
        if region.any():
            residuals[region] = intensity[region] - trimmed_level(intensity[region])
    if inside.sum() < 2:
        return 0.0, None
    kept = np.argsort(np.abs(residuals[inside]))[: round((1 - ALPHA) * inside.sum())]
    unexplained, variance = np.mean(residuals[inside][kept] ** 2), np.var(intensity[inside][kept])
    explained = max(0.0, float(1 - (unexplained + 1e-6) / (variance + 1e-6)))
    bound = max(_OUTLIER * np.sqrt(unexplained), np.sqrt(variance))
    return explained, _occluder(patch, residuals, bound, inside.sum())


def _occluder(patch: Patch, residuals: Floats, bound: float, area: int) -> Occluder | None:
    outliers = np.abs(residuals) > bound
    count, labels, stats, centres = cv2.connectedComponentsWithStats(outliers.astype(np.uint8))
    if count == 1:
        return None
    largest = 1 + np.argmax(stats[1:, cv2.CC_STAT_AREA])
    share = float(stats[largest, cv2.CC_STAT_AREA] / area)
    if share < _COHERENT:
        return None
    bright = bool(residuals[labels == largest].mean() > 0)
    return Occluder(patch.to_picture(centres[largest] / RESOLUTION), share, bright)

"""The robust measure of fit, and the analysis of what it leaves unexplained.

The imaging model gives one grey level to each region of a template, and one to the skin around
it. A photo adds noise, and perhaps an object that lies across the feature.
"""

from collections.abc import Callable

import cv2
import numpy as np

from mien_models.arrays import Array, Floats, Indices
from mien_models.deformable.fields import Patch
from mien_models.deformable.geometry import RESOLUTION, THETA, A, B, C
from mien_models.deformable.parameters import Feature, Occluder
from mien_models.deformable.template import Fit

_ALPHA = 0.25
"""The share of a feature's pixels that the imaging model need not explain."""
_LEAST_FIT = 0.25
_SKIN = 0.12
"""How much of it is read, above a feature and below."""
_OUTLIER = 0.5
"""The residual of log grey on the skin that shading does not explain."""
_ALIKE = 0.11
"""How far an occluder's grey may vary, as a share of its difference from the skin."""
_COHERENT = 0.05
"""The least share that an occluder covers of the skin above, the feature and the skin below."""


def fit_robustly(
    patch: Patch, search: Callable[[Patch], Fit], regions: Callable[[Patch, Floats], Indices]
) -> tuple[Floats, Feature]:
    """The parameters that `search` finds, and their contour in the picture with its verdict.

    An occluder is painted out and the search repeated. `regions` numbers the template's regions.
    """
    fit = search(patch)
    above, inside, below = _zones(patch, fit.parameters)
    hidden = _crossing(patch.log_grey, above, inside, below)
    occluder = None
    if hidden is not None:
        occluder = _occluder(patch, hidden, inside, above | below)
        patch = patch.without(hidden)
        fit = search(patch)
        inside = _zones(patch, fit.parameters)[1] & ~hidden
    p = fit.parameters
    explained = variance_explained(patch.log_grey[inside], regions(patch, p)[inside])
    return p, Feature(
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
    """The least trimmed squares estimate (equation 17): the mean of the values' tightest half."""
    kept = len(values) // 2 + 1
    ordered = np.concatenate([[0], np.sort(values)])
    sums, squares = (run[kept:] - run[:-kept] for run in (ordered.cumsum(), (ordered**2).cumsum()))
    return float(sums[np.argmin(squares - sums**2 / kept)] / kept)


def variance_explained(values: Floats, regions: Indices) -> float:
    """The share that one level a region accounts for, among the values that it fits best."""
    if len(values) == 0:
        return 0.0
    residuals = values.copy()
    for region in np.unique(regions)[:, None] == regions:
        residuals[region] -= trimmed_level(values[region])
    kept = np.argsort(np.abs(residuals))[: round((1 - _ALPHA) * len(values))]
    unexplained = (np.mean(residuals[kept] ** 2) + 1e-6) / (values[kept].var() + 1e-6)
    return max(0.0, 1 - float(unexplained))


def _zones(patch: Patch, p: Floats) -> tuple[Array, Array, Array]:
    """Masks of the skin above the contour, its inside, and the skin below."""
    _, v, arch = patch.grid(p)
    over, under, between = v - p[A] * arch, -p[C] * arch - v, arch > 0
    return (
        between & (over >= 0) & (over < _SKIN),
        between & (over < 0) & (under < 0),
        between & (under >= 0) & (under < _SKIN),
    )


def _crossing(intensity: Floats, above: Array, inside: Array, below: Array) -> Array | None:
    """The mask of one object, of one grey, that runs from skin to skin across the feature.

    A template takes a dark object for its iris and a bright one for its whites or teeth, so the
    residuals that betray an object are those on the skin. Lashes and brows lie only above.
    """
    if not (above.any() and inside.any() and below.any()):
        return None
    skin = trimmed_level(intensity[below])
    residuals = intensity[below] - skin
    for outliers in (residuals[residuals > _OUTLIER], residuals[residuals < -_OUTLIER]):
        if len(outliers) < _COHERENT * len(residuals):
            continue
        contrast = np.percentile(outliers, 75 if outliers[0] > 0 else 25)
        alike = np.abs(intensity - skin - contrast) < _ALIKE * abs(contrast)
        count, blobs = cv2.connectedComponents(alike.view(np.uint8))
        covers = [np.bincount(blobs[z], alike[z], count) / z.sum() for z in (above, inside, below)]
        least = np.min(covers, axis=0)
        if least.max() >= _COHERENT:
            return np.asarray(blobs == least.argmax())
    return None


def _occluder(patch: Patch, hidden: Array, inside: Array, skin: Array) -> Occluder:
    intensity = patch.log_grey
    row, column = np.argwhere(hidden & inside).mean(axis=0) / RESOLUTION
    return Occluder(
        centre=patch.to_picture((column, row)),
        share=float(hidden[inside].mean()),
        bright=bool(intensity[hidden].mean() > intensity[skin].mean()),
    )

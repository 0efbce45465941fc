"""The eye's deformable template: an iris between two parabolic lids, and two whites."""

from collections.abc import Iterator

import numpy as np

from mien_models.arrays import Floats, Indices, Points
from mien_models.deformable.fields import Field, Patch
from mien_models.deformable.geometry import P1, P2, THETA, A, B, C, Element, R, U, V, X, Y
from mien_models.deformable.parameters import Eye
from mien_models.deformable.robust import fit_robustly
from mien_models.deformable.template import (
    DeformableTemplate,
    Epoch,
    Fit,
    Limit,
    Spring,
    best,
    vector,
)
from mien_models.imaging.picture import Picture

_IRIS = (X, Y, R)
_LIDS = (U, V, THETA, A, B, C, P1, P2)
_ON_IRIS = {
    (Element.IRIS, Field.VALLEY): 2.5,
    (Element.CIRCLE, Field.EDGE): 0.2,
    (Element.CIRCLE, Field.RISE): 2.0,
}

EYE = DeformableTemplate(
    epochs=(
        # 1. The valley pulls the template to the eye.
        Epoch((X, Y), {(Element.IRIS, Field.WIDE_VALLEY): 2.0}),
        # 2. The intensity scales the circle to the iris.
        Epoch(_IRIS, {(Element.IRIS, Field.VALLEY): 2.5}),
        # 3. The circle locks on to the edge of the iris.
        Epoch(_IRIS, _ON_IRIS),
        # 4. The peaks turn the template.
        Epoch((U, THETA, P1, P2), {(Element.WHITE_CENTRES, Field.WIDE_PEAK): 0.5}),
        # 5. The intensity of the whites sizes the contour, which edges keep from shrinking.
        Epoch(
            _LIDS,
            _ON_IRIS
            | {
                (Element.WHITES, Field.PEAK): 0.5,
                (Element.UPPER, Field.WIDE_EDGE): 0.7,
                (Element.LOWER, Field.WIDE_EDGE): 0.7,
            },
        ),
        # 6. The lids' edges and dark lashes tune it. Trimmed means discount what lies across it.
        Epoch(
            _IRIS + _LIDS,
            {
                (Element.PUPIL, Field.VALLEY): 0.8,
                (Element.IRIS, Field.WIDE_VALLEY): 0.4,
                (Element.CIRCLE, Field.EDGE): 0.8,
                (Element.CIRCLE, Field.RISE): 1.4,
                (Element.WHITES, Field.PEAK): 1.8,
                (Element.WHITE_CENTRES, Field.WIDE_PEAK): 0.7,
                (Element.UPPER, Field.EDGE): 0.4,
                (Element.UPPER, Field.RISE): -0.3,
                (Element.UPPER, Field.VALLEY): 1.5,
                (Element.UPPER, Field.WIDE_VALLEY): 1.0,
                (Element.LOWER, Field.EDGE): 0.7,
                (Element.LOWER, Field.RISE): 0.5,
                (Element.CORNERS, Field.WIDE_VALLEY): 1.7,
            },
            alpha=0.1,
        ),
    ),
    springs=(
        # Equation 12: the iris is near the centre, and each white midway from it to a corner.
        Spring({U: 1}, give=0.025),
        Spring({V: 1}, give=0.012),
        Spring({P1: 1, U: -0.5, R: -0.5, B: -0.5}, give=0.03, rest=0),
        Spring({P2: 1, U: -0.5, R: 0.5, B: 0.5}, give=0.03, rest=0),
        Spring({B: 1, R: -2}, give=0.06, rest=0),
        # The face gives the eye's size and angle, and roughly its place.
        Spring({R: 1}, give=0.015),
        Spring({A: 1}, give=0.03),
        Spring({B: 1}, give=0.02),
        Spring({C: 1}, give=0.03),
        Spring({THETA: 1}, give=0.15),
        Spring({X: 1}, give=0.2),
        Spring({Y: 1}, give=0.13),
    ),
    limits=(
        Limit("iris", {R: 1}, 0.06, 0.13),
        Limit("width", {B: 1}, 0.08, 0.35),
        Limit("opening", {A: 1, C: 1}, 0.05, 0.3),
        Limit("gaze", {U: 1}, -0.16, 0.16),
        Limit("angle", {THETA: 1}, -0.6, 0.6),
    ),
)

_TYPICAL = {R: 0.088, A: 0.11, C: 0.055, V: 0.03}
_CANDIDATES = 3
_REACH = 0.24
"""How far from the guess a valley may lie. A brow is about 0.3 above the pupil."""


def fit_eye(picture: Picture, axis: Points, pupil: Points, left: Points, right: Points) -> Eye:
    """Fit the template from a guess at the pupil and the two corners."""
    patch = Patch.around(picture, pupil, axis, size=(1.0, 0.75), reach=0.26, glint=0.05)
    guess = _guess(*patch.from_picture(np.array([pupil, left, right])))
    p, contour = fit_robustly(patch, lambda patch: best(_fits(patch, guess)), _regions)
    return Eye(
        **vars(contour),
        pupil=patch.place(p, p[U], p[V]),
        radius=float(p[R] * patch.scale),
        whites=(patch.place(p, p[P2], 0), patch.place(p, p[P1], 0)),
    )


def _guess(pupil: Points, left: Points, right: Points) -> Floats:
    across, gaze = right - left, (pupil - (left + right) / 2)[0]
    p = vector(_TYPICAL | {X: pupil[0], Y: pupil[1], U: gaze})
    p[B], p[THETA] = np.hypot(*across) / 2, np.arctan2(across[1], across[0])
    p[P1], p[P2] = (gaze + p[R] + p[B]) / 2, (gaze - p[R] - p[B]) / 2
    return p


def _fits(patch: Patch, guess: Floats) -> Iterator[Fit]:
    """From the guess, then from the other strong valleys near it, which need no first epoch."""
    yield (first := EYE.fit(patch, guess, guess))
    near = [valley for valley in patch.valleys() if np.hypot(*valley - guess[[X, Y]]) < _REACH]
    for valley in near[:_CANDIDATES]:
        if np.hypot(*valley - first.parameters[[X, Y]]) > guess[R] / 2:
            start = guess.copy()
            start[[X, Y]] = valley
            yield EYE.fit(patch, guess, start, first_epoch=1)


def _regions(patch: Patch, p: Floats) -> Indices:
    """The iris, and the whites."""
    u, v, _ = patch.grid(p)
    return np.where(np.hypot(u - p[U], v - p[V]) < p[R], 1, 2)

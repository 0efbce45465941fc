"""The mouth's deformable template: parabolic lips, around teeth that vanish when they meet."""

import numpy as np

from mien_models.arrays import Floats, Indices, Points
from mien_models.deformable.fields import Field, Patch
from mien_models.deformable.geometry import GAP, SEAM, SKEW, THETA, A, B, C, Element, X, Y
from mien_models.deformable.parameters import Mouth
from mien_models.deformable.robust import fit_robustly
from mien_models.deformable.template import DeformableTemplate, Epoch, Limit, Spring, best, vector
from mien_models.imaging.picture import Picture

_UPPER_LIP = {A: 1, SEAM: -1, GAP: -0.5}
_LOWER_LIP = {C: 1, SEAM: 1, GAP: -0.5}
"""Their thicknesses."""

_BETWEEN_LIPS = {
    (Element.INNER_UPPER, Field.VALLEY): 1.6,
    (Element.INNER_UPPER, Field.RISE): 0.3,
    (Element.INNER_LOWER, Field.VALLEY): 1.6,
    (Element.INNER_LOWER, Field.RISE): 0.3,
    (Element.TEETH, Field.WIDE_PEAK): 1.8,
    (Element.TEETH, Field.EDGE): 0.3,
    (Element.LIPS, Field.EDGE): -0.5,
}

MOUTH = DeformableTemplate(
    epochs=(
        # 1. The valley between the lips pulls the template in and turns it.
        Epoch(
            (Y, THETA, SEAM),
            {
                (Element.INNER_UPPER, Field.WIDE_VALLEY): 1.0,
                (Element.INNER_LOWER, Field.WIDE_VALLEY): 1.0,
            },
        ),
        # 2. The peaks and edges of teeth hold the lips apart; otherwise the valley closes them.
        Epoch((Y, SEAM, GAP), _BETWEEN_LIPS),
        # 3. The edges of the lips and the dark corners tune the contour.
        Epoch(
            (X, Y, THETA, A, B, C, SEAM, GAP, SKEW),
            _BETWEEN_LIPS
            | {
                (Element.UPPER, Field.EDGE): 0.9,
                (Element.UPPER, Field.RISE): 1.2,
                (Element.LOWER, Field.EDGE): 0.4,
                (Element.LOWER, Field.RISE): 0.7,
                (Element.CORNERS, Field.VALLEY): 0.35,
                (Element.CORNERS, Field.RISE): 0.3,
            },
            alpha=0.05,
        ),
    ),
    springs=(
        # The lips have a usual thickness, in the ratio 2 to 3, and tend to meet.
        Spring(_UPPER_LIP, give=0.06, rest=0.09),
        Spring(_LOWER_LIP, give=0.05, rest=0.17),
        Spring({A: 0.6, C: -0.4, SEAM: -1, GAP: -0.1}, give=0.03, rest=0),
        Spring({GAP: 1}, give=0.3, rest=0),
        # The face gives the corners and the lips' outer midpoints.
        Spring({X: 1}, give=0.05),
        Spring({Y: 1}, give=0.05),
        Spring({THETA: 1}, give=0.12),
        Spring({B: 1}, give=0.022),
        Spring({SKEW: 1, X: 1}, give=0.015),
        Spring({A: 1, Y: -1}, give=0.03),
        Spring({C: 1, Y: 1}, give=0.025),
    ),
    limits=(
        Limit("width", {B: 1}, 0.2, 0.65),
        Limit("upper_lip", _UPPER_LIP, 0.01, 0.25),
        Limit("lower_lip", _LOWER_LIP, 0.02, 0.32),
        Limit("angle", {THETA: 1}, -0.4, 0.4),
    ),
)

_LIPS = 0.24
"""The usual thickness of both lips together."""
_LINE = 0.04
"""The width of the dark line where lips meet. A narrower teeth region has vanished."""


def fit_mouth(
    picture: Picture, axis: Points, left: Points, right: Points, top: Points, bottom: Points
) -> Mouth:
    """Fit the template from a guess at the corners and the lips' outer midpoints."""
    points = np.array([left, right, top, bottom])
    patch = Patch.around(picture, points.mean(axis=0), axis, size=(1.4, 0.9), reach=0.14)
    closed = _guess(*patch.from_picture(points))
    starts = closed, _opened(closed)
    p, contour = fit_robustly(
        patch, lambda patch: best(MOUTH.fit(patch, closed, start) for start in starts), _regions
    )
    gap = p[GAP] if p[GAP] > _LINE else 0
    return Mouth(
        **vars(contour),
        seam=float(p[SEAM] * patch.scale),
        opening=float(gap * patch.scale),
        skew=float(p[SKEW] * patch.scale),
    )


def _guess(left: Points, right: Points, top: Points, bottom: Points) -> Floats:
    (x, y), across = (left + right) / 2, right - left
    p = vector({X: x, Y: y, A: y - top[1], C: bottom[1] - y})
    p[SKEW] = (top[0] + bottom[0]) / 2 - x
    p[B], p[THETA] = np.hypot(*across) / 2, np.arctan2(across[1], across[0])
    p[SEAM] = 0.6 * p[A] - 0.4 * p[C]
    return p


def _opened(closed: Floats) -> Floats:
    """The same contour, with teeth in whatever room lips of the usual thickness leave."""
    gap = max(closed[A] + closed[C] - _LIPS, 0.06)
    return closed + vector({GAP: gap, SEAM: -0.1 * gap})


def _regions(patch: Patch, p: Floats) -> Indices:
    """From the top: a lip, a dark line, the teeth, a dark line and a lip."""
    _, v, arch = patch.grid(p)
    edges = [(p[SEAM] + side * max(p[GAP], 0) / 2) * arch for side in (1, -1)]
    return np.asarray(1 + sum(v < edge + side * _LINE / 2 for edge in edges for side in (1, -1)))

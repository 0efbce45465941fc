"""Faces that show no real person: each is the average of two people's photos."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path

import numpy as np

from mien_models.arrays import Floats, Points, to_pixels
from mien_models.imaging.picture import Picture
from mien_models.landmarks.scheme import Scheme
from mien_models.networks.chips import ARCFACE_CHIP
from mien_models.numerics.procrustes import Similarity
from mien_models.numerics.spline import mesh, spline_weights, warp
from mien_models.training.annotations import Annotation
from mien_models.versions.calibration_faces import CalibrationFace

SIDE = 160
FROM_CHIP = Similarity(1.25, complex(9.5, 3))
"""From ArcFace's 112 pixels to a morph's, which leave room for dlib's chip too."""
_BORDER = np.array([(x, y) for x in (0, 0.5, 1) for y in (0, 0.5, 1) if (x, y) != (0.5, 0.5)])


def morph_faces(
    scheme: Scheme,
    annotations: Sequence[Annotation],
    groups: Mapping[str, str],
    load: Callable[[Path], Picture],
) -> Iterator[CalibrationFace]:
    """Each person is averaged with the next of their group, in every view that both have.

    A photo's folder says which view it is.
    """
    views: dict[str, dict[str, Annotation]] = defaultdict(dict)
    members = defaultdict(list)
    for annotation in annotations:
        views[annotation.person][annotation.photo.parent.name] = annotation
    for number, person in enumerate(sorted(views)):
        members[groups[person]].append((number, views[person]))
    for ring in members.values():
        for (one, own), (other, theirs) in zip(ring, [*ring[1:], ring[0]], strict=True):
            for view in sorted(own.keys() & theirs.keys()) if one != other else ():
                yield _morph(scheme, (own[view], theirs[view]), (one, other), load)


def _morph(
    scheme: Scheme,
    sources: Sequence[Annotation],
    people: tuple[int, int],
    load: Callable[[Path], Picture],
) -> CalibrationFace:
    frames = [ARCFACE_CHIP.pose(scheme.named(s.landmarks)) @ FROM_CHIP.inverse() for s in sources]
    shapes = [frame.inverse()(s.landmarks) for frame, s in zip(frames, sources, strict=True)]
    mean = np.mean(shapes, axis=0)
    grid = mesh((SIDE, SIDE), 2)
    spline = spline_weights(_knots(mean) / SIDE, grid.reshape(-1, 2) / SIDE, 2e-3)

    def warped(source: Annotation, frame: Similarity, shape: Points) -> Floats:
        # At twice the size, so that resampling twice costs no sharpness.
        large = load(source.photo).sample(frame @ Similarity(0.5, 0), (2 * SIDE,) * 2, colour=True)
        return warp(large, 2 * (spline @ _knots(shape)).reshape(grid.shape), 2)

    pixels = np.mean(list(map(warped, sources, frames, shapes)), axis=0)
    return CalibrationFace(Picture(to_pixels(pixels)), scheme.named(mean), people)


def _knots(shape: Points) -> Points:
    return np.concatenate([shape, _BORDER * (SIDE - 1)])

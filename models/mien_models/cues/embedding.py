"""Identity from a pretrained network's vector of the face."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from typing import ClassVar

import numpy as np

from mien_models.arrays import Array, Floats
from mien_models.cues.cue import Sighting
from mien_models.identity.calibration import EMBEDDING, Calibration
from mien_models.networks.chips import View
from mien_models.networks.embedder import Embedder, unit
from mien_models.networks.space import Space

SAYS = {View.WHOLE: 3.0, View.MASKED: 1.5, View.SHADED: 1.5}
FULL_SEPARATION = 5.0
"""An embedder that separates people less than this gets less say."""
COVER_SHARE = 0.6
"""Of a covered probe's evidence. The rest is the whole view's, in case the cover was misread."""
PLAINLY_SEEN = 0.6
SLIGHT_CHANGE = 0.75


@dataclass(frozen=True)
class EmbeddingCue:
    """A description is the view that suits the photo, then a stored vector for every view."""

    name: ClassVar[str] = "embedding"
    calibration: ClassVar[Calibration] = EMBEDDING
    embedder: Embedder
    space: Space
    projection: Floats | None = None
    """(n, k): to a shorter vector for the shortlist."""

    @property
    def size(self) -> int:
        return 1 + len(View) * len(self.space.centre)

    def describe(self, sighting: Sighting) -> Array:
        """A probe is read only whole and in the view that suits it."""

        @cache
        def embed(view: View) -> Floats:
            pixels = self.embedder.cut(sighting.picture, sighting.face.points, view)
            return self.embedder.embed(pixels)

        suited = self._suited(sighting, embed)
        views = [suited if sighting.probe and view is not View.WHOLE else view for view in View]
        return self._description(suited, np.array([embed(view) for view in views]))

    def gather(self, descriptions: Array) -> Array:
        """Each view's centroid, leaving out photos that are covered otherwise if any remain."""
        suited = descriptions[:, :1]
        fit = (suited == View.WHOLE) | (suited == np.array(View))
        vectors = self.space.restore(self._stored(descriptions))
        centroids = unit(((fit + 1e-3)[..., None] * vectors).sum(axis=0))
        return self._description(View(suited.min()), centroids)

    def compare(self, probe: Array, people: Array) -> Floats:
        def evidence(view: View) -> Floats:
            return self.space.evidence(self._stored(probe)[view], self._stored(people)[:, view])

        if (suited := View(probe[0])) is View.WHOLE:
            return evidence(suited)
        return COVER_SHARE * evidence(suited) + (1 - COVER_SHARE) * evidence(View.WHOLE)

    def weight(self, probe: Array) -> float:
        return SAYS[View(probe[0])] * min(max(self.space.separation / FULL_SEPARATION, 0.2), 1) ** 2

    def key(self, description: Array) -> Floats:
        whole: Floats = self._stored(description)[View.WHOLE].astype(np.float32)
        return whole if self.projection is None else whole @ self.projection

    def _suited(self, sighting: Sighting, embed: Callable[[View], Floats]) -> View:
        face, scheme = sighting.face, sighting.shape.scheme
        if "mouth" in face.occluded and "nose" in face.occluded:
            return View.MASKED
        pupils = [*scheme.points["left_pupil"], *scheme.points["right_pupil"]]
        if face.visible[pupils].mean() < PLAINLY_SEEN:
            # Deep-set or shaded eyes look hidden too, but painting over those changes the face.
            change = np.linalg.norm(embed(View.SHADED) - embed(View.WHOLE))
            if change < SLIGHT_CHANGE * self.space.shading:
                return View.SHADED
        return View.WHOLE

    def _description(self, suited: View, vectors: Floats) -> Array:
        return np.append(np.int8(suited), self.space.store(vectors))

    def _stored(self, descriptions: Array) -> Array:
        return descriptions[..., 1:].reshape(
            *descriptions.shape[:-1], len(View), len(self.space.centre)
        )

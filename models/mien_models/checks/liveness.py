"""Presentation attack detection: is a person in front of the camera, or a picture of one?"""

from collections.abc import Sequence
from dataclasses import dataclass
from statistics import fmean

import numpy as np

from mien_models.arrays import Pixels
from mien_models.bundle.components import component
from mien_models.bundle.kinds import Liveness, Obstacle
from mien_models.imaging.picture import Picture
from mien_models.landmarks.face import Face
from mien_models.networks.minifasnet import MiniFasNet

ADVICE: dict[Obstacle, str] = {
    "too_close": "Step back from the camera.",
    "too_small": "Come closer to the camera.",
    "no_colour": "The camera sees no colour. Turn on a light.",
}
FOREHEAD = 0.1
"""Face widths by which the middle of a detector's box lies above that of the landmarks."""


@dataclass(frozen=True)
class LivenessEvidence:
    """From one frame."""

    log_odds: float
    """That the face is live."""
    obstacle: Obstacle | None = None
    """Why the frame cannot be judged. Its odds are then even."""


@dataclass(frozen=True)
class LivenessVerdict:
    liveness: Liveness
    obstacle: Obstacle | None = None
    """Why it is `unsure`."""

    @property
    def advice(self) -> str | None:
        return ADVICE[self.obstacle] if self.obstacle else None


@component("liveness-check", "networks threshold sure min_size min_context min_colour")
@dataclass(frozen=True)
class LivenessCheck:
    networks: tuple[MiniFasNet, ...]
    threshold: float = -1
    """The least mean log-odds of a live face."""
    sure: float = 4
    """Log-odds at which no further network is run. No frame counts for more."""
    min_size: float = 40
    """The face's width in pixels."""
    min_context: float = 1.8
    """The picture's shorter side, in face widths. The networks read what is round a face."""
    min_colour: float = 1.5
    """By `colour_variety`."""

    def measure(self, picture: Picture, face: Face) -> LivenessEvidence:
        """The picture must be the whole frame, in colour if the camera gives any."""
        if face.width < self.min_size:
            return LivenessEvidence(0, "too_small")
        if min(picture.width, picture.height) < self.min_context * face.width:
            return LivenessEvidence(0, "too_close")
        left, top, right, bottom = face.box
        centre = np.array([left + right, top + bottom]) / 2 - (0, FOREHEAD * face.width)
        views = [network.view(picture, centre, face.width) for network in self.networks]
        if colour_variety(views[0]) < self.min_colour:
            return LivenessEvidence(0, "no_colour")
        answers = []
        for network, view in zip(self.networks, views, strict=True):
            answers.append(network(view))
            if fmean(answers) >= self.sure:
                return LivenessEvidence(self.sure)
        return LivenessEvidence(fmean(answers))

    def judge(self, frames: Sequence[LivenessEvidence]) -> LivenessVerdict:
        """One person's frames, oldest first. It is `unsure` only if none of them can be judged."""
        if judged := [frame.log_odds for frame in frames if frame.obstacle is None]:
            return LivenessVerdict("live" if fmean(judged) >= self.threshold else "spoof")
        return LivenessVerdict("unsure", frames[-1].obstacle if frames else None)


def colour_variety(view: Pixels) -> float:
    """How far, in grey levels, the most colourful tenth of the pixels lies from a single tint.

    An infra-red picture is grey, or nearly so.
    """
    colours = view[::2, ::2].reshape(-1, 3).astype(float)
    colours -= colours.mean(axis=0)
    _, axes = np.linalg.eigh(colours.T @ colours)
    distances = np.sort(np.hypot(*(colours @ axes[:, :2]).T))
    return float(distances[-len(distances) // 10])

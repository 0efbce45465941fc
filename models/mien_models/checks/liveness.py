"""Presentation attack detection: is a person in front of the camera, or a picture of one?"""

from collections.abc import Sequence
from dataclasses import dataclass
from statistics import fmean

import cv2
import numpy as np

from mien_models.bundle.components import component
from mien_models.bundle.kinds import Liveness, Obstacle
from mien_models.checks.lighting import colour_variety, highlight, signal_to_noise
from mien_models.imaging.picture import Picture
from mien_models.landmarks.face import Face
from mien_models.networks.minifasnet import MiniFasNet

ADVICE: dict[Obstacle, str] = {
    "too_close": "Step back from the camera.",
    "too_small": "Come closer to the camera.",
    "no_colour": "The camera sees no colour. Turn on a light.",
    "too_dark": "It is too dark. Turn on a light.",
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


@component(
    "liveness-check",
    "networks threshold sure min_size min_context min_colour min_light? usual_light? min_signal?",
)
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
    min_light: float = 32
    usual_light: float = 100
    """By `highlight`. A dimmer view is brightened to it: the networks take dim prints for live."""
    min_signal: float = 6
    """By `signal_to_noise`. The networks take noisy prints for live too."""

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
        light = highlight(views[0])
        if light < self.min_light or signal_to_noise(views[0]) < self.min_signal:
            return LivenessEvidence(0, "too_dark")
        gain, answers = max(1, self.usual_light / light), []
        for network, view in zip(self.networks, views, strict=True):
            answers.append(network(cv2.convertScaleAbs(view, alpha=gain)))
            if fmean(answers) >= self.sure:
                return LivenessEvidence(self.sure)
        return LivenessEvidence(fmean(answers))

    def judge(self, frames: Sequence[LivenessEvidence]) -> LivenessVerdict:
        """One person's frames, oldest first. It is `unsure` only if none of them can be judged."""
        if judged := [frame.log_odds for frame in frames if frame.obstacle is None]:
            return LivenessVerdict("live" if fmean(judged) >= self.threshold else "spoof")
        return LivenessVerdict("unsure", frames[-1].obstacle if frames else None)

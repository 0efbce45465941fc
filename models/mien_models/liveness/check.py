"""What the networks make of one frame."""

from dataclasses import dataclass
from statistics import fmean

import numpy as np

from mien_models.bundle.components import component
from mien_models.bundle.kinds import Obstacle
from mien_models.imaging.picture import Picture
from mien_models.landmarks.face import Face
from mien_models.liveness.lighting import balanced, colour_variety, highlight, signal_to_noise
from mien_models.networks.minifasnet import MiniFasNet

FOREHEAD = 0.1
"""Face widths by which the middle of a detector's box lies above that of the landmarks."""
LEAST_WIDTH = 40
"""Of a face, in pixels."""
LEAST_CONTEXT, FULL_CONTEXT = 1.3, 1.8
"""The picture's shorter side, in face widths. The networks read what is round a face."""
CLOSE_PENALTY = 3
"""The log-odds that a face loses with the least context."""
LEAST_COLOUR = 1.5
"""By `colour_variety`."""
LEAST_LIGHT = 32
"""By `highlight`."""
LEAST_SIGNAL, CLEAN_SIGNAL = 6, 15
"""By `signal_to_noise`. Noise blurs the difference between people and prints, so views that are not
clean are smoothed."""


@component("liveness-check", "networks")
@dataclass(frozen=True)
class LivenessCheck:
    networks: tuple[MiniFasNet, ...]

    def measure(self, picture: Picture, face: Face) -> float | Obstacle:
        """The log-odds that the face is live, or why it cannot be judged.

        The picture must be the whole frame, in colour if the camera gives any.
        """
        context = min(picture.width, picture.height) / face.width
        if face.width < LEAST_WIDTH:
            return "too_small"
        if context < LEAST_CONTEXT:
            return "too_close"
        left, top, right, bottom = face.box
        centre = np.array([left + right, top + bottom]) / 2 - (0, FOREHEAD * face.width)
        plain = self.networks[0].view(picture, centre, face.width, smooth=False)
        if colour_variety(plain) < LEAST_COLOUR:
            return "no_colour"
        signal = signal_to_noise(plain)
        if highlight(plain) < LEAST_LIGHT or signal < LEAST_SIGNAL:
            return "too_dark"
        log_odds = fmean(
            network(balanced(network.view(picture, centre, face.width, signal < CLEAN_SIGNAL)))
            for network in self.networks
        )
        penalty = np.interp(context, (LEAST_CONTEXT, FULL_CONTEXT), (CLOSE_PENALTY, 0))
        # Being close is no sign of a picture, so it takes away only evidence of life.
        return min(log_odds, max(log_odds - float(penalty), 0))

"""The evidence of a whole visit, in log-odds that the face is live, and the verdict from it."""

import math
from collections import deque
from collections.abc import Sequence
from dataclasses import dataclass
from statistics import fmean

from mien_models.bundle.kinds import Liveness, Obstacle
from mien_models.detection.detections import Detections
from mien_models.liveness.motion import Motion, Surroundings
from mien_models.liveness.rule import REMEMBERED

LIVE, SPOOF = 3.5, -1.5
"""Between these, a face is `unsure`."""
LEAST, MOST = -6, 10
"""No frame counts for less, or for more."""
FRAMES, ENOUGH_FRAMES = 20, 3
"""So many of the latest frames are averaged, and so many show how a face moves."""
CONVINCING = 8
"""Fewer frames are enough if they add up to this."""
VOTE, LEAST_MOTION, MOST_MOTION = 2.5, -1.5, 3.5
"""What a telling movement counts for, and the bounds on all of them together."""

ADVICE: dict[Obstacle, str] = {
    "too_close": "Step back from the camera.",
    "too_small": "Come closer to the camera.",
    "no_colour": "The camera sees no colour. Turn on a light.",
    "too_dark": "It is too dark. Turn on a light.",
}
SHOW_YOUR_FACE = "Show your own face to the camera, not a picture of it."
SEND_A_BURST = "One photo is not enough. Send a burst, taken while the head moves a little."
MOVE = "Face the camera, and move your head a little."


@dataclass(frozen=True)
class LivenessVerdict:
    liveness: Liveness | None
    """None if the version cannot check it."""
    advice: str | None = None
    log_odds: float = math.inf
    """By the networks alone. Infinite if they have judged no frame."""


class Evidence:
    """From the frames that show one subject. It can be pickled between them."""

    def __init__(self) -> None:
        self.frames = 0
        self._log_odds = deque[float](maxlen=FRAMES)
        self._obstacle: Obstacle | None = None
        self._motions = deque[Motion](maxlen=FRAMES)
        self._anchor: Surroundings | None = None
        self._spoof_until: float | None = None

    @property
    def is_proven_spoof(self) -> bool:
        return self._spoof_until is not None

    @property
    def is_enough(self) -> bool:
        """To act on, while more frames may come."""
        return self.frames >= ENOUGH_FRAMES or sum(self._log_odds) >= CONVINCING

    @property
    def is_slipping(self) -> bool:
        """Its last frame looked like a picture."""
        return bool(self._log_odds) and self._log_odds[-1] < SPOOF

    def add(self, measured: float | Obstacle, now: float = 0) -> None:
        """A frame that cannot be judged changes no verdict."""
        self.frames += 1
        if isinstance(measured, str):
            self._obstacle = measured
            return
        if self._spoof_until is not None and now > self._spoof_until:
            self._spoof_until = None
            self._log_odds.clear()
            self._motions.clear()
        self._obstacle = None
        self._log_odds.append(min(max(measured, LEAST), MOST))
        if sum(list(self._log_odds)[-ENOUGH_FRAMES:]) <= LEAST or measured <= 1.5 * LEAST:
            self._spoof_until = now + REMEMBERED

    def follow(self, found: Detections) -> None:
        """Compare a frame with the last one in which the face had moved."""
        latest = Surroundings.of(found)
        if self._anchor:
            if (motion := self._anchor.motion_to(latest, found)) is None:
                return
            self._motions.append(motion)
        self._anchor = latest

    def verdict(self, tries: Sequence[float] = ()) -> LivenessVerdict:
        """The worst of the earlier `tries` weighs as much as this one, if it was worse."""
        if self.is_proven_spoof:
            return LivenessVerdict("spoof", SHOW_YOUR_FACE, LEAST)
        advice = ADVICE[self._obstacle] if self._obstacle else None
        if not self._log_odds:
            return LivenessVerdict("unsure", advice or MOVE)
        own = fmean(self._log_odds)
        if own < SPOOF:
            return LivenessVerdict("spoof", SHOW_YOUR_FACE, own)
        motion = min(max(VOTE * sum(self._motions), LEAST_MOTION), MOST_MOTION)
        if (own + min([own, *tries])) / 2 + motion >= LIVE:
            return LivenessVerdict("live", None, own)
        return LivenessVerdict("unsure", advice or (MOVE if self.frames > 1 else SEND_A_BURST), own)


def judge_photo(measured: float | Obstacle) -> LivenessVerdict:
    (evidence := Evidence()).add(measured)
    return evidence.verdict()

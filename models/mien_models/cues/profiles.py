"""Identity from the grey-level profiles at the landmarks."""

from dataclasses import dataclass
from typing import ClassVar

from mien_models.arrays import Floats
from mien_models.cues.blocks import BlockCue, BlockMetric, clearness
from mien_models.cues.cue import VIEW_WIDTH, Sighting
from mien_models.profiles import ProfileModel, sample_profiles

STEP = 0.02


def read_profiles(sighting: Sighting) -> Floats:
    view, landmarks = sighting.upright
    return sample_profiles(view, landmarks, sighting.shape.scheme, STEP * VIEW_WIDTH)[:, 0]


@dataclass(frozen=True)
class ProfileCue(BlockCue):
    name: ClassVar[str] = "profiles"
    say: ClassVar[float] = 0.3
    origin: ClassVar[float] = 0.8
    unit: ClassVar[float] = 1.5
    metric: BlockMetric
    local: ProfileModel

    def measure(self, sighting: Sighting) -> tuple[Floats, Floats]:
        profiles = read_profiles(sighting)
        return profiles, clearness(sighting.face.visible) * ~self.local.occluded(profiles)

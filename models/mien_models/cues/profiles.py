"""Identity from the grey-level profiles at the landmarks."""

from dataclasses import dataclass
from typing import ClassVar

from mien_models.arrays import Floats
from mien_models.cues.blocks import BlockCue, BlockMetric, clearness
from mien_models.cues.cue import VIEW_WIDTH, AlignedFace
from mien_models.landmarks.profiles import ProfileModel, sample_profiles

STEP = 0.02


def read_profiles(aligned: AlignedFace) -> Floats:
    view, landmarks = aligned.upright
    return sample_profiles(view, landmarks, aligned.shape.scheme, STEP * VIEW_WIDTH)[:, 0]


@dataclass(frozen=True)
class ProfileCue(BlockCue):
    name: ClassVar[str] = "profiles"
    say: ClassVar[float] = 0.3
    origin: ClassVar[float] = 0.8
    unit: ClassVar[float] = 1.5
    metric: BlockMetric
    local: ProfileModel

    def measure(self, aligned: AlignedFace) -> tuple[Floats, Floats]:
        profiles = read_profiles(aligned)
        return profiles, clearness(aligned.face.visible) * ~self.local.occluded(profiles)

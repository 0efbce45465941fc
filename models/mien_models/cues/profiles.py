"""Identity from the grey-level profiles at the landmarks."""

from dataclasses import dataclass
from typing import ClassVar

from mien_models.appearance.aligned_face import AlignedFace
from mien_models.arrays import Floats
from mien_models.bundle.components import component
from mien_models.cues.blocks import BlockCue, clearness
from mien_models.landmarks.profiles import ProfileModel, sample_profiles
from mien_models.landmarks.shape_model import VIEW_WIDTH

STEP = 0.02


def read_profiles(aligned: AlignedFace) -> Floats:
    view, landmarks = aligned.upright
    return sample_profiles(view, landmarks, aligned.shape.scheme, STEP * VIEW_WIDTH)[:, 0]


def read_visible_profiles(aligned: AlignedFace, local: ProfileModel) -> tuple[Floats, Floats]:
    profiles = read_profiles(aligned)
    return profiles, clearness(aligned.face.visible) * ~local.occluded(profiles)


@component("profile-cue", "metric fusion_weight origin unit profile_model")
@dataclass(frozen=True)
class ProfileCue(BlockCue):
    name: ClassVar[str] = "profiles"
    local: ProfileModel

    def measure(self, aligned: AlignedFace) -> tuple[Floats, Floats]:
        return read_visible_profiles(aligned, self.local)

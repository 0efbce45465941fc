"""The automatic check that stands in for the paper's supervisor of each enrolment."""

import numpy as np

from mien_models.appearance.shape_free import outline_mask
from mien_models.checks.quality import Flaw, Quality
from mien_models.cues.cue import VIEW_SIDE, AlignedFace

MIN_SIZE = 28
MIN_CONFIDENCE = 0.7
MIN_VISIBLE = 0.3
MIN_SHARPNESS = 0.085
MAX_YAW = 60


def measure_quality(aligned: AlignedFace) -> Quality:
    view, landmarks = aligned.upright
    grey = view[outline_mask(landmarks, VIEW_SIDE) > 0]
    shape, fitted = aligned.shape, aligned.face.landmarks
    yaw, pitch, roll = np.degrees([*shape.turn(fitted), np.angle(shape.pose(fitted).turn)]).tolist()
    return Quality(
        size=aligned.face.width,
        sharpness=aligned.sharpness,
        brightness=float(grey.mean() / 255),
        contrast=float(grey.std() / (grey.mean() + 1e-3)),
        yaw=yaw,
        pitch=pitch,
        roll=roll,
    )


def find_flaw(aligned: AlignedFace) -> Flaw | None:
    face, quality = aligned.face, measure_quality(aligned)
    if quality.size < MIN_SIZE:
        return Flaw("too_small", f"The face is {quality.size:.0f} pixels wide. Come closer.")
    if face.visible.mean() < MIN_VISIBLE:
        return Flaw("covered", "Most of the face is covered or outside the picture.")
    if abs(quality.yaw) > MAX_YAW:
        return Flaw("turned", "The face is turned too far. Look towards the camera.")
    if quality.sharpness < MIN_SHARPNESS:
        return Flaw("blurred", "The face is too blurred. Hold still, and check the focus.")
    if face.confidence < MIN_CONFIDENCE:
        return Flaw("bad_fit", "The face's features could not be located. Try a clearer photo.")
    return None

import numpy as np
from skimage.data import astronaut

from mien_models.imaging.photo import DecodedPhoto
from mien_models.visits.low_light import NoiseReducer


def dark(pixels, rng):
    return np.clip(pixels / 5 + rng.normal(0, 5, pixels.shape), 0, 255).astype(np.uint8)


def error(restored, truth):
    """What is left once the gain is taken out."""
    return np.sqrt(1 - np.corrcoef(restored.ravel(), truth.ravel())[0, 1] ** 2)


def restored(frames):
    reducer = NoiseReducer()
    return [reducer(DecodedPhoto(frame)).decode(1, True) for frame in frames]


def test_a_moving_scene_loses_most_of_its_noise():
    rng, scenes = (
        np.random.default_rng(0),
        [astronaut()[:300, x : x + 400] for x in range(0, 32, 4)],
    )
    frames = restored(dark(scene, rng) for scene in scenes)
    assert error(frames[-1], scenes[-1]) < 0.6 * error(frames[0], scenes[0])
    assert frames[-1].mean() > 3 * dark(scenes[-1], rng).mean()


def test_what_has_gone_leaves_little_trace():
    rng, before, after = np.random.default_rng(0), astronaut(), astronaut()[::-1]
    last = restored(dark(scene, rng) for scene in [before] * 6 + [after])[-1]
    assert error(last, after) < 1.2 * error(dark(after, rng), after)


def test_a_lit_face_in_a_black_frame_is_left_alone():
    frame = np.zeros((1080, 1920, 3), np.uint8)
    frame[400:520, 900:1000] = astronaut()[60:180, 175:275]
    assert NoiseReducer()(DecodedPhoto(frame)) is None


def test_frames_may_be_grey_narrow_or_of_different_sizes():
    shapes = [(48, 3000), (48, 3000), (200, 40, 3), (200, 40, 3), (40, 40), (40, 40)]
    assert [each.shape for each in restored(np.ones(s, np.uint8) for s in shapes)] == shapes

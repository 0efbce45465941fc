"""Video files made from pictures."""

import io

import av
import numpy as np
from PIL import Image

from tests.support.faces import photo, scene


def encoded(
    pictures,
    format="mp4",
    codec="libx264",
    rate=10,
    *,
    rotation=0,
    mirrored=False,
    aspect=None,
    **options,
):
    """A video of RGB arrays. A player turns them anticlockwise by `rotation` degrees."""
    file = io.BytesIO()
    if codec == "libx264":
        options = {"preset": "ultrafast", "crf": "20", "g": str(rate), **options}
    with av.open(file, "w", format=format) as container:
        stream = container.add_stream(codec, rate=rate, options=options)
        for number, pixels in enumerate(pictures):
            if number == 0:
                stream.cctx.height, stream.cctx.width = pixels.shape[:2]
                stream.cctx.pix_fmt = "yuvj420p" if codec == "mjpeg" else "yuv420p"
                if rotation or mirrored:
                    stream.set_display_rotation(rotation, hflip=mirrored)
                if aspect:
                    stream.cctx.sample_aspect_ratio = aspect
            container.mux(stream.encode(av.VideoFrame.from_ndarray(pixels, "rgb24")))
        container.mux(stream.encode())
    return file.getvalue()


def noisy(pixels, frames):
    """Of a still scene, with a sensor's noise."""
    noise = np.random.default_rng(0).normal(0, 2, (frames, *pixels.shape[:2], 1))
    return list(np.uint8(np.clip(pixels + noise, 0, 255)))


def view(person=None):
    """A camera's picture of one of the test faces, or of nobody."""
    placed = [] if person is None else [(photo(person, 3), 150, 50, 1.5)]
    return np.asarray(Image.open(io.BytesIO(scene((400, 300), *placed))).convert("RGB"))

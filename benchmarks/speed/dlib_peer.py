"""`face_recognition` at its defaults, timing itself in its own Python. See `clocks.Peer`."""

import io
import json
import sys
import time
from pathlib import Path

import dlib
import face_recognition
import numpy as np


def main() -> None:
    if not dlib.DLIB_USE_BLAS:
        sys.exit("This dlib has no BLAS, which would flatter Mien. Install peer.yml.")
    gallery = np.empty((0, 128))
    for order in map(json.loads, sys.stdin):
        file = io.BytesIO(Path(order["file"]).read_bytes())
        started = time.perf_counter()
        image = face_recognition.load_image_file(file)
        boxes = face_recognition.face_locations(image)
        for encoding in face_recognition.face_encodings(image, boxes[:1]):
            if order["enrol"]:
                gallery = np.vstack([gallery, encoding])
            else:
                face_recognition.face_distance(gallery, encoding).argmin()
        print(1000 * (time.perf_counter() - started), flush=True)


if __name__ == "__main__":
    main()

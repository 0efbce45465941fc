"""The peer, `face_recognition`, timing itself with no HTTP to pay for. It runs in its own Python.

Each line of input is JSON: [photo, times to upsample, whether to enrol]. It answers in ms.
"""

import json
import sys
import time

import dlib
import face_recognition
import numpy as np


def main() -> None:
    if not dlib.DLIB_USE_BLAS:
        sys.exit("This dlib has no BLAS, which would flatter Mien. Install peer.yml.")
    gallery = np.empty((0, 128))
    for line in sys.stdin:
        file, upsample, enrolling = json.loads(line)
        started = time.perf_counter()
        image = face_recognition.load_image_file(file)
        boxes = face_recognition.face_locations(image, upsample)
        for encoding in face_recognition.face_encodings(image, boxes[:1]):
            if enrolling:
                gallery = np.vstack([gallery, encoding])
            else:
                face_recognition.face_distance(gallery, encoding).argmin()
        print(1000 * (time.perf_counter() - started), flush=True)


if __name__ == "__main__":
    main()

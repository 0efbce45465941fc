"""OpenCV's recipe, timing itself: `opencv_peer.py DETECTOR EMBEDDER THREADS`. See `clocks.Peer`."""

import json
import sys
import time
from pathlib import Path

import cv2
import numpy as np

SCORE_THRESHOLD = 0.6
LONGEST_WHOLE = 640
"""A longer picture is halved for the detector."""


def main(detector_file: str, embedder_file: str, threads: str) -> None:
    cv2.utils.logging.setLogLevel(cv2.utils.logging.LOG_LEVEL_ERROR)
    cv2.setNumThreads(int(threads))
    detector = cv2.FaceDetectorYN.create(detector_file, "", (32, 32), SCORE_THRESHOLD)
    recogniser = cv2.FaceRecognizerSF.create(embedder_file, "")

    def vectors(file: np.ndarray, all_faces: bool) -> list[np.ndarray]:
        pixels = cv2.imdecode(file, cv2.IMREAD_COLOR)
        zoom = 1 if max(pixels.shape) <= LONGEST_WHOLE else 2
        small = pixels if zoom == 1 else cv2.resize(pixels, None, fx=1 / zoom, fy=1 / zoom)
        detector.setInputSize(small.shape[1::-1])
        _, faces = detector.detect(small)
        wanted = [] if faces is None else faces if all_faces else [max(faces, key=lambda f: f[2])]
        chips = (recogniser.alignCrop(pixels, face * zoom) for face in wanted)
        return [cv2.normalize(recogniser.feature(chip), None) for chip in chips]

    gallery = None
    for order in map(json.loads, sys.stdin):
        file = np.frombuffer(Path(order["file"]).read_bytes(), np.uint8)
        started = time.perf_counter()
        for vector in vectors(file, order["all_faces"]):
            if order["enrol"]:
                gallery = vector if gallery is None else np.vstack([gallery, vector])
            else:
                (gallery @ vector.T).argmax()
        print(1000 * (time.perf_counter() - started), flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])

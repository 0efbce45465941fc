"""What a camera sees of scikit-image's astronaut: herself in a room, and her print."""

import cv2
import numpy as np
from skimage.data import astronaut, stereo_motorcycle


def shifted(pixels, right):
    move, size = np.float32([[1, 0, right], [0, 1, 0]]), pixels.shape[1::-1]
    return cv2.warpAffine(pixels, move, size, borderMode=cv2.BORDER_REPLICATE)


def in_a_room(right=0):
    """She can sway to the `right`, and the room stays."""
    room = cv2.resize(stereo_motorcycle()[0], (512, 400))
    outline = np.zeros(room.shape[:2], np.float32)
    cv2.ellipse(outline, (224, 105), (66, 88), 0, 0, 360, 1, cv2.FILLED)
    cv2.ellipse(outline, (224, 400), (130, 220), 0, 0, 360, 1, cv2.FILLED)
    opacity = shifted(cv2.blur(outline, (5, 5)), right)
    return cv2.blendLinear(shifted(astronaut()[:400], right), room, opacity, 1 - opacity)


def held_up():
    """A small, faded print with a white margin, before a wall. Her face is where it was."""
    faded = cv2.GaussianBlur(astronaut()[40:200, 150:300], (0, 0), 1) // 2 + 90
    paper = cv2.copyMakeBorder(faded, 8, 8, 8, 8, cv2.BORDER_CONSTANT, value=(245, 245, 245))
    return cv2.copyMakeBorder(paper, 32, 192, 142, 204, cv2.BORDER_CONSTANT, value=(70, 90, 110))

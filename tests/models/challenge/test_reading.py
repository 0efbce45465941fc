"""Moves in ORL's faces: real turns, and mouths, eyes and sheets that are drawn."""

import cv2
import numpy as np
import pytest

from mien_models.challenge.moves import move_of
from tests.support.drawn import SHEETS, on_sheet, with_open_mouth, with_shut_eyes
from tests.support.webcam import Webcam, in_view

PEOPLE = range(8)


@pytest.fixture(scope="module")
def shown(model):
    camera = Webcam(model)

    def moves(alter, people=PEOPLE):
        """For each person, the whole move that the altered photo shows, if any."""
        found = []
        for pixels in map(in_view, people):
            reading = camera.read(alter(pixels, camera.face(pixels)))
            move, amount = move_of(reading, camera.read(pixels)) if reading else (None, 0)
            found.append(move if amount >= 1 else None)
        return found

    return moves


def test_an_open_mouth_and_shut_eyes_are_seen(shown):
    assert shown(lambda pixels, face: with_open_mouth(pixels, face, 0.3)).count("open_mouth") >= 7
    assert shown(with_shut_eyes).count("close_eyes") >= 7


@pytest.mark.parametrize("side", [1, -1])
@pytest.mark.parametrize("sheet", SHEETS.values(), ids=SHEETS)
def test_a_turned_picture_is_no_turned_head(shown, sheet, side):
    turned = sheet._replace(yaw=side * sheet.yaw)
    moves = shown(lambda pixels, face: on_sheet(pixels, face, turned))
    assert not {"turn_left", "turn_right"} & set(moves)


@pytest.mark.parametrize(
    "alter",
    [lambda pixels: cv2.GaussianBlur(pixels, (0, 0), 2.5), lambda pixels: pixels // 3 + 160],
    ids=["blur", "glare"],
)
def test_a_poorer_picture_shuts_no_eyes(shown, alter):
    assert "close_eyes" not in shown(lambda pixels, _: alter(pixels))


def test_a_real_turn_is_seen_and_named_by_the_persons_own_side(model):
    camera, turns = Webcam(model), 0
    for person in range(12):
        views = [in_view(person, index) for index in range(6)]
        yaws = [model.shape.turn(camera.face(view).landmarks)[0] for view in views]
        rest, turned = views[np.abs(yaws).argmin()], views[np.abs(yaws).argmax()]
        if np.ptp(np.abs(yaws)) > np.radians(20):
            turns += 1
            move, amount = move_of(camera.read(turned), camera.read(rest))
            to_the_pictures_right = max(yaws, key=abs) > 0
            assert move == ("turn_left" if to_the_pictures_right else "turn_right") and amount >= 1
    assert turns

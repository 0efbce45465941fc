"""The file of cameras, `mien watch --check` and `mien capture`."""

import io

import numpy as np
import pytest
from PIL import Image

from tests.support.faces import photo, scene
from tests.support.videos import encoded, view

ADA, GRACE = 0, 1
TINT = (1, 0.85, 0.7)


def pixels_of(placed):
    return np.asarray(Image.open(io.BytesIO(scene((400, 300), *placed))).convert("RGB"))


def coloured(pixels, gain=1):
    return np.uint8(pixels * np.multiply(TINT, gain))


@pytest.mark.usefixtures("staff")
def test_each_camera_of_a_file_has_its_own_key_and_zone(mien, tmp_path, key_for):
    pair = np.hstack([view(ADA), view(GRACE)])
    (tmp_path / "pair.mp4").write_bytes(encoded([pair] * 10))
    left, right = (key_for("identify", name=name, require_live=False) for name in ("West", "East"))
    (tmp_path / "cameras.toml").write_text(f"""
        source = "pair.mp4"
        [[camera]]
        key = "{left}"
        zone = [0, 0, 0.5, 1]
        [[camera]]
        key = "{right}"
        zone = [0.5, 0, 1, 1]
        [[camera]]
        key = "revoked"
    """)
    said = mien("watch", "--config", "cameras.toml", exits=3)
    arrivals = {line[9:].partition(",")[0] for line in said.splitlines() if "arrived" in line}
    assert arrivals == {"Ada arrived at West", "Grace arrived at East"}


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("source = hunter2", "not TOML"),
        ("[camera]\nsource = 'hunter2'", "[[camera]]"),
        ("[[camera]]\nsorce = 'hunter2'", "camera 1: source: Field required; sorce"),
        ("[[camera]]\nsource = 0\nzone = [0.5, 0, 0.2, 1]", "left, top, right and bottom"),
        ("[[camera]]\nsource = 0\nzone = [0, 0, 640, 480]", "less than or equal to 1"),
        ("[[camera]]\nsource = 0\naspect = '16:0'", "aspect"),
    ],
)
def test_a_mistake_in_the_file_is_named_but_not_quoted(mien, tmp_path, text, cause):
    (tmp_path / "cameras.toml").write_text(text)
    said = mien("watch", "--config", "cameras.toml", exits=2)
    assert cause in said and "hunter2" not in said


@pytest.mark.parametrize(
    ("pixels", "options", "flaws"),
    [
        (lambda: coloured(view(ADA)), [], []),
        (lambda: view(ADA), [], ["Colour"]),
        (lambda: coloured(view()), [], ["Face"]),
        (lambda: coloured(view(ADA), 0.3), [], ["Light"]),
        (lambda: coloured(view(ADA)), ["--zone", "0", "0", "0.2", "1"], ["Zone"]),
        (lambda: coloured(view(ADA)), ["--min-face", "200"], ["Size"]),
    ],
)
def test_a_check_says_what_is_wrong(mien, tmp_path, pixels, options, flaws):
    (tmp_path / "door.mp4").write_bytes(encoded([pixels()]))
    said = mien("watch", "door.mp4", "--check", *options, exits=len(flaws))
    assert [line.partition(":")[0] for line in said.splitlines() if ":" in line] == flaws
    with Image.open(tmp_path / "camera-1.jpg") as saved:
        red, green, blue = saved.getpixel((1, saved.height // 2))
    assert min(red, green) > blue + 80, "The zone's edge is yellow."


@pytest.mark.parametrize("quarters", [1, 3])
def test_a_check_names_the_rotation_that_mends_a_picture(mien, tmp_path, quarters):
    (tmp_path / "door.mp4").write_bytes(encoded([np.rot90(coloured(view(ADA)), quarters).copy()]))
    turn = ["--rotate", str(90 * quarters)]
    assert " ".join(turn) in mien("watch", "door.mp4", "--check", exits=1)
    assert "The position is good." in mien("watch", "door.mp4", "--check", *turn)


def test_references_are_taken_at_the_door_through_the_usual_checks(mien, client, tmp_path):
    def film(*shots):
        """Each shot is somebody's photos, side by side."""
        places = [[(each, 20 + 200 * n, 50, 1.5) for n, each in enumerate(shot)] for shot in shots]
        pictures = [pixels_of(placed) for placed in places]
        (tmp_path / "door.mp4").write_bytes(encoded([p for p in pictures for _ in "ab"], rate=1))
        return "door.mp4"

    crowded = [photo(GRACE, 0), photo(ADA, 0)]
    shots = [], crowded, *([photo(ADA, index)] for index in range(4))
    said = mien("capture", "Ada", film(*shots), "--consent", "Asked at the door")
    assert "No face" in said and "Several faces" in said and "Stored 3 of 3" in said
    ada = client.subject("Ada")
    assert (len(ada.faces), ada.consent) == (3, "Asked at the door")

    assert "Stored 0" in mien("capture", "Ada", film([photo(GRACE, 1)]), exits=1)
    assert "Stored 0" in mien("capture", "Adda", film([photo(ADA, 1)]), exits=1)
    assert [subject.subject for subject in client.subjects()] == ["Ada"]

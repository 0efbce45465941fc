import numpy as np
import pytest
from numpy.testing import assert_allclose

from mien_models.errors import DataError
from mien_models.training.annotations import SCHEMES, SchemeFile, completed, read_annotations

MUCT = SchemeFile.read("muct")
POINTS = np.random.default_rng(0).uniform(10, 400, (76, 2)).round(1)


def lines(points):
    return "\n".join(f"{x} {y}" for x, y in points)


def read(folder, *names, people="prefix"):
    return read_annotations(folder, [folder / name for name in names], MUCT, people)


@pytest.mark.parametrize(("name", "count"), [("webmorph", 153), ("muct", 76)])
def test_built_in_schemes_mirror_left_to_right(name, count):
    scheme = SchemeFile.read(name).scheme
    mirror = np.array(scheme.mirror)
    assert mirror[mirror].tolist() == list(range(count))
    assert sorted(mirror[list(scheme.regions["left_eye"])]) == sorted(scheme.regions["right_eye"])


def test_three_formats_give_the_same_points(tmp_path):
    (tmp_path / "i1a.tem").write_text(
        f"76\n{lines(POINTS)}\n1\n0\n2\n0 1\n", "utf-8-sig", newline="\r\n"
    )
    (tmp_path / "i1b.pts").write_text(f"version: 1\nn_points:  76\n{{\n{lines(POINTS + 1)}\n}}\n")
    header = ",".join(f"x{i:02},y{i:02}" for i in range(76))
    (tmp_path / "muct76.csv").write_text(
        f"name,tag,{header}\ni2c,0,{','.join(map(str, POINTS.flat))}\n"
    )
    found = read(tmp_path, "i1a.jpg", "i1b.png", "i2c.jpg", "i3-unlabelled.jpg")
    assert [annotation.person for annotation in found] == ["i1", "i1", "i2"]
    assert_allclose([annotation.landmarks for annotation in found], [POINTS] * 3)


def test_people_come_from_a_folder_or_a_table(tmp_path):
    (tmp_path / "Ada").mkdir()
    (tmp_path / "Ada/a.tem").write_text(f"76\n{lines(POINTS)}")
    (tmp_path / "who.csv").write_text("image;person\nAda/a.jpg;Lovelace\n")
    assert read(tmp_path, "Ada/a.jpg", people="folder")[0].person == "Ada"
    assert read(tmp_path, "Ada/a.jpg", people=str(tmp_path / "who.csv"))[0].person == "Lovelace"
    with pytest.raises(DataError, match="who"):
        read(tmp_path, "Ada/a.jpg")


def test_a_hidden_point_is_filled_in(tmp_path):
    for name in ("i1", "i2"):
        (tmp_path / f"{name}.tem").write_text(f"76\n{lines(POINTS)}")
    annotations = read(tmp_path, "i1.jpg", "i2.jpg")
    annotations[1].landmarks[5] = np.nan
    assert_allclose(completed(annotations)[1].landmarks, POINTS, atol=0.01)


@pytest.mark.parametrize("text", ["", "76\n1 2", "x", "1\nnan 2", "2\n1 2\n3 4", "-1"])
def test_a_damaged_file_is_named(tmp_path, text):
    (tmp_path / "i1.tem").write_text(text)
    with pytest.raises(DataError, match="i1"):
        read(tmp_path, "i1.jpg")


def test_a_scheme_must_name_the_points_of_the_interface(tmp_path):
    text = (SCHEMES / "muct.toml").read_text().replace("chin = [7]\n", "")
    (tmp_path / "own.toml").write_text(text)
    with pytest.raises(DataError, match="chin"):
        SchemeFile.read(str(tmp_path / "own.toml"))

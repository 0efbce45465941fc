import json
import socket
import sys
import zipfile
from pathlib import Path

import pytest
from PIL import Image

from mien_service.cli import remote
from tests.support.faces import blank, photo, scene
from tests.support.files import write


def photo_counts(client):
    return {one.subject: one.photos for one in client.subjects()}


def test_enrolling_a_folder_skips_stray_files_and_resumes(mien, client):
    write({"people/Jose\u0301/1.PGM": photo(0, 0), "people/[x]/2021/no-extension": photo(1)})
    strays = [".DS_Store", "notes.txt", "[x]/._1.jpg", "[x]/Thumbs.db", "__MACOSX/a/1.jpg"]
    write({f"people/{name}": b"\0\5\26" for name in strays})
    assert "2 enrolled, 0 already enrolled, 0 rejected" in mien("enrol", "people")
    write({"people/Jose\u0301/2.pgm": photo(0, 1)})
    assert "1 enrolled, 2 already enrolled, 0 rejected" in mien("enrol", "people")
    assert photo_counts(client) == {"José": 2, "[x]": 1}


def test_each_rejected_file_is_reported(mien, client):
    write({"p/Ada/1.pgm": photo(0), "p/Ada/wall.png": blank(), "p/Bo/cut.jpg": b""})
    write({"p/IMG_0001.pgm": photo(1), f"p/{'n' * 201}/1.pgm": photo(2)})
    report = mien("enrol", "p", "--json", exits=1)
    assert {Path(one["file"]).name: one["code"] for one in report["photos"] if one["code"]} == {
        "wall.png": "no_face",
        "cut.jpg": "bad_image",
        "IMG_0001.pgm": "no_subject",
        "1.pgm": "invalid_request",
    }
    assert "cut.jpg: The file is empty" in mien("enrol", "p", exits=1)
    assert photo_counts(client) == {"Ada": 1}


@pytest.mark.skipif(sys.platform != "linux", reason="other systems allow no such name")
def test_odd_files_cost_only_themselves(mien, client):
    write({"p/Bo/\udce9.pgm": photo(1), "p/Jos\udce9/1.pgm": photo(0)})
    Path("p/Bo/link.jpg").symlink_to("gone")
    assert "Jos\\udce9 is not UTF-8" in mien("enrol", "p", exits=2)
    assert photo_counts(client) == {}
    Path("p/Jos\udce9").rename("p/José")
    assert mien("enrol", "p", "--json", exits=1)["enrolled"] == 2
    link, bo = mien("identify", "p/Bo", "--json", exits=2)
    assert (link["code"], bo["subject"]) == ("unreadable", "Bo")


def test_enrolling_a_spreadsheet(mien, client):
    pair = scene((400, 200), (photo(0), 20, 30, 1), (photo(1), 260, 30, 1))
    table = (
        "\ufeffSubject;Image;Label;Nose X;Nose Y;Expires at;Role\r\n"
        "007;photos\\pair.png;Grace;306,5;94;2099-01-02;\r\n007;gone.jpg;;;;;\r\n"
        "008;photos\\pair.png;;66;94;;stranger\r\n;;;;;;\r\n"
    )
    write({"hr/staff.csv": table, "hr/photos/pair.png": pair})
    assert "unreadable" in mien("enrol", "hr/staff.csv", exits=1)
    assert photo_counts(client) == {"007": 1}
    assert client.subject("007").expires_at.year == 2099
    assert client.identify(photo(1)).label == "Grace"


@pytest.mark.parametrize(
    ("line", "cause"), [("Bo,1.pgm,04/03/2099,", "YYYY-MM-DD"), ("Ada,2.pgm,,B", "differs")]
)
def test_a_bad_line_stops_before_anybody_is_enrolled(mien, client, line, cause):
    write({"1.pgm": photo(0), "s.csv": f"subject,image,expires_at,label\nAda,1.pgm,,A\n{line}"})
    message = mien("enrol", "s.csv", exits=2)
    assert "line 3" in message and cause in message
    assert photo_counts(client) == {}


def test_photos_without_a_name_ask_for_one(mien, client):
    write({"ada/1.pgm": photo(0), "2.pgm": photo(0, 1)})
    assert "--subject" in mien("enrol", "ada", exits=2)
    assert "--subject" in mien("enrol", "2.pgm", exits=2)
    mien("enrol", "--subject", "Ada", "ada", "2.pgm")
    assert photo_counts(client) == {"Ada": 2}


def test_identify_exits_by_its_worst_photo(mien, staff):
    write({"ada.pgm": photo(0), "stranger.pgm": photo(5), "wall.png": blank()})
    assert "match      Ada" in mien("identify", "ada.pgm", "--nose", "46", "64")
    mien("identify", "ada.pgm", "stranger.pgm", exits=1)
    ada, stranger, wall = mien("identify", ".", "--top", "2", "--json", exits=2)
    assert (ada["subject"], len(ada["matches"])) == ("Ada", 2)
    assert (stranger["decision"], wall["code"]) == ("unknown", "no_face")


def test_identify_every_face(mien, staff):
    write({"pair.png": scene((400, 200), (photo(0), 20, 30, 1), (photo(1), 260, 30, 1))})
    rows = mien("identify", "pair.png", "--all-faces").splitlines()[2:]
    assert sorted(row.split()[5] for row in rows) == ["Ada", "Grace"]


def test_verify(mien, staff):
    write({"ada.pgm": photo(0), "alan.pgm": photo(2)})
    assert mien("verify", "ada.pgm", "--subject", "Ada").startswith("match: score")
    assert mien("verify", "ada.pgm", "alan.pgm", "--json", exits=1)["decision"] == "unknown"
    assert "unknown_subject" in mien("verify", "ada.pgm", "--subject", "Bo", exits=2)
    assert "either" in mien("verify", "ada.pgm", exits=2)


def test_reconstruct_from_a_photo_and_from_its_numbers(mien):
    write({"ada.pgm": photo(0)})
    write({"face.json": json.dumps(mien("reconstruct", "ada.pgm", "-o", "a.png", "--json"))})
    mien("reconstruct", "face.json", "-o", "b.png")
    assert Path("a.png").read_bytes() == Path("b.png").read_bytes()
    with Image.open("a.png") as drawn:
        assert min(drawn.size) > 50
    assert "overwrite" in mien("reconstruct", "ada.pgm", "-o", "ada.pgm", exits=2)


def test_managing_subjects(mien, client, staff):
    name = "[bold]:smile:\x1b[2J"
    mien("subjects", "change", "Ada", "--rename", name, "--label", "L", "--disable")
    assert "[bold]:smile:\\x1b[2J" in mien("subjects")
    changed = mien("subjects", "change", name, "--label", "", "--json")
    assert (changed["label"], changed["disabled"]) == (None, True)
    mien("subjects", "export", "Grace", "-o", "grace.zip")
    assert zipfile.is_zipfile("grace.zip")
    face = mien("subjects", "show", "Grace", "--json")["faces"][0]["face_id"]
    mien("subjects", "erase", "Alan", "--face", face, "--yes", exits=2)
    mien("subjects", "erase", "Grace", "--face", face, "--yes")
    mien("subjects", "erase", "Alan", typing="n\n", exits=1)
    mien("subjects", "erase", name, typing="y\n")
    assert {one["subject"]: one["photos"] for one in mien("subjects", "--json")} == {
        "Grace": 3,
        "Alan": 4,
    }


def test_a_wrong_key_or_no_service_exits_with_3(mien):
    write({"p/Ada/1.pgm": photo(0)})
    assert "unknown_key" in mien("enrol", "p", MIEN_API_KEY="wrong", exits=3)
    with socket.socket() as silent:
        silent.bind(("127.0.0.1", 0))
        url = f"http://127.0.0.1:{silent.getsockname()[1]}"
        assert "Is the service running?" in mien("identify", "p", MIEN_URL=url, exits=3)
    assert "http://" in mien("subjects", MIEN_URL=url.removeprefix("http://"), exits=2)
    assert "secret" not in mien("subjects", MIEN_API_KEY="secret\nkey", exits=3)


def test_the_data_folders_key_is_used_for_this_machine_only(mien, server):
    write({"mien-data/admin.key": server.key + "\n"})
    assert mien("subjects", "--json", MIEN_API_KEY=None) == []
    assert remote.local_key("https://mien.example") is None


def test_a_skipped_file_that_looks_like_a_photo_is_named(mien):
    named = ["p/Ada/.2.jpg", "p/Ada/3.CR3", "p/Ada/.old/4.png", "p/Bo/1.jxl"]
    write(dict.fromkeys([*named, "p/Ada/._1.jpg", "p/Ada/notes.txt"], b"\0\5\26"))
    write({"p/Ada/1.pgm": photo(0)})
    lines = mien("enrol", "p").splitlines()
    assert {line.split()[1][:-1] for line in lines if line.startswith("Skipped")} == set(named)
    assert "Skipped p/Bo/1.jxl" in mien("enrol", "--subject", "Bo", "p/Bo", exits=2)


def test_min_face_reaches_the_service(mien):
    write({"ada.pgm": photo(0)})
    for command in (["identify", "ada.pgm"], ["verify", "ada.pgm", "ada.pgm"]):
        assert "no_face" in mien(*command, "--min-face", "2000", exits=2)

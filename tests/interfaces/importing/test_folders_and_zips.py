import io
import random
import zipfile
import zlib

import pytest

from mien_service import images
from mien_service.errors import Invalid
from mien_service.importing import files, zips
from tests.support.faces import blank, photo
from tests.support.files import write, zipped

FLAT = [
    *("Ada Lovelace.jpg", "Ada Lovelace (2).JPG", "Ada Lovelace - Copy (2).png"),
    *("Ada Lovelace copy 2.jpg.jpg", "J. R. Smith.jpeg", "Sam (1041).jpg", "Sam (1042).jpg"),
    *("Jose\u0301.jpg", "José(1).jpg", "Grace/IMG_1.jpg", "Photos/007.jpg", "Picard.jpg"),
]
PEOPLE = {"Ada Lovelace": 4, "José": 2} | dict.fromkeys(
    ["J. R. Smith", "Sam (1041)", "Sam (1042)", "Grace", "007", "Picard"], 1
)


def counts(people):
    return {subject: len(photos) for subject, photos in people.items()}


def test_a_folder_a_zip_and_a_drop_name_people_alike(planned, post_plan, client):
    folder = {f"Staff/{name}": b"photo" for name in [*FLAT, ".DS_Store", "Thumbs.db"]}
    macos = folder | {"Staff/": b"", "__MACOSX/Staff/._Picard.jpg": b"x"}
    windows = {name.replace("/", "\\").replace("e\u0301", "é"): b"photo" for name in folder}
    write(folder | {"macos.zip": zipped(macos, "utf-8"), "WINDOWS.ZIP": zipped(windows, "cp437")})
    write({"bare.zip": zipped(dict.fromkeys(FLAT, b"photo"))})
    for source in ("Staff", "macos.zip", "WINDOWS.ZIP", "bare.zip"):
        assert counts(planned(source)) == PEOPLE, source
    assert counts({one["subject"]: one["photos"] for one in post_plan(folder)["people"]}) == PEOPLE
    assert list(client.subjects()) == []


@pytest.mark.parametrize(
    "name", ["IMG_0042", "DSC00042", "PXL_20260101_1", "20260101_093000", "WhatsApp Image 2026"]
)
def test_a_name_that_a_camera_gave_is_nobodys(planned, name):
    write({f"p/{name}.jpg": b"photo", "p/Ada.jpg": b"photo"})
    assert list(planned("p", exits=1)) == ["Ada"]


def test_names_in_a_code_page_are_never_guessed(mien, planned):
    write({"a.zip": zipped({"Ольга.jpg": b"photo"}, "cp866")})
    message = mien("enrol", "a.zip", exits=2)
    assert "Ольга.jpg (cp866)" in message and "--zip-encoding" in message
    assert list(planned("a.zip", "--zip-encoding", "cp866")) == ["Ольга"]


def test_enrolling_a_zip_costs_only_its_damaged_file_and_resumes(mien, client):
    photos = {"Ada.pgm": photo(0), "Ada (2).pgm": photo(0, 1), "Bo.pgm": photo(1)}
    whole = zipped(photos, method=zipfile.ZIP_STORED)
    write({"a.zip": whole.replace(photo(1)[-40:], bytes(40))})
    assert "damaged" in mien("enrol", "a.zip", exits=1)
    write({"a.zip": whole})
    assert "1 enrolled, 2 already enrolled, 0 rejected" in mien("enrol", "a.zip")
    assert client.identify(photo(1)).subject == "Bo"


def test_a_zip_of_one_persons_photos(mien, planned):
    write({"Ada.zip": zipped({"Ada/1.jpg": b"1", "Ada/2.jpg": b"2"})})
    assert "--subject" in mien("enrol", "Ada.zip", exits=2)
    assert planned("Ada.zip", "--subject", "Ada") == {"Ada": ["1.jpg", "2.jpg"]}


def with_a_password():
    data = bytearray(zipped({"Ada.jpg": b"photo"}))
    data[data.index(b"PK\1\2") + 8] |= 1
    return bytes(data)


@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (lambda: b"not a zip", "not a zip"),
        (lambda: zipped({"notes.txt": b"x"}), "no photos"),
        (lambda: zipped({"../../Ada.jpg": b"x"}), "no photos"),
        (lambda: zipped({"Ada.jpg": b"x"}, method=zipfile.ZIP_LZMA), "another method"),
        (with_a_password, "has a password"),
        (lambda: zipped({f"{n}.jpg": bytes(6 * 10**7) for n in "ab"}), "100 times its size"),
        (lambda: zipped({f"{n}{'a' * 60_000}": b"" for n in range(300)}), "MiB of names"),
    ],
)
def test_an_unusable_zip_names_the_cause(mien, post_plan, make, cause):
    write({"a.zip": (data := make())})
    assert cause in mien("enrol", "a.zip", exits=2)
    assert cause in post_plan(file=data, name="a.zip")["detail"]


def test_a_photo_over_the_limit_is_not_unpacked(mien):
    assert files.MAX_FILE_BYTES == images.MAX_BYTES
    write({"a.zip": zipped({"Ada.jpg": bytes(images.MAX_BYTES + 1)})})
    assert "over the limit" in mien("enrol", "a.zip", "--dry-run", exits=1)


def test_any_damage_to_a_zip_is_a_refusal():
    whole, chance = zipped({"é/Ada.jpg": b"photo" * 9, "Bo.jpg": b"other"}), random.Random(0)
    for _ in range(3000):
        data = bytearray(whole)
        for _ in range(chance.randint(1, 3)):
            data[chance.randrange(len(data))] = chance.randrange(256)
        try:
            for file in zips.files_in_zip("a.zip", io.BytesIO(data)):
                file.span(data)
                assert file.read() in (b"photo" * 9, b"other", b"")
        except (Invalid, OSError):
            pass


@pytest.mark.parametrize("method", [zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED])
def test_a_plan_says_where_each_photo_is_in_the_zip(post_plan, method):
    data = zipped({"Staff/Émile.pgm": photo(0), "Staff/Bo.pgm": photo(1)}, method=method)
    found = {}
    for person in post_plan(file=data, name="a.zip")["people"]:
        span = person["photos"][0]["zipped"]
        packed = data[span["start"] : span["end"]]
        found[person["subject"]] = zlib.decompress(packed, -15) if span["deflated"] else packed
    assert found == {"Émile": photo(0), "Bo": photo(1)}


def test_planning_needs_the_enrol_scope(server, key_for):
    door = server.api(key=key_for("identify"))
    assert door.post("/imports/plan", files={"paths": b"Ada.jpg"}).status_code == 403


def test_checking_faces_finds_bad_photos_and_stores_nothing(mien, client):
    write({"p/Ada.pgm": photo(0), "p/Wall.png": blank()})
    report = mien("enrol", "p", "--check-faces", "--json", exits=1)
    assert [(one["outcome"], one["code"]) for one in report["photos"]] == [
        ("planned", None),
        ("rejected", "no_face"),
    ]
    assert list(client.subjects()) == []


@pytest.mark.parametrize("folder", ["#recycle", "#snapshot", "@Recycle", "$RECYCLE.BIN"])
def test_a_network_drives_bin_is_nobody(planned, folder):
    write({"nas/Ada.jpg": "1", f"nas/{folder}/Bo.jpg": "2"})
    assert list(planned("nas")) == ["Ada"]

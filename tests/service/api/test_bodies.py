import base64
import io
import os
from urllib.parse import quote

import pytest
from PIL import Image

from tests.support.api import ok, refusal
from tests.support.faces import photo, saved

JSON = {"Content-Type": "application/json"}
FORM = {"Content-Type": "multipart/form-data; boundary=b"}


@pytest.mark.parametrize(
    ("fields", "expected"),
    [
        ({"image": b""}, (422, "bad_image")),
        ({"image": b"Just text"}, (415, "unsupported_image")),
        ({"image": "photo.jpg"}, (422, "bad_image")),
        ({"nose_x": 40}, (422, "bad_hint")),
        ({"nose_x": 40, "nose_y": 400}, (422, "bad_hint")),
        ({"nose_x": "nan", "nose_y": 40}, (422, "bad_hint")),
        ({"top": 11}, (422, "invalid_request")),
        ({"cues": ","}, (422, "invalid_request")),
        ({"collection": "a\0b"}, (422, "invalid_request")),
        ({"model": "nothing-1"}, (409, "model_not_served")),
    ],
)
def test_a_bad_field_is_named(server, fields, expected):
    assert refusal(server.api().upload("/identify", **{"image": photo(0), **fields})) == expected


@pytest.mark.parametrize(
    ("headers", "content"),
    [
        (JSON, b""),
        (JSON, b"[]"),
        (JSON, b'{"image": NaN}'),
        (JSON, b'{"image": "\\ud800"}'),
        (JSON, b"[" * 10_000),
        (FORM, b"nonsense"),
        (FORM, b"--b\r\nContent-Disposition: form-data\r\n\r\nx\r\n--b--"),
        ({"Content-Type": "multipart/form-data"}, b""),
        ({"Content-Type": "application/x-www-form-urlencoded"}, b"\xff\xd8"),
        ({"Content-Type": "application/octet-stream"}, b"neither"),
    ],
    ids=lambda value: repr(value)[:30],
)
def test_a_malformed_body_is_refused(server, headers, content):
    reply = server.api().post("/identify", headers=headers, content=content)
    assert refusal(reply) == (422, "invalid_request")


@pytest.mark.parametrize("subject", ["", " ", "a\0b", "x" * 201])
def test_a_bad_name_stores_nothing(api, subject):
    assert refusal(api.enrol(subject, photo(0))) == (422, "invalid_request")
    assert api.names() == []


def test_hints_must_pair_with_photos(api):
    assert refusal(api.enrol("Ada", photo(0), noses=[None, None])) == (422, "bad_hint")
    assert refusal(api.enrol("Ada", photo(0), noses=[[1]])) == (422, "bad_hint")
    image = base64.b64encode(photo(0)).decode()
    ok(api.post("/enrol", json={"subject": "Ada", "images": [image], "noses": [[46.5, 66]]}))


def test_no_upload_touches_the_temp_folder(server):
    touched = server.temp_dir.stat().st_mtime_ns
    opened = []

    def body():
        yield b'--b\r\nContent-Disposition: form-data; name="image"; filename="x"\r\n\r\n'
        yield os.urandom(30 * 2**20)
        opened.extend(file.path for file in server.process.open_files())
        yield b"\r\n--b--\r\n"

    assert refusal(server.api().post("/identify", headers=FORM, content=body()))[0] == 415
    assert not [path for path in opened if path.startswith(str(server.temp_dir))]
    assert server.temp_dir.stat().st_mtime_ns == touched


def test_unknown_routes_get_problems_too(server):
    assert refusal(server.api().get("/nowhere")) == (404, "not_found")
    assert refusal(server.api().get("/identify")) == (405, "method_not_allowed")


def form(*parts):
    opening = b"--b\r\nContent-Disposition: form-data; "
    return (
        b"".join(opening + head + b"\r\n\r\n" + data + b"\r\n" for head, data in parts) + b"--b--"
    )


def test_a_forms_text_is_read_as_declared_and_never_guessed(api):
    name, file = "José".encode("latin-1"), (b'name="images"; filename="\xe9.pgm"', photo(0))
    guessed = api.post("/enrol", headers=FORM, content=form((b'name="subject"', name), file))
    assert refusal(guessed) == (422, "invalid_request")
    declared = b"name=subject\r\nContent-Type: text/plain; charset=ISO-8859-1"
    ok(api.post("/enrol", headers=FORM, content=form((declared, name), file)))
    assert api.names() == ["José"]


def test_a_form_that_is_cut_short_stores_nothing(api):
    whole = form((b'name="subject"', b"Ada"), (b'name="images"; filename="a"', photo(0)))
    assert refusal(api.post("/enrol", headers=FORM, content=whole[:-8])) == (422, "invalid_request")
    assert api.names() == []


@pytest.mark.parametrize("kind", ["image/jpeg", "Image/PNG; a=b", "application/octet-stream"])
def test_a_photo_may_be_the_whole_body(api, kind):
    def post(path, **query):
        return ok(api.post(path, params=query, content=photo(0), headers={"Content-Type": kind}))

    assert len(post("/enrol", subject="Ada", noses="[[46, 66]]")["accepted"]) == 1
    assert post("/identify", top=1)["subject"] == "Ada"
    assert post("/verify", subject="Ada")["decision"] == "match"
    assert len(post("/analyse")["faces"]) == 1
    assert len(post("/api/v1/recognition/recognize")["result"]) == 1


def test_a_compreface_example_may_be_the_whole_body(server, collection):
    key = {"name": "Trainer", "scopes": ["enrol"], "collection": collection}
    trainer = server.api(key=ok(server.api().post("/keys", json=key))["key"])
    request = {"content": photo(0), "headers": {"Content-Type": "image/jpeg"}}
    ok(trainer.post("/api/v1/recognition/faces", params={"subject": "Ada"}, **request))
    assert trainer.names() == ["Ada"]


@pytest.mark.parametrize("kind", ["JPEG", "PNG", "WEBP", "TIFF", "BMP", "GIF", "PPM"])
@pytest.mark.parametrize("encode", [bytes, base64.b64encode])
def test_a_part_needs_no_file_name(server, kind, encode):
    data = encode(saved(Image.open(io.BytesIO(photo(0))), kind))
    reply = server.api().post("/analyse", headers=FORM, content=form((b'name="image"', data)))
    assert len(ok(reply)["faces"]) == 1


def test_base64_may_be_unpadded_url_safe_or_escaped(server):
    data = photo(0) + b"\xfb\xff\xfe" + bytes((1 - len(photo(0))) % 3)
    plain, safe = (code(data).decode() for code in (base64.b64encode, base64.urlsafe_b64encode))
    assert plain.endswith("==") and plain != safe
    for image in (plain.rstrip("="), safe, safe.rstrip("="), f"data:;base64,{quote(plain, '')}"):
        for body in ({"json": {"image": image}}, {"data": {"image": image}}):
            assert len(ok(server.api().post("/analyse", **body))["faces"]) == 1


@pytest.mark.parametrize(
    "path", ["/identifications", "/subjects", "/audit", "/keys", "/models", "/collections"]
)
def test_a_list_refuses_a_filter_that_it_does_not_know(server, path):
    reply = server.api().get(path, params={"employee": 1})
    assert refusal(reply) == (422, "invalid_request")
    assert "'employee'" in reply.json()["detail"]
    assert "items" in ok(server.api().get(path, params={"collection": "default", "limit": 1000}))

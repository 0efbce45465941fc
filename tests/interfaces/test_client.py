import io
import subprocess
import sys
import zipfile
from datetime import UTC, datetime

import httpx
import numpy as np
import pytest

from mien_service.client import Client, ServiceError, batches, connection
from mien_service.client.connection import Connection
from mien_service.schemas.subjects import Accepted, Enrolment
from tests.support.faces import blank, photo, scene, variant


def test_identify_verify_and_read_back(client, staff, tmp_path):
    (file := tmp_path / "door.pgm").write_bytes(photo(1, 0))
    result = client.identify(file, top=2, cues=["grey", "shape"], nose=np.array([46, 64]))
    assert (result.subject, len(result.matches)) == ("Grace", 2)
    assert set(result.matches[0].cues) == {"grey", "shape"}
    assert client.identification(result.id) == result
    assert [entry.id for entry in client.identifications(subject="Grace")] == [result.id]
    assert client.verify(str(file), subject="Grace").decision == "match"
    assert client.verify(file, other_image=photo(2), other_nose=(46, 64)).decision == "unknown"


def test_analyse_and_reconstruct(client):
    assert len(client.analyse(photo(0)).faces) == 1
    coded = client.reconstruct(photo(0))
    assert client.reconstruct(coded.parameters).image == coded.image
    assert coded.model in [version.name for version in client.models()]


def test_managing_a_subject(client):
    expiry = datetime(2099, 1, 2, tzinfo=UTC)
    enrolled = client.enrol("Ada", [photo(0, 0), photo(0, 1)], label="A", expires_at=expiry)
    changed = client.change_subject(enrolled.subject_id, label=None, disabled=True)
    assert (changed.label, changed.disabled, changed.expires_at) == (None, True, expiry)
    archive = zipfile.ZipFile(io.BytesIO(client.export_subject(enrolled.subject_id)))
    assert "subject.json" in archive.namelist()
    client.erase_face(enrolled.accepted[0].face_id)
    assert [face.face_id for face in client.subject("Ada").faces] == [enrolled.accepted[1].face_id]


def test_a_blank_name_or_an_odd_id_reaches_nobody(client, staff):
    for attempt in (lambda: client.subject(" "), lambda: client.erase_subject("../collections/x")):
        with pytest.raises(ServiceError) as caught:
            attempt()
        assert caught.value.status == 404


def test_a_large_enrolment_is_split_and_keeps_its_numbering(client):
    images = [b"junk"] * 50 + [variant(photo(0), number) for number in range(3)] + [blank()]
    enrolment = client.enrol("Ada", images, [None] * 50 + [(46, 64)] * 4)
    assert [one.index for one in enrolment.accepted] == [50, 51, 52]
    assert [one.index for one in enrolment.rejected] == [*range(50), 53]
    assert "images[53]" in enrolment.rejected[-1].detail


def test_a_hint_stays_with_its_photo_across_requests(client, monkeypatch):
    monkeypatch.setattr(batches, "BATCH_BYTES", 1)
    pair = scene((400, 200), (photo(0, 1), 20, 30, 1), (photo(1), 260, 30, 1))
    enrolment = client.enrol("Ada", [photo(0), pair], [None, (66, 94)])
    assert enrolment.accepted[1].face.box[2] < 130


def test_no_usable_photo_is_an_error_with_every_verdict(client):
    with pytest.raises(ServiceError) as caught:
        client.enrol("Ada", [blank(), b""])
    assert [one.code for one in caught.value.facts["rejected"]] == ["no_face", "bad_image"]
    assert list(client.subjects()) == []


def test_requests_shrink_to_what_a_proxy_takes():
    images = [bytes(size) for size in (4, 4, 4, 20, 4)]

    def send(batch):
        if sum(len(images[index]) for index in batch) > 10:
            raise ServiceError("unexpected_reply", "Too large.", 413)
        accepted = [Accepted(index=i, face_id=f"face {index}") for i, index in enumerate(batch)]
        return Enrolment(subject="Ada", subject_id="1", accepted=accepted, rejected=[])

    enrolment = batches.enrol_in_batches(images, send)
    assert [(one.index, one.face_id) for one in enrolment.accepted] == [
        (index, f"face {index}") for index in (0, 1, 2, 4)
    ]
    assert [(one.index, one.code) for one in enrolment.rejected] == [(3, "too_large")]


def answering(*responses, retry_seconds=60):
    replies = iter(responses)
    transport = httpx.MockTransport(lambda request: next(replies))
    return Connection(httpx.Client(base_url="http://127.0.0.1", transport=transport), retry_seconds)


def overloaded(seconds):
    problem = {"status": 503, "title": "", "code": "overloaded", "detail": "Busy."}
    return httpx.Response(503, json=problem, headers={"Retry-After": str(seconds)})


def test_overload_is_waited_out_for_a_bounded_time(monkeypatch):
    monkeypatch.setattr(connection.time, "sleep", (pauses := []).append)
    assert answering(overloaded(2), overloaded(5), httpx.Response(204)).send("GET", "/").is_success
    with pytest.raises(ServiceError, match="Busy"):
        answering(overloaded(90)).send("GET", "/")
    assert pauses == [2, 5]


@pytest.mark.parametrize("status", [200, 302, 502])
def test_another_server_is_named_as_such(status):
    with pytest.raises(ServiceError) as caught:
        answering(httpx.Response(status, html="<p>Hello")).ask(Enrolment, "GET", "/")
    assert (caught.value.code, caught.value.status) == ("unexpected_reply", status)


def test_the_address_and_key_default_to_the_environment(server, collection, monkeypatch):
    monkeypatch.setenv("MIEN_URL", server.url)
    monkeypatch.setenv("MIEN_API_KEY", server.key)
    with Client(collection=collection) as client:
        assert list(client.subjects()) == []


@pytest.mark.parametrize(
    ("module", "heavy"),
    [
        ("client", {"numpy", "fastapi", "sqlalchemy"}),
        ("cli", {"numpy", "fastapi", "sqlalchemy", "httpx", "pydantic", "rich", "PIL"}),
    ],
)
def test_importing_loads_nothing_heavy(module, heavy):
    script = f"import sys, mien_service.{module}; print(*sys.modules)"
    assert not heavy & set(
        subprocess.check_output([sys.executable, "-c", script], text=True).split()
    )

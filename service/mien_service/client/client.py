"""The service's routes as methods."""

import os
import ssl
from collections.abc import Iterator, Sequence
from datetime import datetime
from typing import Self, TypedDict, Unpack
from urllib.parse import quote

import httpx
from pydantic_core import to_jsonable_python

from mien_models.matching.decision import Decision
from mien_service.client.batches import ImageSource, enrol_in_batches, read
from mien_service.client.connection import DEFAULT_URL, Connection, ServiceError, given, open_http
from mien_service.schemas.admin import Version
from mien_service.schemas.faces import Analysis, Length, Mode, Parameters, Reconstruction
from mien_service.schemas.fields import Page, Point
from mien_service.schemas.identifications import Identification, IdentificationEntry, Verification
from mien_service.schemas.subjects import Enrolment, Subject, SubjectWithFaces


class FaceOptions(TypedDict, total=False):
    nose: Point | None
    min_face: float | None
    model: str | None


class ProbeOptions(FaceOptions, total=False):
    cues: Sequence[str] | None
    max_fpir: float | None


class Details(TypedDict, total=False):
    label: str | None
    consent: str | None
    expires_at: datetime | None


class Changes(Details, total=False):
    subject: str
    disabled: bool


class Client:
    """Threads may share one. Every refusal is a `ServiceError`.

    `url` and `key` default to `MIEN_URL` and `MIEN_API_KEY`. `patience` is how many seconds a
    call keeps trying while the service is starting or overloaded.
    """

    def __init__(
        self,
        url: str | None = None,
        key: str | None = None,
        *,
        collection: str | None = None,
        timeout: float = 120,
        patience: float = 60,
        tls: ssl.SSLContext | None = None,
    ) -> None:
        self.collection = collection
        address = httpx.URL(url or os.environ.get("MIEN_URL") or DEFAULT_URL)
        if address.scheme not in ("http", "https") or (address.port or 0) > 65535:
            raise httpx.InvalidURL(f"The address must look like {DEFAULT_URL}.")
        key = (key or os.environ.get("MIEN_API_KEY", "")).strip()
        if not key.isprintable():  # httpx would quote the key in its error.
            raise ServiceError("unknown_key", "The key holds a line break or a control character.")
        self._connection = Connection(open_http(address, key, timeout, tls), patience)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._connection.http.close()

    def enrol(
        self,
        subject: str,
        images: Sequence[ImageSource],
        noses: Sequence[Point | None] | None = None,
        *,
        force: bool = False,
        **details: Unpack[Details],
    ) -> Enrolment:
        """Add any number of photos. If none is usable, the error's facts hold `rejected`."""
        if isinstance(images, str | bytes):
            raise TypeError("Give a list of images.")
        if noses is not None and len(noses) != len(images):
            raise ValueError("Give a nose, or None, for each image.")

        def send(batch: range) -> Enrolment:
            fields = {
                "subject": subject,
                "collection": self.collection,
                "images": [read(images[index]) for index in batch],
                "noses": [noses[index] for index in batch] if noses else None,
                "force": force or None,
            }
            return self._connection.submit(Enrolment, "/enrol", {**fields, **details})

        return enrol_in_batches(images, send)

    def identify(
        self,
        image: ImageSource,
        *,
        top: int = 3,
        all_faces: bool = False,
        **options: Unpack[ProbeOptions],
    ) -> Identification:
        fields = self._fields(image, options) | {"top": top, "all_faces": all_faces}
        return self._connection.submit(Identification, "/identify", fields)

    def verify(
        self,
        image: ImageSource,
        *,
        subject: str | None = None,
        other_image: ImageSource | None = None,
        other_nose: Point | None = None,
        **options: Unpack[ProbeOptions],
    ) -> Verification:
        """Compare a face with an enrolled subject, or with the face in another photo."""
        fields = self._fields(image, options) | {"subject": subject}
        if other_image is not None:
            fields |= {"other_image": read(other_image), **_hint("other_nose", other_nose)}
        return self._connection.submit(Verification, "/verify", fields)

    def analyse(self, image: ImageSource, **options: Unpack[FaceOptions]) -> Analysis:
        return self._connection.submit(Analysis, "/analyse", self._fields(image, options))

    def reconstruct(
        self,
        source: ImageSource | Parameters,
        mode: Mode = "coded",
        *,
        length: Length = "short",
        **options: Unpack[FaceOptions],
    ) -> Reconstruction:
        """Redraw the face in a photo, or the one that earlier parameters describe."""
        fields = self._fields(source, options) | {"mode": mode, "length": length}
        return self._connection.submit(Reconstruction, "/reconstruct", fields)

    def identification(self, result_id: str) -> Identification:
        return self._connection.ask(Identification, "GET", _path("identifications", result_id))

    def identifications(
        self,
        *,
        since: datetime | None = None,
        until: datetime | None = None,
        subject: str | None = None,
        key_id: str | None = None,
        decision: Decision | None = None,
    ) -> Iterator[IdentificationEntry]:
        query = given(since=since, until=until, subject=subject, key_id=key_id, decision=decision)
        page = Page[IdentificationEntry]
        return self._connection.pages(page, "/identifications", **query, **self._scope)

    def subjects(self, search: str | None = None) -> Iterator[Subject]:
        return self._connection.pages(Page[Subject], "/subjects", search=search, **self._scope)

    def subject(self, name: str) -> SubjectWithFaces:
        """The subject with this name. The methods below take its `subject_id`."""
        named = self._connection.pages(Page[Subject], "/subjects", subject=name, **self._scope)
        # The service ignores a blank filter, and would list everybody.
        if not name.strip() or (found := next(named, None)) is None:
            raise ServiceError("unknown_subject", f"There is no subject {name!r}.", 404)
        path = _path("subjects", found.subject_id)
        return self._connection.ask(SubjectWithFaces, "GET", path, params=self._scope)

    def create_subject(self, subject: str, **details: Unpack[Details]) -> Subject:
        """A subject with no photos yet."""
        body = to_jsonable_python({"subject": subject, **self._scope, **details})
        return self._connection.ask(Subject, "POST", "/subjects", json=body)

    def change_subject(self, subject_id: str, **changes: Unpack[Changes]) -> Subject:
        """Only what is given changes. None clears a label, a consent note or an expiry."""
        path, body = _path("subjects", subject_id), to_jsonable_python(changes)
        return self._connection.ask(Subject, "PATCH", path, params=self._scope, json=body)

    def export_subject(self, subject_id: str) -> bytes:
        """A zip file of everything stored about the subject."""
        path = _path("subjects", subject_id, "export")
        return self._connection.send("GET", path, params=self._scope).content

    def erase_subject(self, subject_id: str) -> None:
        self._connection.send("DELETE", _path("subjects", subject_id), params=self._scope)

    def erase_face(self, face_id: str) -> None:
        self._connection.send("DELETE", _path("faces", face_id), params=self._scope)

    def models(self) -> Iterator[Version]:
        return self._connection.pages(Page[Version], "/models")

    @property
    def _scope(self) -> dict[str, str]:
        return given(collection=self.collection)

    def _fields(self, source: ImageSource | Parameters, options: FaceOptions) -> dict[str, object]:
        fields: dict[str, object] = {**options, **self._scope, **_hint("nose", options.get("nose"))}
        fields.pop("nose", None)
        if isinstance(cues := fields.get("cues"), list | tuple):
            fields["cues"] = ",".join(cues)
        if isinstance(source, Parameters):
            return fields | {"parameters": source}
        return fields | {"image": read(source)}


def _hint(name: str, point: Point | None) -> dict[str, float]:
    return {} if point is None else {f"{name}_x": float(point[0]), f"{name}_y": float(point[1])}


def _path(*segments: str) -> str:
    """An id stays one segment, whatever it holds."""
    return "".join("/" + quote(segment, safe="").replace(".", "%2E") for segment in segments)

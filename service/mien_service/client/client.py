"""The service's routes as methods."""

import os
import ssl
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Self, Unpack

import httpx
from pydantic_core import to_json, to_jsonable_python

from mien_service.client.activity import Activity
from mien_service.client.administration import Administration
from mien_service.client.batches import ImageSource, enrol_in_batches, read
from mien_service.client.connection import (
    DEFAULT_URL,
    Connection,
    ServiceError,
    given,
    open_http,
    path_of,
)
from mien_service.client.doors import Doors
from mien_service.client.options import (
    Changes,
    Details,
    FaceOptions,
    ProbeOptions,
    ResultFilters,
    WatchOptions,
)
from mien_service.client.watching import Watch
from mien_service.domain.reconstruction import Length, Mode
from mien_service.schemas.faces import Analysis, Parameters, Reconstruction
from mien_service.schemas.fields import Page, Point
from mien_service.schemas.identifications import Identification, IdentificationEntry, Verification
from mien_service.schemas.models import Version
from mien_service.schemas.plans import Choice, Plan
from mien_service.schemas.subjects import Duplicate, Enrolment, Subject, SubjectWithFaces


class Client(Activity):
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
        self._tls = tls
        self.admin = Administration(self._connection)
        self.doors = Doors(self._connection, collection)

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
        subject_id: str | None = None,
        force: bool = False,
        unique: bool = False,
        dry_run: bool = False,
        **details: Unpack[Details],
    ) -> Enrolment:
        """Add any number of photos. If none is usable, the error's facts hold `rejected`.

        With `subject_id`, they go to that subject, whatever their name is by now.
        """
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
                "subject_id": subject_id,
                "force": force or None,
                "unique": unique or None,
                "dry_run": dry_run or None,
            }
            return self._connection.submit(Enrolment, "/enrol", {**fields, **details})

        return enrol_in_batches(images, send)

    def import_people(
        self,
        people: Iterable[Mapping[str, object]],
        *,
        allow: Sequence[Choice] = (),
        sync: bool = False,
        dry_run: bool = False,
    ) -> Plan:
        """Make a list's changes. The plan says which photos are left for you to `enrol`."""
        listing = b"".join(to_json(person) + b"\n" for person in people)
        fields = given(allow=",".join(allow), sync=sync, dry_run=dry_run, **self._scope)
        # Many changes are made in many transactions, which may take minutes.
        timeout = httpx.Timeout(self._connection.http.timeout.connect, read=None)
        form = {"data": fields, "files": {"file": listing}, "timeout": timeout}
        return self._connection.ask(Plan, "POST", "/imports", **form)

    def identify(
        self,
        image: ImageSource | Sequence[ImageSource] | None = None,
        *,
        video: ImageSource | None = None,
        top: int = 3,
        all_faces: bool = False,
        **options: Unpack[ProbeOptions],
    ) -> Identification:
        """One photo, a list of frames of one visit, or a short `video` of one."""
        fields = _probe(image, video) | self._fields(options) | {"top": top, "all_faces": all_faces}
        return self._connection.submit(Identification, "/identify", fields)

    def verify(
        self,
        image: ImageSource | Sequence[ImageSource] | None = None,
        *,
        video: ImageSource | None = None,
        subject: str | None = None,
        other_image: ImageSource | None = None,
        other_nose: Point | None = None,
        **options: Unpack[ProbeOptions],
    ) -> Verification:
        """Compare a face with an enrolled subject, or with the face in another photo."""
        fields = _probe(image, video) | self._fields(options) | {"subject": subject}
        if other_image is not None:
            fields |= {"other_image": read(other_image), **_hint("other_nose", other_nose)}
        return self._connection.submit(Verification, "/verify", fields)

    def watch(self, **options: Unpack[WatchOptions]) -> Watch:
        """A connection for one camera's frames. Use it in a `with` block."""
        query = given(**options, **self._scope)
        return Watch(self._connection.http.build_request("GET", "/watch", params=query), self._tls)

    def analyse(self, image: ImageSource, **options: Unpack[FaceOptions]) -> Analysis:
        fields = self._fields(options) | {"image": read(image)}
        return self._connection.submit(Analysis, "/analyse", fields)

    def reconstruct(
        self,
        source: ImageSource | Parameters,
        mode: Mode = "coded",
        *,
        length: Length = "short",
        **options: Unpack[FaceOptions],
    ) -> Reconstruction:
        """Redraw the face in a photo, or the one that earlier parameters describe."""
        fields = self._fields(options) | {"mode": mode, "length": length}
        fields |= {"parameters": source} if isinstance(source, Parameters) else _probe(source)
        return self._connection.submit(Reconstruction, "/reconstruct", fields)

    def identification(self, result_id: str) -> Identification:
        return self._connection.ask(Identification, "GET", path_of("identifications", result_id))

    def identifications(self, **filters: Unpack[ResultFilters]) -> Iterator[IdentificationEntry]:
        page = Page[IdentificationEntry]
        return self._connection.pages(page, "/identifications", **filters, **self._scope)

    def subjects(self, search: str | None = None) -> Iterator[Subject]:
        return self._connection.pages(Page[Subject], "/subjects", search=search, **self._scope)

    def subject(self, name: str) -> SubjectWithFaces:
        """The subject with this name. The methods below take its `subject_id`."""
        named = self._connection.pages(Page[Subject], "/subjects", subject=name, **self._scope)
        # The service ignores a blank filter, and would list everybody.
        if not name.strip() or (found := next(named, None)) is None:
            raise ServiceError("unknown_subject", f"There is no subject {name!r}.", 404)
        path = path_of("subjects", found.subject_id)
        return self._connection.ask(SubjectWithFaces, "GET", path, params=self._scope)

    def create_subject(self, subject: str, **details: Unpack[Details]) -> Subject:
        """A subject with no photos yet."""
        body = to_jsonable_python({"subject": subject, **self._scope, **details})
        return self._connection.ask(Subject, "POST", "/subjects", json=body)

    def change_subject(self, subject_id: str, **changes: Unpack[Changes]) -> Subject:
        """Only what is given changes. None clears a label, a note, groups or a date."""
        path, body = path_of("subjects", subject_id), to_jsonable_python(changes)
        return self._connection.ask(Subject, "PATCH", path, params=self._scope, json=body)

    def merge_subject(self, subject_id: str, into: str, *, force: bool = False) -> SubjectWithFaces:
        """Move a subject's photos and arrivals to the one with the id `into`, and remove it."""
        path, body = path_of("subjects", subject_id, "merge"), {"into": into, "force": force}
        return self._connection.ask(SubjectWithFaces, "POST", path, params=self._scope, json=body)

    def duplicates(self) -> Iterator[Duplicate]:
        """Pairs of subjects that may be one person."""
        return self._connection.pages(Page[Duplicate], "/subjects/duplicates", **self._scope)

    def export_subject(self, subject_id: str) -> bytes:
        """A zip file of everything stored about the subject."""
        path = path_of("subjects", subject_id, "export")
        return self._connection.send("GET", path, params=self._scope).content

    def erase_subject(self, subject_id: str) -> None:
        self._connection.send("DELETE", path_of("subjects", subject_id), params=self._scope)

    def erase_face(self, face_id: str) -> None:
        self._connection.send("DELETE", path_of("faces", face_id), params=self._scope)

    def models(self) -> Iterator[Version]:
        return self._connection.pages(Page[Version], "/models")

    @property
    def _scope(self) -> dict[str, str]:
        return given(collection=self.collection)

    def _fields(self, options: FaceOptions) -> dict[str, object]:
        fields: dict[str, object] = {**options, **self._scope, **_hint("nose", options.get("nose"))}
        fields.pop("nose", None)
        if isinstance(cues := fields.get("cues"), list | tuple):
            fields["cues"] = ",".join(cues)
        return fields


def _probe(
    image: ImageSource | Sequence[ImageSource] | None, video: ImageSource | None = None
) -> dict[str, object]:
    fields: dict[str, object] = {} if video is None else {"video": read(video)}
    if isinstance(image, bytes | str | os.PathLike):
        fields["image"] = read(image)
    elif image:
        fields["images"] = [read(frame) for frame in image]
    return fields


def _hint(name: str, point: Point | None) -> dict[str, float]:
    return {} if point is None else {f"{name}_x": float(point[0]), f"{name}_y": float(point[1])}

"""Adding photos to a subject: read each, check them together, then store all or nothing."""

import hashlib
import threading
from contextlib import nullcontext, suppress
from dataclasses import dataclass, field

import sqlalchemy as sa

from mien_models.matching.decision import threshold
from mien_models.matching.search import RankedSubject, Search
from mien_service.domain.subjects import SubjectRecord
from mien_service.errors import Invalid, Unavailable
from mien_service.inference.jobs import Enrol, FindLookalikes, FindOutsiders, Upload
from mien_service.inference.results import ReferencePhoto
from mien_service.operations.call import Call
from mien_service.operations.derivation import derive
from mien_service.operations.subjects import details_of, existing
from mien_service.schemas.faces import FoundFace
from mien_service.schemas.subjects import Accepted, Enrolment, EnrolRequest, Rejected
from mien_service.storage import changes, collections, faces, subjects, templates, versions
from mien_service.storage.templates import StoredTemplate
from mien_service.workers.worker import Worker

_ONE_AT_A_TIME = threading.Lock()
"""Held from the search for a `unique` face until it is stored, so that the next search finds it."""


@dataclass
class _Photo:
    upload: Upload
    reference: ReferencePhoto | None = None
    refusal: Invalid | None = None
    templates: dict[str, StoredTemplate | None] = field(default_factory=dict)
    """By version."""


class _Overtaken(Exception):
    """Something that the enrolment relied on changed before it could be stored."""


def enrol(call: Call, request: EnrolRequest) -> Enrolment:
    if request.force:
        call.require("admin")
    with call.service.database.read() as connection:
        subject = _enrolled(call, connection, request)
    collection = subject.collection if subject else call.collection(request.collection)
    settings = call.service.cache.current().settings_of(collection)
    details_of(request, settings.zone)  # Refused before any photo is read, and in a dry run too.
    digests = [hashlib.sha256(image).hexdigest() for image in request.images]
    photos: dict[str, _Photo] = {}
    for index, (digest, image) in enumerate(zip(digests, request.images, strict=True)):
        hint = request.noses[index] if request.noses else None
        photos.setdefault(digest, _Photo(Upload(f"images[{index}]", image, hint)))
    search = Search(collection, settings.max_fpir)
    while True:
        with call.worker(request.model) as worker:
            had_photos = _examine(call, worker, request, search, photos)
        if not request.dry_run:
            _derive_for_other_versions(call, photos)
        with _ONE_AT_A_TIME if request.unique else nullcontext():
            if request.unique:
                _refuse_known_faces(call, request, search, photos)
            rejected = _rejections([photos[digest] for digest in digests])
            if request.dry_run:
                with call.service.database.read() as connection:
                    subject = _enrolled(call, connection, request)
                    face_ids = faces.by_digest(connection, subject.subject_id) if subject else {}
                new = photos.keys() - face_ids
                break
            try:
                with call.service.write() as connection:
                    subject, new = _store(call, connection, request, had_photos, photos)
                    face_ids = faces.by_digest(connection, subject.subject_id)
                break
            except _Overtaken:
                call.service.cache.refresh()
    name = subject.subject if subject else str(request.subject)
    subject_id = subject.subject_id if subject else None
    accepted = [
        _acceptance(index, face_ids.get(digest), photos[digest].reference, subject_id, search)
        if digest in new and digests.index(digest) == index
        else Accepted(index=index, face_id=face_ids.get(digest), duplicate=True)
        for index, digest in enumerate(digests)
        if photos[digest].refusal is None
    ]
    return Enrolment(subject=name, subject_id=subject_id, accepted=accepted, rejected=rejected)


def _enrolled(call: Call, connection: sa.Connection, request: EnrolRequest) -> SubjectRecord | None:
    if request.subject_id is not None:
        return existing(connection, request.subject_id, call.reach(request.collection))
    return subjects.by_name(connection, str(request.subject), call.collection(request.collection))


def _examine(
    call: Call, worker: Worker, request: EnrolRequest, search: Search, photos: dict[str, _Photo]
) -> bool:
    """Give each new photo a reference or a refusal. Says whether the subject has stored ones."""
    model = worker.version.name
    with call.service.database.read() as connection:
        subject = _enrolled(call, connection, request)
        stored = faces.by_digest(connection, subject.subject_id) if subject else {}
        known = templates.of_subject(connection, model, subject.subject_id) if subject else []
    read: list[tuple[_Photo, ReferencePhoto]] = []
    for digest, photo in photos.items():
        if digest in stored or photo.refusal:
            continue
        try:
            head = call.service.cache.current().head
            photo.reference = worker.run(Enrol(photo.upload, search, head))
        except Invalid as refusal:
            photo.refusal = refusal.with_traceback(None)
        else:
            photo.templates = {model: photo.reference.template}
            read.append((photo, photo.reference))
    known = [] if request.force else known
    if read and len(read) + len(known) > 1:
        new = [reference.template.template for _, reference in read]
        for index in worker.run(FindOutsiders(new, known)):
            outsider = read[index][0]
            detail = f"{outsider.upload.name} shows another person than the subject's other photos."
            advice = " If their appearance has changed, an administrator can force it." * bool(
                known
            )
            outsider.refusal = Invalid("other_person", detail + advice)
    return bool(stored)


def _refuse_known_faces(
    call: Call, request: EnrolRequest, search: Search, photos: dict[str, _Photo]
) -> None:
    """The new photos show one person by now, so a match of any of them refuses them all."""
    new = [photo for photo in photos.values() if photo.reference and not photo.refusal]
    with call.service.database.read() as connection:
        subject = _enrolled(call, connection, request)
    with call.worker(request.model) as worker:
        made = filter(None, (photo.templates.get(worker.version.name) for photo in new))
        head = call.service.cache.current().head
        found = worker.run(FindLookalikes([one.template for one in made], search, head))
    if other := _other_match(found, subject.subject_id if subject else None, search):
        for photo in new:
            detail = f"{photo.upload.name} shows somebody enrolled under another name."
            photo.refusal = Invalid("known_face", detail, also_enrolled_as=other)


def _other_match(found: list[RankedSubject], subject_id: str | None, search: Search) -> str | None:
    bar = threshold(search.max_fpir)
    return next(
        (one.subject for one in found if one.score >= bar and one.subject_id != subject_id), None
    )


def _rejections(photos: list[_Photo]) -> list[Rejected]:
    rejected = [
        Rejected(index=index, code=refusal.code, detail=refusal.detail, **refusal.facts)
        for index, photo in enumerate(photos)
        if (refusal := photo.refusal)
    ]
    if len(rejected) == len(photos):
        detail = f"No photo could be enrolled. {rejected[0].detail}"
        raise Invalid(rejected[0].code, detail, rejected=[each.model_dump() for each in rejected])
    return rejected


def _derive_for_other_versions(call: Call, photos: dict[str, _Photo]) -> None:
    """Only the active version is waited for. Any other that cannot keep up catches up later."""
    for version in call.service.cache.current().served:
        needed = version.state == "active"
        excused = () if needed else (Unavailable,)
        with call.service.workers.using(version) as worker, suppress(*excused):
            if not (needed or worker.ready):
                continue
            for photo in photos.values():
                if photo.reference and not photo.refusal and version.name not in photo.templates:
                    photo.templates[version.name] = derive(worker, photo.reference.crop)


def _store(
    call: Call,
    connection: sa.Connection,
    request: EnrolRequest,
    had_photos: bool,
    photos: dict[str, _Photo],
) -> tuple[SubjectRecord, set[str]]:
    """Returns the subject and the digests of the photos that were new."""
    subject = _enrolled(call, connection, request)
    collection = subject.collection if subject else call.collection(request.collection)
    details = details_of(request, collections.settings_of(connection, collection).zone, subject)
    if subject:
        subject_id, details = subject.subject_id, subjects.differences(subject, details)
        subjects.change(connection, subject_id, **details)
    else:
        subject_id = subjects.add(connection, str(request.subject), collection, **details)
    stored = faces.by_digest(connection, subject_id)
    new = {d: photo for d, photo in photos.items() if d not in stored and not photo.refusal}
    if stored and new and not had_photos:
        raise _Overtaken  # Somebody was enrolled under this name meanwhile: compare with them.
    face_ids = {}
    for digest, photo in new.items():
        if photo.reference is None:
            raise _Overtaken  # It was taken for a duplicate, and its twin has been erased.
        face_ids[digest] = faces.add(connection, subject_id, digest, photo.reference.crop)
    for version in versions.every(connection).values():
        outcomes = [
            (subject_id, face_ids[digest], photo.templates[version.name])
            for digest, photo in new.items()
            if version.name in photo.templates
        ]
        templates.add(connection, version.name, outcomes)
        if len(outcomes) < len(new) and version.served and not version.pending:
            if version.state == "active":
                raise _Overtaken
            versions.change(connection, version.name, state="deriving")
    changes.note_subjects(connection, [subject_id])
    call.record(connection, "subject.enrol", [subject_id], [*details, *["photos"] * bool(new)])
    return existing(connection, subject_id, None), set(new)


def _acceptance(
    index: int,
    face_id: str | None,
    reference: ReferencePhoto | None,
    subject_id: str | None,
    search: Search,
) -> Accepted:
    other = _other_match(reference.resembles if reference else [], subject_id, search)
    face = FoundFace(**vars(reference.face)) if reference else None
    return Accepted(index=index, face_id=face_id, also_enrolled_as=other, face=face)

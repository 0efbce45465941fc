"""Why is this subject not recognised? Which of their photos are poor, and what to add."""

from collections.abc import Iterator
from contextlib import suppress

from mien_service.domain.review import PhotoProblem, PhotoReview
from mien_service.domain.subjects import SubjectRecord
from mien_service.errors import Invalid
from mien_service.inference.jobs import Derive, ReviewPhoto
from mien_service.operations.call import Call
from mien_service.operations.replies import reply
from mien_service.operations.subjects import existing
from mien_service.schemas.subjects import MAX_PHOTOS, Review, ReviewedPhoto
from mien_service.storage import faces, templates
from mien_service.storage.faces import Crop
from mien_service.workers.worker import Worker

ENOUGH_PHOTOS = 3
ADVICE: dict[PhotoProblem, str] = {
    "unreadable": "No face can be found in it any more, so it is not used.",
    "small": "The face is small. Take a photo from closer.",
    "dark": "The face is dark. Take a photo with light in front of it.",
    "bright": "The face is washed out. Take a photo out of direct light.",
    "blurred": "The face is blurred. Take a sharper photo.",
    "covered": "Part of the face is hidden. Take a photo without a mask or sunglasses.",
    "turned": "The head is turned aside. Take a photo from the front.",
    "unlike_others": "It looks unlike the other photos. Check that it shows the same person.",
}


def review_subject(call: Call, subject_id: str, collection: str | None = None) -> Review:
    with call.worker(None) as worker:
        with call.service.database.read() as connection:
            subject = existing(connection, subject_id, call.reach(collection))
            newest = faces.read(connection, faces.chosen(subject_id=subject_id))[-MAX_PHOTOS:]
            crops = {face.face_id: faces.crop(connection, face.face_id) for face in newest}
            made = {
                each: templates.of_face(connection, worker.version.name, each) for each in crops
            }
        photos = []
        for face_id, crop in crops.items():
            others = [one for each, own in made.items() if each != face_id for one in own]
            found = _review(worker, crop, others)
            advice = [ADVICE[problem] for problem in found.problems]
            photos.append(reply(ReviewedPhoto, found, face_id=face_id, advice=advice))
    return Review(photos=photos, advice=list(_advice(subject, photos)))


def _review(worker: Worker, crop: Crop | None, others: list[bytes]) -> PhotoReview:
    with suppress(Invalid):
        if crop is not None:
            return worker.run(ReviewPhoto(Derive.of(crop).crop, others))
    return PhotoReview(["unreadable"])


def _advice(subject: SubjectRecord, photos: list[ReviewedPhoto]) -> Iterator[str]:
    if subject.disabled:
        yield "This person is disabled, so no door names them."
    if subject.suspended:
        yield "Today is outside this person's dates, so no door names them."
    good = sum(not photo.problems for photo in photos)
    if not good:
        yield "Add a sharp, well-lit photo from the front."
    if good < ENOUGH_PHOTOS:
        yield "Add photos until there are three good ones, best of all from the door's own camera."
    elif good < len(photos):
        yield "There are enough good photos. Remove any poor one that shows somebody else."

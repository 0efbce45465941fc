"""The subjects and photos of a CompreFace recognition service, through its REST API."""

from dataclasses import dataclass
from itertools import count
from pathlib import PurePosixPath
from typing import TypeVar
from uuid import UUID

import httpx
from pydantic import BaseModel, ValidationError

from mien_service.errors import Unavailable
from mien_service.importing.files import File
from mien_service.importing.roster import Roster

RECOGNITION = "/api/v1/recognition"
PAGE_SIZE = 1000

Answer = TypeVar("Answer", bound=BaseModel)


class _Subjects(BaseModel):
    subjects: list[str]


class _Example(BaseModel):
    image_id: UUID
    subject: str


class _Examples(BaseModel):
    faces: list[_Example]
    total_pages: int
    total_elements: int


class _Refusal(BaseModel):
    message: str


@dataclass(frozen=True)
class _Image(File):
    http: httpx.Client

    def read(self) -> bytes:
        response = _get(self.http, f"faces/{self.path}/img", missing_ok=True)
        if response.is_error or not response.content:
            cause = "CompreFace has no photo for it, as when SAVE_IMAGES_TO_DB is false"
            raise OSError(0, cause)
        return response.content


def roster_from_compreface(http: httpx.Client) -> Roster:
    """`http` has the service's address and key. Each photo is fetched when it is read."""
    roster = Roster()
    for subject in _ask(http, _Subjects, "subjects").subjects:
        roster.person(subject)
    for example in _examples(http):
        path = PurePosixPath(str(example.image_id))
        roster.person(example.subject).photos[_Image(str(path), path, http)] = None
    for person in roster.people.values():
        person.allow += [] if person.photos else ["no-photo"]
    return roster


def _examples(http: httpx.Client) -> list[_Example]:
    examples: dict[UUID, _Example] = {}
    for number in count():
        page = _ask(http, _Examples, "faces", page=number, size=PAGE_SIZE)
        known = len(examples)
        examples |= {example.image_id: example for example in page.faces}
        if number + 1 >= page.total_pages or len(examples) == known:
            break
    if len(examples) != page.total_elements:
        raise _failure("CompreFace's list of photos changed while it was read. Try again.")
    return list(examples.values())


def _ask(http: httpx.Client, answer: type[Answer], path: str, **query: int) -> Answer:
    response = _get(http, path, query)
    try:
        return answer.model_validate_json(response.content)
    except ValidationError:
        raise _not_compreface(response) from None


def _get(
    http: httpx.Client, path: str, query: dict[str, int] | None = None, missing_ok: bool = False
) -> httpx.Response:
    try:
        response = http.get(f"{RECOGNITION}/{path}", params=query)
    except httpx.RequestError as error:
        raise _failure(
            f"No answer from CompreFace at {_address(http.base_url)} ({error})."
        ) from None
    if response.is_success or (missing_ok and response.status_code == 404):
        return response
    try:
        refusal = _Refusal.model_validate_json(response.content)
    except ValidationError:
        raise _not_compreface(response) from None
    raise _failure(f"CompreFace answered {response.status_code}: {refusal.message}")


def _not_compreface(response: httpx.Response) -> Unavailable:
    answered = f"{_address(response.url)} answered {response.status_code} {response.reason_phrase}"
    return _failure(f"{answered}, and not as CompreFace does.")


def _address(url: httpx.URL) -> httpx.URL:
    return url.copy_with(userinfo=b"", query=None)


def _failure(detail: str) -> Unavailable:
    return Unavailable("compreface_failed", detail)

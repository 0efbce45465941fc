"""What passes between the HTTP process and a worker. Each job names the type of its answer."""

from dataclasses import dataclass
from typing import ClassVar, Generic, TypeVar

from mien_service.inference.gallery.search import Search
from mien_service.schemas.faces import (
    Analysis,
    FoundFace,
    Mode,
    Parameters,
    Reconstruction,
)
from mien_service.schemas.identifications import Candidate
from mien_service.storage.faces import Crop
from mien_service.storage.templates import Description
from mien_service.storage.versions import StoredVersion

Answer = TypeVar("Answer")


@dataclass(frozen=True)
class Assignment:
    """A worker's first message. It goes by pipe because the address may hold a password."""

    database: str
    version: StoredVersion
    cache_bytes: int


@dataclass(frozen=True)
class Upload:
    name: str
    """The request's field, for messages."""
    data: bytes
    hint: tuple[float, float] | None = None
    min_face: float | None = None


@dataclass(frozen=True)
class Job(Generic[Answer]):
    urgent: ClassVar[bool] = True
    """Somebody is waiting at a door. Other jobs have threads of their own, at lower priority."""

    @property
    def fingerprint(self) -> int:
        """The same for every job on the same photos."""
        photos = tuple(part.data for part in vars(self).values() if isinstance(part, Upload))
        return hash(photos or repr(self))


@dataclass(frozen=True)
class Identify(Job[list[tuple[FoundFace, list[Candidate]]]]):
    upload: Upload
    search: Search
    all_faces: bool


@dataclass(frozen=True)
class Comparison:
    face: FoundFace
    other_face: FoundFace | None
    score: float | None
    """None if there was nothing to compare with."""
    cues: dict[str, float] | None


@dataclass(frozen=True)
class Compare(Job[Comparison]):
    upload: Upload
    against: Upload | list[bytes]
    """Another photo, or one subject's templates."""
    cues: list[str] | None


@dataclass(frozen=True)
class Analyse(Job[Analysis]):
    upload: Upload


@dataclass(frozen=True)
class Overlay(Job[bytes]):
    upload: Upload


@dataclass(frozen=True)
class Reconstruct(Job[Reconstruction]):
    source: Upload | Parameters
    mode: Mode


@dataclass(frozen=True)
class Portrait:
    """A photo that is fit to be enrolled."""

    face: FoundFace
    crop: Crop
    description: Description
    resembles: list[Candidate]


@dataclass(frozen=True)
class Portray(Job[Portrait]):
    urgent = False
    upload: Upload
    search: Search


@dataclass(frozen=True)
class FindOutsiders(Job[list[int]]):
    urgent = False
    new: list[bytes]
    known: list[bytes]


@dataclass(frozen=True)
class Derive(Job[Description]):
    urgent = False
    crop: Upload

    @classmethod
    def of(cls, crop: Crop) -> "Derive":
        return cls(Upload("the stored crop", crop.jpeg, crop.nose))

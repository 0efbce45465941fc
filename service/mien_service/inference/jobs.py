"""What the HTTP process asks of a worker. Each job names the type of its answer."""

from dataclasses import dataclass, field
from typing import ClassVar, Generic, TypeAlias, TypeVar

from mien_models.liveness.rule import LivenessRule
from mien_models.matching.search import RankedSubject, Search
from mien_service.domain.reconstruction import FaceCode, Length, Mode, Redrawn
from mien_service.domain.review import PhotoReview
from mien_service.inference.results import (
    Comparison,
    FaceOutline,
    IdentifiedFace,
    PhotoDetails,
    ReferencePhoto,
    StreamNews,
)
from mien_service.storage.faces import Crop
from mien_service.storage.templates import StoredTemplate
from mien_service.storage.versions import StoredVersion

Answer = TypeVar("Answer")


@dataclass(frozen=True)
class Assignment:
    """A worker's first message. It goes by pipe because the address may hold a password."""

    database: str
    version: StoredVersion
    cache_bytes: int
    job_seconds: float = 15
    """How long a job of many frames may take."""
    provider: str = "cpu"
    encryption_key: bytes | None = field(default=None, repr=False)


@dataclass(frozen=True)
class Upload:
    name: str
    """The request's field, for messages."""
    data: bytes
    hint: tuple[float, float] | None = None
    min_face: float | None = None


@dataclass(frozen=True)
class Clip(Upload):
    """Its data is a video."""


Probe: TypeAlias = Upload | tuple[Upload, ...]
"""One photo, a clip, or a burst of photos."""


@dataclass(frozen=True)
class OpenVisits:
    state: bytes = b""
    """Empty before the first frame. Only a worker of the same version can go on with it."""
    count: int = 0
    """How many visits have been numbered."""
    head: int = -1
    """The change log's, at the last frame."""
    min_face: float | None = None
    zone: tuple[float, float, float, float] | None = None
    """Where faces are followed: left, top, right and bottom, as shares of the frame."""


@dataclass(frozen=True)
class Job(Generic[Answer]):
    interactive: ClassVar[bool] = True
    """Somebody is waiting for it. Other jobs have threads of their own, at lower priority."""

    @property
    def fingerprint(self) -> int:
        """The same for every job on the same photos."""
        groups = (part if isinstance(part, tuple) else (part,) for part in vars(self).values())
        photos = tuple(part.data for group in groups for part in group if isinstance(part, Upload))
        return hash(photos or repr(self))


@dataclass(frozen=True)
class Identify(Job[list[IdentifiedFace]]):
    probe: Probe
    search: Search
    head: int
    """How far in the change log the worker must be before it answers."""
    all_faces: bool
    liveness: LivenessRule = field(default_factory=LivenessRule)


@dataclass(frozen=True)
class Compare(Job[Comparison]):
    probe: Probe
    against: Upload | list[bytes]
    """Another photo, or one subject's templates."""
    search: Search
    liveness: LivenessRule = field(default_factory=LivenessRule)


@dataclass(frozen=True)
class AddFrame(Job[StreamNews]):
    frame: Upload
    seconds: float
    visits: OpenVisits
    search: Search
    head: int
    liveness: LivenessRule


@dataclass(frozen=True)
class EndStream(Job[StreamNews]):
    visits: OpenVisits


@dataclass(frozen=True)
class Analyse(Job[PhotoDetails]):
    upload: Upload


@dataclass(frozen=True)
class ReadSize(Job[tuple[int, int]]):
    upload: Upload


@dataclass(frozen=True)
class Overlay(Job[bytes]):
    upload: Upload


@dataclass(frozen=True)
class Reconstruct(Job[tuple[Redrawn, FaceOutline | None]]):
    source: Upload | FaceCode
    mode: Mode
    length: Length = "short"


@dataclass(frozen=True)
class Enrol(Job[ReferencePhoto]):
    interactive = False
    upload: Upload
    search: Search
    head: int


@dataclass(frozen=True)
class FindOutsiders(Job[list[int]]):
    interactive = False
    new: list[bytes]
    known: list[bytes]


@dataclass(frozen=True)
class FindLookalikes(Job[list[RankedSubject]]):
    interactive = False
    templates: list[bytes]
    search: Search
    head: int


@dataclass(frozen=True)
class ReviewPhoto(Job[PhotoReview]):
    interactive = False
    crop: Upload
    others: list[bytes]
    """The templates of the subject's other photos."""


@dataclass(frozen=True)
class Derive(Job[StoredTemplate]):
    interactive = False
    crop: Upload

    @classmethod
    def of(cls, crop: Crop) -> "Derive":
        return cls(Upload("the stored crop", crop.jpeg, crop.nose))

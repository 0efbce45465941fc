"""What administrators manage: collections, keys, model versions and the audit log."""

from datetime import datetime
from typing import Annotated

from pydantic import Field

from mien_models.bundle.kinds import Kind, NetworkName
from mien_models.matching.decision import DEFAULT_MAX_FPIR
from mien_service.domain.collections import CollectionRecord
from mien_service.domain.keys import Scope as Scope
from mien_service.domain.networks import GraphKind, NetworkStage
from mien_service.domain.versions import VersionState
from mien_service.schemas.faces import Parameters
from mien_service.schemas.fields import (
    CommaSeparated,
    Id,
    Name,
    PageQuery,
    Reply,
    Share,
    Slug,
    StrictRequest,
)


class CollectionSettings(StrictRequest):
    """Only the fields given are changed."""

    max_fpir: Share = DEFAULT_MAX_FPIR
    """The share of strangers that may be named."""
    keep_results_hours: float = Field(
        default=CollectionRecord.keep_results_hours, ge=0, le=24 * 3660
    )
    """How long results are kept. With 0 none is stored, and no arrival either."""
    keep_arrivals_days: float = Field(default=CollectionRecord.keep_arrivals_days, ge=0, le=3660)
    """How long arrivals are kept. With 0 none is stored."""
    cooldown_seconds: float = Field(default=CollectionRecord.cooldown_seconds, ge=0, le=86_400)
    """For this long after an arrival, the same person at the same door makes no other."""


class Collection(Reply):
    name: str = Field(examples=["default"])
    max_fpir: float
    keep_results_hours: float
    keep_arrivals_days: float
    cooldown_seconds: float
    subjects: int


class NewKey(StrictRequest):
    name: Name = Field(examples=["Front door"])
    scopes: Annotated[list[Scope], CommaSeparated] = Field(default=["identify"], min_length=1)
    """`admin` includes the others. A key with only `identify` is a door's."""
    collection: Slug | None = None
    """The only collection that the key may touch."""
    decision_only: bool = False
    """Answers to this key have no `matches` and no scores."""
    require_live: bool | None = None
    """Only a live face is a match. Default: on for a door's key, and for any key on `/watch`."""
    allow_unsure: bool = False
    """Under `require_live`, a face that cannot be judged may match too. A spoof never does."""


class KeyChange(StrictRequest):
    """Only the fields given are changed."""

    name: Name | None = None
    require_live: bool | None = None
    allow_unsure: bool | None = None


class Key(Reply):
    id: str
    name: str = Field(examples=["Front door"])
    scopes: list[Scope]
    collection: str | None
    decision_only: bool
    is_door: bool
    """Its only scope is `identify`, so its matches are arrivals."""
    require_live: bool
    watch_requires_live: bool
    """True unless an administrator has turned `require_live` off."""
    allow_unsure: bool
    created_at: datetime
    last_seen_at: datetime | None
    """Use on another replica can take a minute to show."""
    revoked_at: datetime | None
    notice: str | None
    """Says so if the key asks for live faces and the active version cannot tell."""


class IssuedKey(Key):
    key: str
    """The secret. It is shown only here."""


class Progress(Reply):
    """Of the stored photos, how many have a template of a version."""

    total: int
    derived: int
    failed: int


class LostSubject(Reply):
    subject: str = Field(examples=["Ada"])
    subject_id: str
    collection: str = Field(examples=["default"])


class RunningNetwork(Reply):
    name: NetworkStage
    graph: GraphKind
    """`int8` if the network has such a graph, and it passed the drift check on this machine."""
    provider: str = Field(examples=["CPUExecutionProvider"])
    drift: float | None
    """How far the int8 graph's answer lies from the float one's, as a share of its length."""


class Version(Reply):
    name: str = Field(examples=["flexible-1"])
    kind: Kind
    state: VersionState
    pinned: bool
    served: bool
    """Whether requests may name it as `model`."""
    previous: bool
    """Whether a rollback would activate it."""
    revision: int
    cues: list[str]
    liveness: bool
    """Whether it has a liveness check."""
    networks: list[RunningNetwork]
    """How this replica runs each network. It is empty until a worker serves the version."""
    licence: str
    credits: list[str]
    notes: str
    sha256: str
    """Of all its matrices."""
    created_at: datetime
    activated_at: datetime | None
    progress: Progress | None
    """Null for a key that may not see every collection."""
    lost: list[LostSubject] | None = None
    """Those of whom it can read no photo, until another is enrolled. Null as `progress` is."""
    notice: str | None = None
    """Why an administrator should replace this version, and how. Null as `progress` is."""


class Geometry(Reply):
    """What a program needs to draw a version's faces and move along its modes."""

    contours: list[list[int]]
    """Runs of landmark indices to join with lines."""
    deviations: Parameters
    """One standard deviation of each parameter."""


class VersionDetails(Version):
    matrices: dict[str, str]
    """The SHA-256 of each stored matrix."""
    geometry: Geometry | None
    """Null unless the version is served."""


class NewVersion(StrictRequest):
    kind: Kind = "hybrid"
    network: NetworkName | None = None
    """Hybrid's embedder. Default: `sface`, or the best that `MIEN_WEIGHTS_DIR` holds."""
    activate: bool = False
    """Switch to it once it has derived its templates."""


class VersionChange(StrictRequest):
    pinned: bool
    """A pinned version is served, and kept up to date, without being active."""


class AuditQuery(PageQuery):
    key_id: Id | None = None
    action: Slug | None = None
    target: Id | None = None


class AuditEntry(Reply):
    created_at: datetime
    key_id: str
    """`local` for a command on the server, and for the service's own work."""
    action: str = Field(examples=["subject.erase"])
    target: str
    """The id of what was touched. Never a person's name."""
    request_id: str | None

"""Model versions."""

from datetime import datetime

from pydantic import Field

from mien_models.bundle.kinds import Kind, NetworkName
from mien_service.domain.networks import GraphKind, NetworkStage
from mien_service.domain.versions import VersionState
from mien_service.schemas.collections import CollectionSettings as CollectionSettings
from mien_service.schemas.faces import Parameters
from mien_service.schemas.fields import Reply, StrictRequest
from mien_service.schemas.keys import KeyChange as KeyChange
from mien_service.schemas.keys import NewKey as NewKey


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

"""Where a model version stands."""

from dataclasses import dataclass
from datetime import datetime
from typing import Literal, TypeAlias

VersionState: TypeAlias = Literal["active", "activating", "deriving", "standby", "retired"]
Stage: TypeAlias = Literal["downloading", "building", "switching", "waiting"]


@dataclass(frozen=True)
class Derivation:
    """Of the stored photos, how many have a template of a version."""

    total: int
    derived: int
    failed: int


@dataclass(frozen=True)
class Installation:
    """A version on its way: the default one, which Mien installs by itself, or an operator's."""

    id: str
    stage: Stage
    received: int
    total: int
    due_at: datetime
    """When the next attempt is due. During one, when its process was last heard from."""
    holder: str | None
    """The process that has the files."""
    version: str | None
    """The best that the attempts have made so far."""
    failure: str | None

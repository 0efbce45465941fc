"""Where a model version stands."""

from dataclasses import dataclass
from typing import Literal, TypeAlias

VersionState: TypeAlias = Literal["active", "activating", "deriving", "standby", "retired"]


@dataclass(frozen=True)
class Derivation:
    """Of the stored photos, how many have a template of a version."""

    total: int
    derived: int
    failed: int

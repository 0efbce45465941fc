"""How a worker runs a version's networks."""

from dataclasses import dataclass
from typing import Literal, TypeAlias

NetworkStage: TypeAlias = Literal["detector", "embedder", "liveness"]
GraphKind: TypeAlias = Literal["int8", "float"]


@dataclass(frozen=True)
class LoadedNetwork:
    name: NetworkStage
    graph: GraphKind
    provider: str
    drift: float | None

"""The parts of an erasure that do not fit into its first transaction."""

from dataclasses import dataclass
from datetime import datetime
from typing import Literal, TypeAlias

ErasureKind: TypeAlias = Literal[
    "members", "collection", "results", "arrivals", "mentions", "bytes"
]
"""What is left to remove.

- `members`: the subjects of the collection `target` who were enrolled by `until`.
- `collection`: the same, and then the collection's settings.
- `results`, `arrivals`: those of the collection `target` that were made by `until`.
- `mentions`: the id `target`, of an erased subject, from stored results, and their arrivals.
- `bytes`: deleted rows, from the database's files.
"""


@dataclass(frozen=True)
class ErasureTask:
    id: str
    kind: ErasureKind
    target: str
    until: datetime
    key_id: str | None
    request_id: str | None

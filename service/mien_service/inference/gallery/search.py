"""What a request asks of a gallery."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Search:
    collection: str
    head: int
    """How far in the change log the gallery must be before it answers."""
    threshold: float
    """The score from which somebody is named."""
    cues: list[str] | None = None
    top: int = 3

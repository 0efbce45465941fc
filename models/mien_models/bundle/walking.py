"""Finding parts within a tree of components."""

from collections.abc import Iterator
from dataclasses import fields, is_dataclass
from typing import TypeVar

Part = TypeVar("Part")


def parts_of(root: object, kind: type[Part]) -> Iterator[Part]:
    if isinstance(root, kind):
        yield root
    elif is_dataclass(root):
        yield from parts_of(tuple(getattr(root, each.name) for each in fields(root)), kind)
    elif isinstance(root, tuple):
        for item in root:
            yield from parts_of(item, kind)

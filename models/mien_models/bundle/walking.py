"""Finding and replacing parts within a tree of components."""

from collections.abc import Callable, Iterator
from dataclasses import fields, is_dataclass, replace
from typing import Any, TypeVar, cast

Part = TypeVar("Part")
Root = TypeVar("Root")


def parts_of(root: object, kind: type[Part]) -> Iterator[Part]:
    if isinstance(root, kind):
        yield root
    elif is_dataclass(root):
        yield from parts_of(tuple(getattr(root, each.name) for each in fields(root)), kind)
    elif isinstance(root, tuple):
        for item in root:
            yield from parts_of(item, kind)


def with_parts(root: Root, kind: type[Part], change: Callable[[Part], Part]) -> Root:
    """Components that were shared still are, and those with nothing to change are not copied."""
    done: dict[int, Any] = {}

    def visit(node: Any) -> Any:
        if id(node) not in done:
            done[id(node)] = rebuild(node) if any(parts_of(node, kind)) else node
        return done[id(node)]

    def rebuild(node: Any) -> Any:
        if isinstance(node, kind):
            return change(node)
        if isinstance(node, tuple):
            return tuple(map(visit, node))
        return replace(node, **{f.name: visit(getattr(node, f.name)) for f in fields(node)})

    return cast(Root, visit(root))

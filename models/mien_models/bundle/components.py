"""Frozen dataclasses to and from named arrays.

The array `manifest` holds a tree in JSON. A component is an object with its tag under `$type`,
and its parts under their stored names. `{"$array": name}` and `{"$bytes": name}` point to another
array, and `{"$same": name}` to a component that is stored elsewhere in the tree.
"""

import json
from collections.abc import Callable, Mapping
from dataclasses import dataclass, fields
from typing import Any, TypeVar, get_type_hints

import numpy as np
from pydantic import TypeAdapter

from mien_models.arrays import Array, Arrays
from mien_models.errors import ModelError

MANIFEST = "manifest"

Component = TypeVar("Component")


@dataclass(frozen=True)
class Format:
    tag: str
    kind: type
    attributes: dict[str, str]
    """By stored name."""
    optional: frozenset[str]


FORMATS: dict[str, Format] = {}
_FORMAT_OF: dict[type, Format] = {}


def component(tag: str, names: str) -> Callable[[type[Component]], type[Component]]:
    """Let a dataclass be stored. `names` has the stored name of each field, in order.

    The tag and the names are the file format. The class and its fields can be renamed freely.
    A name that ends in `?` may be absent from a file, and its field then has its default.
    """
    stored = names.replace("?", "").split()
    optional = frozenset(name[:-1] for name in names.split() if name.endswith("?"))

    def register(kind: Any) -> Any:
        attributes = dict(zip(stored, (each.name for each in fields(kind)), strict=True))
        FORMATS[tag] = _FORMAT_OF[kind] = Format(tag, kind, attributes, optional)
        return kind

    return register


def pack(root: object) -> Arrays:
    arrays: Arrays = {}
    places: dict[int, str] = {}

    def node(value: Any, place: str) -> Any:
        if isinstance(value, np.ndarray):
            arrays[place] = value
            return {"$array": place}
        if isinstance(value, bytes):
            arrays[place] = np.frombuffer(value, np.uint8)
            return {"$bytes": place}
        if isinstance(value, tuple):
            return [node(item, f"{place}.{index}") for index, item in enumerate(value)]
        if isinstance(value, dict):
            return {name: node(item, f"{place}.{name}".lstrip(".")) for name, item in value.items()}
        if (form := _FORMAT_OF.get(type(value))) is None:
            return value
        if places.setdefault(id(value), place) != place:
            return {"$same": places[id(value)]}
        parts = {name: getattr(value, attribute) for name, attribute in form.attributes.items()}
        return {"$type": form.tag, **node(parts, place)}

    return {MANIFEST: json_array(node(root, ""))} | arrays


def unpack(kind: type[Component], arrays: Mapping[str, Array]) -> Component:
    """The inverse of `pack`. The modules that define the components must have been imported."""
    built: dict[str, Any] = {}

    def value(node: Any, place: str) -> Any:
        match node:
            case {"$array": name}:
                return arrays[name]
            case {"$bytes": name}:
                return arrays[name].tobytes()
            case {"$same": other}:
                return built[other]
            case {"$type": tag, **parts}:
                built[place] = _build(tag, value(parts, place))
                return built[place]
            case dict():
                return {k: value(item, f"{place}.{k}".lstrip(".")) for k, item in node.items()}
            case list():
                return tuple(value(item, f"{place}.{index}") for index, item in enumerate(node))
        return node

    try:
        root = value(json.loads(arrays[MANIFEST].tobytes()), "")
    except KeyError as error:
        raise ModelError(f"The model lacks {error}.") from error
    except (RecursionError, TypeError, ValueError) as error:
        raise ModelError(f"The model is damaged: {error}") from error
    if not isinstance(root, kind):
        raise ModelError("The file holds no whole model.")
    return root


def json_array(value: Any) -> Array:
    return np.frombuffer(json.dumps(value, allow_nan=False).encode(), np.uint8)


def _build(tag: str, parts: dict[str, Any]) -> Any:
    if tag not in FORMATS:
        raise ValueError(f"this release knows no component {tag!r}")
    form = FORMATS[tag]
    hints = get_type_hints(form.kind)
    absent = form.optional - parts.keys()
    values = {field: parts[name] for name, field in form.attributes.items() if name not in absent}
    for attribute, each in values.items():
        if hints[attribute] in (bool, int, float, str):
            TypeAdapter(hints[attribute]).validate_python(each, strict=True)
    return form.kind(**values)

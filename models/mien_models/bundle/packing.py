"""Frozen dataclasses to and from flat, named arrays. Their type hints are the format."""

from collections.abc import Mapping
from dataclasses import fields, is_dataclass
from types import UnionType
from typing import Any, TypeVar, cast, get_args, get_origin, get_type_hints

import numpy as np
from pydantic import TypeAdapter

from mien_models.arrays import Array, Arrays
from mien_models.errors import ModelError

Value = TypeVar("Value")


def pack(value: Any, name: str, hint: Any = None) -> Arrays:
    """Flatten `value` into arrays called `name.field.field`. Plain values are stored as JSON."""
    hint = hint or type(value)
    if value is None:
        return {}
    if isinstance(value, np.ndarray):
        return {name: value}
    if is_dataclass(value):
        hints = get_type_hints(type(value))
        parts = [(f.name, getattr(value, f.name), hints[f.name]) for f in fields(value)]
    elif _is_sequence_of_dataclasses(hint):
        parts = [(str(index), item, None) for index, item in enumerate(value)]
    else:
        return {name: np.frombuffer(TypeAdapter(hint).dump_json(value), np.uint8)}
    arrays: Arrays = {}
    for part, item, item_hint in parts:
        arrays |= pack(item, f"{name}.{part}", item_hint)
    return arrays


def unpack(kind: type[Value], arrays: Mapping[str, Array], name: str) -> Value:
    """The inverse of `pack`."""
    try:
        return cast(Value, _unpack(kind, arrays, name))
    except KeyError as error:
        raise ModelError(f"The model lacks the array {error}.") from error
    except ValueError as error:
        raise ModelError(f"The model's {name} is damaged: {error}") from error


def _unpack(hint: Any, arrays: Mapping[str, Array], name: str) -> Any:
    def stored(prefix: str) -> bool:
        return any(key == prefix or key.startswith(f"{prefix}.") for key in arrays)

    if isinstance(hint, UnionType):
        return _unpack(get_args(hint)[0], arrays, name) if stored(name) else None
    if _is_array(hint):
        return arrays[name]
    if isinstance(hint, type) and is_dataclass(hint):
        hints = get_type_hints(hint)
        names = [field.name for field in fields(hint)]
        return hint(**{part: _unpack(hints[part], arrays, f"{name}.{part}") for part in names})
    if _is_sequence_of_dataclasses(hint):
        items: list[Any] = []
        while stored(f"{name}.{len(items)}"):
            items.append(_unpack(get_args(hint)[0], arrays, f"{name}.{len(items)}"))
        return tuple(items)
    return TypeAdapter(hint).validate_json(arrays[name].tobytes())


def _is_array(hint: Any) -> bool:
    return get_origin(hint) is get_origin(Array)


def _is_sequence_of_dataclasses(hint: Any) -> bool:
    return get_origin(hint) is tuple and is_dataclass(get_args(hint)[0])

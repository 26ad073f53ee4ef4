"""Verdicts as JSON, and back. Reading builds nothing but plain values and the records of the modules listed here.

The JSON is a list of entries, each `[kind, *parts]`. A part of a container or a record is the position of an earlier
entry, so the subtrees that a formula shares are written once. The last entry is the whole.
"""

from __future__ import annotations

import dataclasses
import enum
import json
from fractions import Fraction
from importlib import import_module
from typing import Any

RECORD_MODULES = frozenset(
    {
        "eqcheck.numeric.point",
        "eqcheck.numeric.witness",
        "eqcheck.symbolic.doubts",
        "eqcheck.symbolic.errors",
        "eqcheck.symbolic.problem",
        "eqcheck.symbolic.tree.kinds",
        "eqcheck.symbolic.tree.nodes",
        "eqcheck.verdict",
    }
)
_CONTAINERS: dict[str, Any] = {"tuple": tuple, "list": list, "frozenset": frozenset}


def encoded(value: object) -> str:
    """Raises `TypeError` for a value that holds anything else than plain values and records."""
    entries: list[list[Any]] = []
    positions: dict[int, tuple[int, object]] = {}

    def position(part: object) -> int:
        if id(part) not in positions:
            entries.append(entry(part))
            positions[id(part)] = len(entries) - 1, part  # Keeping the part keeps its id from being reused.
        return positions[id(part)][0]

    def entry(part: Any) -> list[Any]:
        """Its `[kind, *parts]`. Asking for a part's position first writes that part's own entry."""
        kind = type(part)
        if part is None or kind in (bool, float, str):
            return ["plain", part]
        # Python refuses to write long integers in decimal.
        if kind is int:
            return ["int", hex(part)]
        if kind is Fraction:
            return ["fraction", hex(part.numerator), hex(part.denominator)]
        if kind is dict:
            return ["dict", *map(position, part.items())]
        if kind in _CONTAINERS.values():
            return [kind.__name__, *map(position, part)]
        name = f"{kind.__module__}:{kind.__qualname__}"
        if kind.__module__ not in RECORD_MODULES:
            raise TypeError(f"{name} is not a record that may be saved")
        if isinstance(part, enum.Enum):
            return [name, position(part.value)]
        return [name, *(position(getattr(part, field)) for field in _fields(kind))]

    position(value)
    return json.dumps(entries, separators=(",", ":"))


def decoded(text: str | bytes) -> Any:
    """Raises `ValueError` for whatever `encoded` cannot have written."""
    values: list[Any] = []
    try:
        for kind, *parts in json.loads(text):
            values.append(_value(kind, parts, values))
        return values[-1]
    except (ArithmeticError, AttributeError, ImportError, LookupError, RecursionError, TypeError) as error:
        raise ValueError(f"these are not saved records: {error}") from error


def _value(kind: str, parts: list[Any], earlier: list[Any]) -> Any:
    """The value of one entry. Its parts are positions in `earlier`, unless it is plain or a number."""
    if kind == "plain":
        return parts[0]
    if kind == "int":
        return int(parts[0], 16)
    if kind == "fraction":
        return Fraction(int(parts[0], 16), int(parts[1], 16))
    members = [earlier[part] for part in parts]
    if kind == "dict":
        return dict(members)
    if kind in _CONTAINERS:
        return _CONTAINERS[kind](members)
    module, _, name = kind.partition(":")
    record = getattr(import_module(module), name) if module in RECORD_MODULES else None
    if not isinstance(record, type) or record.__module__ != module:
        raise TypeError(f"{kind} is not a record")
    if issubclass(record, enum.Enum):
        return record(members[0])
    return record(**dict(zip(_fields(record), members, strict=True)))


def _fields(record: Any) -> tuple[str, ...]:
    """The fields from which a dataclass or a named tuple is built."""
    if dataclasses.is_dataclass(record):
        return tuple(field.name for field in dataclasses.fields(record) if field.init)
    if issubclass(record, tuple) and hasattr(record, "_fields"):
        return tuple(record._fields)
    raise TypeError(f"{record.__name__} is not a record")

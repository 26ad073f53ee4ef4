"""Exact values for the names of a problem."""

from __future__ import annotations

import re
from collections.abc import Mapping
from dataclasses import dataclass
from fractions import Fraction
from typing import TypeAlias

from eqcheck.symbolic.tree import build
from eqcheck.symbolic.tree.nodes import IMAGINARY, Expr, Symbol

Scalar: TypeAlias = Fraction | Expr
"""A rational; or, for an irrational or complex number, a formula without names."""
Rows: TypeAlias = tuple[tuple[Scalar, ...], ...]
"""A matrix, even one that happens to be 1 x 1. A vector or a pattern is a column."""
Pattern: TypeAlias = tuple[int, ...]
Key: TypeAlias = tuple[int | Pattern, ...]
"""The indices of a family's member."""


@dataclass(frozen=True)
class Family:
    members: Mapping[Key, Scalar | Rows]


@dataclass(frozen=True)
class Patterns:
    members: tuple[Pattern, ...]


@dataclass(frozen=True)
class StandIn:
    """A choice for a function that was never defined. It has a parameter for each entry of each argument, by rows."""

    parameters: tuple[Symbol, ...]
    body: Expr


Datum: TypeAlias = Scalar | Rows | Family | Patterns | StandIn


@dataclass(frozen=True)
class Point:
    """A value for each name of a `Symbol` or an `Apply` node. A dimension is a scalar like any other."""

    values: Mapping[str, Datum]

    def updated(self, values: Mapping[str, Datum]) -> Point:
        return Point({**self.values, **values})


def complex_scalar(real: Scalar, imaginary: Scalar) -> Scalar:
    return real if imaginary == 0 else build.add(real, build.mul(imaginary, IMAGINARY))


def column(pattern: Pattern) -> Rows:
    return tuple((Fraction(bit),) for bit in pattern)


def index_datum(index: int | Pattern) -> Fraction | Rows:
    return Fraction(index) if isinstance(index, int) else column(index)


def base_name(name: str) -> str:
    """A family's name without its indices: `y` for `y_{#,#}`, and `a_{0}` for `a_{0,#}`."""
    if "#" not in name:
        return name
    return re.sub(r"[_^]\{(\(\))?\}|(?<=\{),", "", re.sub(r",?#", "", name))

"""The kinds of value that a symbol takes, and one table of what each kind means."""

from __future__ import annotations

import enum
from dataclasses import dataclass
from typing import Literal, TypeAlias


class Kind(enum.Enum):
    """The first seven describe each entry, whatever the shape."""

    REAL = "real"
    POSITIVE = "positive"
    NONNEGATIVE = "nonnegative"
    INTEGER = "integer"
    NATURAL = "natural"
    DIMENSION = "dimension"
    COMPLEX = "complex"
    SYMMETRIC = "symmetric"
    ANTISYMMETRIC = "antisymmetric"
    HERMITIAN = "hermitian"
    SPD = "spd"
    PSD = "psd"
    DIAGONAL = "diagonal"
    ORTHOGONAL = "orthogonal"
    UNITARY = "unitary"
    PERMUTATION = "permutation"
    LOWER = "lower"
    UPPER = "upper"
    CORRELATION = "correlation"
    SIMPLEX = "simplex"
    SPHERE = "sphere"
    """A vector of length 1."""
    STIEFEL = "stiefel"
    """A matrix with orthonormal columns."""
    PATTERN = "pattern"
    PATTERNS = "patterns"
    """A set of patterns that covers every variable. Its shape is that of a member."""


Sign: TypeAlias = Literal["positive", "nonnegative"] | None


@dataclass(frozen=True)
class Traits:
    """What holds of every value of a kind."""

    entries: Sign = None
    """The sign of each entry."""
    definite: Sign = None
    """The sign of its quadratic form."""
    whole: bool = False
    """It is a count, or an array of counts."""
    complex: bool = False
    square: bool = False
    mirror: Literal[-1, 1] | None = None
    """Its conjugate transpose is this multiple of it."""
    orthonormal: bool = False
    """Its columns are orthonormal."""
    zero_above: bool = False
    """It has only zeros above the diagonal."""
    zero_below: bool = False

    @property
    def symmetric(self) -> bool:
        return self.mirror == 1 and not self.complex


TRAITS: dict[Kind, Traits] = {
    Kind.REAL: Traits(),
    Kind.POSITIVE: Traits(entries="positive"),
    Kind.NONNEGATIVE: Traits(entries="nonnegative"),
    Kind.INTEGER: Traits(whole=True),
    Kind.NATURAL: Traits(entries="nonnegative", whole=True),
    Kind.DIMENSION: Traits(entries="positive", whole=True),
    Kind.COMPLEX: Traits(complex=True),
    Kind.SYMMETRIC: Traits(square=True, mirror=1),
    Kind.ANTISYMMETRIC: Traits(square=True, mirror=-1),
    Kind.HERMITIAN: Traits(square=True, mirror=1, complex=True),
    Kind.SPD: Traits(square=True, mirror=1, definite="positive"),
    Kind.PSD: Traits(square=True, mirror=1, definite="nonnegative"),
    Kind.DIAGONAL: Traits(square=True, mirror=1, zero_above=True, zero_below=True),
    Kind.ORTHOGONAL: Traits(square=True, orthonormal=True),
    Kind.UNITARY: Traits(square=True, orthonormal=True, complex=True),
    Kind.PERMUTATION: Traits(square=True, orthonormal=True, entries="nonnegative"),
    Kind.LOWER: Traits(square=True, zero_above=True),
    Kind.UPPER: Traits(square=True, zero_below=True),
    Kind.CORRELATION: Traits(square=True, mirror=1, definite="positive"),
    Kind.SIMPLEX: Traits(entries="positive"),
    Kind.SPHERE: Traits(orthonormal=True),
    Kind.STIEFEL: Traits(orthonormal=True),
    Kind.PATTERN: Traits(entries="nonnegative"),
    Kind.PATTERNS: Traits(),
}

DISCRETE = frozenset(kind for kind, traits in TRAITS.items() if traits.whole)
SYMMETRIC = frozenset(kind for kind, traits in TRAITS.items() if traits.symmetric)
SQUARE = frozenset(kind for kind, traits in TRAITS.items() if traits.square)
COMPLEX = frozenset(kind for kind, traits in TRAITS.items() if traits.complex)
ORTHOGONAL = frozenset(kind for kind in SQUARE - COMPLEX if TRAITS[kind].orthonormal)
"""The kinds whose transpose is the inverse."""

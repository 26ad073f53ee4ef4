"""Complex conjugation. It is moved down to the names, where the conjugate of a matrix is one more letter."""

from __future__ import annotations

from dataclasses import replace
from fractions import Fraction

from eqcheck.symbolic.algebra.forms import trees
from eqcheck.symbolic.algebra.forms.matrix import Matrix, of_word
from eqcheck.symbolic.algebra.forms.ring import Ring
from eqcheck.symbolic.algebra.forms.scalar import Scalar
from eqcheck.symbolic.algebra.forms.terms import is_whole, real_and_imaginary
from eqcheck.symbolic.algebra.scalars import function_atoms, signs, term_signs
from eqcheck.symbolic.functions import FUNCTIONS
from eqcheck.symbolic.tree import build
from eqcheck.symbolic.tree import nodes as n
from eqcheck.symbolic.tree.kinds import TRAITS
from eqcheck.symbolic.tree.shapes import is_scalar
from eqcheck.symbolic.tree.walk import map_children

_REAL_VALUED = frozenset({"re", "im", "abs", "rank", "max_norm", "spectral_norm", "nuclear_norm", "singular_values"})
_WITHOUT_CUTS = frozenset({"gamma", "pinv"})
"""Beside the entire functions, these have f(conj z) = conj f(z) wherever they have a value."""


def conjugate(ring: Ring, value: Matrix) -> Matrix:
    """The matrix with each entry conjugated."""
    if ring.real:
        return value
    tree = trees.of_matrix(value)
    moved = _conjugated(ring, tree)
    if moved == _unmoved(tree) and not value.is_scalar:
        return of_word((ring.letter("opaque", moved),))
    return ring.matrix(moved)


def part(ring: Ring, name: str, z: Scalar) -> Scalar | None:
    """The real part of z if `name` is "re", and the imaginary part if it is "im". None if no rule applies."""
    parts = real_and_imaginary(z)
    if parts and all(term_signs.is_real(ring, component) for component in parts):
        return parts[0] if name == "re" else parts[1]
    if not ring.expanding:
        return None
    tree = trees.of_scalar(z)
    moved = _conjugated(ring, tree)
    if moved == _unmoved(tree):
        return function_atoms.atom(ring, name, z)
    other = ring.scalar(moved)
    return (z + other if name == "re" else (other - z) * ring.scalar(n.IMAGINARY)) * Fraction(1, 2)


def _unmoved(tree: n.Expr) -> n.Expr:
    """The conjugate as a function call around the whole tree."""
    return n.call("conjugate" if is_scalar(tree) else "conjugate_entries", tree)


def _conjugated(ring: Ring, tree: n.Expr) -> n.Expr:
    """The conjugate of the tree, moved as far down as is valid. It does not enter a function with a branch cut."""

    def inside(child: n.Expr) -> n.Expr:
        return _conjugated(ring, child)

    match tree:
        case n.Number() | n.Constant() | n.Identity() | n.Filled() | n.Selection():
            return -tree if tree == n.IMAGINARY else tree
        case n.Symbol(kind=kind) if not TRAITS[kind].complex:
            return tree
        case n.Symbol(kind=n.Kind.HERMITIAN):
            return build.transpose(tree)
        case n.Symbol(kind=n.Kind.UNITARY):
            return build.transpose(tree**-1)
        case n.Add() | n.Mul() | n.Transpose() | n.Blocks() | n.Entry():
            return map_children(tree, inside)
        case n.Fold() | n.Expectation():
            return replace(tree, body=inside(tree.body))
        case n.Cases(branches):
            return n.Cases(tuple(replace(branch, value=inside(branch.value)) for branch in branches))
        case n.Pow(base, exponent) if is_whole(ring.scalar(exponent)):
            return n.Pow(inside(base), exponent)
        case n.Pow(base, exponent) if is_scalar(base) and signs.is_positive(ring, ring.scalar(base)):
            return n.Pow(base, inside(exponent))
        case n.Call("conjugate_entries", (arg,)):
            return arg
        case n.Call(name) if name in _REAL_VALUED:
            return tree
        case n.Call(name) if name in _WITHOUT_CUTS or (FUNCTIONS[name].total == "complex" and FUNCTIONS[name].smooth):
            return map_children(tree, inside)
        case _:
            return _unmoved(tree)

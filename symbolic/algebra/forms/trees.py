"""From canonical forms back to trees. Equal forms give equal trees, and reading the tree gives the form again."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace

from eqcheck.symbolic.algebra.forms.matrix import Matrix, Word, flip, without_basis_ends, word_key
from eqcheck.symbolic.algebra.forms.scalar import Atom, Scalar, as_scalar, monomial_key
from eqcheck.symbolic.calculus.entries import OWN_NAME_END
from eqcheck.symbolic.functions import FUNCTIONS
from eqcheck.symbolic.tree import build
from eqcheck.symbolic.tree.nodes import ONE, Add, Call, Entry, Expr, Fold, Integral, Mul, Pow, Symbol, call
from eqcheck.symbolic.tree.shapes import is_scalar
from eqcheck.symbolic.tree.walk import children, free_names, fresh, map_children, substitute


def of_scalar(value: Scalar) -> Expr:
    """The tree of a scalar, with its terms in a fixed order. The scalar keeps it for the next call."""
    tree: Expr | None = value.__dict__.get("_tree")
    if tree is None:
        ordered = sorted(value.terms.items(), key=lambda item: monomial_key(item[0]))
        terms = [
            build.mul(coefficient, *(of_power(a, of_scalar(as_scalar(e))) for a, e in monomial))
            for monomial, coefficient in ordered
        ]
        tree = value.__dict__["_tree"] = build.add(*terms)
    return tree


def of_power(atom: Atom, exponent: Expr) -> Expr:
    if atom.kind == "e":
        return call("exp", exponent)
    return atom.tree if exponent == ONE else Pow(atom.tree, exponent)


def of_word(word: Word) -> Expr:
    return word[0].tree if len(word) == 1 else Mul(tuple(letter.tree for letter in word))


def of_trace(word: Word) -> Expr:
    """The tree for the trace of a word, or for the word itself if it is 1 x 1. e_i' A e_j is written as A_ij."""
    if word[0].rows != ONE:
        return call("trace", of_word(word))
    picks_row, picks_column = word[0].kind == "basis", word[-1].kind == "basis"
    inner = without_basis_ends(word)
    if not inner or not (picks_row or picks_column):
        return of_word(word)
    row = of_scalar(word[0].inner) if picks_row else ONE
    column = of_scalar(word[-1].inner) if picks_column else ONE
    if not picks_row:
        return Entry(of_word(flip(inner)), column)
    return Entry(of_word(inner), row, column)


def of_matrix(value: Matrix) -> Expr:
    if value.is_scalar:
        return of_scalar(value.scalar)
    if not value:
        return build.zeros((value.rows, value.columns))
    ordered = sorted(value.terms.items(), key=lambda item: word_key(item[0]))
    return build.add(*(build.mul(of_scalar(c), of_word(w) if w else build.identity(value.rows)) for w, c in ordered))


def with_plain_names(tree: Expr, taken: frozenset[str] = frozenset()) -> Expr:
    """The tree with the algebra's own bound variables called i, j, k and so on."""
    taken |= free_names(tree)
    if isinstance(tree, Fold | Integral) and OWN_NAME_END in tree.variable.name:
        letters = _usual_letters(tree)
        name = next((letter for letter in letters if letter not in taken), letters[0])
        variable = fresh(replace(tree.variable, name=name), taken)
        tree = replace(tree, body=substitute(tree.body, {tree.variable.name: variable}), variable=variable)
        taken |= {variable.name}
    return map_children(tree, lambda child: with_plain_names(child, taken))


def _usual_letters(binder: Fold | Integral) -> str:
    """t for the variable of an integral, d for a pattern, and i to m for a whole index."""
    if isinstance(binder, Integral):
        return "t"
    return "d" if isinstance(binder.within, Symbol) else "ijklm"


def _is_operation(tree: Expr) -> bool:
    return isinstance(tree, Add | Mul | Pow) or (isinstance(tree, Call) and FUNCTIONS[tree.name].takes == "scalars")


def is_arithmetic(tree: Expr) -> bool:
    """Whether it is a sum, a product, a power or a function whose operands are all scalars."""
    return _is_operation(tree) and all(isinstance(part, Expr) and is_scalar(part) for part in children(tree))


def with_values(tree: Expr, values: Mapping[Expr, Expr]) -> Expr:
    """The tree with some parts replaced. No binder is entered, so no bound variable is disturbed."""
    if tree in values or not _is_operation(tree):
        return values.get(tree, tree)
    return map_children(tree, lambda part: with_values(part, values))

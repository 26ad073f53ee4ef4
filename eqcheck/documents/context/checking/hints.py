"""Defaults for the names that the user has not declared, from their use in the whole document and from its prose."""

from __future__ import annotations

import itertools
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from eqcheck.documents.context.checking.interpretations import Interpretation
from eqcheck.documents.context.formulas import forms
from eqcheck.documents.context.formulas.forms import MATRIX, SCALAR, VECTOR, Sort
from eqcheck.documents.context.formulas.names import Name, items_of, name_of
from eqcheck.documents.context.formulas.parser import term_of
from eqcheck.documents.context.formulas.terms import Form, TextTerm
from eqcheck.documents.context.task import Description, Task
from eqcheck.symbolic.declarations.scope import Hint, family_of, parts_of
from eqcheck.symbolic.latex.names import Spelling, spelling
from eqcheck.symbolic.latex.surface import descendants
from eqcheck.symbolic.tree.nodes import SQUARE, Kind

_MOST_INDICES = 3
_COUNTS = ("K", "M", "N", "T")
"""Capitals that may well be scalars among arrays."""
_KINDS = {kind.value: kind for kind in Kind} | {"interval(0, 1)": Kind.POSITIVE}
_AS_SCALAR = {Kind.SPD: Kind.POSITIVE, Kind.PSD: Kind.NONNEGATIVE}


class Guess(NamedTuple):
    """One set of defaults for the undeclared names of a query."""

    hints: tuple[tuple[str, Hint], ...]
    """By the reader's name."""
    lines: tuple[str, ...] = ()
    """The sizes and intervals that the prose gives."""
    as_scalars: tuple[Name, ...] = ()
    """The capitals that could be matrices, and are taken for scalars."""
    among_arrays: tuple[Name, ...] = ()
    """The same in a product of arrays, where they most likely are matrices."""


def guesses_for(
    task: Task, equations: Sequence[Sequence[TextTerm]], interpretation: Interpretation, atoms: Mapping[str, TextTerm]
) -> Iterator[Guess]:
    """Sets of defaults for the undeclared names, the most general first.

    Matrices come before scalars, and any size before the sizes that the prose gives. `equations` has the sides of the
    query and of each assumption, and `atoms` the term that each opaque atom in them stands for.
    """
    behind = [[term] for term in interpretation.behind]
    beliefs = _beliefs(task, [interpretation.sides, *behind], atoms)
    solved = forms.solve([*equations, *behind], beliefs) or beliefs
    solved |= {sort: MATRIX for sort in solved if _has_rows(sort, solved) and sort not in beliefs}
    # A name that has been replaced by its value gets a hint too, so that no size takes its letter.
    texts = [term.text for terms in (*equations, *behind, task.sides) for term in terms]
    names = {name for terms in (*equations, *behind) for term in terms for name in term.names}
    described = {each.name.unindexed: each for each in task.descriptions}
    open_capitals = tuple(sorted(name for name in names if _is_open(name, solved, beliefs, task)))
    has_arrays = any(form != SCALAR for form in solved.values())
    solved = {**beliefs, **solved}
    in_scalars = Guess(_hints(texts, solved, described, ()), as_scalars=() if has_arrays else open_capitals)
    if len(in_scalars.as_scalars) > 1:
        # `A B = B A`: without hints, the reader may take capitals for matrices.
        yield Guess(_hints(texts, solved, described, open_capitals))
        if task.speaks_of_matrices:
            return  # The words before the step say "matrix", so scalars are not tried.
    elif has_arrays:
        # `x^T A B y`: a capital in a product of arrays is first left open too.
        beside_arrays = _factors_of_arrays(equations, solved)
        if factors := tuple(name for name in open_capitals if name in beside_arrays):
            yield Guess(_hints(texts, solved, described, factors))
            in_scalars = in_scalars._replace(among_arrays=tuple(name for name in factors if name.base not in _COUNTS))
    yield in_scalars
    if lines := _lines_from_prose(task, names):
        yield in_scalars._replace(lines=lines)


def _beliefs(task: Task, equations: Sequence[Sequence[TextTerm]], atoms: Mapping[str, TextTerm]) -> dict[Sort, int]:
    """The document's forms, with the arrays that the whole step calls for, and the forms of the atoms."""
    beliefs = dict(task.forms)
    around = forms.solve(equations, beliefs) or beliefs
    beliefs |= {sort: form for sort, form in around.items() if form != SCALAR}
    for text, meaning in atoms.items():
        if (form := _form_of_atom(meaning, around)) is not None:
            beliefs |= dict.fromkeys(forms.sorts_in(term_of(text)), form)
    return beliefs


def _lines_from_prose(task: Task, names: set[Name]) -> tuple[str, ...]:
    """The descriptions that hints cannot carry, if one is of these names: a size, an interval, or a declared name's."""
    declared = {each.name for each in task.declarations}
    telling = (each for each in task.descriptions if "(" in each.line.partition(": ")[2] or each.name in declared)
    lines = tuple(dict.fromkeys(each.line for each in telling if each.line))
    return lines if any(each.name in names for each in task.descriptions if each.line in lines) else ()


def _has_rows(sort: Sort, solved: Mapping[Sort, int]) -> bool:
    """Whether it is the `X` of vectors `x_i`."""
    return not sort.role and sort.base.isupper() and solved.get(Sort(sort.base.lower(), "member")) == VECTOR


def _is_open(name: Name, solved: Mapping[Sort, int], beliefs: Mapping[Sort, int], task: Task) -> bool:
    """Whether it is a capital of which nothing says that it is a scalar."""
    sort = forms.sort_of(name)
    is_declared = any(each.name and each.name.base == name.base for each in task.declarations)
    return name.is_capital and solved.get(sort) == SCALAR and sort not in beliefs and not is_declared


def _factors_of_arrays(equations: Sequence[Sequence[TextTerm]], solved: Mapping[Sort, int]) -> set[Name | None]:
    """The names in a product from just before its first array on. A scalar would mostly lead the product."""
    names: set[Name | None] = set()
    for term in (term for terms in equations for side in terms for term in side.walk() if term.is_plain_product):
        is_array = [not forms.possible(factor, solved, is_strict=False) & SCALAR for factor in term.parts]
        if any(is_array):
            names.update(factor.name for factor in term.parts[max(0, is_array.index(True) - 1) :])
    return names


def _form_of_atom(meaning: TextTerm, known: Mapping[Sort, int]) -> int | None:
    """The form of what an atom stands for, if it is clear. An unknown macro among matrices is taken for one."""
    possible = forms.possible(meaning, known, is_strict=False)
    if possible in (SCALAR, VECTOR, MATRIX):
        return possible
    return MATRIX if meaning.form is Form.UNKNOWN and MATRIX in known.values() and not meaning.parts else None


def _hints(
    texts: Sequence[str], solved: Mapping[Sort, int], described: Mapping[Name, Description], left_open: Sequence[Name]
) -> tuple[tuple[str, Hint], ...]:
    """The form and kind of each name in the texts, but those `left_open`, by the reader's names.

    A small, light letter that is a real scalar needs no hint.
    """
    hints: dict[str, Hint] = {}
    for text in texts:
        for spelled in filter(None, map(spelling, descendants(items_of(text) or ()))):
            name = name_of(spelled)
            form = solved.get(forms.sort_of(name), solved.get(forms.sort_of(name, is_called=True)))
            if form is not None and name not in left_open and not name.is_constant:
                description = described.get(name.unindexed)
                hint = _hint(form, _KINDS.get(description.kind) if description else None, name)
                if hint.form != "scalar" or hint.kind is not Kind.REAL or name.is_capital or name.is_bold:
                    hints |= dict.fromkeys(_reader_names(spelled), hint)
    return tuple(hints.items())


def _hint(form: int, kind: Kind | None, name: Name) -> Hint:
    """The hint for a name of this form. A kind of matrix becomes its scalar counterpart, or is dropped."""
    kind = kind or _usual_kind(name, form)
    if form == MATRIX:
        return Hint("matrix", kind if kind in SQUARE else Kind.REAL)
    if kind in SQUARE:
        kind = _AS_SCALAR.get(kind, Kind.REAL) if form == SCALAR else Kind.REAL
    return Hint("scalar" if form == SCALAR else "vector", kind)


def _usual_kind(name: Name, form: int) -> Kind:
    r"""`\sigma` is a scale and `\Sigma` a covariance, unless two labels make a cross-covariance of it."""
    is_cross = len(set(name.parts)) == 2 and not any(part[:1] in ("t", "k", "|", "\\") for part in name.parts)
    is_cross = is_cross and not "".join(name.parts).istitle()  # `\Sigma_{Ob}` is labelled by a word.
    if is_cross or name.letter != "sigma":
        return Kind.REAL
    return Kind.SPD if name.is_capital else Kind.POSITIVE if form == SCALAR else Kind.REAL


def _reader_names(spelled: Spelling) -> Iterator[str]:
    """Every name under which the reader may know it, whichever subscripts it takes for indices: `x_i` and `x_#`."""
    for variant in (spelled, *([spelled.with_first_superscript()] if spelled.superscripts else ())):
        if variant is spelled or variant.marks[-1:] in ("-", "+"):
            yield variant.name
            count = len(parts_of(variant))
            for slots in itertools.product((True, False), repeat=count) if 0 < count <= _MOST_INDICES else ():
                yield family_of(variant, slots).name

r"""Opaque atoms: a part that need not be understood gives way to a new name, the same wherever it is spelled the same.

An atom inside a sum is indexed by the bound indices in it. Inside any other operator nothing is replaced, since a name
would be constant there. What holds with atoms holds whatever they mean; what fails with them may still be true.
"""

from __future__ import annotations

import enum
import re
from collections.abc import Collection, Iterator, Sequence

from eqcheck.documents.context.formulas.copies import printed_tokens
from eqcheck.documents.context.formulas.names import Name
from eqcheck.documents.context.formulas.parser import term_of
from eqcheck.documents.context.formulas.terms import HARD, Form, TextTerm, rewritten

_FREE_LETTERS = "abcmrsuvwxyzAFGJLMRSUVWXYZ"
"""Those that have no meaning of their own in any font."""
_LETTER = re.compile(
    r"\\ell|(?<![\\A-Za-z])[a-z](?![A-Za-z])|(?<=[a-z])[ijk](?![A-Za-z])|(?<![\\A-Za-z])[ijk](?=[ijk])"
)
"""A letter that may be an index: one on its own, or an `i`, `j` or `k` in a run such as `ij`."""


class View(enum.Enum):
    """Which parts become atoms."""

    SHARED = enum.auto()
    """The hard parts that stand on both sides."""
    LITERAL = enum.auto()
    """Only what the reader would mistake for something else."""
    OPAQUE = enum.auto()
    """Every hard part but a sum, and every other function, fence, table or unusual power that stands on both sides."""


class Atoms:
    """The atoms of one trial.

    `terms` are the two sides, and then the sides of the assumptions. `defined` has the names that the text defines,
    which beat a built-in meaning.
    """

    def __init__(self, terms: Sequence[TextTerm], view: View, defined: Collection[Name]) -> None:
        self._view, self._defined = view, {*defined, *_inverted_identities(terms)}
        others = frozenset[str]().union(*(term.keys for term in terms[2:]))
        self._shared = (terms[0].keys & terms[1].keys) | (others & (terms[0].keys | terms[1].keys))
        folds = (part for term in terms for part in term.walk() if part.form is Form.FOLD)
        self._indices = sorted({name.base for fold in folds for name in fold.variables})
        taken = frozenset[str]().union(*(term.bases for term in terms))
        self._spare = (name for letter in _FREE_LETTERS if (name := rf"\mathfrak{{{letter}}}") not in taken)
        self._names: dict[str, str] = {}
        self.meanings: dict[str, TextTerm] = {}
        """By the text of each atom."""

    def put_in(self, term: TextTerm) -> TextTerm:
        return rewritten(term, self._replacement)

    def _replacement(self, term: TextTerm) -> TextTerm | None:
        """For `rewritten`: the term's atom, the term itself if nothing in it may change, or None to look inside.

        A new atom takes a spare letter, and is recorded in `meanings`.
        """
        if term.form is Form.UNKNOWN and any(map(self._is_misleading, _varying_in(term))):
            return term  # An atom would hide that the part depends on the term's variable.
        if term.form is Form.GROUP or not self._is_atom(term):
            # A hard part stays whole, unless it is a fold or has something in it that the reader would mistake.
            return term if term.form in (HARD - {Form.FOLD}) and not self._has_misleading(term) else None
        if term.key not in self._names:
            if (name := next(self._spare, None)) is None:
                return term
            # The atom keeps the indices of the sums that it depends on: `f(x_i)` becomes `\mathfrak{a}_{i}`.
            in_scripts = " ".join(script for each in term.names for script in (*each.parts, each.marks))
            letters = {*_LETTER.findall(term.text), *printed_tokens(in_scripts)}
            letters -= {bound.base for part in term.walk() for bound in _bound_by(part)}
            indices = [index for index in self._indices if index in letters or Name(index) in term.free]
            self._names[term.key] = f"{name}_{{{','.join(indices)}}}" if indices else name
            self.meanings[self._names[term.key]] = term
        return term_of(self._names[term.key]).in_place_of(term)

    def _is_misleading(self, term: TextTerm) -> bool:
        """Whether the reader would mistake it: the text's own `e` or `f(x)`, or a name such as `Wealth`."""
        if term.form is Form.CALL:
            return term.name in self._defined
        if term.form is not Form.NAME or term.name is None:
            return False
        is_built_in = term.name.is_constant or term.name.base == r"\mathsf{I}"
        return term.is_unusual or (term.name in self._defined and is_built_in and term.text != r"\mathrm{e}")

    def _has_misleading(self, term: TextTerm) -> bool:
        return term.form in (Form.CALL, Form.UNKNOWN) and any(map(self._is_misleading, term.walk()))

    def _is_atom(self, term: TextTerm) -> bool:
        """Whether the term becomes an atom in this `View`."""
        if self._is_misleading(term):
            return True
        if self._view is View.LITERAL or term.form is Form.LIST:
            return False
        if self._view is View.SHARED:
            return term.form in HARD and term.key in self._shared
        if term.form in HARD:
            return term.form is not Form.FOLD or term.key in self._shared
        has_label = term.head == "^" and term.parts[0].form is Form.NAME and term.parts[1].forms - _ARITHMETIC
        return term.key in self._shared and bool(has_label or term.form in (Form.FUNCTION, Form.FENCE, Form.TABLE))

    def spelled_out(self, text: str) -> str:
        """With each atom's own text again."""
        for name, term in self.meanings.items():
            text = text.replace(f"{{{name}}}", term.text).replace(name, term.text)
        return text


_ARITHMETIC = frozenset({Form.NUMBER, Form.SUM, Form.FRACTION, Form.PRODUCT, Form.GROUP})


def _inverted_identities(terms: Sequence[TextTerm]) -> Iterator[Name]:
    """Nobody inverts the identity: the `I` of `I^{-1}` is an inertia or an information."""
    for power in (part for term in terms for part in term.walk() if part.head == "^"):
        base, exponent = power.parts
        is_negative = exponent.core.text.lstrip("{ ").startswith("-")
        if is_negative and base.form is Form.NAME and base.name and base.name.glyph == "I":
            yield base.name


def _varying_in(term: TextTerm) -> Iterator[TextTerm]:
    """The parts that depend on the term's own variables. An atom for one would be constant."""
    return (part for part in term.walk() if not part.free.isdisjoint(term.variables))


def _bound_by(term: TextTerm) -> tuple[Name, ...]:
    return () if term.form is Form.DERIVATIVE else term.variables

"""How far an interpretation is from balance, by the names that stand on one side only. It needs no arithmetic."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from eqcheck.documents.context.checking.interpretations import Interpretation
from eqcheck.documents.context.formulas.lookup import formula_of
from eqcheck.documents.context.formulas.names import DENSITY_LETTERS, Name
from eqcheck.documents.context.formulas.parser import term_of
from eqcheck.documents.context.formulas.rewriting import subject_of
from eqcheck.documents.context.formulas.terms import HARD, Form, TextTerm, quantities
from eqcheck.documents.context.task import Role, Task


class Distance(NamedTuple):
    """How far the two sides are apart. The search prefers the least."""

    names: int
    """How many stand on one side only."""
    hard_parts: int
    """Likewise for calls, operators and unknown terms; or -1 if the sides are the same."""

    @property
    def has_same_sides(self) -> bool:
        return self.hard_parts < 0


class Mismatch:
    def __init__(self, task: Task) -> None:
        self._task = task
        self._values: dict[Name, frozenset[Name]] = {}
        """The names in each of the user's definitions."""
        for each in task.declarations:
            if each.name and each.form == "definition":
                self._values[each.name.unindexed] = quantities(term_of(formula_of(each.line)).parts[-1].free)
        self._functions = {term.name for term in task.defined if term.form is Form.CALL and term.name}
        self._known_names: dict[tuple[object, ...], set[Name]] = {}
        self._kept = 1 if task.constant is None else task.constant[0]
        """The side that may have lost names, with what is constant."""

    def __call__(self, interpretation: Interpretation) -> int:
        """How many names stand on one side only, and in no constraint or law.

        Where a step may rightly lose names, only those that it gains count: in an optimum, in a result of a model, and
        in a proportionality or an equation up to a constant.
        """
        if interpretation.objective is not None:
            # The left side is a slope, whose two parts are the objective and the claimed optimum.
            objective, value = (self.names(part, interpretation) for part in interpretation.sides[0].parts)
            return len(value - objective)
        left, right = _with_whole_families(
            interpretation.sides, [self.names(side, interpretation) for side in interpretation.sides]
        )
        if self._task.role is Role.LAW or interpretation.is_model or _follows_from_laws(interpretation):
            return len(right - left.union(*(quantities(term.free) for term in interpretation.behind)))
        tied = {
            name for _, *sides in interpretation.assumed for side in sides for name in self.names(side, interpretation)
        }
        if self._task.over and self._task.role is not Role.VALUE:
            # `_kept` is the side that may have lost names: 1 for the right, 0 for the left.
            gained = right - left if self._kept else left - right
            return len({name for name in gained - tied if name.glyph != "const"})
        return len((left ^ right) - tied)

    def is_trade(self, interpretation: Interpretation) -> bool:
        """Whether each side has a name that the other lacks. Otherwise some may simply cancel."""
        left, right = (self.names(side, interpretation) for side in interpretation.sides)
        return not (left <= right or right <= left)

    def names(self, side: TextTerm, interpretation: Interpretation) -> set[Name]:
        key = (side, interpretation.laws, interpretation.declared)
        if key not in self._known_names:
            self._known_names[key] = self._names_in(side, interpretation)
        return self._known_names[key]

    def _names_in(self, side: TextTerm, interpretation: Interpretation) -> set[Name]:
        r"""The names that a side depends on.

        After `x \sim N(m, v)`, `E[x]` depends on `m` and `v` in place of `x`, and `p(x)` on all three. Likewise a
        declared function gives way to the names in its value.
        """
        names, plain = _unfolded(side, self._values), _plain_names(side)
        for hypothesis in (*interpretation.laws, *interpretation.declared):
            variables = quantities(hypothesis.sides[0].free)
            if variables.isdisjoint(names):
                continue
            is_law, value = hypothesis in interpretation.laws, term_of(formula_of(hypothesis.right))
            if is_law and value.form is Form.CALL:
                value = value.parts[0]
            names |= _unfolded(value, self._values) - variables
            plain |= _plain_names(value)
            if is_law and Form.DENSITY not in side.forms:
                names -= variables
            elif hypothesis in interpretation.declared:
                names -= {hypothesis.sides[0].name}
        names -= {name for name in names if name.base in DENSITY_LETTERS} - plain
        # A call of the text's function is an unknown until its value is put in.
        functions = self._functions - {each.sides[0].name for each in interpretation.declared}
        calls = (
            call for name in functions & side.names for call in side.by_kind.get(name.base, ()) if call.name == name
        )
        return (names - functions) | {Name(call.key) for call in calls}

    def distance(self, interpretation: Interpretation) -> Distance:
        """A derivative on the left whose variable hides in a definition counts as one more hard part."""
        sides = interpretation.sides
        if sides[0].key == sides[1].key:
            return Distance(self(interpretation), -1)
        left, right = ({term.key for term in side.walk() if term.form in HARD} for side in sides)
        idle = [term for term in sides[0].walk() if _is_idle_derivative(term)]
        return Distance(self(interpretation), len(left ^ right) + len(idle))

    def unfolded(self, term: TextTerm) -> set[Name]:
        return _unfolded(term, self._values)


def _is_idle_derivative(term: TextTerm) -> bool:
    """Whether its variable is not to be seen in it, and so hides in a definition."""
    varied = {name.base for name in term.variables} if term.form is Form.DERIVATIVE and term.parts else set()
    return bool(varied) and varied.isdisjoint(term.parts[-1].bases)


def _with_whole_families(sides: Sequence[TextTerm], names: Sequence[set[Name]]) -> list[set[Name]]:
    """The names of each side, with `x` for a member such as `x_n` if there is a sum over `x_i` or `x_{t+k}`."""
    folds = [term for side in sides if Form.FOLD in side.forms for term in side.walk() if term.form is Form.FOLD]
    summed = {
        name.bare
        for fold in folds
        for name in fold.parts[-1].names
        if len(name.parts) == 1 and any(index.base in name.parts[0] for index in fold.variables)
    }
    return [
        {name.bare if name.bare in summed and name.unindexed == name else name for name in of_side} for of_side in names
    ]


def _follows_from_laws(interpretation: Interpretation) -> bool:
    """Whether it gives a formula for one density of the model, which may use any of the model's names."""
    subject = subject_of(interpretation.sides[0])
    is_density = subject is not None and subject.term.form is Form.DENSITY
    return bool(interpretation.laws) and is_density and Form.DENSITY not in interpretation.sides[1].forms


def _plain_names(side: TextTerm) -> set[Name]:
    """The letters such as `p` and `q` that stand in it without arguments, and so are no densities."""
    return {
        term.name
        for base in DENSITY_LETTERS
        for term in side.by_kind.get(base, ())
        if term.form is Form.NAME and term.name
    }


def _unfolded(term: TextTerm, values: Mapping[Name, frozenset[Name]]) -> set[Name]:
    """Its free names, with those that the user has defined giving way to the names in their values."""
    names, pending = set(), list(quantities(term.free))
    seen = set(pending)
    for name in pending:  # It grows by the names in the definitions.
        if name.unindexed in values:
            pending += values[name.unindexed] - seen
            seen |= values[name.unindexed]
        else:
            names.add(name)
    return names

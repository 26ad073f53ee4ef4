"""How far an interpretation is from balance, by the names that stand on one side only. It needs no arithmetic."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

from eqcheck.documents.context.checking.interpretations import Interpretation
from eqcheck.documents.context.formulas.lookup import formula_of
from eqcheck.documents.context.formulas.names import DENSITY_LETTERS, Name
from eqcheck.documents.context.formulas.parser import term_of
from eqcheck.documents.context.formulas.rewriting import (
    subject_of,
)
from eqcheck.documents.context.formulas.terms import HARD, Form, TextTerm, quantities
from eqcheck.documents.context.task import Role, Task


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

    def __call__(self, reading: Interpretation) -> int:
        """How many names stand on one side only, and in no constraint or law."""
        if reading.objective is not None:
            objective, value = (self.names(part, reading) for part in reading.sides[0].parts)
            return len(value - objective)
        left, right = _with_whole_families(reading.sides, [self.names(side, reading) for side in reading.sides])
        if self._task.role is Role.LAW or reading.is_model or _follows_from_laws(reading):
            return len(right - left.union(*(quantities(term.free) for term in reading.behind)))
        tied = {name for _, *sides in reading.assumed for side in sides for name in self.names(side, reading)}
        if self._task.over and self._task.role is not Role.VALUE:
            gained = right - left if self._kept else left - right
            return len({name for name in gained - tied if name.glyph != "const"})
        return len((left ^ right) - tied)

    def is_trade(self, reading: Interpretation) -> bool:
        """Whether each side has a name that the other lacks. Otherwise some may simply cancel."""
        left, right = (self.names(side, reading) for side in reading.sides)
        return not (left <= right or right <= left)

    def names(self, side: TextTerm, reading: Interpretation) -> set[Name]:
        key = (side, reading.laws, reading.declared)
        if key not in self._known_names:
            self._known_names[key] = self._names_in(side, reading)
        return self._known_names[key]

    def _names_in(self, side: TextTerm, reading: Interpretation) -> set[Name]:
        """A mean or a density depends on the parameters of its law, and a declared function on its value."""
        names, plain = _unfolded(side, self._values), _plain_names(side)
        for each in (*reading.laws, *reading.declared):
            own = quantities(each.sides[0].free)
            if not own.isdisjoint(names):
                value = term_of(formula_of(each.right))
                value = value.parts[0] if each in reading.laws and value.form is Form.CALL else value
                parameters, plain = _unfolded(value, self._values), plain | _plain_names(value)
                is_averaged = each in reading.laws and Form.DENSITY not in side.forms
                gone = own if is_averaged else {each.sides[0].name} if each in reading.declared else set()
                names = (names | (parameters - own)) - gone
        names -= {name for name in names if name.base in DENSITY_LETTERS} - plain
        # A call of the text's function is an unknown until its value is put in.
        functions = self._functions - {each.sides[0].name for each in reading.declared}
        calls = (
            call for name in functions & side.names for call in side.by_kind.get(name.base, ()) if call.name == name
        )
        return (names - functions) | {Name(call.key) for call in calls}

    def distance(self, reading: Interpretation) -> tuple[int, int]:
        """The names on one side only, and then the hard parts."""
        left, right = ({term.key for term in side.walk() if term.form in HARD} for side in reading.sides)
        hard = len(left ^ right) + sum(map(_is_idle_derivative, reading.sides[0].walk()))
        return self(reading), hard if reading.sides[0].key != reading.sides[1].key else -1

    def unfolded(self, term: TextTerm) -> set[Name]:
        return _unfolded(term, self._values)


def _is_idle_derivative(term: TextTerm) -> bool:
    """Whether its variable is not to be seen in it, and so hides in a definition."""
    varied = {name.base for name in term.variables} if term.form is Form.DERIVATIVE and term.parts else set()
    return bool(varied) and varied.isdisjoint(term.parts[-1].bases)


def _with_whole_families(sides: Sequence[TextTerm], names: Sequence[set[Name]]) -> list[set[Name]]:
    """Beside a sum over `x_i` or `x_{t+k}`, a member such as `x_n` is no name of its own."""
    folds = [term for side in sides if Form.FOLD in side.forms for term in side.walk() if term.form is Form.FOLD]
    summed = {
        name.bare
        for fold in folds
        for name in fold.parts[-1].names
        if len(name.parts) == 1 and any(index.base in name.parts[0] for index in fold.variables)
    }
    return [{name.bare if name.bare in summed and name.unindexed == name else name for name in own} for own in names]


def _follows_from_laws(reading: Interpretation) -> bool:
    """Whether it gives a formula for one density of the model, which may use any of the model's names."""
    subject = subject_of(reading.sides[0])
    is_density = subject is not None and subject[0].form is Form.DENSITY
    return bool(reading.laws) and is_density and Form.DENSITY not in reading.sides[1].forms


def _plain_names(side: TextTerm) -> set[Name]:
    """Those that stand without arguments, and so are no densities."""
    return {
        term.name
        for base in DENSITY_LETTERS
        for term in side.by_kind.get(base, ())
        if term.form is Form.NAME and term.name
    }


def _unfolded(term: TextTerm, values: Mapping[Name, frozenset[Name]]) -> set[Name]:
    """Its free names, with those that the user has defined giving way to the names in their values."""
    found, pending = set(), list(quantities(term.free))
    seen = set(pending)
    for name in pending:  # It grows by the names in the definitions.
        if name.unindexed in values:
            pending += values[name.unindexed] - seen
            seen |= values[name.unindexed]
        else:
            found.add(name)
    return found

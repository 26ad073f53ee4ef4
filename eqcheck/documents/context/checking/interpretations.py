"""The ways in which a step may use the text's hypotheses, the likeliest first.

Substitution is guided by the names that stand on one side only: a step that uses `K = P H^T S^{-1}` has `K` on one side
and not on the other. The search needs no arithmetic, so only the few most promising results reach the engines.
"""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import islice

from eqcheck.documents.context.checking.bounds import instances_of
from eqcheck.documents.context.checking.stationarity import at_estimates, slope_at_value
from eqcheck.documents.context.formulas.constants import with_constant_spelled
from eqcheck.documents.context.formulas.lookup import formula_of
from eqcheck.documents.context.formulas.names import ANY_RANGE, DENSITY_LETTERS, Name
from eqcheck.documents.context.formulas.parser import term_of
from eqcheck.documents.context.formulas.rewriting import (
    Rule,
    is_differentiated,
    occurs,
    rules_for,
    subject_of,
    substituted,
)
from eqcheck.documents.context.formulas.terms import HARD, Form, Term, quantities, rewritten
from eqcheck.documents.context.task import Footing, Hypothesis, Role, Task
from eqcheck.documents.context.text.statements import PROPORTIONAL
from eqcheck.symbolic.deadline import Deadline

BEAM, DEPTH = 3, 7
"""The search keeps so many results of each number of substitutions, up to that number."""
MOST_TRIED = 3
"""Of those results."""
MOST_UNFOLDINGS = 12
LONGEST_SIDE = 1500
"""In characters, after substitution."""
NEAR = 2
"""One edit can put one name in the place of another, and so leave two names on one side only."""
_COST_OF_A_CHARACTER = 6
"""In microseconds: of one substitution, and of measuring its result."""


@dataclass(frozen=True)
class Interpretation:
    sides: tuple[Term, Term]
    applied: tuple[tuple[Hypothesis, Rule], ...] = ()
    declared: tuple[Hypothesis, ...] = ()
    """Definitions that go to the reader, because a derivative or a declaration needs them by name."""
    behind: tuple[Term, ...] = ()
    """The values in the user's declarations, in the laws and in `declared`."""
    assumed: tuple[tuple[Hypothesis, Term, Term], ...] = ()
    """Constraints, with the same substitutions made in them."""
    laws: tuple[Hypothesis, ...] = ()
    objective: Hypothesis | None = None
    """If the sides are its derivative at the step's value, and 0."""
    is_only_sufficient: bool = False
    """If it fails, the step may still hold."""
    is_model: bool = False
    """What is declared determines the left side, which may so have any of its names."""

    @property
    def hypotheses(self) -> tuple[Hypothesis, ...]:
        found = (*(each for each, _ in self.applied), *self.declared, *(each[0] for each in self.assumed), *self.laws)
        return tuple(dict.fromkeys(filter(None, (self.objective, *found))))

    @property
    def signature(self) -> tuple[object, ...]:
        assumed = tuple(each[0] for each in self.assumed)
        return *(side.key for side in self.sides), self.declared, assumed, self.laws


class Search:
    def __init__(self, task: Task, deadline: Deadline) -> None:
        self._task, self._deadline = task, deadline
        self._values: dict[Name, frozenset[Name]] = {}
        """The names in each of the user's definitions."""
        behind = [term_of(formula_of(each.line)) for each in task.declarations if each.form != "kind"]
        for each in task.declarations:
            if each.name and each.form == "definition":
                self._values[each.name.unindexed] = quantities(term_of(formula_of(each.line)).parts[-1].free)
        self._functions = {term.name for term in task.defined if term.form is Form.CALL and term.name}
        self._known_names: dict[tuple[object, ...], set[Name]] = {}
        sides = list(task.sides)
        if (constant := task.constant) is not None:
            sides[constant[0]] = with_constant_spelled(sides[constant[0]], constant[1])
        self._kept = 1 if constant is None else constant[0]
        """The side that may have lost names, with what is constant."""
        self.as_written = Interpretation((sides[0], sides[1]), behind=tuple(behind))
        self._start = replace(
            self.as_written, laws=task.laws, behind=(*behind, *(term_of(formula_of(law.right)) for law in task.laws))
        )

    def mismatch(self, reading: Interpretation) -> int:
        """How many names stand on one side only, and in no constraint or law."""
        if reading.objective is not None:
            objective, value = (self._names(part, reading) for part in reading.sides[0].parts)
            return len(value - objective)
        left, right = _with_whole_families(reading.sides, [self._names(side, reading) for side in reading.sides])
        if self._task.role is Role.LAW or reading.is_model or _follows_from_laws(reading):
            return len(right - left.union(*(quantities(term.free) for term in reading.behind)))
        tied = {name for _, *sides in reading.assumed for side in sides for name in self._names(side, reading)}
        if self._task.over and self._task.role is not Role.VALUE:
            gained = right - left if self._kept else left - right
            return len({name for name in gained - tied if name.glyph != "const"})
        return len((left ^ right) - tied)

    def is_trade(self, reading: Interpretation) -> bool:
        """Whether each side has a name that the other lacks. Otherwise some may simply cancel."""
        left, right = (self._names(side, reading) for side in reading.sides)
        return not (left <= right or right <= left)

    def _names(self, side: Term, reading: Interpretation) -> set[Name]:
        key = (side, reading.laws, reading.declared)
        if key not in self._known_names:
            self._known_names[key] = self._names_in(side, reading)
        return self._known_names[key]

    def _names_in(self, side: Term, reading: Interpretation) -> set[Name]:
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

    def _distance(self, reading: Interpretation) -> tuple[int, int]:
        """The names on one side only, and then the hard parts."""
        left, right = ({term.key for term in side.walk() if term.form in HARD} for side in reading.sides)
        hard = len(left ^ right) + sum(map(_is_idle_derivative, reading.sides[0].walk()))
        return self.mismatch(reading), hard if reading.sides[0].key != reading.sides[1].key else -1

    def unfoldings(self) -> list[Interpretation]:
        """The step as it is written, and with every name replaced by its nearest value."""
        unfolded = self._unfolding(self.as_written, self._firm_rules, with_calls=True)[-1]
        return [self.as_written, unfolded] if unfolded.hypotheses else [self.as_written]

    @property
    def _firm_rules(self) -> list[Hypothesis]:
        return [each for each in self._task.rules if each.footing is not Footing.UNSURE]

    def interpretations(self) -> Iterator[Interpretation]:
        seen = set()
        for each in self._candidates():
            if each.signature not in seen:
                seen.add(each.signature)
                yield each

    def _candidates(self) -> Iterator[Interpretation]:
        if self._task.role is Role.LAW:
            yield from self._narrowing(self._unfolding(self._start, self._firm_rules, with_calls=False))
            return
        if is_closed := not self.mismatch(self.as_written):
            yield self.as_written
        yield from self._stationary()
        yield from self._by_bounds()
        if self._task.background:
            given = self._unfolding(self.as_written, self._task.background, with_calls=True)[-1]
            yield from [given] if given.sides[0].key != given.sides[1].key else ()
        nearest = self._nearest(self._firm_rules)
        yield from nearest
        yield from () if is_closed else (self.as_written, self._start)
        yield from self._by_declaration()
        best, unfolded = nearest[0], []
        for start in nearest[:1] if self.mismatch(best) <= NEAR else ():
            for with_calls in (False, True):
                path = self._unfolding(start, self._firm_rules, with_calls)
                unfolded.append(path[-1])
                yield from self._narrowing(path)
        firm = [each for each in self._task.constraints if each.footing is not Footing.UNSURE]
        for start in (self._start, best, *unfolded[:1]):
            yield from islice(self._constrained(start, firm), MOST_TRIED)
        if self.mismatch(best) <= NEAR + 1:
            for hypothesis in (each for each in self._task.rules if each.footing is Footing.UNSURE):
                for start in (self._start, best):
                    for moved in islice(self._moves(start, [hypothesis], is_thorough=True), 1):
                        yield self._unfolding(moved, self._firm_rules, with_calls=False)[-1]
            yield from self._constrained(best, [each for each in self._task.constraints if each not in firm])

    def _stationary(self) -> Iterator[Interpretation]:
        """That the derivative of an objective is 0 at the step's value, with definitions put in where they help."""
        left, right = self._task.sides
        for variable, objective in self._task.objectives:
            if slope := slope_at_value(objective.sides[1], variable, (left, right)):
                same = term_of(f"{variable} + {left.text} + ({right.text})")
                start = Interpretation((slope, term_of("0")), behind=(objective.sides[1], same), objective=objective)
                rules = [each for each in self._firm_rules if each.sides[0].key != left.key]
                yield min(self._unfolding(start, rules, with_calls=True), key=self.mismatch)

    def _by_declaration(self) -> Iterator[Interpretation]:
        """What substitution cannot do, the engines may: unroll a recursion, or derive one density from others."""
        left = self._task.sides[0].core
        for recursion in islice(_recursions(self._task.sides, self._firm_rules), 1):
            first = left.name and left.name._replace(parts=("0",))
            starts = [each for each in self._firm_rules if each.sides[0].name == first and not each.sides[1].free]
            yield replace(
                self.as_written, declared=(recursion, *starts[:1]), behind=(self._task.sides[1],), is_model=True
            )
        values = tuple(each.sides[1] for each in self._task.densities)
        if values and self._task.relation == PROPORTIONAL:
            # By Bayes' rule, a conditional density is proportional to the joint one.
            joint = term_of(r" \cdot ".join(f"({value.text})" for value in values)).in_place_of(left)
            applied = tuple((each, Rule(*each.sides)) for each in self._task.densities)
            yield replace(self.as_written, sides=(joint, self.as_written.sides[1]), applied=applied)
        elif values:
            yield replace(self.as_written, declared=self._task.densities, behind=values, is_model=True)

    def _by_bounds(self) -> Iterator[Interpretation]:
        """With a function on the left side replaced by its stated bound, and then with definitions put in."""
        restricted = {each.name for each in self._task.descriptions if each.kind not in ("", "real")}
        for bound in self._task.bounds:
            if bound.footing < Footing.USUAL and restricted.isdisjoint(bound.sides[0].free):
                for rule in instances_of(bound.sides, self.as_written.sides):
                    sides = substituted(self.as_written.sides[0], rule), self.as_written.sides[1]
                    start = replace(self.as_written, sides=sides, applied=((bound, rule),), is_only_sufficient=True)
                    yield min(self._unfolding(start, self._firm_rules, with_calls=False), key=self.mismatch)

    def _nearest(self, rules: Sequence[Hypothesis]) -> list[Interpretation]:
        """A beam search over substitutions for what stands on one side only. Among equals, the earlier rules win."""
        found = {self._start.signature: (self._distance(self._start), self._start)}
        beam = [self._start]
        for _ in range(DEPTH):
            new = {}
            for moved in (moved for each in beam for moved in self._moves(each, rules, is_thorough=False)):
                if moved.signature not in found and moved.signature not in new:
                    new[moved.signature] = self._distance(moved), moved
            found |= new
            beam = [each for _, each in sorted(new.values(), key=lambda pair: pair[0])[:BEAM]]
            if any(distance[1] < 0 for distance, _ in new.values()):
                break
        ranked = sorted(found.values(), key=lambda pair: pair[0])
        return [each for distance, each in ranked[:MOST_TRIED] if distance[0] <= ranked[0][0][0] + 1]

    def _unfolding(self, start: Interpretation, rules: Sequence[Hypothesis], with_calls: bool) -> list[Interpretation]:
        """Replace one name after another by its nearest value, also where it stands on both sides."""
        subjects = ((each, subject_of(each.sides[0])) for each in rules if "dots" not in each.right)
        named = [each for each, subject in subjects if subject and (with_calls or subject[0].form is Form.NAME)]
        path = [start]
        while len(path) <= MOST_UNFOLDINGS and (moved := next(self._moves(path[-1], named, is_thorough=True), None)):
            path.append(moved)
        return path

    def _narrowing(self, path: Sequence[Interpretation]) -> Iterator[Interpretation]:
        """The one with the fewest names, in which the definitions have tied most together; and the last."""

        def count(each: Interpretation) -> int:
            return len(self._names(each.sides[0], each) | self._names(each.sides[1], each))

        yield from (min(path, key=count), path[-1])

    def _constrained(self, start: Interpretation, constraints: Sequence[Hypothesis]) -> Iterator[Interpretation]:
        """With each constraint that is about its names alone, and then with all of those."""
        names = {name.unindexed for side in start.sides for name in _unfolded(side, self._values)}
        usable = []
        for hypothesis in constraints:
            sides = [self._in_terms_of(names, start, side) for side in hypothesis.sides]
            theirs = {name.unindexed for side in sides for name in _unfolded(side, self._values)}
            is_short = sum(len(side.text) for side in sides) <= LONGEST_SIDE // 2
            if theirs and theirs <= names and sides[0].key != sides[1].key and is_short:
                usable.append((hypothesis, sides[0], sides[1]))
        choices: list[tuple[tuple[Hypothesis, Term, Term], ...]] = [(each,) for each in usable]
        choices.insert(MOST_TRIED - 1, tuple(usable[:MOST_TRIED]))
        found = (replace(start, assumed=assumed) for assumed in choices if assumed)
        return (each for each in found if self.mismatch(each) <= NEAR)

    def _in_terms_of(self, names: set[Name], reading: Interpretation, term: Term) -> Term:
        r"""A side of a constraint with the step's substitutions, those for its other names, and `\hat{x}` for `x`."""
        for _, rule in reading.applied:
            term = substituted(term, rule)
        for hypothesis in (each for each in self._task.rules * 2 if each.footing is not Footing.UNSURE):
            subject = subject_of(hypothesis.sides[0])
            if subject and subject[0].name and subject[0].name.unindexed not in names and len(term.text) < LONGEST_SIDE:
                for rule in list(rules_for(*hypothesis.sides, term)):
                    term = substituted(term, rule)
        estimates = {name.undecorated: name for name in names if name.undecorated not in names}

        def estimate(part: Term) -> Term | None:
            if part.variables and not estimates.keys().isdisjoint(part.variables):
                return at_estimates(part, estimates)
            is_estimated = part.form is Form.NAME and part.name in estimates
            return term_of(str(estimates[part.name])).in_place_of(part) if part.name and is_estimated else None

        return rewritten(term, estimate) if estimates else term

    def _moves(
        self, reading: Interpretation, rules: Sequence[Hypothesis], is_thorough: bool
    ) -> Iterator[Interpretation]:
        """Each single substitution: for what stands on one side only or, if `is_thorough`, for anything."""
        for hypothesis in rules:
            left, right = hypothesis.sides
            subject = subject_of(left)
            if left.form is Form.CALL and any(is_differentiated(left, side) for side in reading.sides):
                if all(each.sides[0].name != left.name for each in reading.declared):
                    yield replace(reading, declared=(*reading.declared, hypothesis), behind=(*reading.behind, right))
                continue
            terms = (*reading.sides, *(reading.behind if is_thorough and subject else ()))
            found = {
                rule.pattern.key: rule
                for place, term in enumerate(terms)
                for rule in rules_for(left, right, term)
                if is_thorough or place > 1 or not occurs(rule.pattern, reading.sides[1 - place])
                if not _is_needless(hypothesis, rule, reading, is_thorough)
            }
            # A recursion is applied to one term at a time, and anything else to all at once.
            is_recursion = subject is not None and subject[0].name is not None and subject[0].name.base in right.bases
            for own in [[rule] for rule in found.values()] if is_recursion else filter(None, [list(found.values())]):
                if (moved := self._moved(reading, hypothesis, own)) is not None:
                    yield moved

    def _moved(self, reading: Interpretation, hypothesis: Hypothesis, rules: Sequence[Rule]) -> Interpretation | None:
        terms = (*reading.sides, *reading.behind)
        for rule in rules:
            self._deadline.check(_COST_OF_A_CHARACTER * sum(len(term.text) for term in (*reading.sides, rule.value)))
            count = len(terms) if subject_of(rule.pattern) else 2
            terms = (*(substituted(term, rule) for term in terms[:count]), *terms[count:])
        if terms == (*reading.sides, *reading.behind) or any(len(side.text) > LONGEST_SIDE for side in terms[:2]):
            return None
        applied = (*reading.applied, *((hypothesis, rule) for rule in rules))
        return replace(reading, sides=(terms[0], terms[1]), behind=terms[2:], applied=applied)


def _is_idle_derivative(term: Term) -> bool:
    """Whether its variable is not to be seen in it, and so hides in a definition."""
    varied = {name.base for name in term.variables} if term.form is Form.DERIVATIVE and term.parts else set()
    return bool(varied) and varied.isdisjoint(term.parts[-1].bases)


def _recursions(sides: Sequence[Term], rules: Sequence[Hypothesis]) -> Iterator[Hypothesis]:
    """For a step that unrolls `x_t` into a sum or down to `x_0`: its recursion, as a declaration of every member."""
    name = sides[0].core.name
    if sides[0].core.form is not Form.NAME or name is None or len(name.parts) != 1 or not name.parts[0].isalpha():
        return
    if Form.FOLD in sides[1].forms or name._replace(parts=("0",)) in sides[1].names:
        for hypothesis in rules:
            steps = (rule.value for rule in rules_for(*hypothesis.sides, sides[0]) if name.base in rule.value.bases)
            yield from (Hypothesis(str(name), "=", f"{each.text} for {name.parts[0]} in {ANY_RANGE}") for each in steps)


def _with_whole_families(sides: Sequence[Term], names: Sequence[set[Name]]) -> list[set[Name]]:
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


def _plain_names(side: Term) -> set[Name]:
    """Those that stand without arguments, and so are no densities."""
    return {
        term.name
        for base in DENSITY_LETTERS
        for term in side.by_kind.get(base, ())
        if term.form is Form.NAME and term.name
    }


def _unfolded(term: Term, values: Mapping[Name, frozenset[Name]]) -> set[Name]:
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


def _is_needless(hypothesis: Hypothesis, rule: Rule, reading: Interpretation, is_thorough: bool) -> bool:
    """Whether it would undo an earlier substitution, give a term a second value, or unroll a recursion for ever."""
    depth = sum(used is hypothesis and occurs(rule.pattern, earlier.value) for used, earlier in reading.applied)
    earlier = {each.pattern.key: each.value for _, each in reading.applied}
    if rule.pattern.key in earlier and earlier[rule.pattern.key].key != rule.value.key:
        return True
    reached = [rule.value]
    for value in reached:  # It grows by the values of the terms in it.
        reached += [earlier.pop(key) for key in sorted(value.keys & earlier.keys())]
    if any(occurs(rule.pattern, value) for value in reached[1:]):
        return True
    return depth > 0 and (is_thorough or sum(used is hypothesis for used, _ in reading.applied) > 2)

"""The ways in which a step may use the text's hypotheses, the likeliest first.

Substitution is guided by the names that stand on one side only: a step that uses `K = P H^T S^{-1}` has `K` on one side
and not on the other. The search needs no arithmetic, so only the few most promising results reach the engines.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import islice

from eqcheck.documents.context.checking.bounds import instances_of
from eqcheck.documents.context.checking.estimates import estimates_among, with_estimates
from eqcheck.documents.context.checking.interpretations import NEAR, Interpretation
from eqcheck.documents.context.checking.mismatch import Mismatch
from eqcheck.documents.context.checking.stationarity import slope_at_value
from eqcheck.documents.context.formulas.constants import with_constant_spelled
from eqcheck.documents.context.formulas.lookup import formula_of
from eqcheck.documents.context.formulas.names import ANY_RANGE, Name
from eqcheck.documents.context.formulas.parser import term_of
from eqcheck.documents.context.formulas.rewriting import (
    RewriteRule,
    changed_in,
    hidden_in,
    is_differentiated,
    occurs,
    rules_for,
    scales_with,
    subject_of,
    substituted,
)
from eqcheck.documents.context.formulas.terms import Form, TextTerm
from eqcheck.documents.context.task import Footing, Hypothesis, Role, Task
from eqcheck.documents.context.text.statements import PROPORTIONAL
from eqcheck.symbolic.deadline import Deadline

BEAM, DEPTH = 3, 7
"""The search keeps so many results of each number of substitutions, up to that number."""
MOST_TRIED = 3
"""Of those results."""
MOST_UNFOLDINGS = 12
_DEEPEST_RECURSION = 3
"""How often one equation may be used on the way to an interpretation, if it is used on its own results."""
LONGEST_SIDE = 1500
"""In characters, after substitution."""
_COST_OF_A_CHARACTER = 6
"""In microseconds: of one substitution, and of measuring its result."""


class InterpretationSearch:
    def __init__(self, task: Task, deadline: Deadline) -> None:
        self._task, self._deadline = task, deadline
        self.mismatch = Mismatch(task)
        behind = [term_of(formula_of(each.line)) for each in task.declarations if each.form != "kind"]
        sides = list(task.sides)
        if (constant := task.constant) is not None:
            sides[constant[0]] = with_constant_spelled(sides[constant[0]], constant[1])
        self.as_written = Interpretation((sides[0], sides[1]), behind=tuple(behind))
        self._start = replace(
            self.as_written, laws=task.laws, behind=(*behind, *(term_of(formula_of(law.right)) for law in task.laws))
        )

    def unfoldings(self) -> list[Interpretation]:
        """The step as it is written, and with every name replaced by its nearest value."""
        unfolded = self.unfolded(self.as_written)
        return [self.as_written, unfolded] if unfolded.hypotheses else [self.as_written]

    def unfolded(self, start: Interpretation) -> Interpretation:
        return self._unfolding(start, self._firm_rules, with_calls=True)[-1]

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
        """The likeliest first, some more than once. They come lazily, since the first that holds ends the search."""
        if self._task.role is Role.LAW:
            yield from self._narrowest_and_last(self._unfolding(self._start, self._firm_rules, with_calls=False))
            return
        is_balanced = not self.mismatch(self.as_written)
        if is_balanced:
            yield self.as_written
        yield from self._stationary()
        yield from self._by_bounds()
        yield from self._with_background()
        nearest = self._nearest(self._firm_rules)
        yield from nearest
        if not is_balanced:
            yield from (self.as_written, self._start)
        yield from self._by_declaration()
        best, unfolded = nearest[0], []
        if self.mismatch(best) <= NEAR:
            for with_calls in (False, True):
                path = self._unfolding(best, self._firm_rules, with_calls)
                unfolded.append(path[-1])
                yield from self._narrowest_and_last(path)
        firm_constraints = [each for each in self._task.constraints if each.footing is not Footing.UNSURE]
        for start in (self._start, best, *unfolded[:1]):
            yield from islice(self._constrained(start, firm_constraints), MOST_TRIED)
        if self.mismatch(best) <= NEAR + 1:
            yield from self._excusing(best)

    def _with_background(self) -> Iterator[Interpretation]:
        """With the conditions that its densities leave out, unless that makes the two sides the same."""
        if self._task.background:
            given = self._unfolding(self.as_written, self._task.background, with_calls=True)[-1]
            if given.sides[0].key != given.sides[1].key:
                yield given

    def _excusing(self, best: Interpretation) -> Iterator[Interpretation]:
        """With the unsure hypotheses, under which the step can be excused but not confirmed."""
        for hypothesis in (each for each in self._task.rules if each.footing is Footing.UNSURE):
            for start in (self._start, best):
                for moved in islice(self._moves(start, [hypothesis], is_thorough=True), 1):
                    yield self._unfolding(moved, self._firm_rules, with_calls=False)[-1]
        yield from self._constrained(best, [each for each in self._task.constraints if each.footing is Footing.UNSURE])

    def _stationary(self) -> Iterator[Interpretation]:
        """That the derivative of an objective is 0 at the step's value, with definitions put in where they help.

        No name may hide the variable from the derivative, unless the value has it too and so holds it fixed.
        """
        left, right = self._task.sides
        for variable, objective, _ in self._task.objectives:
            if slope := slope_at_value(objective.sides[1], variable, (left, right)):
                # A sum tells the guess at forms that the variable, its estimate and the value have one shape.
                of_one_form = term_of(f"{variable} + {left.text} + ({right.text})")
                start = Interpretation(
                    (slope, term_of("0")),
                    behind=(objective.sides[1], of_one_form),
                    objective=objective,
                    # A bare number may be the end of a range that the words give.
                    is_only_sufficient=not right.free,
                )
                rules = [each for each in self._firm_rules if each.sides[0].key != left.key]
                stages = self._unfolding(start, rules, with_calls=True)
                usable = (each for each in stages if _hidden_from_slope(each, variable, rules) <= right.free)
                yield from sorted(usable, key=self.mismatch)[:1]

    def _by_declaration(self) -> Iterator[Interpretation]:
        """With equations handed to the engines, which can unroll a recursion, or derive one density from others."""
        left = self._task.sides[0].core
        for recursion in islice(_recursions(self._task.sides, self._firm_rules), 1):
            first = left.name and left.name._replace(parts=("0",))
            starts = [each for each in self._firm_rules if each.sides[0].name == first and not each.sides[1].free]
            yield replace(
                self.as_written, declared=(recursion, *starts[:1]), behind=(self._task.sides[1],), is_model=True
            )
        values = tuple(each.sides[1] for each in self._task.densities)
        if values and self._task.relation == PROPORTIONAL and self._task.over:
            # By Bayes' rule, a conditional density is proportional to the joint one.
            joint = term_of(r" \cdot ".join(f"({value.text})" for value in values)).in_place_of(left)
            applied = tuple((each, RewriteRule(*each.sides)) for each in self._task.densities)
            yield replace(
                self.as_written, sides=(joint, self.as_written.sides[1]), applied=applied, over=self._task.over[0]
            )
        elif values and self._task.relation == "=":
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
        """The best results of a beam search over substitutions for what stands on one side only.

        Each round extends the `BEAM` nearest results of the last by one substitution. It ends early if the two sides
        become the same. Among equals, fewer substitutions and earlier rules win. The unchanged step competes too.
        """
        reached = {self._start.signature: (self.mismatch.distance(self._start), self._start)}
        beam = [self._start]
        for _ in range(DEPTH):
            new = {}
            for moved in (moved for each in beam for moved in self._moves(each, rules, is_thorough=False)):
                if moved.signature not in reached and moved.signature not in new:
                    new[moved.signature] = self.mismatch.distance(moved), moved
            reached |= new
            beam = [each for _, each in sorted(new.values(), key=lambda pair: pair[0])[:BEAM]]
            if any(distance.has_same_sides for distance, _ in new.values()):
                break
        ranked = sorted(reached.values(), key=lambda pair: pair[0])
        least, _ = ranked[0]
        return [each for distance, each in ranked[:MOST_TRIED] if distance.names <= least.names + 1]

    def _unfolding(self, start: Interpretation, rules: Sequence[Hypothesis], with_calls: bool) -> list[Interpretation]:
        """Each stage, from `start` on, as one name after another is replaced by its nearest value, on both sides.

        The author's functions and densities are replaced only `with_calls`.
        """
        subjects = ((each, subject_of(each.sides[0])) for each in rules if "dots" not in each.right)
        named = [each for each, subject in subjects if subject and (with_calls or subject.term.form is Form.NAME)]
        named += [each for each in rules if with_calls and _is_unbiased(each)]
        path = [start]
        while len(path) <= MOST_UNFOLDINGS and (moved := next(self._moves(path[-1], named, is_thorough=True), None)):
            path.append(moved)
        return path

    def _narrowest_and_last(self, path: Sequence[Interpretation]) -> Iterator[Interpretation]:
        """Of an unfolding, the stage with the fewest names, where definitions have tied most together; and the last."""

        def count(each: Interpretation) -> int:
            return len(self.mismatch.names(each.sides[0], each) | self.mismatch.names(each.sides[1], each))

        yield from (min(path, key=count), path[-1])

    def _constrained(self, start: Interpretation, constraints: Sequence[Hypothesis]) -> Iterator[Interpretation]:
        """`start` with constraints assumed that are about its names alone, if its mismatch is then at most `NEAR`.

        They come one at a time, except that the first few together come within the first `MOST_TRIED` choices.
        """
        names = {name.unindexed for side in start.sides for name in self.mismatch.unfolded(side)}
        usable = []
        for hypothesis in constraints:
            sides = [self._in_terms_of(names, start, side) for side in hypothesis.sides]
            constrained = {name.unindexed for side in sides for name in self.mismatch.unfolded(side)}
            is_short = sum(len(side.text) for side in sides) <= LONGEST_SIDE // 2
            if constrained and constrained <= names and sides[0].key != sides[1].key and is_short:
                usable.append((hypothesis, sides[0], sides[1]))
        choices: list[tuple[tuple[Hypothesis, TextTerm, TextTerm], ...]] = [(each,) for each in usable]
        choices.insert(MOST_TRIED - 1, tuple(usable[:MOST_TRIED]))
        candidates = (replace(start, assumed=assumed) for assumed in choices if assumed)
        return (each for each in candidates if self.mismatch(each) <= NEAR)

    def _in_terms_of(self, names: set[Name], interpretation: Interpretation, term: TextTerm) -> TextTerm:
        """A side of a constraint, rewritten in the step's names as far as possible.

        It gets the step's own substitutions, then the values of names that the step lacks, and then its estimates.
        """
        for _, rule in interpretation.applied:
            term = substituted(term, rule)
        firm = self._firm_rules
        for hypothesis in (*firm, *firm):  # Twice, since a value may bring in the name of an earlier rule.
            subject = subject_of(hypothesis.sides[0])
            is_foreign = subject and subject.term.name and subject.term.name.unindexed not in names
            if is_foreign and len(term.text) < LONGEST_SIDE:
                for rule in list(rules_for(*hypothesis.sides, term)):
                    term = substituted(term, rule)
        return with_estimates(term, estimates_among(names))

    def _moves(self, start: Interpretation, rules: Sequence[Hypothesis], is_thorough: bool) -> Iterator[Interpretation]:
        """Each use of one more equation: for what stands on one side only or, if `is_thorough`, for anything."""
        for hypothesis in rules:
            left, right = hypothesis.sides
            if left.form is Form.CALL and any(is_differentiated(left, side) for side in start.sides):
                # No value can be put into `f'(a)`, so the reader gets one definition of `f` instead.
                if all(each.sides[0].name != left.name for each in start.declared):
                    yield replace(start, declared=(*start.declared, hypothesis), behind=(*start.behind, right))
                continue
            instances = [rule for rule in _useful_rules(hypothesis, start, is_thorough) if self._is_whole(left, rule)]
            if not instances:
                continue
            # A recursion is applied to one term at a time, and anything else to all at once.
            subject = subject_of(left)
            is_recursion = subject and subject.term.name and subject.term.name.base in right.bases
            for batch in [[rule] for rule in instances] if is_recursion else [instances]:
                if (moved := self._moved(start, hypothesis, batch)) is not None:
                    yield moved

    def _is_whole(self, left: TextTerm, rule: RewriteRule) -> bool:
        """Whether no name in the value hides a parameter or an index that the rule has changed.

        After `u = x^2`, `f(x) = x u` gives no rule for `f(2)`.
        """
        changed = changed_in(left, rule.pattern)
        near = (each for each in self._firm_rules if each.is_local_value)
        # A name with a subscript shows what it depends on.
        values = [each.sides for each in near if changed and _is_plain_name(each.sides[0])]
        return all(hidden_in(rule.value, name, values) <= rule.pattern.free for name in changed)

    def _moved(
        self, interpretation: Interpretation, hypothesis: Hypothesis, rules: Sequence[RewriteRule]
    ) -> Interpretation | None:
        """The interpretation after these rules of one equation; None if they change nothing, or a side gets too long.

        A rule for a name or a call is applied to the terms behind the step too, and any other only to its two sides.
        """
        terms = (*interpretation.sides, *interpretation.behind)
        for rule in rules:
            self._deadline.check(
                _COST_OF_A_CHARACTER * sum(len(term.text) for term in (*interpretation.sides, rule.value))
            )
            count = len(terms) if subject_of(rule.pattern) else 2
            terms = (*(substituted(term, rule) for term in terms[:count]), *terms[count:])
        if terms == (*interpretation.sides, *interpretation.behind) or any(
            len(side.text) > LONGEST_SIDE for side in terms[:2]
        ):
            return None
        applied = (*interpretation.applied, *((hypothesis, rule) for rule in rules))
        return replace(interpretation, sides=(terms[0], terms[1]), behind=terms[2:], applied=applied)


def _hidden_from_slope(stage: Interpretation, variable: Name, rules: Sequence[Hypothesis]) -> set[Name]:
    """The names in its objective that hide the variable, and whose definitions the reader does not get."""
    near = (each for each in rules if each.is_local_value)
    return hidden_in(stage.sides[0].parts[0], variable, [each.sides for each in near if each not in stage.declared])


def _is_unbiased(hypothesis: Hypothesis) -> bool:
    r"""Whether it says that a gradient is the mean of its estimate, as `\nabla f(x) = E[g(x)]` does."""
    return [side.core.form for side in hypothesis.sides] == [Form.DERIVATIVE, Form.MOMENT]


def _is_plain_name(term: TextTerm) -> bool:
    return term.form is Form.NAME and term.name is not None and not term.name.parts


def _recursions(sides: Sequence[TextTerm], rules: Sequence[Hypothesis]) -> Iterator[Hypothesis]:
    """For a step that unrolls `x_t` into a sum or down to `x_0`: its recursion, as a declaration of every member."""
    name = sides[0].core.name
    if sides[0].core.form is not Form.NAME or name is None or len(name.parts) != 1 or not name.parts[0].isalpha():
        return
    if Form.FOLD in sides[1].forms or name._replace(parts=("0",)) in sides[1].names:
        for hypothesis in rules:
            steps = (rule.value for rule in rules_for(*hypothesis.sides, sides[0]) if name.base in rule.value.bases)
            yield from (Hypothesis(str(name), "=", f"{each.text} for {name.parts[0]} in {ANY_RANGE}") for each in steps)


def _useful_rules(hypothesis: Hypothesis, start: Interpretation, is_thorough: bool) -> list[RewriteRule]:
    """The rules that one equation gives, one for each pattern.

    A pattern must stand on one side only, unless `is_thorough`. Then it may also stand on both, or behind the step.
    """
    left, right = hypothesis.sides
    terms = (*start.sides, *(start.behind if is_thorough and subject_of(left) else ()))
    by_pattern = {}
    for place, term in enumerate(terms):
        for rule in rules_for(left, right, term):
            is_wanted = is_thorough or not occurs(rule.pattern, start.sides[1 - place])
            if is_wanted and not _is_needless(hypothesis, rule, start, is_thorough):
                by_pattern[rule.pattern.key] = rule
    return list(by_pattern.values())


def _is_needless(hypothesis: Hypothesis, rule: RewriteRule, start: Interpretation, is_thorough: bool) -> bool:
    """Whether it would give a term a second value, undo an earlier substitution, or unroll a recursion for ever.

    Nor is a proportionality of use where its constant would matter.
    """
    if hypothesis.sign == PROPORTIONAL and not all(scales_with(rule.pattern, side) for side in start.sides):
        return True
    values = {earlier.pattern.key: earlier.value for _, earlier in start.applied}
    if rule.pattern.key in values and values[rule.pattern.key].key != rule.value.key:
        return True
    reached = [rule.value]
    for value in reached:  # It grows by the values of the terms in it.
        reached += [values.pop(key) for key in sorted(value.keys & values.keys())]
    if any(occurs(rule.pattern, value) for value in reached[1:]):
        return True  # A circle: `b` for `a`, after `a + 1` was put for `b`.
    uses = [earlier for used, earlier in start.applied if used is hypothesis]
    is_on_its_own_result = any(occurs(rule.pattern, earlier.value) for earlier in uses)
    return is_on_its_own_result and (is_thorough or len(uses) >= _DEEPEST_RECURSION)

"""Every relation of the text as a hypothesis, and which of them hold at a given step.

A step sees what comes before it, and the "where" clauses that explain it. The conclusion of a theorem sees its proof
instead, and the proof does not see the conclusion. So nothing rests on what is derived from it.
"""

from __future__ import annotations

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from eqcheck.documents.context.environment.entries import Assertion, Position, constraints_in, rules_in
from eqcheck.documents.context.environment.models import stated_law, stated_moments
from eqcheck.documents.context.environment.optima import OPTIMISED, is_minimised, objectives_in
from eqcheck.documents.context.formulas.names import Name
from eqcheck.documents.context.formulas.rewriting import applies, arguments_of, subject_of
from eqcheck.documents.context.formulas.terms import Form, TextTerm, quantities
from eqcheck.documents.context.task import Footing, Hypothesis, Objective
from eqcheck.documents.context.text.cues import Cue
from eqcheck.documents.context.text.passages import TextScope
from eqcheck.documents.context.text.statements import DISTRIBUTED, INEQUALITIES, DisplayedStatement

MOST_RULES = 24
DEEPEST_RULE = 4
"""How many definitions may lie between a step and a rule that it uses."""
MOST_VALUES = 4
"""Of one left side."""
MOST_CONSTRAINTS = 5
_VALUES_OF_A_REUSED_NAME = 4
_DEEPEST_MODEL = 3
_MODEL_LETTERS = ("p", "q")
_NEAR_DISPLAYS = 2
_NEAREST = 48
"""How many entries about one letter are looked at before a step. A third as many are looked at after it."""


class _ByLetter:
    """Entries by the base of a name in them, in the order in which they come into force."""

    def __init__(self, entries: Iterable[tuple[str, Assertion]]) -> None:
        self._entries: dict[str, list[Assertion]] = defaultdict(list)
        self._labelled: dict[tuple[str, str], list[Assertion]] = defaultdict(list)
        for base, entry in entries:
            self._entries[base].append(entry)
            for label in entry.statement.labels:
                self._labelled[base, label].append(entry)
        for own in self._entries.values():
            # Reversed, so that looking back meets a chain's likeliest value first.
            own.reverse()
            own.sort(key=lambda entry: entry.since)

    def cited(self, base: str, label: str) -> list[Assertion]:
        return self._labelled.get((base, label), [])

    def around(self, base: str, position: Position) -> tuple[list[Assertion], list[Assertion]]:
        """Those before the position and those after it, the nearest first."""
        entries = self._entries.get(base, [])
        place = bisect_left(entries, position, key=lambda entry: entry.since)
        return entries[max(0, place - _NEAREST) : place][::-1], entries[place : place + _NEAREST // 3]


def _anchor(term: TextTerm) -> str:
    """The letter under which a rule is filed."""
    subject = subject_of(term)
    return subject[0].name.base if subject and subject[0].name else max(term.names).base


def _reused(rules: Iterable[Assertion]) -> dict[str, DisplayedStatement]:
    """The left sides that get a new value in section after section, as `f(x)` does in a table of distributions, each
    with the statement that gives the first."""
    firsts: dict[str, dict[TextScope, Assertion]] = defaultdict(dict)
    for entry in rules:
        if entry.left is entry.statement.members[0] and not entry.statement.passage.is_inline:
            firsts[entry.left.term.key].setdefault(entry.statement.passage.section, entry)
    return {
        left: next(iter(found.values())).statement
        for left, found in firsts.items()
        if len({each.right.term.key for each in found.values()}) >= _VALUES_OF_A_REUSED_NAME
    }


class Hypotheses:
    def __init__(self, statements: Sequence[DisplayedStatement]) -> None:
        rules = [entry for statement in statements for entry in rules_in(statement)]
        moments = ((each, pair) for each in statements for pair in stated_moments(each))
        rules += (Assertion(moment, "=", value, each) for each, (moment, value) in moments if moment.term.free)
        self.reused = _reused(rules)
        self.shared_displays = {
            each.passage.index for each in statements if each.number and each.first_sign in INEQUALITIES
        }
        """Those in which a further inequality may be a condition of the first statement."""
        constraints = [entry for statement in statements for entry in constraints_in(statement)]
        laws = [Assertion(law[0], DISTRIBUTED, law[1], each) for each in statements if (law := stated_law(each))]
        self._rules = _ByLetter((_anchor(entry.left.term), entry) for entry in rules)
        self._constraints = _ByLetter((base, entry) for entry in constraints for base in _bases(entry))
        self._laws = _ByLetter((name.base, entry) for entry in laws for name in variables_of_law(entry.left.term))
        named = [entry for entry in rules if entry.abbreviates and not entry.statement.passage.is_inline]
        named += [
            Assertion(found[0], OPTIMISED, found[1], each) for each in statements for found in objectives_in(each)
        ]
        self._values = _ByLetter((base, entry) for entry in named for base in sorted(entry.right.term.bases))
        related = (each for each in reversed(statements) if each.signs and not each.passage.is_inline)
        self._first_related = {name: s.passage.index for s in related for m in s.members for name in m.term.names}
        self._proofs: dict[TextScope, list[DisplayedStatement]] = defaultdict(list)
        for statement in statements:
            for scope in statement.passage.scopes:
                if scope.kind == "proof" and scope.about and not statement.passage.is_inline:
                    self._proofs[scope.about].append(statement)
        self._proved = {
            theorem: {member.term.key for each in proof if each.signs for member in (each.members[0], each.members[-1])}
            for theorem, proof in self._proofs.items()
        }

    def is_conclusion(self, statement: DisplayedStatement) -> bool:
        """Whether it is a result of a theorem, which the proof comes back to."""
        theorem = statement.passage.theorem
        if (
            theorem not in self._proved
            or statement.cues & (Cue.INTRODUCES | Cue.DEMANDS)
            or statement.passage.is_inline
        ):
            return False
        left = statement.members[0].term
        return statement.first_sign != DISTRIBUTED and (subject_of(left) is None or left.key in self._proved[theorem])

    def may_follow_from_model(self, law: DisplayedStatement) -> bool:
        """Whether each variable on its left has a law already, under other conditions, or is defined by such ones."""
        left, view = law.members[0].term, self.at(law)
        if law.passage.is_inline or law.is_premise or law.cues & (Cue.INTRODUCES | Cue.DEMANDS):
            return False
        values = view.definitions_behind([left])
        stated = [hypothesis.sides[0] for hypothesis, _ in view.laws(left.free.union(*(each.free for each in values)))]
        if not stated or any(each.key == left.key for each in stated):
            return False
        random = frozenset[Name]().union(*map(variables_of_law, stated))
        return not random.isdisjoint(variables_of_law(left).union(*(each.free for each in values)))

    def has_value(self, statement: DisplayedStatement, term: TextTerm) -> bool:
        """Whether an earlier equation gives one to the term, as `x_t = a x_{t-1}` does to `x_2`."""
        return any(each.footing is not Footing.UNSURE for each in self.at(statement).rules([term], False, depth=1)[:1])

    def at(self, statement: DisplayedStatement) -> Viewpoint:
        theorem = statement.passage.theorem
        if theorem is not None and self.is_conclusion(statement):
            return Viewpoint(self, statement, self._proofs[theorem][-1])
        return Viewpoint(self, statement, statement)


def variables_of_law(left: TextTerm) -> frozenset[Name]:
    r"""The `y` of `y \mid b`."""
    return left.parts[0].names if r"\mid" in left.signs else left.names


def _bases(entry: Assertion) -> list[str]:
    return sorted({name.base for member in (entry.left, entry.right) for name in member.term.free})


@dataclass(frozen=True)
class Viewpoint:
    """The hypotheses as one statement sees them."""

    all: Hypotheses
    statement: DisplayedStatement
    standing_at: DisplayedStatement
    """The statement itself, or for a conclusion the end of its proof."""

    def _seen(self, entry: Assertion) -> Hypothesis | None:
        source, here, is_later = entry.statement, self.standing_at.passage, self._is_later(entry)
        there, is_cited = source.passage, not source.labels.isdisjoint(self.statement.passage.references)
        if source is self.statement or self._is_derived_from_it(source) or not (is_cited or here.sees(there)):
            return None
        is_distant = bool(here.ended_scopes(there)) and not is_cited
        if is_later and not there.is_inline and not self._is_first_met_here(entry):
            return None  # It may be derived from this step.
        is_conditional = source.is_premise or (there.is_inline and bool(source.premises))
        footing = Footing.UNSURE if is_later or is_conditional else self._footing(entry)
        is_local = is_later or (there.is_inline and (not entry.abbreviates or Cue.PASSES in source.cues))
        if is_distant and any(side.key in self.all.reused for side in entry.sides):
            # Its first value may be the definition that the others are forms of.
            is_local = is_local or self.all.reused.get(entry.sides[0].key) is not source
            footing = max(footing, Footing.USUAL)
        if is_local and is_distant:
            return None
        is_adjacent = there.last_display in (here.last_display, here.index)
        if there.is_inline and footing is Footing.UNSURE and not is_adjacent and Cue.AFFIRMS not in source.cues:
            return None
        is_near = is_cited or abs(here.displays_before - there.displays_before) <= _NEAR_DISPLAYS
        return entry.hypothesis(footing, is_distant, is_near and not is_distant)

    def _is_first_met_here(self, entry: Assertion) -> bool:
        subject = subject_of(entry.left.term)
        first = self.all._first_related.get(subject[0].name) if subject and subject[0].name else None
        return first is not None and first >= self.statement.passage.index

    def _is_derived_from_it(self, source: DisplayedStatement) -> bool:
        own = self.statement
        if source.members[0] is own.members[0]:
            return True  # One continues the other.
        if source.passage.theorem and self.all.is_conclusion(source):
            is_within = self.standing_at is not own or any(
                s.about is source.passage.theorem for s in own.passage.scopes
            )
            # The "where" of a theorem also defines a name for the proof, which may then derive its value.
            defines = source.explained is not None and source.members[0].term.key != own.members[0].term.key
            return is_within and not defines
        # A clause may not rest on the display that it explains.
        if own.explained is None or source.passage.index < own.explained:
            return False
        return source.explained is None or source.position > own.position

    def _footing(self, entry: Assertion) -> Footing:
        cues, passage = entry.statement.cues, entry.statement.passage
        if not passage.is_inline:
            return Footing.POSITED if entry.abbreviates or cues & (Cue.DEMANDS | Cue.INTRODUCES) else Footing.STATED
        if Cue.DISPUTES in cues:
            return Footing.UNSURE
        if Cue.PASSES in cues:
            is_for_it = (
                passage.sentence == self.statement.passage.sentence and passage.index < self.statement.position[0]
            )
            return Footing.POSITED if is_for_it else Footing.UNSURE
        if entry.abbreviates or cues & (Cue.DEMANDS | Cue.INTRODUCES):
            return Footing.POSITED
        here = self.statement.passage
        is_near = here.last_display == passage.last_display or here.sentence == passage.sentence or entry.since[1] < 0
        is_affirmed = Cue.AFFIRMS in cues or entry.statement.explained is not None
        return Footing.STATED if is_affirmed and (is_near or entry.right.term.free) else Footing.UNSURE

    def _near(self, index: _ByLetter, base: str) -> list[Assertion]:
        """What is cited, then what comes before, and then what comes after, each the nearest first."""
        passage, number = self.standing_at.position
        before, after = index.around(base, (passage, number + (self.standing_at is not self.statement)))
        cited = (entry for label in sorted(self.statement.passage.references) for entry in index.cited(base, label))
        return list(dict.fromkeys((*(entry for entry in cited if not self._is_later(entry)), *before, *after)))

    def _is_later(self, entry: Assertion) -> bool:
        return entry.since > self.standing_at.position

    def _visible(self, entries: Iterable[Assertion]) -> list[tuple[Assertion, Hypothesis]]:
        seen = [(entry, hypothesis) for entry in entries if (hypothesis := self._seen(entry))]
        return sorted(seen, key=lambda pair: (self._is_later(pair[0]), pair[1].is_distant))

    def rules(self, terms: Sequence[TextTerm], is_proportional: bool, depth: int = DEEPEST_RULE) -> list[Hypothesis]:
        """Those that apply to the terms, then those that apply to their values, and so on. The latest come first."""
        found: dict[Assertion, Hypothesis] = {}
        values: dict[str, list[tuple[Assertion, Hypothesis]]] = defaultdict(list)
        waiting: dict[str, list[Assertion]] = {}
        for _ in range(depth):
            brought: list[TextTerm] = []
            for term, base in [(each, base) for each in terms for base in sorted(each.bases)]:
                if base not in waiting:
                    waiting[base] = [
                        each for each in self._near(self.all._rules, base) if each.sign == "=" or is_proportional
                    ]
                matching = [entry for entry in waiting[base] if applies(*entry.sides, term)]
                waiting[base] = (
                    [entry for entry in waiting[base] if entry not in matching] if matching else waiting[base]
                )
                for entry, hypothesis in self._visible(matching):
                    others = values[entry.sides[0].key]
                    if len(found) < MOST_RULES and not _is_superseded(entry, hypothesis, others):
                        found[entry] = hypothesis
                        others.append((entry, hypothesis))
                        brought.append(entry.sides[1])
            terms = brought if len(found) < MOST_RULES else ()
        return [found[entry] for entry in sorted(found, key=lambda entry: self._rank(entry, found[entry]))]

    def _rank(self, entry: Assertion, hypothesis: Hypothesis) -> tuple[bool, bool, bool, int, int]:
        is_cited = not entry.statement.labels.isdisjoint(self.statement.passage.references)
        index, number = entry.since
        return hypothesis.footing is Footing.UNSURE, not is_cited, hypothesis.is_distant, -index, -number

    def constraints(self, names: frozenset[Name], with_bounds: bool) -> list[Hypothesis]:
        """Those that are most nearly about these names alone. Displayed inequalities count only `with_bounds`."""
        own = {name.undecorated.unindexed for name in quantities(names)}
        shares: dict[Assertion, float] = {}
        for base in sorted({name.base for name in (*names, *own)}):
            for entry in self._near(self.all._constraints, base):
                is_inline = entry.statement.passage.is_inline
                if (
                    entry not in shares
                    and (is_inline or not self._is_later(entry))
                    and (entry.sign == "=" or with_bounds or is_inline)
                ):
                    shares[entry] = len(entry.quantities & own) / len(entry.quantities)
        seen = self._visible(entry for entry, share in shares.items() if share >= 1 / 2)
        seen.sort(key=lambda pair: (shares[pair[0]] < 1, self._rank(*pair)))
        return [hypothesis for _, hypothesis in seen[:MOST_CONSTRAINTS]]

    def objectives(self, estimate: TextTerm) -> list[Objective]:
        """The nearest functions of what it estimates that are optimised, by their form or by the words before them."""
        subject = subject_of(estimate)
        if subject is None or subject[0].form is not Form.NAME or (name := subject[0].name) is None:
            return []
        found = []
        for variable in dict.fromkeys((name.undecorated, name.unlabelled.undecorated)):
            entries = (
                entry for entry in self._near(self.all._values, variable.base) if self._optimises(entry, variable)
            )
            found += [
                Objective(variable, each, is_minimised(entry.statement, self.statement))
                for entry, each in self._visible(entries)
                if each.footing is not Footing.UNSURE
            ]
        return found[:2]

    def _optimises(self, entry: Assertion, variable: Name) -> bool:
        if entry.sign == OPTIMISED:
            return entry.sides[0].name == variable
        return variable in entry.sides[1].free and Cue.OPTIMISES in (entry.statement.cues | self.statement.cues)

    def bounds_on(self, side: TextTerm, sign: str) -> list[Hypothesis]:
        """The nearest earlier bounds on the functions that it calls."""
        calls = {term.head: term.name.base for term in side.walk() if term.form is Form.CALL and term.name}
        entries = (
            entry
            for head, base in calls.items()
            for entry in self._near(self.all._constraints, base)
            if entry.sign == sign and entry.sides[0].head == head and not self._is_later(entry)
            if not entry.statement.premises and entry.statement.passage.index not in self.all.shared_displays
        )
        return [hypothesis for _, hypothesis in self._visible(entries)[:2]]

    def densities(self, wanted: TextTerm) -> list[Hypothesis]:
        """The model's formulas for the variables of a density or a divergence: for each, the first one in reach."""
        entries = (entry for base in _MODEL_LETTERS for entry in self._near(self.all._rules, base))
        found: dict[tuple[str, str], Hypothesis] = {}
        for entry, hypothesis in sorted(self._visible(entries), key=lambda pair: (pair[1].is_distant, pair[0].since)):
            density, value = entry.sides
            if density.form is not Form.DENSITY or Form.DENSITY in value.forms or hypothesis.footing is Footing.UNSURE:
                continue
            variable = arguments_of(density)[0]
            if variable.name in wanted.names and density.name in wanted.names and density.key != wanted.key:
                found.setdefault((density.head, variable.key), hypothesis)
        return list(found.values())

    def definitions_behind(self, terms: Sequence[TextTerm]) -> list[TextTerm]:
        """The values of their names, and of the names in those."""
        rules = self.rules(terms, False, depth=_DEEPEST_MODEL)
        near = (each for each in rules if each.footing is Footing.POSITED and not each.is_distant)
        return [each.sides[1] for each in near if each.sides[0].form is Form.NAME]

    def laws(self, names: Iterable[Name]) -> list[tuple[Hypothesis, DisplayedStatement]]:
        """The nearest law of each name, and of each name in those laws. An average over `x` may be one over `X`."""
        found: dict[str, tuple[Hypothesis, DisplayedStatement]] = {}
        pending = sorted(names)
        for name in pending:  # It grows by the names in the laws.
            for base in dict.fromkeys((name.base, name.base.upper() if len(name.base) == 1 else name.base)):
                for entry, hypothesis in _of_the_model(self._visible(self._near(self.all._laws, base))):
                    key = entry.left.term.key
                    is_of_it = any(len(each.parts) == len(name.parts) for each in variables_of_law(entry.left.term))
                    if is_of_it and key not in found:
                        found[key] = hypothesis, entry.statement
                        pending += sorted((entry.left.term.free | entry.right.term.free).difference(pending))
        return list(found.values())


def _of_the_model(laws: Sequence[tuple[Assertion, Hypothesis]]) -> list[tuple[Assertion, Hypothesis]]:
    r"""A variable's first law in a section is the model's. After `b \sim ...`, one of `b \mid y` is derived."""
    firm = [(entry, hypothesis) for entry, hypothesis in laws if hypothesis.footing is not Footing.UNSURE]
    first: dict[frozenset[Name], str] = {}
    for entry, _ in sorted(firm, key=lambda pair: (pair[1].is_distant, pair[0].since)):
        first.setdefault(variables_of_law(entry.left.term), entry.left.term.key)
    return [(entry, each) for entry, each in firm if first[variables_of_law(entry.left.term)] == entry.left.term.key]


def _is_superseded(entry: Assertion, hypothesis: Hypothesis, nearer: Sequence[tuple[Assertion, Hypothesis]]) -> bool:
    """Whether nearer values of the same left side leave no room for this one."""
    firm = [other for other, seen in nearer if seen.footing is not Footing.UNSURE]
    if len(nearer) >= MOST_VALUES or any(other.right.term.key == entry.right.term.key for other in firm):
        return True
    if firm and entry.since > firm[0].since and hypothesis.footing is Footing.UNSURE:
        return True
    return any(other.statement is not entry.statement and other.starts_afresh for other in firm)

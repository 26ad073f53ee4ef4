"""Every relation of the text as a hypothesis, and which of them hold at a given step.

A step sees what comes before it, and the "where" clauses that explain it. The conclusion of a theorem sees its proof
instead, and the proof does not see the conclusion. So nothing rests on what is derived from it.
"""

from __future__ import annotations

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

from eqcheck.documents.context.environment.assertions import Assertion, Position, constraints_in, rules_in
from eqcheck.documents.context.environment.models import stated_law, stated_moments
from eqcheck.documents.context.environment.optima import OPTIMISED, is_constrained, is_minimised, objectives_in
from eqcheck.documents.context.formulas.names import Name
from eqcheck.documents.context.formulas.rewriting import applies, arguments_of, is_function_head, subject_of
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
_MOST_OBJECTIVES = _MOST_BOUNDS = 2
_VALUES_OF_A_REUSED_NAME = 4
"""A name that gets so many values, each in another section, is local to each."""
_DEEPEST_MODEL = 3
"""How many definitions may lie between a quantity and the random variables that it depends on."""
_MODEL_LETTERS = ("p", "q")
_NEAR_DISPLAYS = 2
_NEAREST = 48
"""How many assertions about one letter are looked at before a step. A third as many are looked at after it."""
_SIDE_OF = {"<": -1, r"\le": -1, ">": 1, r"\ge": 1}


class _ByLetter:
    """Assertions by the base of a name in them, in the order in which they come into force."""

    def __init__(self, assertions: Iterable[tuple[str, Assertion]]) -> None:
        self._assertions: dict[str, list[Assertion]] = defaultdict(list)
        self._labelled: dict[tuple[str, str], list[Assertion]] = defaultdict(list)
        for base, assertion in assertions:
            self._assertions[base].append(assertion)
            for label in assertion.statement.labels:
                self._labelled[base, label].append(assertion)
        for of_one_letter in self._assertions.values():
            # Reversed, so that looking back meets a chain's likeliest value first.
            of_one_letter.reverse()
            of_one_letter.sort(key=lambda assertion: assertion.since)

    def cited(self, base: str, label: str) -> list[Assertion]:
        return self._labelled.get((base, label), [])

    def around(self, base: str, position: Position) -> tuple[list[Assertion], list[Assertion]]:
        """Those before the position and those after it, the nearest first."""
        assertions = self._assertions.get(base, [])
        place = bisect_left(assertions, position, key=lambda assertion: assertion.since)
        return assertions[max(0, place - _NEAREST) : place][::-1], assertions[place : place + _NEAREST // 3]


def _anchor(term: TextTerm) -> str:
    """The letter under which a rule is filed."""
    subject = subject_of(term)
    return subject.term.name.base if subject and subject.term.name else max(term.names).base


def _reused(rules: Iterable[Assertion]) -> dict[str, DisplayedStatement]:
    """The left sides that get a new value in section after section, as `f(x)` does in a table of distributions.

    Each key comes with the statement that gives its first value.
    """
    firsts: dict[str, dict[TextScope, Assertion]] = defaultdict(dict)
    for assertion in rules:
        if assertion.left is assertion.statement.members[0] and not assertion.statement.passage.is_inline:
            firsts[assertion.left.term.key].setdefault(assertion.statement.passage.section, assertion)
    return {
        left: next(iter(by_section.values())).statement
        for left, by_section in firsts.items()
        if len({each.right.term.key for each in by_section.values()}) >= _VALUES_OF_A_REUSED_NAME
    }


def _released(statements: Sequence[DisplayedStatement]) -> dict[str, list[DisplayedStatement]]:
    """By the key of a name, each "let $u$ be any number", which ends the values that other sections gave it."""
    released: dict[str, list[DisplayedStatement]] = defaultdict(list)
    for each in statements:
        if not each.signs and each.passage.takes_any_value:
            released[each.members[0].term.key].append(each)
    return released


def _cases(rules: Iterable[Assertion]) -> set[DisplayedStatement]:
    r"""The statements that give one left side its values piece by piece: one for `x \ge 0`, and one for `x < 0`."""
    by_left: dict[str, dict[str, DisplayedStatement]] = defaultdict(dict)
    for rule in rules:
        if rule.left is rule.statement.members[0] and (region := _region(rule.statement)):
            by_left[rule.left.term.key][region] = rule.statement
    return {statement for pieces in by_left.values() if len(pieces) > 1 for statement in pieces.values()}


def _region(statement: DisplayedStatement) -> str:
    return ", ".join(str(each) for each in statement.premises if each.first_sign in INEQUALITIES)


def _moments_in(statements: Sequence[DisplayedStatement]) -> Iterator[Assertion]:
    for statement in statements:
        for moment, value in stated_moments(statement):
            if moment.term.free:
                yield Assertion(moment, "=", value, statement)


def _possible_objectives(statements: Sequence[DisplayedStatement], rules: Sequence[Assertion]) -> list[Assertion]:
    r"""Each displayed definition, which words may say is optimised; and each formula under a `\min` or a `\max`."""
    objectives = [rule for rule in rules if rule.abbreviates and not rule.statement.passage.is_inline]
    for statement in statements:
        objectives += (Assertion(variable, OPTIMISED, body, statement) for variable, body in objectives_in(statement))
    return objectives


def _first_displays(statements: Sequence[DisplayedStatement]) -> dict[Name, int]:
    """For each name, the index of the first display that has it in a relation."""
    firsts: dict[Name, int] = {}
    for statement in statements:
        if statement.signs and not statement.passage.is_inline:
            for name in (name for member in statement.members for name in member.term.names):
                firsts.setdefault(name, statement.passage.index)
    return firsts


def _proofs_by_theorem(statements: Sequence[DisplayedStatement]) -> dict[TextScope, list[DisplayedStatement]]:
    """The displayed statements of each theorem's proof."""
    proofs: dict[TextScope, list[DisplayedStatement]] = defaultdict(list)
    for statement in statements:
        for scope in statement.passage.scopes:
            if scope.kind == "proof" and scope.about and not statement.passage.is_inline:
                proofs[scope.about].append(statement)
    return proofs


def _ends_of_chains(proof: Sequence[DisplayedStatement]) -> set[str]:
    """The keys of the first and the last member of each chain."""
    return {end.term.key for chain in proof if chain.signs for end in (chain.members[0], chain.members[-1])}


class Hypotheses:
    """All assertions of a document, filed by letter. `at` gives them as one statement sees them."""

    def __init__(self, statements: Sequence[DisplayedStatement]) -> None:
        rules = [assertion for statement in statements for assertion in rules_in(statement)]
        rules += _moments_in(statements)
        constraints = [assertion for statement in statements for assertion in constraints_in(statement)]
        laws = [Assertion(law[0], DISTRIBUTED, law[1], each) for each in statements if (law := stated_law(each))]
        self._rules = _ByLetter((_anchor(rule.left.term), rule) for rule in rules)
        self._constraints = _ByLetter((base, constraint) for constraint in constraints for base in _bases(constraint))
        self._laws = _ByLetter((name.base, law) for law in laws for name in variables_of_law(law.left.term))
        functions = _possible_objectives(statements, rules)
        self._objectives = _ByLetter((base, each) for each in functions for base in sorted(each.right.term.bases))
        self._known_objectives: dict[tuple[DisplayedStatement, Name], list[Objective]] = {}
        self.reused = _reused(rules)
        self.released = _released(statements)
        self.cases = _cases(rules)
        self.shared_displays = {
            each.passage.index for each in statements if each.number and each.first_sign in INEQUALITIES
        }
        """Those in which a further inequality may be a condition of the first statement."""
        self._first_related = _first_displays(statements)
        self._proofs = _proofs_by_theorem(statements)
        self._proved = {theorem: _ends_of_chains(proof) for theorem, proof in self._proofs.items()}

    def is_conclusion(self, statement: DisplayedStatement) -> bool:
        """Whether it is a result of a theorem that has a proof, and no premise of it.

        A statement that gives a name a value is a result only if a chain of the proof starts or ends with that name.
        """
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
        r"""Whether `y \sim ...` may be derived: as after laws for `y | x` and `x`, or after `y = a x` and one for `x`.

        Some variable on its left must have a law already, under other conditions, or be defined by one that has.
        """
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


def _bases(assertion: Assertion) -> list[str]:
    return sorted({name.base for member in (assertion.left, assertion.right) for name in member.term.free})


@dataclass(frozen=True)
class Viewpoint:
    """The hypotheses as one statement sees them."""

    all: Hypotheses
    statement: DisplayedStatement
    standing_at: DisplayedStatement
    """The statement itself, or for a conclusion the end of its proof."""

    def _seen(self, assertion: Assertion) -> Hypothesis | None:
        """The assertion as a hypothesis of this statement, with its footing; None if it is out of reach."""
        source, here, is_later = assertion.statement, self.standing_at.passage, self._is_later(assertion)
        there, is_cited = source.passage, self._is_cited(assertion)
        if source is self.statement or self._is_derived_from_it(source) or not (is_cited or here.sees(there)):
            return None
        # It stands in a section, theorem or item that has ended.
        is_distant = bool(here.ended_scopes(there)) and not is_cited
        if is_later and not there.is_inline and not self._is_first_met_here(assertion):
            return None  # It may be derived from this step.
        # It holds only under a condition: it is one, has one in its sentence, or is another piece of a definition.
        is_conditional = source.is_premise or (there.is_inline and bool(source.premises))
        is_conditional |= source in self.all.cases and _region(source) != _region(self.statement)
        footing = Footing.UNSURE if is_later or is_conditional else self._footing(assertion)
        # What comes later, and a remark such as "$n = 2$" that defines nothing, stay in their section.
        is_local = is_later or (there.is_inline and (not assertion.abbreviates or Cue.PASSES in source.cues))
        if is_distant and any(side.key in self.all.reused for side in assertion.sides):
            # Of a name that section after section gives a new value, only the first value travels, and only as a usual
            # meaning: it may be the definition that the others are forms of.
            is_local = is_local or self.all.reused.get(assertion.sides[0].key) is not source
            footing = max(footing, Footing.USUAL)
        if is_distant and (is_local or self._is_released(assertion)):
            return None
        # A passing remark reaches only the displays on either side of it.
        is_adjacent = there.last_display in (here.last_display, here.index)
        if there.is_inline and footing is Footing.UNSURE and not is_adjacent and Cue.AFFIRMS not in source.cues:
            return None
        is_near = is_cited or abs(here.displays_before - there.displays_before) <= _NEAR_DISPLAYS
        return assertion.hypothesis(footing, is_distant, is_near and not is_distant)

    def _is_released(self, assertion: Assertion) -> bool:
        """Whether its left side has since been introduced anew, in a scope that is still open."""
        here = self.standing_at.passage
        return any(
            assertion.since < each.position < self.standing_at.position and not here.ended_scopes(each.passage)
            for each in self.all.released.get(assertion.sides[0].key, ())
        )

    def _is_cited(self, assertion: Assertion) -> bool:
        return not assertion.statement.labels.isdisjoint(self.statement.passage.references)

    def _is_first_met_here(self, assertion: Assertion) -> bool:
        """Whether no display before this one has the assertion's subject, so that a later one may be its definition."""
        subject = subject_of(assertion.left.term)
        first = self.all._first_related.get(subject.term.name) if subject and subject.term.name else None
        return first is not None and first >= self.statement.passage.index

    def _is_derived_from_it(self, source: DisplayedStatement) -> bool:
        """Whether `source` may rest on this statement, so that using it here would be circular."""
        statement, theorem = self.statement, source.passage.theorem
        if source.members[0] is statement.members[0]:
            return True  # One continues the other.
        if theorem and self.all.is_conclusion(source):
            is_in_its_proof = any(scope.about is theorem for scope in statement.passage.scopes)
            # The "where" of a theorem also defines a name for the proof, which may then derive its value.
            defines = source.explained is not None and source.members[0].term.key != statement.members[0].term.key
            return (is_in_its_proof or self.standing_at is not statement) and not defines
        # A clause may not rest on the display that it explains, nor on the clauses after it.
        if statement.explained is None or source.passage.index < statement.explained:
            return False
        return source.explained is None or source.position > statement.position

    def _footing(self, assertion: Assertion) -> Footing:
        """How firmly an earlier assertion stands here. A display is at least stated; in a sentence, words decide."""
        cues, there, here = assertion.statement.cues, assertion.statement.passage, self.statement.passage
        is_laid_down = assertion.abbreviates or cues & (Cue.DEMANDS | Cue.INTRODUCES)
        if not there.is_inline:
            return Footing.POSITED if is_laid_down else Footing.STATED
        if Cue.DISPUTES in cues:
            return Footing.UNSURE
        if Cue.PASSES in cues:
            # "If $b = 0$, then ..." holds for the rest of its sentence.
            leads_here = there.sentence == here.sentence and there.index < here.index
            return Footing.POSITED if leads_here else Footing.UNSURE
        if is_laid_down:
            return Footing.POSITED
        # "Since $a = b$" holds from then on. A number, as in "with $n = 2$", must be near or explain a display.
        explains = assertion.statement.explained is not None
        is_near = here.last_display == there.last_display or here.sentence == there.sentence or explains
        is_affirmed = Cue.AFFIRMS in cues or explains
        return Footing.STATED if is_affirmed and (is_near or assertion.right.term.free) else Footing.UNSURE

    def _near(self, index: _ByLetter, base: str) -> list[Assertion]:
        """What is cited, then what comes before, and then what comes after, each the nearest first."""
        passage, number = self.standing_at.position
        if self.standing_at is not self.statement:
            number += 1  # A conclusion also sees the last statement of its proof.
        before, after = index.around(base, (passage, number))
        cited = (
            assertion for label in sorted(self.statement.passage.references) for assertion in index.cited(base, label)
        )
        return list(
            dict.fromkeys((*(assertion for assertion in cited if not self._is_later(assertion)), *before, *after))
        )

    def _is_later(self, assertion: Assertion) -> bool:
        return assertion.since > self.standing_at.position

    def _visible(self, assertions: Iterable[Assertion]) -> list[tuple[Assertion, Hypothesis]]:
        """Those in reach, each with its hypothesis: earlier before later ones, and this section before others."""
        seen = [(assertion, hypothesis) for assertion in assertions if (hypothesis := self._seen(assertion))]
        return sorted(seen, key=lambda pair: (self._is_later(pair[0]), pair[1].is_distant))

    def rules(self, terms: Sequence[TextTerm], is_proportional: bool, depth: int = DEEPEST_RULE) -> list[Hypothesis]:
        r"""The equations that apply to the terms, to the values of those, and so on, breadth first up to `depth`.

        They are sorted by `_rank`. A proportionality is a rule only for a step that `is_proportional` too.
        """
        rules: dict[Assertion, Hypothesis] = {}
        by_left_side: dict[str, list[tuple[Assertion, Hypothesis]]] = defaultdict(list)
        unmatched: dict[str, list[Assertion]] = {}  # By letter, the nearby rules that no term has met yet.
        for _ in range(depth):
            values: list[TextTerm] = []
            for term, base in [(each, base) for each in terms for base in sorted(each.bases)]:
                if base not in unmatched:
                    near = self._near(self.all._rules, base)
                    unmatched[base] = [assertion for assertion in near if assertion.sign == "=" or is_proportional]
                matching = [assertion for assertion in unmatched[base] if applies(*assertion.sides, term)]
                if matching:
                    unmatched[base] = [assertion for assertion in unmatched[base] if assertion not in matching]
                for assertion, hypothesis in self._visible(matching):
                    nearer = by_left_side[_defined_by(assertion)]
                    if len(rules) < MOST_RULES and not _is_superseded(assertion, hypothesis, nearer):
                        rules[assertion] = hypothesis
                        nearer.append((assertion, hypothesis))
                        values.append(assertion.sides[1])
            terms = values if len(rules) < MOST_RULES else ()
        return [hypothesis for _, hypothesis in sorted(rules.items(), key=lambda pair: self._rank(*pair))]

    def _rank(self, assertion: Assertion, hypothesis: Hypothesis) -> tuple[bool, bool, bool, int, int]:
        """A key that puts the firm first, among them the cited, then those of this section, and then the latest."""
        index, number = assertion.since
        is_unsure = hypothesis.footing is Footing.UNSURE
        return is_unsure, not self._is_cited(assertion), hypothesis.is_distant, -index, -number

    def constraints(self, names: frozenset[Name], with_bounds: bool) -> list[Hypothesis]:
        """The relations of which at least half the names are among these. Those with no other name come first.

        A display counts only if it is earlier, and a displayed inequality only `with_bounds`.
        """
        wanted = {name.undecorated.unindexed for name in quantities(names)}
        shares: dict[Assertion, float] = {}
        for base in sorted({name.base for name in (*names, *wanted)}):
            for assertion in self._near(self.all._constraints, base):
                is_usable_display = not self._is_later(assertion) and (assertion.sign == "=" or with_bounds)
                if assertion not in shares and (assertion.statement.passage.is_inline or is_usable_display):
                    shares[assertion] = len(assertion.quantities & wanted) / len(assertion.quantities)
        seen = self._visible(assertion for assertion, share in shares.items() if share >= 1 / 2)
        firm = [assertion for assertion, hypothesis in seen if hypothesis.footing is not Footing.UNSURE]
        # A later `x < 0` ends an earlier `x > 0`.
        seen = [pair for pair in seen if not any(_reverses(later, pair[0]) for later in firm)]
        seen.sort(key=lambda pair: (shares[pair[0]] < 1, self._rank(*pair)))
        return [hypothesis for _, hypothesis in seen[:MOST_CONSTRAINTS]]

    def objectives(self, estimate: TextTerm) -> list[Objective]:
        r"""For `\hat{w}`, `w^*` or `w_{ML}`, the nearest functions of `w` that the text optimises."""
        subject = subject_of(estimate)
        if subject is None or subject.term.form is not Form.NAME or (name := subject.term.name) is None:
            return []
        # Both the step's role and its setting ask.
        known, key = self.all._known_objectives, (self.statement, name)
        if key not in known:
            known[key] = self._objectives_of(name)
        return known[key]

    def _objectives_of(self, name: Name) -> list[Objective]:
        """The firm, unconstrained objectives in the name without its hat or star, and then without its label too."""
        objectives = []
        for variable in dict.fromkeys((name.undecorated, name.unlabelled.undecorated)):
            near = self._near(self.all._objectives, variable.base)
            for assertion, function in self._visible(each for each in near if self._optimises(each, variable)):
                if function.footing is not Footing.UNSURE and not is_constrained(assertion.statement, self.statement):
                    objectives.append(Objective(variable, function, is_minimised(assertion.statement, self.statement)))
        return objectives[:_MOST_OBJECTIVES]

    def _optimises(self, assertion: Assertion, variable: Name) -> bool:
        r"""Whether it stands under `\min_w` or `\max_w`, or has `w` in it while the words speak of an optimum."""
        if assertion.sign == OPTIMISED:
            return assertion.sides[0].name == variable
        return variable in assertion.sides[1].free and Cue.OPTIMISES in (assertion.statement.cues | self.statement.cues)

    def bounds_on(self, side: TextTerm, sign: str) -> list[Hypothesis]:
        r"""The nearest earlier bounds, such as `f(y) \le ...`, on the functions that the side calls.

        A bound with a clause, or with another inequality beside it, may not hold for all arguments and is left out.
        """
        calls = {term.head: term.name.base for term in side.walk() if term.form is Form.CALL and term.name}
        assertions = (
            assertion
            for head, base in calls.items()
            for assertion in self._near(self.all._constraints, base)
            if assertion.sign == sign and assertion.sides[0].head == head and not self._is_later(assertion)
            if not assertion.statement.premises and assertion.statement.passage.index not in self.all.shared_displays
        )
        return [hypothesis for _, hypothesis in self._visible(assertions)[:_MOST_BOUNDS]]

    def densities(self, wanted: TextTerm) -> list[Hypothesis]:
        """The model's formulas for the variables of `wanted`: for `p(x | y)`, the first for `p(x)` and `p(y | x)`."""
        assertions = (assertion for base in _MODEL_LETTERS for assertion in self._near(self.all._rules, base))
        formulas: dict[tuple[str, str], Hypothesis] = {}
        for assertion, hypothesis in sorted(
            self._visible(assertions), key=lambda pair: (pair[1].is_distant, pair[0].since)
        ):
            density, value = assertion.sides
            if density.form is not Form.DENSITY or Form.DENSITY in value.forms or hypothesis.footing is Footing.UNSURE:
                continue
            variable = arguments_of(density)[0]
            if variable.name in wanted.names and density.name in wanted.names and density.key != wanted.key:
                formulas.setdefault((density.head, variable.key), hypothesis)
        return list(formulas.values())

    def definitions_behind(self, terms: Sequence[TextTerm]) -> list[TextTerm]:
        """The values that this section defines for the names in the terms, and for the names in those values."""
        rules = self.rules(terms, False, depth=_DEEPEST_MODEL)
        near = (each for each in rules if each.footing is Footing.POSITED and not each.is_distant)
        return [each.sides[1] for each in near if each.sides[0].form is Form.NAME]

    def laws(self, names: Iterable[Name]) -> list[tuple[Hypothesis, DisplayedStatement]]:
        """The nearest law of each name, and of each name in those laws. An average over `x` may be one over `X`."""
        laws: dict[str, tuple[Hypothesis, DisplayedStatement]] = {}
        pending = sorted(names)
        for name in pending:  # It grows by the names in the laws.
            for base in dict.fromkeys((name.base, name.base.upper() if len(name.base) == 1 else name.base)):
                for assertion, hypothesis in _of_the_model(self._visible(self._near(self.all._laws, base))):
                    key = assertion.left.term.key
                    has_as_many_subscripts = any(
                        len(each.parts) == len(name.parts) for each in variables_of_law(assertion.left.term)
                    )
                    if has_as_many_subscripts and key not in laws:
                        laws[key] = hypothesis, assertion.statement
                        pending += sorted((assertion.left.term.free | assertion.right.term.free).difference(pending))
        return list(laws.values())


def _of_the_model(laws: Sequence[tuple[Assertion, Hypothesis]]) -> list[tuple[Assertion, Hypothesis]]:
    r"""The firm laws that state the model: a variable's first in its section, and any under the same conditions.

    After `b \sim ...`, a law of `b \mid y` is derived.
    """
    firm = [(assertion, hypothesis) for assertion, hypothesis in laws if hypothesis.footing is not Footing.UNSURE]
    first: dict[frozenset[Name], str] = {}
    for assertion, _ in sorted(firm, key=lambda pair: (pair[1].is_distant, pair[0].since)):
        first.setdefault(variables_of_law(assertion.left.term), assertion.left.term.key)
    return [
        (assertion, each)
        for assertion, each in firm
        if first[variables_of_law(assertion.left.term)] == assertion.left.term.key
    ]


def _reverses(later: Assertion, earlier: Assertion) -> bool:
    """Whether a later sentence turns to the other case, as `x < 0` does after `x > 0`."""
    is_opposite = _SIDE_OF.get(later.sign, 0) * _SIDE_OF.get(earlier.sign, 0) < 0
    has_same_sides = [side.key for side in later.sides] == [side.key for side in earlier.sides]
    return is_opposite and has_same_sides and later.statement.passage.sentence > earlier.statement.passage.sentence


def _defined_by(assertion: Assertion) -> str:
    """A key for its left side, which is the same for `f(x) = x^2` and `f(t) = t^3`."""
    left, right = assertion.sides
    if is_function_head(left) and all(
        name == Name(name.base) and not name.is_particular and name in right.free for name in left.parts[0].names
    ):
        return f"{left.head}/{len(arguments_of(left))}"
    return left.key


def _is_superseded(
    assertion: Assertion, hypothesis: Hypothesis, nearer: Sequence[tuple[Assertion, Hypothesis]]
) -> bool:
    """Whether nearer values of the same left side leave no room for this one.

    They do if there are enough of them, if a firm one is the same, if this one is only a later remark, if it is a
    number and so is a firm one, or if one of them defines the name afresh.
    """
    firm = [other for other, seen in nearer if seen.footing is not Footing.UNSURE]
    if len(nearer) >= MOST_VALUES or any(other.right.term.key == assertion.right.term.key for other in firm):
        return True
    if firm and assertion.since > firm[0].since and hypothesis.footing is Footing.UNSURE:
        return True
    others = [other for other in firm if other.statement is not assertion.statement]
    if assertion.right.term.form is Form.NUMBER and any(other.right.term.form is Form.NUMBER for other in others):
        return True
    return any(other.starts_afresh for other in others)

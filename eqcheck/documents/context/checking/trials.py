"""One interpretation of a step before the engines: what changed in it, with atoms for what need not be read."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from eqcheck.claims.verify import judge_text
from eqcheck.documents.context.checking.atoms import Atoms, View
from eqcheck.documents.context.checking.focus import Sides, inner_parts, without_common_terms
from eqcheck.documents.context.checking.hints import Guess, guesses_for
from eqcheck.documents.context.checking.interpretations import NEAR, Interpretation
from eqcheck.documents.context.checking.lines import Lines
from eqcheck.documents.context.formulas.forms import SCALAR
from eqcheck.documents.context.formulas.names import Name
from eqcheck.documents.context.formulas.parser import term_of
from eqcheck.documents.context.formulas.terms import HARD, Form, TextTerm
from eqcheck.documents.context.task import Role, Task
from eqcheck.documents.context.text.statements import INEQUALITIES, PROPORTIONAL
from eqcheck.judgement.judge import verdict_on_error
from eqcheck.symbolic.deadline import Deadline
from eqcheck.symbolic.declarations import Scope, declare
from eqcheck.symbolic.errors import Error
from eqcheck.symbolic.latex.statements import DEFINING
from eqcheck.symbolic.reading import read_expression
from eqcheck.verdict import Cause, Status, Verdict

_SHARE = 0.7
"""Of the work that is left, for one trial."""
_LONG_SHOT = 0.2
"""Seconds of work for a trial that seldom decides, because it has an assumption or an unknown function."""
_UNTIED = 0.08
"""For one in which several names are tied to nothing. If they cancel, that is soon seen."""
_REFLEXIVE = ("=", r"\le", r"\ge", PROPORTIONAL, r"\approx")
_OF_ARRAYS = ("trace", "det", "logdet", "rank", "vec", r"\|", "T")
_UNPREPARED = 0.6
"""Seconds of work for any other trial if the user has declared nothing, and after which no other view is tried."""
_COST_OF_A_CHARACTER = 40
"""In microseconds: of parsing a query, and of guessing its forms."""


@dataclass(frozen=True)
class Query:
    """What the engines are asked."""

    sides: Sides
    sign: str
    atoms: Atoms
    is_whole: bool
    """It is as true as the step itself, but for its atoms."""
    guess: Guess
    over: tuple[str, ...] = ()
    assumptions: tuple[str, ...] = ()

    @property
    def text(self) -> str:
        return f"{self.sides[0].text} {self.sign} {self.sides[1].text}"


@dataclass(frozen=True)
class Trial:
    """A query with the engines' answer, and with the declarations under which they gave it."""

    interpretation: Interpretation
    query: Query
    scope: Scope
    verdict: Verdict
    lost: tuple[str, ...] = ()
    """Why something that is said of its names could not be used."""

    @property
    def failure(self) -> Verdict | None:
        """The refutation or the shape error, even if the reader's doubts have held it back."""
        return self.verdict if self.verdict.status.fails else self.verdict.withheld

    @property
    def fails(self) -> bool:
        return self.failure is not None


class Trials:
    """Runs the trials of one task, each of them once."""

    def __init__(self, task: Task, deadline: Deadline) -> None:
        self.task, self.deadline, self.lines = task, deadline, Lines(task)
        self._gives_up_at = deadline.spent + _UNPREPARED
        self._verdicts: dict[tuple[object, ...], tuple[Scope, Verdict, tuple[str, ...]]] = {}
        self._defined = {term.name for term in task.defined if term.name}
        self._defined |= {Name(sort.base) for sort, form in task.forms if form != SCALAR} & {Name("e"), Name(r"\pi")}

    def of(self, interpretation: Interpretation, mismatch: int) -> list[Trial]:
        """The trials of one interpretation, for each focus and each view. They end with the first that holds.

        With names on one side only, a step gets fewer trials, and short ones. If the user has declared nothing, the
        trials also end once the task has spent `_UNPREPARED`.
        """
        trials: list[Trial] = []
        for sides, is_whole in self._foci(interpretation, mismatch):
            for view in [View.LITERAL] if self.task.role is Role.LAW else _views(sides, bool(interpretation.assumed)):
                in_view = list(self._in_view(interpretation, sides, is_whole, view, mismatch))
                trials += in_view
                if in_view[-1].verdict or (not self.task.declarations and self.deadline.spent > self._gives_up_at):
                    return trials
                # Another view can help only a whole, nearly balanced step that may have failed for its atoms.
                has_atoms = bool(in_view[0].query.atoms.meanings)
                if in_view[0].fails and (view is View.LITERAL or not has_atoms or mismatch > NEAR or not is_whole):
                    break
            if self.task.declarations and trials[0].verdict.status.fails:
                break  # Under declarations the first focus is the whole step, and it has failed.
        return trials

    def _foci(self, interpretation: Interpretation, mismatch: int) -> Iterator[tuple[Sides, bool]]:
        """The pairs of terms to compare, each with whether it is as true as the whole step.

        The innermost pair that differs comes before the sides without their common summands. Under the user's
        declarations the whole step comes first, since its shared parts too can be ill-formed.
        """
        sides, relation = interpretation.sides, self.task.relation
        can_drop_terms = (relation == "=" and not self.task.over) or relation in INEQUALITIES
        if self.task.declarations or not can_drop_terms or sides[0].key == sides[1].key:
            yield sides, True
        if can_drop_terms:
            changed = without_common_terms(sides)
            inner = [each for each in inner_parts(changed, relation) if Form.LIST not in (each[0].form, each[1].form)]
            if inner and mismatch <= NEAR:
                yield inner[-1], False
            yield changed, True

    def _in_view(
        self, interpretation: Interpretation, sides: Sides, is_whole: bool, view: View, mismatch: int
    ) -> Iterator[Trial]:
        """A trial for each guess at the kinds of the names, and for a proportionality for each choice of variables.

        They end with the first that holds, is unreadable or runs out of time.
        """
        terms = [*sides, *(side for _, *both in interpretation.assumed for side in both)]
        self.deadline.check(_COST_OF_A_CHARACTER * sum(len(term.text) for term in terms))
        declared = {each.sides[0].name for each in interpretation.declared}
        atoms = Atoms(terms, view, self._defined - declared - {each.name for each in self.task.declarations})
        terms = [atoms.put_in(term) for term in terms]
        # The step's sides, and then those of each assumption.
        pairs = list(zip(terms[::2], terms[1::2], strict=True))
        signs = (hypothesis.sign for hypothesis, _, _ in interpretation.assumed)
        assumptions = tuple(
            _one_line(f"{a.text} {sign} {b.text}") for sign, (a, b) in zip(signs, pairs[1:], strict=True)
        )
        seconds = self._seconds_for(terms, mismatch, has_assumptions=bool(assumptions))
        for guess in guesses_for(self.task, pairs, interpretation, atoms.meanings):
            # The guess with the sizes of the prose comes last, and is tried only on a balanced or nearly balanced step.
            if guess.lines and mismatch > (NEAR if self.task.declarations else 0):
                return
            if not is_whole and (guess.among_arrays or (guess.as_scalars[1:] and _has_arrays(interpretation.sides))):
                continue  # That `A B = B A` holds for scalars says nothing of `tr(A B C) = tr(B A C)`.
            for over in self._variables(pairs[0], atoms, interpretation):
                query = Query(pairs[0], self._sign, atoms, is_whole, guess, over, assumptions)
                trial = self.run(interpretation, query, seconds)
                # Shapes that clash under the sizes of the prose speak against our reading of the prose.
                if not (guess.lines and trial.verdict.status is Status.ILL_FORMED):
                    yield trial
                if trial.verdict or trial.verdict.status is Status.UNREADABLE or trial.verdict.cause is Cause.TIME:
                    return

    def _seconds_for(self, terms: Sequence[TextTerm], mismatch: int, has_assumptions: bool) -> float:
        """The most work that a trial of these terms is worth."""
        if not self.task.declarations:
            if mismatch > 1:
                return _UNTIED
            if any(not term.forms.isdisjoint({Form.CALL, Form.UNKNOWN}) for term in terms):
                return _LONG_SHOT
        return _LONG_SHOT if has_assumptions else math.inf

    @property
    def _sign(self) -> str:
        """The step's sign as it is written, with any note above it. A `:=`, or an `=` that cites, becomes `=`."""
        assert self.task.sign is not None
        written = self.task.claim[slice(*self.task.sign)]
        return "=" if self.task.relation == "=" and (written in DEFINING or "eqref" in written) else written

    def _variables(self, sides: Sides, atoms: Atoms, interpretation: Interpretation) -> list[tuple[str, ...]]:
        """The choices of variables for a proportionality, each with the atoms that depend on them; or one empty choice.

        A guessed variable must occur in the sides: as functions of any other, they are always proportional.
        """
        choices = []
        for over in [interpretation.over] if interpretation.over else _telling(self.task):
            names = {name for text in over for name in _unindexed(text)}
            varied = [text for text, term in atoms.meanings.items() if _mentions(term, names)]
            kept = [text for text in over if any(_mentions(side, _unindexed(text)) for side in sides)]
            choices.append((*(kept if len(self.task.over) > 1 else over), *varied))
        return [choice for choice in dict.fromkeys(choices) if choice] or [()]

    def run(self, interpretation: Interpretation, query: Query, seconds: float = math.inf) -> Trial:
        """Put one query to the engines, or recall their answer.

        Sides that are the same hold at once. Only under the user's declarations are they read, for their shapes.
        """
        key = (query.text, query.over, query.assumptions, query.guess, interpretation.hypotheses)
        is_same = query.sides[0].key == query.sides[1].key and self.task.relation in _REFLEXIVE
        same = Verdict(Status.PROVED, query.text, "the two sides have the same terms")
        if is_same and not self.task.declarations:
            return Trial(interpretation, query, declare(()), same)
        if key not in self._verdicts:

            def judge(scope: Scope) -> Verdict:
                is_prepared = self.task.declarations or not term_of(query.text).free
                deadline = self.deadline.share(_SHARE, seconds if is_prepared else min(seconds, _UNPREPARED))
                return judge_text(query.text, scope, query.over, deadline, repair=False)

            texts = [query.text, *query.over]
            self._verdicts[key] = self.lines.judged(texts, interpretation, query.assumptions, query.guess, judge)
        scope, verdict, lost = self._verdicts[key]
        if is_same and not verdict.status.fails:
            verdict = verdict or same
        return Trial(interpretation, query, scope, verdict, lost)

    def of_value(self, interpretation: Interpretation) -> Trial:
        """A trial that only reads the right side, to see whether its shapes agree."""
        value = interpretation.sides[1]
        query = Query((value, value), "=", Atoms((value, value), View.LITERAL, ()), True, Guess(()))

        def read(scope: Scope) -> Verdict:
            try:
                read_expression(value.text, [each.source for each in scope.declarations])
            except Error as error:
                return verdict_on_error(error)
            return Verdict(Status.DEFINITION)

        return Trial(interpretation, query, *self.lines.judged([value.text], interpretation, (), Guess(()), read))

    def with_sign(self, trial: Trial, sign: str) -> Trial:
        return self.run(trial.interpretation, replace(trial.query, sign=sign), _LONG_SHOT)


def _has_arrays(sides: Sides) -> bool:
    """Whether they have a trace, a determinant, a norm or a transpose, which nobody writes of a scalar."""
    return any(term.head in _OF_ARRAYS for side in sides for term in side.walk())


def _views(sides: Sides, has_constraints: bool) -> Sequence[View]:
    """The order in which to try the views.

    If a hard part has changed, the step is about its meaning, and perhaps about that of the others, so it is first read
    literally. Otherwise the hard parts need not be read at all.
    """
    changed = {
        term.form for side, other in (sides, sides[::-1]) for term in side.walk() if term.key not in other.keys
    } & HARD
    if not changed:
        return View.SHARED, View.LITERAL, View.OPAQUE
    is_free_of_meaning = changed == {Form.FOLD} or has_constraints
    return (View.LITERAL, View.SHARED, View.OPAQUE) if is_free_of_meaning else (View.LITERAL, View.SHARED)


def _telling(task: Task) -> Sequence[tuple[str, ...]]:
    r"""The guesses at the variables of a proportionality, without those under which the step would hold trivially.

    In `f(x) g(y) \propto h(x) g(y)`, a factor in `x` gives way to another, so the guess `y` would check nothing.
    """
    if len(task.over) < 2:
        return task.over
    left, right = (side.factors() for side in task.sides)
    shared = {factor.key for factor in left} & {factor.key for factor in right}
    lost, gained = ([factor for factor in factors if factor.key not in shared] for factors in (left, right))

    def bears_on(over: Sequence[str], factors: Sequence[TextTerm]) -> bool:
        return any(_mentions(factor, term_of(text).free) for factor in factors for text in over)

    if not (bears_on(task.over[0], lost) and bears_on(task.over[0], gained)):
        return task.over
    return [over for over in task.over if bears_on(over, lost + gained)]


def _mentions(term: TextTerm, names: frozenset[Name] | set[Name]) -> bool:
    return any(name in names or name.unindexed in names for name in term.free)


def _one_line(text: str) -> str:
    return " ".join(text.split())


def _unindexed(text: str) -> set[Name]:
    return {name.unindexed for name in term_of(text).free}

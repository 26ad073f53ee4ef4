"""From a result's tree to a `Formula`: simplified, typeset, read back and checked."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from itertools import groupby
from typing import NamedTuple

from eqcheck.deriving.formula import Formula, Meaning, Steps
from eqcheck.deriving.questions import Question, read_alone
from eqcheck.judgement.faults import guarded
from eqcheck.judgement.tidying import loses_its_value, seems_equal
from eqcheck.symbolic.deadline import Deadline
from eqcheck.symbolic.declarations import Scope, declare
from eqcheck.symbolic.errors import Error
from eqcheck.symbolic.integration import Condition
from eqcheck.symbolic.latex.printer import SIGNS, latex
from eqcheck.symbolic.meaning.givens import needs_of
from eqcheck.symbolic.meaning.passes import attempt
from eqcheck.symbolic.problem import Givens, Variable
from eqcheck.symbolic.reading import defaults_of
from eqcheck.symbolic.simplify import Abbreviation, Facts, Rewriting, Simplifier, length, typeset
from eqcheck.symbolic.tree.build import is_zero, mul, sub
from eqcheck.symbolic.tree.nodes import ONE, ZERO, Apply, Expr, Mul, Node, Symbol
from eqcheck.symbolic.tree.shapes import is_scalar, shape
from eqcheck.symbolic.tree.walk import free_names

_LONGEST_PLAIN_CONDITION = 16
_SECONDS_FOR_A_LOOK = 0.1
_MOST_SECONDS_TO_TIDY = 3
"""For all the results of one question. A generous timeout is meant for finding them."""


class Line(NamedTuple):
    """One line of a derivation."""

    latex: str
    reason: str = ""


class Writer:
    """Writes the results of one question, which hold under `conditions`. `givens` replaces the question's own."""

    def __init__(
        self, question: Question, deadline: Deadline, conditions: Sequence[Condition] = (), givens: Givens | None = None
    ) -> None:
        self.question, self.deadline, self.conditions = question, deadline, tuple(dict.fromkeys(conditions))
        self._declared = givens or question.givens
        self.givens = self._declared.assuming(*(each.assumption for each in self.conditions))
        self._misread: set[Expr] = set()
        """Trees that get the plain printer, because their textbook form was not seen to read back as themselves."""

    @cached_property
    def simplifier(self) -> Simplifier:
        return Simplifier(
            Facts(self.givens, self.deadline.share(0.6, _MOST_SECONDS_TO_TIDY)),
            list(self._abbreviations()),
            [self.question.written, *self.question.equations],
        )

    def typeset(self, written: Expr) -> str:
        """As a textbook would set it, unless that was found to read back as something else."""
        if written in self._misread:
            return latex(written)
        return typeset(written, self.question.reader.scope.named.keys() | self.question.reader.variables.keys())

    def tidy(self, value: Expr, *equals: Expr) -> Expr:
        """The shortest form that survives the falsifier. It may use the user's definitions: `typeset` prints it."""
        return self.rewritings(value, *equals)[-1].value

    def rewritings(self, value: Expr, *equals: Expr) -> list[Rewriting]:
        """The steps from the value to its shortest form. `equals` are other forms of the value to start from.

        If the result does not survive trials, there is one step: to the canonical form, if that is no longer.
        """
        steps = guarded(self.simplifier.derivation, value, *equals)
        if not isinstance(steps, Error) and self.agrees(steps[-1].value, value):
            return steps
        # The algebra's own form needs no trial, which a huge size, for one, rules out.
        plain = guarded(Facts(self.givens, self.deadline.share(0.3)).canonical, value)
        if (
            isinstance(plain, Error)
            or length(plain) > length(value)
            or loses_its_value(value, plain, self.givens, self.deadline.share(0.2, _SECONDS_FOR_A_LOOK))
        ):
            plain = value
        self._misread.add(plain)
        return [Rewriting("", plain)]

    def agrees(self, written: Expr, value: Expr) -> bool:
        """Whether `written` survives trials against `value`.

        It is printed and read again, as a user would. If that fails the tree itself is tried, and gets the plain
        printer.
        """
        read = self.read_back(self.typeset(written))
        if read is not None and seems_equal(value, read, self.givens, self.deadline):
            return True
        self._misread.add(written)
        return seems_equal(value, self.question.reader.unfold(written), self.givens, self.deadline)

    def read_back(self, text: str) -> Expr | None:
        """As a user's next call would read it, unfolded."""
        read = guarded(read_alone, text, self._scope, self.deadline)
        return None if isinstance(read, Error) else read[2].left

    @cached_property
    def _let(self) -> tuple[str, ...]:
        """With the defaults, since a result alone may not show that a name is a matrix."""
        return *self.question.let, *defaults_of(self.question.givens)

    @cached_property
    def _scope(self) -> Scope:
        scope = self.question.reader.scope
        return scope.extended(declare(defaults_of(self.question.givens)).declarations)

    def formula(self, value: Expr, *equals: Expr, rules: Sequence[str] = (), lines: Sequence[Line] = ()) -> Formula:
        """The value in its shortest form. `rules` tell how it was found, and `lines` are those that lead up to it."""
        rewritings = self.rewritings(value, *equals)
        reasons = [summary(rules) or rewritings[0].reason, *(each.reason for each in rewritings[1:])]
        rewritten = (Line(self.typeset(each.value), reason) for each, reason in zip(rewritings, reasons, strict=True))
        return self.as_written(
            rewritings[-1].value, rules=(*rules, *(step.reason for step in rewritings)), lines=(*lines, *rewritten)
        )

    def as_written(
        self, written: Expr, text: str = "", rules: Sequence[str] = (), lines: Sequence[Line] = ()
    ) -> Formula:
        """The `Formula` for a tree that is tidy and checked already. `text` replaces its LaTeX."""
        question = self.question
        value = question.without_definitions(written)
        conditions = tuple(each.assumption for each in self.conditions)
        givens = _givens_needed_by(self._declared, [value, *(each.relation for each in conditions)])
        needs = self.needs
        return Formula(
            latex=text or self.typeset(written),
            conditions=needs,
            steps=Steps(dict.fromkeys(filter(None, rules)), aligned(lines), (*self._let, *question.over, *needs)),
            reading=question.reading,
            defaults=(*defaults_of(question.givens), *question.reader.notes),
            let=self._let,
            meaning=Meaning(value, givens, self._in_declared_order(givens), conditions, question.symbols),
        )

    @cached_property
    def needs(self) -> tuple[str, ...]:
        """The conditions in LaTeX."""
        return tuple(dict.fromkeys(filter(None, map(self._condition, self.conditions))))

    def _condition(self, condition: Condition) -> str:
        """The condition in LaTeX, or "" if it turns out to be true. A long one is simplified, without assuming it."""
        relation = condition.relation
        plain = Writer(self.question, self.deadline.share(0.3), (), self._declared)
        sides = [relation.left, relation.right]
        if length(relation) > _LONGEST_PLAIN_CONDITION and not condition.assumption.family:
            gap = plain.tidy(relation.left if is_zero(relation.right) else sub(*sides))
            if length(gap) < sum(map(length, sides)):
                sides = [_without_positive_factors(gap, plain.simplifier.facts), ZERO]
        if sides == [ONE, ZERO] and relation.operator in (">", ">=", "!="):
            return ""
        texts = ("0" if is_zero(side) else plain.typeset(side) for side in sides)
        return f" {SIGNS[relation.operator]} ".join(texts) + str(condition).removeprefix(latex(relation))

    def _abbreviations(self) -> Iterator[Abbreviation]:
        """The user's definitions that the simplifier may fold back in: those whose names all have values here."""
        reader = self.question.reader
        for name, definition in reader.definitions.items():
            parameters = tuple(each for each in definition.parameters if isinstance(each, Symbol))
            if len(parameters) != len(definition.parameters) or definition.obstacles:
                continue
            if name in reader.scope.named and name in reader.variables:
                head: Symbol | Apply = reader.variables[name].symbol
            elif name in reader.scope.formulas:
                head = Apply(name, parameters, shape(definition.body))
            else:
                continue
            body = attempt(reader.unfold, head)
            known = self.givens.by_name.keys() | {each.name for each in parameters}
            if not isinstance(body, Error) and free_names(body) and free_names(body) <= known:
                yield Abbreviation(head, body, parameters)

    def _in_declared_order(self, givens: Givens) -> tuple[Variable, ...]:
        places = {name: place for place, name in enumerate(self.question.reader.scope.named)}
        return tuple(sorted(givens.variables, key=lambda each: places.get(each.symbol.name, len(places))))


def _givens_needed_by(givens: Givens, trees: Sequence[Node]) -> Givens:
    """The variables of the trees with their sizes and bounds, and the assumptions that are about those alone."""
    names = set[str]().union(*map(free_names, trees))
    for variable in reversed(givens.variables):
        if variable.symbol.name in names:
            names.update(symbol.name for symbol in needs_of(replace(variable, law=None)))
    variables = (replace(each, law=None) for each in givens.variables if each.symbol.name in names)
    assumptions = (each for each in givens.assumptions if all(symbol.name in names for symbol in needs_of(each)))
    return Givens(tuple(variables), tuple(assumptions))


def _without_positive_factors(product: Expr, facts: Facts) -> Expr:
    factors = product.factors if isinstance(product, Mul) else (product,)
    return mul(*(each for each in factors if not is_scalar(each) or not facts.is_positive(each)))


def summary(rules: Sequence[str]) -> str:
    """What can stand beside a line as plain words: of a rule that quotes formulas, the part after its colon."""
    words = (rule.rpartition(": ")[2] for rule in rules)
    return "; ".join(dict.fromkeys(each for each in words if not set(each) & set("$\\{}^_")))


def aligned(lines: Sequence[Line]) -> str:
    """A chain of equal expressions, each with its reason. A line that repeats the one before it is left out."""
    kept = [next(repeats) for _, repeats in groupby(lines, key=lambda line: line.latex)]
    if not kept:
        return ""
    kept = kept if len(kept) > 1 else [kept[0], Line(kept[0].latex)]
    rows = [f"&= {text}" + (rf" && \text{{({reason})}}" if reason else "") for text, reason in kept[1:]]
    return "\\begin{aligned}\n" + kept[0].latex + "\n" + " \\\\\n".join(rows) + "\n\\end{aligned}"

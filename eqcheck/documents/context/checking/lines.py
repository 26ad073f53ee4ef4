"""The declarations under which a step is tried. A line of the text that turns out to be unusable is left out."""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence

from eqcheck.documents.context.checking.hints import Guess
from eqcheck.documents.context.checking.interpretations import Interpretation
from eqcheck.documents.context.formulas.lookup import NameIndex, formula_of, may_mean, mentioned
from eqcheck.documents.context.formulas.names import Name, declared_name
from eqcheck.documents.context.formulas.parser import term_of
from eqcheck.documents.context.formulas.rewriting import subject_of
from eqcheck.documents.context.formulas.terms import quantities
from eqcheck.documents.context.task import Task
from eqcheck.symbolic.declarations import Scope, declare
from eqcheck.symbolic.errors import BadDeclaration
from eqcheck.symbolic.tree.nodes import SQUARE
from eqcheck.verdict import Status, Verdict


class Lines:
    """Chooses, for each query of a task, the lines that the engines get: the user's, the text's, and the guessed."""

    def __init__(self, task: Task) -> None:
        self._task = task
        self._named = {each.name: each for each in task.declarations if each.name}
        self._index = NameIndex(self._named)
        self.is_thorough = False
        """Whether to take in the user's equations that have further names. They seldom matter, and are slow."""

    def of_user(self, texts: Sequence[str]) -> list[str]:
        """The user's lines that the texts rest on, and the assumptions that share a name with them.

        An equation must have no other names, unless `is_thorough`.
        """
        if not self._task.declarations:
            return []
        free = self._free(texts)
        assumptions = []
        for line in (each.line for each in self._task.declarations if each.name is None):
            restricted = self._free([line])
            is_relevant = restricted <= free if "=" in line and not self.is_thorough else bool(restricted & free)
            if is_relevant:
                assumptions.append(line)
        return [*(self._named[name].line for name in self._closure([*texts, *assumptions])), *assumptions]

    def _closure(self, texts: Sequence[str]) -> list[Name]:
        return self._index.closure(texts, lambda name: self._named[name].line)

    def _free(self, texts: Sequence[str]) -> set[Name]:
        """The names that the texts rest on, without those that are defined."""
        declared = [self._named[name] for name in self._closure(texts)]
        definitions = (each.line for each in declared if each.form == "definition")
        values = (term_of(formula_of(text)) for text in (*texts, *definitions))
        written = (name for value in values for name in quantities(value.free))
        undeclared = {name for name in written if not any(self._index.meant_by(name))}
        return undeclared | {each.name for each in declared if each.name and each.form != "definition"}

    def is_declared(self, name: Name) -> bool:
        return any(self._index.meant_by(name))

    def declares(self, text: str) -> bool:
        name = declared_name(text)
        return name is not None and self.is_declared(name)

    def is_declared_exactly(self, name: Name) -> bool:
        """Whether it is declared itself or as a member of a family, and not only as an entry of an array."""
        return any(declared.covers(name) for declared in self._index.meant_by(name))

    @property
    def equations(self) -> list[str]:
        """The equations among the user's assumptions, which tie their names together."""
        return [formula_of(each.line) for each in self._task.declarations if each.name is None and "=" in each.line]

    def _of_text(self, interpretation: Interpretation) -> list[str]:
        """The lines from the text: the interpretation's laws and declared equations, and the definitions they need.

        Substitution reaches only the step itself, so a name that also stands in another line must be defined.
        """
        lines = [*(each.line for each in self._task.declarations), *map(str, interpretation.laws)]
        lines += map(str, interpretation.declared)
        needed = {name for line in lines for name in mentioned(line)}
        definitions: dict[Name, str] = {}
        for hypothesis, _ in interpretation.applied:
            subject = subject_of(hypothesis.sides[0])
            if subject and (name := subject.term.name) and (name in needed or name.as_family("ijk") in needed):
                value = " ".join(subject.template.replace("@", hypothesis.right).split())
                is_plain = "sqrt" in subject.template or subject.template == "@"
                definitions.setdefault(name, str(hypothesis) if is_plain else f"{subject.term.text} = {value}")
                needed.update(mentioned(hypothesis.right))
        return [*map(str, interpretation.laws), *map(str, interpretation.declared), *definitions.values()]

    def judged(
        self,
        texts: Sequence[str],
        interpretation: Interpretation,
        assumptions: Sequence[str],
        guess: Guess,
        judge: Callable[[Scope], Verdict],
    ) -> tuple[Scope, Verdict, tuple[str, ...]]:
        """Call `judge` under all the lines that the texts need, and again without each line that proves unusable.

        Returns the last scope, the verdict in it, and what was wrong with each line left out, unless it was a guess.
        """
        stated = [*self._of_text(interpretation), *self._task.premises, *assumptions]
        users = self.of_user([*texts, *stated])
        guessed = self._guessed(guess, [*texts, *users], stated)
        lines = [*(_narrowed(line, guess.lines) for line in users), *guessed, *stated]
        lost: list[str] = []
        while True:
            scope = declare(())
            try:
                scope = declare(lines).with_hints(dict(guess.hints))
                return scope, judge(scope), tuple(lost)
            except BadDeclaration as error:
                # If the error names none of the lines, the last that is not the user's is blamed.
                others = (line for line in reversed(lines) if line not in users)
                source = error.diagnostic.source
                if (culprit := source if source in lines else next(others, None)) is None:
                    return scope, Verdict(Status.UNDECIDED, reason=str(error)), tuple(lost)
                lines.remove(culprit)
                if culprit not in guessed:
                    lost.append(error.diagnostic.message)

    def _guessed(self, guess: Guess, texts: Sequence[str], stated: Sequence[str]) -> list[str]:
        """The guess's lines for the names that are spoken of, and that get no value or law in `stated`."""
        if not guess.lines:
            return []
        spoken_of = {name for text in (*texts, *stated) for name in mentioned(text)}
        defined = {name for line in stated if (name := declared_name(line.partition(" = ")[0].partition(r" \sim")[0]))}
        return [line for line in guess.lines if self._describes(line, spoken_of - defined)]

    def _describes(self, line: str, names: set[Name]) -> bool:
        described = declared_name(line.partition(": ")[0])
        if described is None or self.is_declared(described):
            return False
        return any(may_mean(described, name) for name in names)


def _narrowed(declared: str, described: Sequence[str]) -> str:
    """The user's `A: matrix(n, n)` as `A: spd(n)`, if the prose gives it such a kind. Any other line as it is."""
    square = re.fullmatch(r"(.*): matrix\((.+), *\2\)", declared)
    for name, _, kind in (line.partition("(")[0].partition(": ") for line in described):
        if square and declared_name(name) == declared_name(square[1]) and kind in {each.value for each in SQUARE}:
            return f"{square[1]}: {kind}({square[2]})"
    return declared

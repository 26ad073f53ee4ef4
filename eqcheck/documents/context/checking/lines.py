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
    def __init__(self, task: Task) -> None:
        self._task = task
        self._named = {each.name: each for each in task.declarations if each.name}
        self._index = NameIndex(self._named)
        self.is_thorough = False
        """Whether to take in the user's equations that have further names. They seldom matter, and are slow."""

    def of_user(self, texts: Sequence[str]) -> list[str]:
        """Those that the texts rest on, and the assumptions that bear on them."""
        if not self._task.declarations:
            return []
        names = self._closure(texts)
        own = self._free(texts)
        assumptions = []
        for line in (each.line for each in self._task.declarations if each.name is None):
            theirs = self._free([line])
            if theirs <= own if "=" in line and not self.is_thorough else theirs & own:
                assumptions.append(line)
        names = self._closure([*texts, *assumptions]) if assumptions else names
        return [*(self._named[name].line for name in names), *assumptions]

    def _closure(self, texts: Sequence[str]) -> list[Name]:
        return self._index.closure(texts, lambda name: self._named[name].line)

    def _free(self, texts: Sequence[str]) -> set[Name]:
        """The names that the texts rest on, without those that are defined."""
        declared = [self._named[name] for name in self._closure(texts)]
        values = (term_of(formula_of(text)) for text in (*texts, *(d.line for d in declared if d.form == "definition")))
        written = (name for value in values for name in quantities(value.free))
        undeclared = {name for name in written if not any(self._index.meant_by(name))}
        return undeclared | {each.name for each in declared if each.name and each.form != "definition"}

    def is_declared(self, name: Name) -> bool:
        return any(self._index.meant_by(name))

    def declares(self, text: str) -> bool:
        name = declared_name(text)
        return name is not None and self.is_declared(name)

    def is_declared_exactly(self, name: Name) -> bool:
        """And not only as an entry of something that is."""
        return any(declared.covers(name) for declared in self._index.meant_by(name))

    @property
    def equations(self) -> list[str]:
        """The user's, which tie their names together."""
        return [formula_of(each.line) for each in self._task.declarations if each.name is None and "=" in each.line]

    def _of_text(self, interpretation: Interpretation) -> list[str]:
        """Its laws, and the definitions that a declaration needs: substitution reaches only the step itself."""
        lines = [*(each.line for each in self._task.declarations), *map(str, interpretation.laws)]
        lines += map(str, interpretation.declared)
        needed = {name for line in lines for name in mentioned(line)}
        definitions: dict[Name, str] = {}
        for hypothesis, _ in interpretation.applied:
            subject = subject_of(hypothesis.sides[0])
            if subject and (name := subject[0].name) and (name in needed or name.as_family("ijk") in needed):
                value = " ".join(subject[1].replace("@", hypothesis.right).split())
                is_plain = "sqrt" in subject[1] or subject[1] == "@"
                definitions.setdefault(name, str(hypothesis) if is_plain else f"{subject[0].text} = {value}")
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
        """The scope, the verdict in it, and what was wrong with each line that had to be left out."""
        stated = [*self._of_text(interpretation), *self._task.premises, *assumptions]
        users = self.of_user([*texts, *stated])
        spoken_of = {name for text in (*texts, *stated, *users) for name in mentioned(text)} if guess.lines else set()
        defined = {name for line in stated if (name := declared_name(line.partition(" = ")[0].partition(r" \sim")[0]))}
        guessed = [line for line in guess.lines if self._describes(line, spoken_of - defined)]
        lines = [*(_narrowed(line, guess.lines) for line in users), *guessed, *stated]
        lost: list[str] = []
        while True:
            scope = declare(())
            try:
                scope = declare(lines).with_hints(dict(guess.hints))
                return scope, judge(scope), tuple(lost)
            except BadDeclaration as error:
                others = (line for line in reversed(lines) if line not in users)
                source = error.diagnostic.source
                if (culprit := source if source in lines else next(others, None)) is None:
                    return scope, Verdict(Status.UNDECIDED, reason=str(error)), tuple(lost)
                lines.remove(culprit)
                if culprit not in guessed:
                    lost.append(error.diagnostic.message)

    def _describes(self, line: str, names: set[Name]) -> bool:
        described = declared_name(line.partition(": ")[0])
        if described is None or self.is_declared(described):
            return False
        return any(may_mean(described, name) for name in names)


def _narrowed(declared: str, described: Sequence[str]) -> str:
    """A square matrix of the user's, with the kind that the prose gives it."""
    square = re.fullmatch(r"(.*): matrix\((.+), *\2\)", declared)
    for name, _, kind in (line.partition("(")[0].partition(": ") for line in described):
        if square and declared_name(name) == declared_name(square[1]) and kind in {each.value for each in SQUARE}:
            return f"{square[1]}: {kind}({square[2]})"
    return declared

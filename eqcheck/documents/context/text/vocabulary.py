"""Italic letters, such as `MSE(...)`, that LaTeX sets as a product and the document uses as one name."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from eqcheck.documents.text import Text

_UPRIGHT = re.compile(r"\\(?:math(?:rm|it|sf|tt)|operatorname\*?|text[a-z]*|mbox)\s*\{\s*([A-Za-z][^{}]*)\}")
_NO_NAMES = re.compile(rf"{_UPRIGHT.pattern}|\\(?:begin|end|label|tag|eqref|ref)\{{[^{{}}]*\}}|\\[A-Za-z]+")
_SUBSCRIPT = r"_(?:\w|\\[A-Za-z]+|\{[^{}]*\})"
_CALLED = re.compile(
    rf"{_NO_NAMES.pattern}|[_^]\w|(?P<word>[A-Za-z]{{2,}})(?=(?:{_SUBSCRIPT})?\s*(?:\\left\s*)?\()|\w+"
)
_ONE_SIDED = re.compile(r"(?<=\([a-z])[-+](?=\))")


@dataclass(frozen=True)
class Vocabulary:
    words: frozenset[str]

    @staticmethod
    def of(formulas: Sequence[str]) -> Vocabulary:
        """A run of letters before a bracket is a word if the document also sets it upright, or if it recurs and one
        of its capitals is a name nowhere else."""
        upright = {found[1].strip() for formula in formulas for found in _UPRIGHT.finditer(formula)}
        runs = Counter(found["word"] for formula in formulas for found in _CALLED.finditer(formula) if found["word"])
        rest = (_CALLED.sub(lambda found: "" if found["word"] else found[0], formula) for formula in formulas)
        names = {letter for formula in rest for letter in _NO_NAMES.sub("", formula)}
        recurring = (run for run, count in runs.items() if count > 1 and run.isupper() and not names.issuperset(run))
        return Vocabulary(frozenset((*(upright & runs.keys()), *recurring)))

    def respelled(self, text: Text) -> Text:
        r"""With its words upright, and the limit from the left in `S(t-)` as the name `t^{-}`."""
        pieces: list[Text | str] = []
        done = 0
        for found in _CALLED.finditer(text.string) if self.words else ():
            if found["word"] in self.words:
                word = Text.standing_for(rf"\mathrm{{{found[0]}}}", text[slice(*found.span())].place())
                pieces += [text[done : found.start()], word]
                done = found.end()
        text = Text.join([*pieces, text[done:]]) if pieces else text
        return text.sub(_ONE_SIDED, lambda sign: f"^{{{sign[0]}}}")

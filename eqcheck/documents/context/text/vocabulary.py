"""A document's own spellings, which no single formula gives away, respelled as the reader knows them."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from eqcheck.documents.text import Text

_UPRIGHT = r"\\(?:math(?:rm|it|sf|tt)|operatorname\*?|text[a-z]*|mbox)\s*\{\s*(?P<upright>[A-Za-z][^{}]*)\}"
_SUBSCRIPT = r"_(?:\w|\\[A-Za-z]+|\{[^{}]*\})"
_BEFORE_A_LIMIT = rf"\\(?:sum|prod|int|bigcup|bigcap)\s*(?:\\limits\s*)?(?:{_SUBSCRIPT}\s*)?\^"
_PIECE = re.compile(
    rf"{_UPRIGHT}|\\(?:begin|end|label|tag|eqref|ref)\{{[^{{}}]*\}}|{_BEFORE_A_LIMIT}|\\[A-Za-z]+"
    r"|(?<![\d)\]])(?<!\be)\^(?P<label>[A-Za-z]|\{[A-Za-z]+\d?\*?\})"
    r"|(?:(?<=[A-Z])|(?<=\\Sigma)|(?<=\\Omega))\^\{(?P<block>[012]{2}(?:,[A-Z])?)\}"
    rf"|_\w|(?P<word>[A-Za-z]{{2,}})(?=(?:{_SUBSCRIPT})?\s*(?:\\left\s*)?\()"
    r"|(?<![A-Za-z{])(?P<e>e)(?![A-Za-z_]|\s*[(\[]|\s*\^\s*(?!\{?(?:T|\\top|\\prime|2)\b))"
    r"|(?<![A-Za-z{])(?P<E>E)(?=(?:_[A-Za-z])?\s*(?:\\left)?\()"
    rf"|(?P<signal>[a-zA-DF-OQ-UW-Z](?:{_SUBSCRIPT})?)\[(?P<time>[^][,;|=<>]+)\]|[A-Za-z]+"
)
_DEFINITIONS = {
    "e": re.compile(r"\s*e\s*&?\s*(?:=|:=|\\equiv)[\s&]*(?!\d|\\lim|\\sum|\\exp)[^\s&]"),
    # A mean would not have its variable on the right, outside another mean or an integral.
    "E": re.compile(r"\s*E\((\\[a-z]+\{\\?[a-z]+\}|\\theta|w)\)[\s&]*=(?!.*(?:E|\\int|\bp\())(?=.*\1(?![a-z]))", re.S),
}
_UNMISTAKABLE = {"e": r"{\mathsf{e}}", "E": r"\mathrm{Err}"}
_LETTER = r"(?P<letter>\\[A-Za-z]+(?:\{\\?[A-Za-z]+\})?|[A-Za-z])(?:_\w)?"
_UPDATE = re.compile(rf"(?:^|\\\\)[\s&]*{_LETTER}\^\{{[kt]\s*\+\s*1\}}[\s&]*(?:=|:=|\\leftarrow)")
_COUNTED = re.compile(r"\^(?P<count>[kt0]|\{\s*(?:[kt]\s*(?:[+-]\s*\d)?|0)\s*\})")
_ENDS_IN_A_LETTER = re.compile(rf"{_LETTER}$")
_OUTCOME = re.compile(r"(?:(?<=\bY)|(?<=\bY_i)|(?<=\bY_\{i\}))\((?P<arm>[^()]*)\)")
_TIME = re.compile(r"[kmnt]")
_ONE_SIDED = re.compile(r"(?<=\([a-z])[-+](?=\))")
_LONGEST_LETTER = 30
_AROUND_A_LABEL = "{*}0123456789"
_OPERATIONS = frozenset("TtHce")
"""Superscripts that transpose, conjugate or complement."""


@dataclass(frozen=True)
class Vocabulary:
    words: frozenset[str]
    """Italic letters before a bracket that are one name, as in `MSE(a)`."""
    labels: frozenset[str]
    r"""Superscripts that are no powers, as in `\beta^S`, and in `J^{11}` beside `J^{12}`."""
    signals: frozenset[str]
    """Letters that take their argument in square brackets, as in `x[k - 1]`."""
    iterates: frozenset[str]
    """Letters that are updated as `x^{k+1} = ...`, and so have a count above them."""
    has_outcomes: bool
    """Whether `Y(0)` and `Y(1)` are potential outcomes: two random variables, and no function."""
    own_letters: frozenset[str]
    """`e` if it is defined, as a residual is, and `E` if it is a function of its argument, as an energy is."""

    @staticmethod
    def of(formulas: Sequence[str]) -> Vocabulary:
        """Letters cannot be factors or exponents if one of them is a name nowhere else."""
        pieces = [piece for formula in formulas for piece in _PIECE.finditer(formula)]
        plain = (
            piece[0]
            for piece in pieces
            if piece[0][0] != "\\" and not (piece["word"] or piece["label"] or piece["block"])
        )
        names = {letter for text in plain for letter in text}
        upright = {piece["upright"].strip() for piece in pieces if piece["upright"]}
        runs = Counter(piece["word"] for piece in pieces if piece["word"])
        words = (
            run
            for run, count in runs.items()
            if run in upright or (count > 1 and run.isupper() and not names.issuperset(run))
        )
        scripts = Counter(piece["label"].strip(_AROUND_A_LABEL) for piece in pieces if piece["label"])
        labels = {each for each, count in scripts.items() if count > 1 and not (names | _OPERATIONS).issuperset(each)}
        blocks = {piece["block"] for piece in pieces if piece["block"]}
        labels |= blocks if len(blocks) > 1 else set()
        sampled = Counter(piece["signal"][0] for piece in pieces if piece["time"] and _TIME.fullmatch(piece["time"]))
        signals = sampled if sampled.total() > 1 else ()
        own = frozenset(letter for letter, defines in _DEFINITIONS.items() if any(map(defines.match, formulas)))
        iterates = frozenset(found["letter"] for formula in formulas for found in _UPDATE.finditer(formula))
        outcomes = {found["arm"] for formula in formulas for found in _OUTCOME.finditer(formula)}
        return Vocabulary(
            frozenset(words), frozenset(labels), frozenset(signals), iterates, outcomes == {"0", "1"}, own
        )

    def respelled(self, text: Text) -> Text:
        """A limit from the left, as in `S(t-)`, becomes the name `t^{-}` too."""
        text = text.sub(_COUNTED, self._with_count) if self.iterates else text
        text = text.sub(_OUTCOME, lambda found: f"^{{({found['arm']})}}") if self.has_outcomes else text
        pieces: list[Text | str] = []
        done = 0
        for piece in _PIECE.finditer(text.string) if self != _PLAIN else ():
            if spelled := self._spelled(piece):
                pieces += [text[done : piece.start()], Text.standing_for(spelled, text[slice(*piece.span())].place())]
                done = piece.end()
        text = Text.join([*pieces, text[done:]]) if pieces else text
        return text.sub(_ONE_SIDED, lambda sign: f"^{{{sign[0]}}}")

    def _with_count(self, found: re.Match[str]) -> str:
        return f"^{{({found['count'].strip('{}')})}}" if _letter_before(found) in self.iterates else found[0]

    def _spelled(self, piece: re.Match[str]) -> str | None:
        if piece["word"] in self.words:
            return rf"\mathrm{{{piece['word']}}}"
        if piece["label"] and piece["label"].strip(_AROUND_A_LABEL) in self.labels:
            return _as_label(piece["label"].strip("{}").replace("*", "star"))
        if (letter := piece["e"] or piece["E"]) in self.own_letters:
            return _UNMISTAKABLE[letter]
        if piece["block"] in self.labels:
            return _as_label("block" + piece["block"].replace(",", ""))
        if piece["signal"] and piece["signal"][0] in self.signals:
            return f"{piece['signal']}({piece['time']})"
        return None


_PLAIN = Vocabulary(frozenset(), frozenset(), frozenset(), frozenset(), False, frozenset())


def _letter_before(script: re.Match[str]) -> str:
    found = _ENDS_IN_A_LETTER.search(script.string, max(0, script.start() - _LONGEST_LETTER), script.start())
    return found["letter"] if found else ""


def _as_label(word: str) -> str:
    return rf"^{{(\mathrm{{{word}}})}}"

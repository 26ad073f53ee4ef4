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
_PIECES = {
    # \mathrm{MSE}
    "upright word": _UPRIGHT,
    # \label{eq:loss}
    "markup": r"\\(?:begin|end|label|tag|eqref|ref)\{[^{}]*\}",
    # \sum_{i=1}^ before its N, which is no label
    "start of an upper limit": _BEFORE_A_LIMIT,
    # \alpha
    "command": r"\\[A-Za-z]+",
    # The ^S of \beta^S, but not that of 2^S, (a + b)^S or e^S
    "label": r"(?<![\d)\]])(?<!\be)\^(?P<label>[A-Za-z]|\{[A-Za-z]+\d?\*?\})",
    # The ^{12} of J^{12}
    "block": r"(?:(?<=[A-Z])|(?<=\\Sigma)|(?<=\\Omega))\^\{(?P<block>[012]{2}(?:,[A-Z])?)\}",
    # The _i of x_ia(b), which starts no word
    "subscript": r"_\w",
    # The MSE of MSE(a)
    "italic word": rf"(?P<word>[A-Za-z]{{2,}})(?=(?:{_SUBSCRIPT})?\s*(?:\\left\s*)?\()",
    # The e of e^T e, but not that of e^x or e_i
    "residual": r"(?<![A-Za-z{])(?P<e>e)(?![A-Za-z_]|\s*[(\[]|\s*\^\s*(?!\{?(?:T|\\top|\\prime|2)\b))",
    # The E of E(w)
    "energy": r"(?<![A-Za-z{])(?P<E>E)(?=(?:_[A-Za-z])?\s*(?:\\left)?\()",
    # x[k - 1], but not E[x], P[A] or V[x]
    "signal": rf"(?P<signal>[a-zA-DF-OQ-UW-Z](?:{_SUBSCRIPT})?)\[(?P<time>[^][,;|=<>]+)\]",
    "other letters": r"[A-Za-z]+",
}
"""What a formula is cut into. The first that matches wins, so some are here only to keep text from later ones."""
_PIECE = re.compile("|".join(_PIECES.values()))
_DEFINITIONS = {
    # `e = y - X b`, but not `e = 2.718` or `e = \lim ...`.
    "e": re.compile(r"\s*e\s*&?\s*(?:=|:=|\\equiv)[\s&]*(?!\d|\\lim|\\sum|\\exp)[^\s&]"),
    # `E(w) = \|y - X w\|^2`. A mean would not have its variable on the right, outside another mean or an integral.
    "E": re.compile(r"\s*E\((\\[a-z]+\{\\?[a-z]+\}|\\theta|w)\)[\s&]*=(?!.*(?:E|\\int|\bp\())(?=.*\1(?![a-z]))", re.S),
}
_UNMISTAKABLE = {"e": r"{\mathsf{e}}", "E": r"\mathrm{Err}"}
_LETTER = r"(?P<letter>\\[A-Za-z]+(?:\{\\?[A-Za-z]+\})?|[A-Za-z])(?:_\w)?"
_UPDATE = re.compile(rf"(?:^|\\\\)[\s&]*{_LETTER}\^\{{[kt]\s*\+\s*1\}}[\s&]*(?:=|:=|\\leftarrow)")
"""A row that starts with `x^{k+1} =`."""
_COUNTED = re.compile(r"\^(?P<count>[kt0]|\{\s*(?:[kt]\s*(?:[+-]\s*\d)?|0)\s*\})")
"""`^k`, `^{t-1}` or `^0`."""
_ENDS_IN_A_LETTER = re.compile(rf"{_LETTER}$")
_OUTCOME = re.compile(r"(?:(?<=\bY)|(?<=\bY_i)|(?<=\bY_\{i\}))\((?P<arm>[^()]*)\)")
"""The bracket of `Y(0)` or `Y_i(1)`."""
_TIME = re.compile(r"[kmnt]")
_ONE_SIDED = re.compile(r"(?<=\([a-z])[-+](?=\))")
"""The sign of `S(t-)`."""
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
        """The habits that all the formulas of one document show."""
        pieces = [piece for formula in formulas for piece in _PIECE.finditer(formula)]
        names = _letters_used_as_names(pieces)
        arms = {outcome["arm"] for formula in formulas for outcome in _OUTCOME.finditer(formula)}
        own_letters = (letter for letter, defines in _DEFINITIONS.items() if any(map(defines.match, formulas)))
        return Vocabulary(
            words=_words(pieces, names),
            labels=_labels(pieces, names),
            signals=_signals(pieces),
            iterates=frozenset(update["letter"] for formula in formulas for update in _UPDATE.finditer(formula)),
            has_outcomes=arms == {"0", "1"},
            own_letters=frozenset(own_letters),
        )

    def respelled(self, text: Text) -> Text:
        """The text in the reader's spellings, by these rules in turn."""
        if self.iterates:
            text = text.sub(_COUNTED, self._with_count)  # x^k is x^{(k)}
        if self.has_outcomes:
            text = text.sub(_OUTCOME, lambda outcome: f"^{{({outcome['arm']})}}")  # Y(1) is Y^{(1)}
        if self != _PLAIN:
            text = self._with_pieces_respelled(text)
        return text.sub(_ONE_SIDED, lambda sign: f"^{{{sign[0]}}}")  # S(t-) is S(t^{-})

    def _with_pieces_respelled(self, text: Text) -> Text:
        pieces: list[Text | str] = []
        done = 0
        for piece in _PIECE.finditer(text.string):
            if spelled := self._spelled(piece):
                pieces += [text[done : piece.start()], Text.standing_for(spelled, text[slice(*piece.span())].place())]
                done = piece.end()
        return Text.join([*pieces, text[done:]]) if pieces else text

    def _with_count(self, script: re.Match[str]) -> str:
        return f"^{{({script['count'].strip('{}')})}}" if _letter_before(script) in self.iterates else script[0]

    def _spelled(self, piece: re.Match[str]) -> str | None:
        """The reader's spelling of one of `_PIECES`, or None if it stays as it is."""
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


def _letters_used_as_names(pieces: Sequence[re.Match[str]]) -> set[str]:
    """Those outside commands, and outside what may be a word or a label. No other letter is a factor or an exponent."""
    in_question = ("word", "label", "block")
    plain = (piece[0] for piece in pieces if piece[0][0] != "\\" and not any(piece.group(*in_question)))
    return {letter for text in plain for letter in text}


def _words(pieces: Sequence[re.Match[str]], names: set[str]) -> frozenset[str]:
    """The `MSE` of `MSE(a)`, if it is set upright elsewhere, or recurs in capitals of which one is no name."""
    upright = {piece["upright"].strip() for piece in pieces if piece["upright"]}
    runs = Counter(piece["word"] for piece in pieces if piece["word"])
    acronyms = {run for run, count in runs.items() if count > 1 and run.isupper() and not names.issuperset(run)}
    return frozenset(acronyms | upright.intersection(runs))


def _labels(pieces: Sequence[re.Match[str]], names: set[str]) -> frozenset[str]:
    """The `S` of `b^S`, if it recurs and is no name; and the `11` of `J^{11}`, if another block is written too."""
    scripts = Counter(piece["label"].strip(_AROUND_A_LABEL) for piece in pieces if piece["label"])
    labels = {text for text, count in scripts.items() if count > 1 and not (names | _OPERATIONS).issuperset(text)}
    blocks = {piece["block"] for piece in pieces if piece["block"]}
    return frozenset(labels | blocks if len(blocks) > 1 else labels)


def _signals(pieces: Sequence[re.Match[str]]) -> frozenset[str]:
    """The `x` of `x[k]`, if the document has such a bracket more than once."""
    sampled = [piece["signal"][0] for piece in pieces if piece["time"] and _TIME.fullmatch(piece["time"])]
    return frozenset(sampled if len(sampled) > 1 else ())


def _letter_before(script: re.Match[str]) -> str:
    match = _ENDS_IN_A_LETTER.search(script.string, max(0, script.start() - _LONGEST_LETTER), script.start())
    return match["letter"] if match else ""


def _as_label(word: str) -> str:
    return rf"^{{(\mathrm{{{word}}})}}"

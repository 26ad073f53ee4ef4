"""Declarations read from the prose. Each is a guess, and carries the words that it comes from."""

from __future__ import annotations

import re
from bisect import bisect_right, insort
from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from eqcheck.documents.context.chains import Chain
from eqcheck.documents.context.cues import Cue
from eqcheck.documents.context.declared import declared_name, listed
from eqcheck.documents.context.heads import Form, head_of, is_constant
from eqcheck.documents.context.mentions import Name, items_of, plain
from eqcheck.documents.context.passages import Passage
from eqcheck.documents.text import Place
from eqcheck.symbolic.declarations.syntax import number_set
from eqcheck.symbolic.latex.names import plain_text

_SIZE = r"\(?((?:[\w+-]|\\(?!times)[a-z]+ ?)+)\)?"
_BY = rf"\$ ?{_SIZE} ?\\times ?{_SIZE} ?\$|\${_SIZE}\$[- ]by[- ]\${_SIZE}\$"
_LONG = r"\$([^$]{1,20})\$[- ](?:dimensional|vector|variate)|vector of (?:length|size|dimension) \$([^$]{1,20})\$"
_STOPS = r"and|or|of|to|with|for|from|in|is|are|be|on|by|as|that|which|where|if|when|follow\w*|whose|over|between|than"
_ADJECTIVES = rf"(?:(?!(?:{_STOPS}) )[A-Za-z-]+,? )"
_DESCRIBED_BEFORE = re.compile(
    rf"(?:(?:{_BY}) |\$[^$]{{1,20}}\$-|\b){_ADJECTIVES}{{1,5}}(?:\$[^$]{{1,30}}\$(?:,| and) )?$"
)
_DESCRIBED_AFTER = re.compile(
    rf"(?:(?:,| and) \$[^$]{{1,30}}\$)* (?:is|are|be|denotes?|an?|must be) ({_ADJECTIVES}{{0,4}}"
    rf"(?:(?:{_BY}) |\$[^$]{{1,20}}\$-)?(?:symmetric and )?{_ADJECTIVES}{{0,5}}"
    r"(?:of (?:length|size|dimension) \$[^$]+\$)?)"
)
_MATRIX_KINDS = {
    "psd": r"semi-? ?definite|non-?negative[- ]definite",
    "spd": r"positive[- ]definite|(?<!cross-)(?:covariance|precision|scale) (?:matri|structure)",
    "correlation": r"correlation matri",
    "diagonal": r"(?<!block[- ])(?<!tri)(?<!off-)diagonal matri",
    "orthogonal": r"orthogonal (?:matri|$)",
    "lower": r"lower[- ]triangular",
    "symmetric": r"(?<!skew-)(?<!anti)(?<!anti-)\bsymmetric",
}
_SCALAR_KINDS = {
    "dimension": r"positive integers? $",
    "natural": r"(?:non-?negative integer|natural number)s? $",
    "integer": r"integers? $",
    "complex": r"complex (?:number|scalar)s? $",
    "nonnegative": r"non-?negative (?:real |random )?(?:number|scalar|constant|variable)?s? ?$",
    "positive": r"positive (?:real |random )?(?:number|scalar|constant|variable)?s? ?$"
    r"|\b(?:variance|standard deviation|precision|rate|rate parameter|scale parameter|shape)s? $",
}
_INTERVALS = {"(0,1)": "interval(0, 1)", r"(0,\infty)": "positive", r"(0,+\infty)": "positive"}
_BOUNDS = {">0": "positive", r"\ge0": "nonnegative"}
SQUARE_KINDS = frozenset(_MATRIX_KINDS)
_NEAREST = 8
"""How many descriptions of a name on each side of a formula are looked at."""


class Trait(NamedTuple):
    """What some words say of one name. A square matrix's kind may come without its size."""

    written: str
    passage: Passage
    kind: str = ""
    rows: str = ""
    columns: str = ""
    evidence: str = ""


def traits_in(chain: Chain) -> Iterator[Trait]:
    r"""From `A \in \mathbb{R}^{m \times n}`, `\lambda > 0` and `0 < p < 1`."""
    if len(chain.members) < 2:
        return
    first, second, sign = chain.members[0].string, plain(chain.members[1].string), chain.first_sign
    found = Trait("", chain.passage, evidence=f"${chain}$")
    if sign == r"\in" and (numbers := number_set(items_of(chain.members[1].string) or ())):
        rows, columns = (*map(plain_text, numbers[1]), "1", "1")[:2] if numbers[1] else ("", "")
        found = found._replace(kind="" if rows else numbers[0].value, rows=rows, columns=columns)
    elif sign == r"\in":
        found = found._replace(kind=_INTERVALS.get(second, ""))
    elif len(chain.members) == 2:
        found = found._replace(kind=_BOUNDS.get(sign + second, ""))
    elif re.fullmatch(r"0(?:<|\\le).*(?:<|\\le ?)1", plain(str(chain))) and len(chain.members) == 3:
        first, found = chain.members[1].string, found._replace(kind="interval(0, 1)")
    if found.kind or found.rows:
        yield from (found._replace(written=text) for text in listed(first) if head_of(text).form is Form.NAME)


def traits_around(chain: Chain) -> Iterator[Trait]:
    r"""From "the $n \times p$ design matrix $X$" and "$\Sigma$ is positive definite"."""
    passage = chain.passage
    names = [text for text in listed(chain.members[0].string) if head_of(text).form is Form.NAME]
    if not names or chain.number:
        return
    formula = f"${chain}$"
    if before := _DESCRIBED_BEFORE.search(" ".join(passage.before[-130:].split()) + " "):
        # In "the matrices $A$ and $B$", the words stand before another name.
        words = re.sub(r"\$[^$]*\$(?:,| and) $", "", before[0])
        yield from _described(names, words, before[0] + formula, passage)
    after = _DESCRIBED_AFTER.match(
        " " + " ".join(re.sub(r"([.;:,])(\s|$)", r" \1 ", passage.after[:200]).split()) + " "
    )
    if (
        after
        and not chain.signs
        and not re.search(r"\b(?:if|when|whether|unless) $", passage.before)
        and "not " not in after[1]
    ):
        yield from _described(names, after[1], formula + after[0].rstrip(), passage)


def _described(names: list[str], words: str, evidence: str, passage: Passage) -> Iterator[Trait]:
    rows = columns = ""
    if by := re.search(_BY, words):
        rows, columns = (size.strip() for size in by.groups() if size)
    elif (long := re.search(_LONG, words)) and re.search(r"vector|mean|data|coefficients", words):
        rows, columns = (long[1] or long[2]).strip("() "), "1"
    kind = next((kind for kind, pattern in _MATRIX_KINDS.items() if re.search(pattern, words)), "")
    if not kind and rows and rows == columns and re.search(r"(?<!cross-)(?:covariance|precision)s? $", words):
        kind = "spd"
    if not kind and not rows:
        kind = next((kind for kind, pattern in _SCALAR_KINDS.items() if re.search(pattern, words)), "")
    if kind or rows:
        yield from (Trait(text, passage, kind, rows, columns, evidence) for text in names)


class Traits:
    """A name's shape and kind are those of the nearest words before the formula, or else of the first after it."""

    def __init__(self) -> None:
        self._by_name: dict[Name, list[tuple[int, Trait]]] = defaultdict(list)
        self.evidence: dict[str, tuple[str, Place]] = {}
        """For each declaration that has been guessed, the words that it first came from."""

    def add(self, trait: Trait, chain: Chain) -> Name | None:
        name = declared_name(trait.written)
        is_passing = bool(chain.cues & Cue.PASSES) and not trait.rows and trait.evidence == f"${chain}$"
        if name is None or is_passing or (is_constant(name) and trait.kind == "spd"):
            return None
        since = chain.passage.last_display if chain.cues & Cue.EXPLAINS else chain.passage.index
        insort(self._by_name[name], (since, trait), key=lambda entry: entry[0])
        return name

    def guess(self, name: Name, passage: Passage) -> str | None:
        entries = self._by_name.get(name, [])
        place = bisect_right(entries, passage.index, key=lambda entry: entry[0])
        before = [trait for _, trait in reversed(entries[max(0, place - _NEAREST) : place])]
        after = [trait for _, trait in entries[place : place + _NEAREST]]
        here = [trait for trait in (*before, *after) if trait.passage.section == passage.section]
        is_scalar = bool(here) and here[0].kind in _SCALAR_KINDS
        nearest = here if is_scalar else here + before
        sized = next((trait for trait in nearest if trait.rows or trait.kind == "real"), None)
        kinded = next((trait for trait in here or nearest if trait.kind and trait.kind != "real"), None)
        first = sized or kinded
        if first is None:
            return None
        line = _line(first.written, kinded.kind if kinded else "", first.rows, first.columns)
        words = "; ".join(dict.fromkeys(trait.evidence for trait in (sized, kinded) if trait))
        self.evidence.setdefault(line, (words, first.passage.block.place))
        return line


def _line(written: str, kind: str, rows: str, columns: str) -> str:
    if not rows and kind in SQUARE_KINDS:
        return f"{written}: {kind}"
    if not rows or rows == columns == "1":
        return f"{written}: {kind if kind and kind not in SQUARE_KINDS else 'real'}"
    if columns == "1":
        return f"{written}: vector({rows})"
    return (
        f"{written}: {kind}({rows})"
        if kind in SQUARE_KINDS and rows == columns
        else f"{written}: matrix({rows}, {columns})"
    )

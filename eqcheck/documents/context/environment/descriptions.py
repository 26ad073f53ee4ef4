"""Kinds and sizes read from the prose. Each is a guess, and carries the words that it comes from."""

from __future__ import annotations

import re
from bisect import bisect_right, insort
from collections import defaultdict
from collections.abc import Iterator
from itertools import takewhile
from typing import NamedTuple

from eqcheck.documents.context.environment.declared import listed
from eqcheck.documents.context.formulas.forms import MATRIX, SCALAR, VECTOR, Sort, sort_of
from eqcheck.documents.context.formulas.names import Name, declared_name, items_of
from eqcheck.documents.context.formulas.parser import term_of
from eqcheck.documents.context.formulas.rewriting import subject_of
from eqcheck.documents.context.formulas.terms import Form
from eqcheck.documents.context.task import Description
from eqcheck.documents.context.text.cues import Cue
from eqcheck.documents.context.text.passages import Passage
from eqcheck.documents.context.text.statements import DisplayedStatement
from eqcheck.documents.text import Place
from eqcheck.symbolic.declarations.sets import number_set
from eqcheck.symbolic.latex.names import plain_text

_SIZE = r"\(?((?:[\w+-]|\\(?!times)[a-z]+ ?)+)\)?"
_BY = rf"\$ ?{_SIZE} ?\\times ?{_SIZE} ?\$|\${_SIZE}\$[- ]by[- ]\${_SIZE}\$"
r""" "$n \times p$" or "$n$-by-$p$"."""
_LONG = r"\$([^$]{1,20})\$[- ](?:dimensional|vector|variate)|vector of (?:length|size|dimension) \$([^$]{1,20})\$"
""" "$d$-dimensional" or "vector of length $d$"."""
_STOPS = r"and|or|of|to|with|for|from|in|is|are|be|on|by|as|that|which|where|if|when|follow\w*|whose|over|between|than"
_ADJECTIVES = rf"(?:(?!(?:{_STOPS}) )[A-Za-z-]+,? )"
"""One word of a description. A word such as "of" or "and" ends it."""
_DESCRIBED_BEFORE = re.compile(
    rf"(?:(?:{_BY}) |\$[^$]{{1,20}}\$-|\b){_ADJECTIVES}{{1,5}}(?:\$[^$]{{1,30}}\$(?:,| and) )?$"
)
r"""Up to a name: "$n \times p$ design matrix", "symmetric matrices $A$ and"."""
_DESCRIBED_AFTER = re.compile(
    rf"(?:(?:,| and) \$[^$]{{1,30}}\$)* (?:is|are|be|denotes?|an?|must be) ({_ADJECTIVES}{{0,4}}"
    rf"(?:(?:{_BY}) |\$[^$]{{1,20}}\$-)?(?:symmetric and )?{_ADJECTIVES}{{0,5}}"
    r"(?:of (?:length|size|dimension) \$[^$]+\$)?)"
)
r"""After a name: "is a positive definite $n \times n$ matrix", "and $y$ are vectors of length $n$"."""
_MATRIX_KINDS = {
    "psd": r"semi-? ?definite|non-?negative[- ]definite",
    "spd": r"positive[- ]definite|(?:covariance|precision|scale) (?:matri|structure)",
    "correlation": r"correlation matri",
    "diagonal": r"diagonal (?:matri|$)",
    "orthogonal": r"orthogonal (?:matri|$)",
    "lower": r"lower[- ]triangular|Cholesky factor $",
    "symmetric": r"symmetric|orthogonal projection",
}
"""The words for each kind. The first that matches wins, here and in the next table."""
_SCALAR_KINDS = {
    "dimension": r"positive integers? $",
    "natural": r"(?:non-?negative integer|natural number)s? $",
    "integer": r"integers? $",
    "complex": r"complex (?:number|scalar)s? $",
    "nonnegative": r"non-?negative (?:real |random )?(?:number|scalar|constant|variable)?s? ?$",
    "positive": r"positive (?:real |random )?(?:number|scalar|constant|variable)?s? ?$"
    r"|\b(?:variance|standard deviation|precision|rate|rate parameter|scale parameter|shape)s? $",
}
_ALTERS = re.compile(
    r"(?:[A-Za-z]|\b(?:no[nt]|never|necessarily|negative|skew|anti|cross|block|off|half|log|nearly|almost)[- ]"
    r"(?:positive[- ])?)$"
)
"""What makes something else of the word after it: "non-symmetric", "bidiagonal", "negative semi-definite"."""
_SUPPOSED = re.compile(r"\b(?:if|when|whether|unless) (?:\$[^$]*\$(?:,|,? and) )*$", re.I)
_OF_SOMETHING_ELSE = re.compile(r"\b(?!entr|element|component|value)\w+ (?:of|at|in|on) $")
"""Before a name that is not the subject: "the determinant of $A$ is positive"."""
_ARRAY = re.compile(r"\b(?:(matri(?:x|ces))|(?<!row )vectors?),? $")
_INTERVALS = {"(0,1)": "interval(0, 1)", r"(0,\infty)": "positive", r"(0,+\infty)": "positive"}
_BOUNDS = {">0": "positive", r"\ge0": "nonnegative", r"\succ0": "spd", r"\succeq0": "psd"}
SQUARE_KINDS = frozenset(_MATRIX_KINDS)
_RUNNING = re.compile(r"[ijkt](?:[+-]1)?")
_NEAREST = 12
"""How many descriptions of a name on each side of a formula are looked at."""


_WORDS_BEFORE, _WORDS_AFTER = 130, 200
"""How many characters around a name may describe it."""


class Trait(NamedTuple):
    """What some words say of one name. A square matrix's kind may come without its size."""

    written: str
    passage: Passage
    kind: str = ""
    rows: str = ""
    columns: str = ""
    evidence: str = ""
    is_negative: bool = False
    """It is a bound such as `x < 0`, which ends whatever else was said."""

    @property
    def is_blank(self) -> bool:
        """Whether it gives no kind or size, and only marks a new start."""
        return not (self.kind or self.rows)

    @property
    def form(self) -> int:
        if self.kind in (*SQUARE_KINDS, "matrix") or self.columns not in ("", "1"):
            return MATRIX
        return VECTOR if self.kind == "vector" or self.rows not in ("", "1") else SCALAR


def is_a_name(text: str) -> bool:
    r"""Whether the text is a name, or the square of one, as `\sigma^2` is."""
    term = term_of(text).core
    subject = subject_of(term)
    return term.form is Form.NAME or bool(subject and subject.term.form is Form.NAME and "sqrt" in subject.template)


def traits_in(statement: DisplayedStatement) -> Iterator[Trait]:
    r"""What a formula says of kinds and sizes: `A \in \mathbb{R}^{m \times n}`, `\lambda > 0`, `0 < p < 1`.

    A set may end a chain, as in `y = A x \in \mathbb{R}^m`. An `x < 0` gives no kind, but ends the earlier ones.
    """
    if not statement.signs:
        return
    members, signs = statement.members, [sign.relation for sign in statement.signs]
    first, last = members[0].text.string, plain_text(items_of(members[-1].text.string) or ())
    trait = Trait("", statement.passage, evidence=f"${statement}$")
    if signs[-1] == r"\in" and (numbers := number_set(items_of(members[-1].text.string) or ())):
        # `numbers` is the set's kind and its sizes. `\mathbb{R}^m` has one column.
        rows, columns = (*map(plain_text, numbers[1]), "1", "1")[:2] if numbers[1] else ("", "")
        trait = trait._replace(kind="" if rows else numbers[0].value, rows=rows, columns=columns)
    elif signs == [r"\in"]:
        trait = trait._replace(kind=_INTERVALS.get(last, ""))
    elif len(signs) == 1 and signs[0] + last in ("<0", r"\le0"):
        trait = trait._replace(is_negative=True)
    elif signs == [r"\ge"] and members[0].term.core.form is Form.POWER:
        return  # That a square is not negative says nothing of its root.
    elif len(signs) == 1:
        trait = trait._replace(kind=_BOUNDS.get(signs[0] + last, ""))
    elif len(signs) == 2 and set(signs) <= {"<", r"\le"} and (first.strip(), last) == ("0", "1"):
        first, trait = members[1].text.string, trait._replace(kind="interval(0, 1)")
    if trait.is_negative or not trait.is_blank:
        yield from (trait._replace(written=text) for text in listed(first) if is_a_name(text))


def traits_around(statement: DisplayedStatement) -> Iterator[Trait]:
    r"""What the words around a formula say: "the $n \times p$ design matrix $X$", "$\Sigma$ is positive definite".

    Nothing is taken from "if $A$ is symmetric", "$u$ is orthogonal to", "$A$ is not diagonal" or "$x$ is positive or
    negative", and only a size from "the ... of $A$ is".
    """
    passage = statement.passage
    names = [text for text in listed(statement.members[0].text.string) if is_a_name(text)]
    if not names or statement.number:  # The words describe only a formula's first statement.
        return
    formula = f"${statement}$"
    if passage.takes_any_value:
        # After "let $u$ be any number", a blank trait marks a new start.
        yield from (Trait(text, passage) for text in names)
    if before := _DESCRIBED_BEFORE.search(" ".join(passage.before[-_WORDS_BEFORE:].split()) + " "):
        # In "the matrices $A$ and $B$", the words stand before another name.
        words = re.sub(r"\$[^$]*\$(?:,| and) $", "", before[0])
        yield from _described(names, words, before[0] + formula, passage)
    following = " ".join(re.sub(r"([.;:,])(\s|$)", r" \1 ", passage.after[:_WORDS_AFTER]).split())
    after = _DESCRIBED_AFTER.match(f" {following} ")
    if after is None or "not " in after[1] or _SUPPOSED.search(passage.before):
        return
    rest = f" {following} "[after.end() :]
    if rest.startswith("or ") or (after[1].endswith("orthogonal ") and rest.startswith("to ")):
        return
    is_subject = not _OF_SOMETHING_ELSE.search(passage.before)
    traits = _described(names, after[1], formula + after[0].rstrip(), passage)
    yield from (trait for trait in traits if is_subject or trait.rows)


def _kind_in(words: str, kinds: dict[str, str]) -> str:
    """The first kind that the words name, and do not deny or alter."""
    matches = ((kind, match) for kind, pattern in kinds.items() for match in re.finditer(pattern, words))
    return next((kind for kind, match in matches if not _ALTERS.search(words[: match.start()])), "")


def _described(names: list[str], words: str, evidence: str, passage: Passage) -> Iterator[Trait]:
    r"""The same trait for each name, from words such as "$n \times n$ covariance matrix"; none if they say nothing."""
    rows = columns = ""
    if by := re.search(_BY, words):
        rows, columns = (size.strip() for size in by.groups() if size)
    elif (long := re.search(_LONG, words)) and re.search(r"vector|mean|data|coefficients", words):
        rows, columns = (long[1] or long[2]).strip("() "), "1"
    kind = _kind_in(words, _MATRIX_KINDS)
    if kind in ("orthogonal", "diagonal", "lower") and rows != columns:
        kind = ""  # These are said of oblong matrices too, and then mean less.
    if not kind and rows and rows == columns and re.search(r"(?<!cross-)(?:covariance|precision)s? $", words):
        kind = "spd"
    if not kind and not rows:
        kind = _kind_in(words, _SCALAR_KINDS)
    if not kind and not rows and (noun := _ARRAY.search(words)):
        kind = "matrix" if noun[1] else "vector"
    if kind or rows:
        yield from (Trait(text, passage, kind, rows, columns, evidence) for text in names)


class Descriptions:
    """A name's shape and kind are those of the nearest words before the formula, or else of the first after it."""

    def __init__(self) -> None:
        self._by_sort: dict[Sort, list[tuple[int, Name, Trait]]] = defaultdict(list)
        self.evidence: dict[str, tuple[str, Place]] = {}
        """For each declaration that has been guessed, the words that it first came from."""

    def add(self, trait: Trait, statement: DisplayedStatement) -> None:
        """Record a trait, unless it is one case, as in "if $x > 0$", or calls a constant such as `I` a matrix."""
        name, is_from_the_formula = declared_name(trait.written), trait.evidence == f"${statement}$"
        if name is None or (name.is_constant and trait.kind in (*SQUARE_KINDS, "matrix")):
            return
        if statement.cues & (Cue.PASSES | Cue.DISPUTES) and not trait.rows and is_from_the_formula:
            return
        since = statement.passage.index if statement.explained is None else statement.explained
        insort(self._by_sort[sort_of(name)], (since, name, trait), key=lambda entry: entry[0])

    def forms(self) -> Iterator[tuple[Sort, int]]:
        traits = ((sort, trait) for sort, entries in self._by_sort.items() for _, _, trait in entries)
        return ((sort, trait.form) for sort, trait in traits if not trait.is_blank)

    def of(self, name: Name, passage: Passage) -> Description | None:
        """What the prose says of a name at a formula. Its size and its kind may come from different sentences.

        The formula's own section comes first, and then the earlier ones, unless its own gives the name a scalar's kind.
        None if they give neither. The words that were used are recorded in `evidence`.
        """
        entries = self._by_sort.get(sort_of(name), [])
        place = bisect_right(entries, passage.index, key=lambda entry: entry[0])
        before, after = (
            [trait for _, other, trait in near if _is_alike(name, other) and passage.sees(trait.passage)]
            for near in (entries[max(0, place - _NEAREST) : place][::-1], entries[place : place + _NEAREST])
        )
        before, after = _in_force(before, after, passage)
        here = [trait for trait in (*before, *after) if trait.passage.section is passage.section]
        nearest = here if here and here[0].kind in _SCALAR_KINDS else here + before
        sized = next((trait for trait in nearest if trait.rows or trait.kind == "real"), None)
        kinds = [trait for trait in nearest if trait.kind not in ("", "real", "matrix", "vector")]
        # A kind must suit the form that this section gives the name: "positive" does not go with a matrix.
        kinded = next((trait for trait in kinds if not here or here[0].form == trait.form), None)
        if (first := sized or kinded) is None:
            return None
        kind = kinded.kind if kinded else ""
        line = _line(first.written, kind, first.rows, first.columns)
        words = "; ".join(dict.fromkeys(trait.evidence for trait in (sized, kinded) if trait))
        self.evidence.setdefault(line, (words, first.passage.block.place))
        return Description(name, kind, line if declared_name(first.written) == name else "")


def _in_force(before: list[Trait], after: list[Trait], passage: Passage) -> tuple[list[Trait], list[Trait]]:
    """Of the traits on each side of a formula, the nearest first, those that no new start keeps from it.

    An `x < 0` ends all others. A "let" does not reach back, and ends those of the scopes that are closed.
    """
    if negative := next((place + 1 for place, trait in enumerate(before) if trait.is_negative), 0):
        before, after = before[:negative], []
    after = list(takewhile(lambda trait: not (trait.passage.follows_let or trait.is_negative), after))
    if any(trait.passage.follows_let and not passage.ended_scopes(trait.passage) for trait in before):
        before = [trait for trait in before if not passage.ended_scopes(trait.passage)]
    return [trait for trait in before if not trait.is_blank], [trait for trait in after if not trait.is_blank]


def _is_alike(name: Name, other: Name) -> bool:
    """What is said of `R_t` goes for `R_{t+1}` and `R_0`, but what is said of `K_{uu}` not for `K_{uf}`."""
    if (name.marks, len(name.parts)) != (other.marks, len(other.parts)):
        return False
    return all(
        part == described or _RUNNING.fullmatch(described)
        for part, described in zip(name.parts, other.parts, strict=True)
    )


def _line(written: str, kind: str, rows: str, columns: str) -> str:
    """The declaration for a name of this kind and size. A kind that does not suit the size is dropped."""
    if not rows and kind in SQUARE_KINDS:
        return f"{written}: {kind}"
    if not rows or rows == columns == "1":
        return f"{written}: {kind if kind and kind not in SQUARE_KINDS else 'real'}"
    if columns == "1":
        return f"{written}: vector({rows})"
    if kind in SQUARE_KINDS and rows == columns:
        return f"{written}: {kind}({rows})"
    return f"{written}: matrix({rows}, {columns})"

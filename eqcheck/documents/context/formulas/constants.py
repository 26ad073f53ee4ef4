r"""Equations that hold up to a constant, as in `\log p(x) = -x^2 / 2 + C`."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator

from eqcheck.documents.context.formulas.names import Name
from eqcheck.documents.context.formulas.parser import term_of
from eqcheck.documents.context.formulas.terms import Form, TextTerm, sum_of

_WORDS = frozenset({"const", "constant", "cst"})
_LETTERS = frozenset({"C", "K", "c"})
_MOST_CHOICES = 4


def constant_in(side: TextTerm, other: TextTerm) -> TextTerm | None:
    """The summand that stands for whatever is constant: a word, or a usual letter that is nowhere else in the step."""
    summands = [part.core for _, _, part in side.summands()]
    for part in summands if len(summands) > 1 else ():
        if part.name is None or part.form is Form.DENSITY:
            continue
        elsewhere = (other, *(each for each in summands if each is not part))
        is_alone = not any(part.name in each.names for each in elsewhere)
        if part.name.letter in _WORDS or (part.name.glyph in _LETTERS and is_alone):
            return part
    return None


def with_constant_spelled(side: TextTerm, constant: TextTerm) -> TextTerm:
    """With the word that the reader knows."""
    rest = [summand for summand in side.summands() if summand[2].core is not constant]
    return sum_of([*rest, ("+", " + ", term_of(r"\mathrm{const}"))])


def variables_beside(constant: TextTerm, side: TextTerm) -> Iterator[tuple[Name, ...]]:
    """Sets of names of which each other summand has one, so that no summand goes unchecked. The largest comes first."""
    others = [part.free - constant.free for _, _, part in side.summands() if part.core is not constant]
    summands = [{name for name in names if not name.is_word} for names in others if names]
    counts = Counter(name for names in summands for name in sorted(names))
    yield tuple(counts)
    for first, _ in counts.most_common(_MOST_CHOICES):
        chosen = [first]
        for names in summands:
            if names and names.isdisjoint(chosen):
                chosen.append(max(sorted(names), key=counts.__getitem__))
        yield tuple(sorted(chosen))

r"""Equations that hold up to a constant, as in `\log p(x) = -x^2 / 2 + C`."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator

from eqcheck.documents.context.formulas.names import Name
from eqcheck.documents.context.formulas.parser import term_of
from eqcheck.documents.context.formulas.terms import Form, TextTerm, added, sum_of

_WORDS = frozenset({"const", "constant", "cst"})
_LETTERS = frozenset({"C", "K", "c"})
_MOST_CHOICES = 4
"""How many of the commonest names each start a guess at the variables."""


def constant_in(side: TextTerm, other: TextTerm) -> TextTerm | None:
    """The summand of `side` that stands for whatever is constant, if there is one.

    It is a word such as "const", or a usual letter such as `C` that occurs nowhere else in the step.
    """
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
    r"""The side with `+ \mathrm{const}`, which the reader knows, in place of the author's constant."""
    others = [summand for summand in side.summands() if summand.term.core is not constant]
    return sum_of([*others, added(term_of(r"\mathrm{const}"))])


def variables_beside(constant: TextTerm, side: TextTerm) -> Iterator[tuple[Name, ...]]:
    """Guesses at the variables in which `constant` is constant: first all names of the side, and then greedy covers.

    Each guess has a name from every other summand, since a summand without a variable would be absorbed into the
    constant and go unchecked. For `a x + b x + C` they are `(a, x, b)`, `(x)`, and so on.
    """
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

"""What changed between the two sides of a step. A relation between those parts holds between the sides too."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from fractions import Fraction

from eqcheck.documents.context.formulas.names import items_of
from eqcheck.documents.context.formulas.parser import term_of
from eqcheck.documents.context.formulas.terms import Form, SignedTerm, TextTerm, product_of, sum_of
from eqcheck.documents.context.text.statements import INEQUALITIES
from eqcheck.symbolic.latex.names import plain_text
from eqcheck.symbolic.latex.surface import subscript_of, superscripts_of

Sides = tuple[TextTerm, TextTerm]

_WEAK_ORDERS = (r"\le", r"\ge")
_INCREASING = ("exp", "log", "sqrt")
_DECIMAL = re.compile(r"-?[0-9]{1,18}(?:\.[0-9]{1,18})?")
_WITHOUT_SIGNS = frozenset({Form.NAME, Form.NUMBER, Form.PRODUCT, Form.FRACTION, Form.POWER, Form.GROUP})
_ABSORBING = frozenset({"C", "O", "o", "const", "constant", "cst"})
"""Names of terms that stand for whatever is left over, and so differ from one side to the other."""


def without_common_terms(sides: Sides) -> Sides:
    """The sides without the summands that both have.

    For an equation or an inequality this changes nothing, so a counterexample to what is left refutes the whole.
    """
    left, right = (side.summands() for side in sides)
    common = _droppable(left) & _droppable(right)
    return (_sum_without(left, common), _sum_without(right, common)) if common else sides


def _droppable(summands: Sequence[SignedTerm]) -> Counter[tuple[str, str]]:
    return Counter((sign, term.key) for sign, _, term in summands if not _absorbs(term))


def _sum_without(summands: Sequence[SignedTerm], dropped: Counter[tuple[str, str]]) -> TextTerm:
    """The sum with each sign and key left out as many times as `dropped` counts it."""
    to_drop, kept = Counter(dropped), []
    for summand in summands:
        if to_drop[summand.sign, summand.term.key]:
            to_drop[summand.sign, summand.term.key] -= 1
        else:
            kept.append(summand)
    return sum_of(kept)


def _absorbs(term: TextTerm) -> bool:
    return any(part.name and part.name.glyph in _ABSORBING for part in term.factors()[-1:])


def inner_parts(sides: Sides, relation: str) -> Iterator[Sides]:
    r"""Ever smaller pairs of parts: from `c \log u = c \log v`, first the logarithms, and then `u` and `v`.

    If the relation holds between a pair, it holds between the sides. If it fails there, it may still hold between them.
    """
    while relation in ("=", *_WEAK_ORDERS) and (inner := _inside(sides, relation == "=")) is not None:
        yield (sides := without_common_terms(inner))


def _inside(sides: Sides, is_equation: bool) -> Sides | None:
    """The one pair of parts in which the sides differ, or None if a relation between those would not carry over.

    Equal parts give equal wholes. For an inequality, the whole must also increase with the part.
    """
    left, right = (side.core for side in sides)
    if left.head == right.head and _is_of_an_event(left) and _is_of_an_event(right):
        # An event that implies another, whatever the values in it, is no likelier.
        return _indicator(left), _indicator(right)
    if Form.PRODUCT in (left.form, right.form):
        return _without_common_factors(left, right, (lambda _: True) if is_equation else _is_nonnegative)
    if (left.form, left.head, left.signs, len(left.parts)) != (right.form, right.head, right.signs, len(right.parts)):
        return None
    changed = [place for place, part in enumerate(left.parts) if part.key != right.parts[place].key]
    if len(changed) != 1 or left.form in (Form.DENSITY, Form.UNKNOWN):
        return None
    inner = left.parts[changed[0]], right.parts[changed[0]]
    # An operator without brackets may end before the product after it does.
    if left.form is Form.DERIVATIVE and any(part.form is Form.PRODUCT for part in inner):
        return None
    if left.form is Form.SUM and not is_equation:
        # `c - a \le c - b` follows from `b \le a`.
        return inner[::-1] if left.signs[changed[0]] == "-" else inner
    return inner if is_equation or _is_increasing(left, changed[0]) else None


def _is_of_an_event(term: TextTerm) -> bool:
    """Whether it is an unconditional probability of an inequality, such as `P(X > t)`."""
    signs = set(term.parts[0].signs) if term.form is Form.DENSITY else set()
    return not signs.isdisjoint(INEQUALITIES) and r"\mid" not in signs


def _indicator(probability: TextTerm) -> TextTerm:
    return TextTerm(
        Form.FENCE, "indicator", probability.parts, (r"\mathbb{1}\left[", r"\right]"), origin=probability.origin
    )


def _is_increasing(term: TextTerm, place: int) -> bool:
    """Whether the term surely does not decrease as its part at `place` grows."""
    if term.form is Form.FRACTION:
        return place == 0 and _is_nonnegative(term.parts[1])
    if place < len(term.parts) - 1:
        return False
    monotone_heads = {
        Form.FOLD: (r"\sum",),
        Form.MOMENT: ("E",),
        Form.OPTIMUM: (r"\max", r"\min", r"\sup", r"\inf", r"\lim"),
    }
    if term.form in monotone_heads:
        return term.head.startswith(monotone_heads[term.form]) and not term.parts[-1].core.head.startswith(r"\arg")
    if term.form is Form.INTEGRAL:
        return _runs_upwards(term)
    return term.form is Form.FUNCTION and term.head in _INCREASING


def _runs_upwards(integral: TextTerm) -> bool:
    r"""Whether its limits are in order. `\int_1^0` turns an inequality round, and `\int_t^0` may.

    Limits with names count only in the usual forms: from 0 to `T`, from `-a` to `a`, and from `a` to `b`.
    """
    if not (items := items_of(integral.text)):
        return False
    below, above = subscript_of(items[0]), superscripts_of(items[0])
    if not above:
        return True  # It is over a set, or over all values.
    start, end = plain_text(below), plain_text(above[0])
    if start == r"-\infty" or end in (r"\infty", r"+\infty"):
        return True
    if _DECIMAL.fullmatch(start) and _DECIMAL.fullmatch(end):
        return Fraction(start) <= Fraction(end)
    lower, upper = term_of(start), term_of(end)
    if start in ("0", f"-{end}"):
        return upper.forms <= _WITHOUT_SIGNS
    if lower.form is upper.form is Form.NAME and lower.name and upper.name:
        return (lower.name.letter, lower.name.parts) <= (upper.name.letter, upper.name.parts)
    return False


def _is_nonnegative(term: TextTerm) -> bool:
    """Whether its spelling shows it: a number, a norm, a density, a root, an exponential, or a product of such."""
    term = term.core
    if term.form in (Form.PRODUCT, Form.FRACTION):
        return all(map(_is_nonnegative, term.parts))
    if term.form is Form.POWER and term.head == "^":
        return not _may_be_imaginary(term.parts[1]) and (_is_nonnegative(term.parts[0]) or term.parts[0].head == "e")
    if term.head == "exp":
        return not _may_be_imaginary(term)
    is_norm = term.form is Form.FENCE and r"\|" in (term.head, term.parts[0].head)
    return is_norm or term.form in (Form.NUMBER, Form.DENSITY) or term.head == "sqrt"


def _may_be_imaginary(exponent: TextTerm) -> bool:
    r"""`e^{i \pi}` is negative."""
    return any(name.glyph in ("i", "j") and not name.parts for name in exponent.names)


def _without_common_factors(left: TextTerm, right: TextTerm, can_go: Callable[[TextTerm], bool]) -> Sides | None:
    """The products without the factors that both start or end with, as far as those `can_go`. None if none can."""
    first, second = left.factors(), right.factors()
    count = len(first)
    while min(len(first), len(second)) > 1 and first[0].key == second[0].key and can_go(first[0]):
        if _may_be_applied(first) or _may_be_applied(second):
            break
        first, second = first[1:], second[1:]
    while min(len(first), len(second)) > 1 and first[-1].key == second[-1].key and can_go(first[-1]):
        first, second = first[:-1], second[:-1]
    return (product_of(first), product_of(second)) if len(first) < count else None


def _may_be_applied(factors: Sequence[TextTerm]) -> bool:
    """Whether the first factor may be a function of the second alone, as in `f(a + b) c`."""
    return factors[0].form is Form.NAME and factors[1].text.lstrip().startswith(("(", r"\left(")) and len(factors) > 2

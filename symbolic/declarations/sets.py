r"""Sets as they are written: `\mathbb{Z}_{\ge 2}`, `(0, 1]`, `\{1, \dots, n\}`, and their unions and differences."""

from __future__ import annotations

import re
from collections.abc import Sequence

from eqcheck.symbolic.latex.markup import tokenize
from eqcheck.symbolic.latex.names import plain_text, whole_name
from eqcheck.symbolic.latex.surface import (
    Fenced,
    Item,
    Items,
    Scripted,
    base_of,
    font_of,
    parse,
    split_at,
    subscript_of,
    superscripts_of,
    text_of,
)
from eqcheck.symbolic.latex.tokens import Token
from eqcheck.symbolic.tree.nodes import DISCRETE, Kind

OPERATIONS = (r"\cup", r"\cap", r"\backslash", "-")
_WHOLE = re.compile(r"-?\d{1,9}")
_NUMBER_SETS = {"R": Kind.REAL, "C": Kind.COMPLEX, "Z": Kind.INTEGER, "N": Kind.NATURAL}
_SIGNED_SETS = dict.fromkeys(("+", "++", ">0", "+*"), Kind.POSITIVE) | dict.fromkeys((r"\ge0", "0+"), Kind.NONNEGATIVE)
_MARKED_NATURALS = _SIGNED_SETS | {"0": Kind.NONNEGATIVE, "*": Kind.POSITIVE}
_CONES = {"++": Kind.SPD, "+": Kind.PSD}
_DOUBLE_SIGNS = {r"\pm": "-+", r"\mp": "+-"}
_ORDER_SIGNS = ("<", ">", r"\le", r"\ge", r"\ne")


def items_of(text: str) -> Items:
    return parse(tokenize(text), text)


def members(items: Items) -> list[Items]:
    r"""What stands between the commas of `\{a, b, \dots\}`, if these items are such a list.

    A member `\pm a` is two.
    """
    is_braced = len(items) == 1 and isinstance(items[0], Fenced) and items[0].opening == r"\{"
    parts = split_at(items[0].items, ",") if is_braced and isinstance(items[0], Fenced) else []
    is_list = all(parts) and not any(text_of(item) in (":", r"\mid") for part in parts for item in part)
    return [member for part in parts for member in _with_each_sign(part)] if is_list else []


def _with_each_sign(member: Items) -> list[Items]:
    r"""The member, once for each way to take its signs `\pm` and `\mp`: first all the lower, and then all the upper."""
    if not any(text_of(item) in _DOUBLE_SIGNS for item in member):
        return [member]
    return [
        tuple(
            Token(_DOUBLE_SIGNS[text_of(item)][way], "sign", item.span) if text_of(item) in _DOUBLE_SIGNS else item
            for item in member
        )
        for way in (0, 1)
    ]


def enumerated(items: Items) -> tuple[Items, ...]:
    r"""The ends of `1, \dots, n`, `\{0, 1, 2\}` or `[n]`, if whole numbers go up by one. Otherwise it is empty."""
    if len(items) == 1 and isinstance(only := items[0], Fenced) and only.opening == "[" and whole_name(only.items):
        return items_of("1"), only.items
    parts = members(items) or split_at(items, ",")
    texts = [plain_text(part) for part in parts]
    leading = texts[: texts.index(r"\dots")] if r"\dots" in texts else texts
    if len(parts) < 2 or not leading or not all(parts) or not _counts_up_to_last(texts[len(leading) + 1 :]):
        return ()
    # A single item before the dots may be a name. Several, or a list without dots, must be consecutive numbers.
    if len(leading) > 1 or len(leading) == len(texts):
        if not all(map(_WHOLE.fullmatch, leading)):
            return ()
        if [int(text) - place for place, text in enumerate(leading)] != [int(leading[0])] * len(leading):
            return ()
    # A list that falls, or starts at a fraction as `0.5, \dots, n` does, is no range.
    if _counts_down(texts[0], texts[-1]) or any(mark in texts[0] for mark in (".", "/", r"\frac")):
        return ()
    return parts[0], (items_of(r"\infty") if texts[-1] == r"\dots" else parts[-1])


def _counts_down(first: str, last: str) -> bool:
    r"""Whether a list with these ends falls, as `5, \dots, 2` and `n, \dots, 1` do."""
    if _WHOLE.fullmatch(first) and _WHOLE.fullmatch(last):
        return int(first) > int(last)
    return last in ("0", "1") and not first.startswith("-")


def _counts_up_to_last(texts: list[str]) -> bool:
    """Whether what follows the dots has no gap: `n`, or `n-1, n`, or `9, 10`."""
    *earlier, last = texts or [""]
    is_number = _WHOLE.fullmatch(last)
    return earlier == [str(int(last) - gap) if is_number else f"{last}-{gap}" for gap in range(len(earlier), 0, -1)]


def number_set(items: Items) -> tuple[Kind, tuple[Items, ...]] | None:
    r"""The kind and the sizes of `\mathbb{R}^{m \times n}`, `\mathbb{N}_0`, `S^n_{++}` and their kin, or None."""
    base = base_of(items[0]) if len(items) == 1 else None
    if text_of(base) == "S" and len(superscripts_of(items[0])) == 1 and plain_text(subscript_of(items[0])) in _CONES:
        return _CONES[plain_text(subscript_of(items[0]))], superscripts_of(items[0]) * 2
    if text_of(base) not in _NUMBER_SETS or font_of(items[0]) not in ("bb", "bold"):
        return None
    kind = _NUMBER_SETS[text_of(base)]
    sizes: tuple[Items, ...] = ()
    marks = ""  # The scripts that restrict the sign, such as `+` or `\ge 0`. Any other superscript gives the sizes.
    for script in _scripts(items[0]):
        if script is subscript_of(items[0]) or plain_text(script) in (*_SIGNED_SETS, "*"):
            marks += plain_text(script)
        else:
            sizes = tuple(split_at(script, r"\times"))
    if marks:
        sign = (_MARKED_NATURALS if kind is Kind.NATURAL else _SIGNED_SETS).get(marks)
        if sign is None or kind is Kind.COMPLEX:
            return None
        kind = sign if kind is Kind.REAL else Kind.DIMENSION if sign is Kind.POSITIVE else Kind.NATURAL
    return (kind, sizes) if len(sizes) <= 2 and all(sizes) else None


def _scripts(item: Item) -> list[Items]:
    return list(filter(None, (subscript_of(item), *superscripts_of(item))))


def leaves_zero_open(numbers: Items) -> bool:
    """Whether authors differ on whether this set of numbers holds 0."""
    marks = [text for text in map(plain_text, _scripts(numbers[0])) if text in _MARKED_NATURALS]
    return marks == ([] if text_of(base_of(numbers[0])) == "N" else ["+"])


def interval_ends(items: Items) -> tuple[Items, ...]:
    """The two ends of `(a, b]`, with either kind of bracket. It is empty for anything else."""
    is_bracket = len(items) == 1 and isinstance(items[0], Fenced) and items[0].opening in "(["
    ends = split_at(items[0].items, ",") if is_bracket and isinstance(items[0], Fenced) else []
    return tuple(ends) if len(ends) == 2 and all(ends) else ()


def descending(items: Items) -> tuple[Items, ...]:
    r"""The lower and the upper end of `\{0, -1, \dots\}`."""
    parts = members(items)
    texts = [plain_text(part) for part in parts]
    if len(texts) < 3 or texts[-1] != r"\dots" or not all(map(_WHOLE.fullmatch, texts[:-1])):
        return ()
    is_run = all(int(text) == int(texts[0]) - place for place, text in enumerate(texts[:-1]))
    return (items_of(r"-\infty"), parts[0]) if is_run else ()


def bounded_numbers(items: Items) -> tuple[Kind, Items] | None:
    r"""The kind and the bound of `\mathbb{Z}_{\ge 2}`."""
    if len(items) != 1 or not isinstance(written := items[0], Scripted) or written.superscripts:
        return None
    numbers, bound = number_set((written.base,)), subscript_of(written)
    return (numbers[0], bound) if numbers and len(bound) > 1 and text_of(bound[0]) in _ORDER_SIGNS else None


def last_operation(items: Items) -> tuple[Items, str, Items] | None:
    r"""The left set, the last operator and the right set. `A \cup B \setminus C` is read from the left."""
    place = next((place for place in range(len(items) - 2, 0, -1) if text_of(items[place]) in OPERATIONS), None)
    return None if place is None else (items[:place], text_of(items[place]), items[place + 1 :])


def power_of_a_set(items: Items) -> tuple[Items, tuple[Items, ...]] | None:
    r"""The set of each entry and the sizes, for `[0, 1]^n` or `\{0, 1\}^{m \times n}`."""
    if len(items) != 1 or not isinstance(base := base_of(items[0]), Fenced) or len(superscripts_of(items[0])) != 1:
        return None
    return (base,), tuple(split_at(superscripts_of(items[0])[0], r"\times"))


def widest_kind(items: Items) -> Kind | None:
    """A kind that holds every member of this set of scalars, or None if the set is not understood."""
    if operation := last_operation(items):
        left, sign, right = operation
        kinds = [widest_kind(left), widest_kind(right)]
        if None in kinds:
            return None
        if sign != r"\cup" or kinds[0] is kinds[1]:  # An intersection or a difference lies within its left set.
            return kinds[0]
        return Kind.COMPLEX if Kind.COMPLEX in kinds else Kind.INTEGER if DISCRETE.issuperset(kinds) else Kind.REAL
    if numbers := number_set(items):
        return None if numbers[1] else numbers[0]  # With sizes, its members are no scalars.
    if bounded := bounded_numbers(items):
        return bounded[0]
    if interval_ends(items):
        return Kind.REAL
    if enumerated(items) or descending(items):
        return Kind.INTEGER
    texts = [plain_text(part) for part in members(items)]
    if not texts or r"\dots" in texts:
        return None
    is_whole = all(_WHOLE.fullmatch(text.removeprefix("+")) for text in texts)
    if is_whole:
        return Kind.INTEGER
    # An i that touches no other letter may be the imaginary unit, as in `2 i`, and so may a root of a negative.
    return Kind.COMPLEX if any(re.search(r"(?<![a-z])i\b|sqrt\W*-", text) for text in texts) else Kind.REAL


def membership(member: Sequence[Item], of: Items) -> Items:
    return (*member, Token(r"\in", "sign", member[0].span), *of)

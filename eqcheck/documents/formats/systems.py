"""Systems of equations: a `cases` or an `array` whose rows are statements, and not the values of a function."""

from __future__ import annotations

import re
from collections.abc import Sequence

from eqcheck.documents.formats.outline import (
    SIZES,
    Group,
    Item,
    has_relation,
    is_relation,
    is_visible,
    sign,
    unbracketed,
)
from eqcheck.documents.formats.rows import LAYOUTS, NUMBER, ROW_SPACING, WITH_ARGUMENT
from eqcheck.documents.formats.tex.tokens import TexToken
from eqcheck.documents.formats.wrappers import TEXT_COMMAND
from eqcheck.symbolic.latex.statements import BINARY

_BRACED = frozenset("cases dcases rcases drcases".split())
_TABLES = frozenset("array matrix IEEEeqnarraybox".split())
_PUNCTUATION = (",", ".", ";")
_NO_MATHEMATICS = re.compile(rf"(?:[&,.;]|\\(?:label|tag\*?)\{{|\({NUMBER}\)|\[{ROW_SPACING.pattern}\])*")
_LONGEST_SPACING = 12
r"""In items, of a `\\[2pt]`."""

_NEIGHBOURS = 60
"""How many items on each side of a system are looked at."""


def systems_as_rows(items: Sequence[Item]) -> list[Item]:
    """Each system becomes an `aligned` without its brace.

    One that shares its row, as on either side of an arrow, becomes a list, so that its equations stay together.
    """
    kept: list[Item] = []
    position = 0
    while position < len(items):
        item, position = items[position], position + 1
        if not isinstance(item, Group) or item.environment not in _BRACED | _TABLES | LAYOUTS:
            kept.append(item)
            continue
        # A `\left\{ ... \right.` around it starts at `kept[start]`, and takes so many items after it.
        start, closing_length = _brace_around(kept, items[position : position + _NEIGHBOURS])
        before = [neighbour for neighbour in kept[max(0, start - _NEIGHBOURS) : start] if neighbour.string != "&"]
        after = items[position + closing_length : position + closing_length + _NEIGHBOURS]
        is_alone = all(map(_NO_MATHEMATICS.fullmatch, (_rows_of(before)[-1], _rows_of(after)[0])))
        is_bare = not closing_length and item.environment not in _BRACED  # It has no brace, written or built in.
        if is_bare and item.environment in LAYOUTS:
            kept.append(item._replace(items=systems_as_rows(item.items)))
            continue
        rows = _without_options(item)
        # After `f(x) =` it gives values, and is no system.
        if not _is_operand(before) and (_starts_with_statement(rows) or (is_bare and is_alone and has_relation(rows))):
            rows = systems_as_rows(rows)
            kept[start:] = _as_rows(item, rows) if is_alone else _as_list(item, rows)
            position += closing_length
        else:
            kept.append(item)
    return kept


def _brace_around(before: Sequence[Item], after: Sequence[Item]) -> tuple[int, int]:
    r"""Where a `\left\{` starts in `before`, and how long its `\right.` is in `after`; likewise for the mirror image.

    Without such a brace, the result is the end of `before`, and 0.
    """
    first = max(0, len(before) - _NEIGHBOURS)
    left = [index for index in range(first, len(before)) if is_visible(before[index])][-2:]
    closing = next((index for index, item in enumerate(after) if is_visible(item) and item.string != ","), 0)
    right = [index for index in range(closing, len(after)) if is_visible(after[index])][:2]
    written = [sign(item.string) for item in (*(before[at] for at in left), *(after[at] for at in right))]
    if written in ([r"\left", r"\{", r"\right", "."], [r"\left", ".", r"\right", r"\}"]):
        return left[0], right[1] + 1
    return len(before), 0


def _without_options(group: Group) -> list[Item]:
    """The rows, without an array's position and columns."""
    if group.environment not in WITH_ARGUMENT:
        return group.items
    return group.items[next((index + 1 for index, item in enumerate(group.items) if item.string == "{"), 0) :]


def _rows_of(items: Sequence[Item]) -> list[str]:
    """Each row's visible text, with `{` for a whole group."""
    return "".join(item.string for item in items if is_visible(item)).split(r"\\")


def _is_operand(before: Sequence[Item]) -> bool:
    """Whether what comes next is a side of a relation, a term, or inside a bracket."""
    visible = [item for item in before if is_visible(item) and item.string != r"\\"]
    if not visible:
        return False
    last = sign(visible[-1].string)
    is_bracket = last in ("(", "[", r"\{") or (len(visible) > 1 and visible[-2].string in SIZES - {r"\right"})
    return is_bracket or is_relation(visible[-1]) or last in BINARY


def _starts_with_statement(rows: Sequence[Item]) -> bool:
    """Whether the first row is a statement, as `x &= 1` is; and no value with its condition, as `1 & x > 0` is."""
    cells: list[list[Item]] = [[]]
    for _, item in unbracketed(rows):
        if is_relation(item):
            filled = sum(map(bool, cells))
            return filled == 1 or (filled > 1 and not cells[-1])
        if item.string == r"\\" and any(cells):
            return False
        if item.string in ("&", ",", r"\quad", r"\qquad") or (any(cells) and TEXT_COMMAND.match(item.string)):
            cells.append([])
        elif is_visible(item):
            cells[-1].append(item)
    return False


def _as_rows(group: Group, rows: list[Item]) -> list[Item]:
    return [Group(group.opening.spelled(r"\begin{aligned}"), rows, group.closing.spelled(r"\end{aligned}"))]


def _as_list(group: Group, rows: list[Item]) -> list[Item]:
    r"""The rows on one line, with `, \quad` for each `\\` or `\\[2pt]`."""
    listed: list[Item] = [group.opening.spelled(r"\quad")]
    skipped_to = 0
    last = max((index for index, item in enumerate(rows) if is_visible(item) and item.string != r"\\"), default=0)
    for index, item in enumerate(rows[: last + 1]):
        if isinstance(item, TexToken) and item.string == r"\\":
            previous = next((earlier.string for earlier in reversed(listed) if is_visible(earlier)), "")
            if previous not in _PUNCTUATION:
                listed.append(item.spelled(","))
            listed.append(item.spelled(r"\quad"))
            # The `[2pt]` goes with its `\\`.
            following = "".join(later.string for later in rows[index + 1 : index + _LONGEST_SPACING])
            spacing = following.partition("]")[0].strip()
            if spacing.startswith("[") and ROW_SPACING.fullmatch(spacing[1:]):
                skipped_to = next(at + 1 for at in range(index, len(rows)) if rows[at].string == "]" or at == last)
        elif index >= skipped_to:
            listed.append(item)
    return listed

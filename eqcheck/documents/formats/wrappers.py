"""Takes away the braces, boxes and colours that hide a formula's relations, rows or commas.

`\\boxed{a = b}` becomes `a = b`, and a macro's `f({x, y})` becomes `f(x, y)`. The page shows the same mathematics.
"""

from __future__ import annotations

import re
from collections.abc import Sequence
from itertools import pairwise

from eqcheck.documents.formats.outline import (
    ARROWS,
    INVISIBLE,
    SIZES,
    Group,
    Item,
    commands,
    has_relation,
    is_relation,
    is_visible,
    sign,
    unbracketed,
)
from eqcheck.documents.formats.rows import LAYOUTS, WITH_ARGUMENT
from eqcheck.documents.formats.tex.tokens import TexToken, environment_name
from eqcheck.symbolic.latex.statements import BINARY, CLOSING, OPENING, SIGNS

TEXT_COMMAND = re.compile(r"\\(?:\w*text(?!style|color)|[fhm]box|tag)")

_DECORATIONS = {
    r"\textcolor": 1,
    r"\multicolumn": 2,
    **dict.fromkeys(commands("boxed bbox underline mathord mathinner"), 0),
}
"""How many arguments come before the formula."""
_FONTS = commands("mathbf boldsymbol bm pmb mathrm mathit mathsf mathtt")
_FONT_SWITCHES = commands("bf rm it sf tt cal boldmath")
_INFIX = commands("over choose atop above brace brack")
_ONE_ARGUMENT = {"^", "_"} | _FONTS | commands("label tag hspace vspace mathcal mathbb operatorname text")
_NO_ARGUMENT = INVISIBLE | ARROWS | BINARY | OPENING | CLOSING | commands(r"\ | mid")
_SEPARATORS = (",", ";", r"\mid", r"\middle", r"\\")
_LONGEST_CALL = 40
"""In items, from a command to its last argument."""


def unwrapped(items: Sequence[Item], environment: TexToken | None = None, is_outermost: bool = True) -> list[Item]:
    """The items without the wrappers that hide something, at any depth.

    `environment` opens the items, if one does. `is_outermost` says that a relation among them is the display's own.
    """
    kept: list[Item] = [environment] if environment else []
    for index, item in enumerate(items):
        if not isinstance(item, Group):
            kept.append(item)
        elif item.environment:
            kept.append(item._replace(items=unwrapped(item.items, item.opening, item.environment in LAYOUTS)))
        else:
            following = next((other.string for other in items[index + 1 : index + 3] if is_visible(other)), "")
            _add_group(kept, item, following in ("^", "_", "'"), is_outermost)
    return kept[1:] if environment else kept


def _add_group(kept: list[Item], group: Group, has_script: bool, is_outermost: bool) -> None:
    """Add the group's items to `kept`: bare if its braces only hide something, and otherwise in their braces.

    A box or a colour that hides a relation is taken off the end of `kept`, and a font around a relation is put on each
    side. `has_script` says that a `^`, a `_` or a prime follows the group. `is_outermost` is as in `unwrapped`.
    """
    # `head` is the command whose argument the group may be, after `count` other groups.
    start, count = _call(kept)
    head = kept[start].string if start >= 0 else ""
    if count == 0 and TEXT_COMMAND.match(head):
        kept.append(group)
        return
    # A free group is no argument of the command before it.
    is_free, is_decoration = _has_all_arguments(head, count), _DECORATIONS.get(head) == count
    inside = unwrapped(group.items, None, is_outermost and (is_free or is_decoration))
    group = group._replace(items=inside)
    names = {item.string for item in inside}
    # Braces around a lone sign, as in `1{,}000`, set its spacing.
    is_one_sign = sum(map(is_visible, inside)) == 1 and not _holds_rows(inside)
    hides_relation = has_relation(inside) or _holds_rows(inside)
    is_font_argument = head in _FONTS and count == 0
    if has_script or is_one_sign or names & _INFIX:
        kept.append(group)  # `{a + b}^2` and `{a \over b}` need their braces.
    elif is_font_argument or (is_free and names & _FONT_SWITCHES):
        if is_outermost and has_relation(inside) and not names & {"&", r"\\"}:
            kept += _font_on_each_side(group, [kept[start]] if is_font_argument else [])
        else:
            kept.append(group)
    elif is_decoration and hides_relation:
        kept[start:] = _font_on_each_side(group, []) if names & _FONT_SWITCHES else inside
    elif is_free and (hides_relation or _is_list(inside)):
        kept += inside
    else:
        kept.append(group)


def _call(before: Sequence[Item]) -> tuple[int, int]:
    """The index of the token whose argument a group here might be, and how many groups lie in between.

    The index is -1 if there is no such token, and the count is -1 if it lies too far back to tell.
    """
    count = 0
    first = max(0, len(before) - _LONGEST_CALL)
    for index in reversed(range(first, len(before))):
        item = before[index]
        if item.string == "{":
            count += 1
        elif item.string == "]":
            opening = next((at for at in reversed(range(first + 1, index)) if before[at].string == "["), 0)
            owner = before[opening - 1].string if opening else ""
            return (opening - 1 if owner.startswith("\\") and owner not in SIZES else index), count
        elif not item.string.isspace():
            return index, count
    return (-1, count) if first == 0 else (first, -1)


def _has_all_arguments(head: str, count: int) -> bool:
    """Whether the token has no use for another group after `count` of them. An unknown command may take any number."""
    if opened := environment_name(head, r"\begin"):
        return count >= (1 if opened in WITH_ARGUMENT else 0)
    if head in _ONE_ARGUMENT:
        return count >= 1
    is_sign = sign(head) in _NO_ARGUMENT or head in _NO_ARGUMENT or sign(head) in SIGNS
    return count >= 0 and (is_sign or not head.startswith("\\") or sign(head) == "|")


def _holds_rows(items: Sequence[Item]) -> bool:
    return any(isinstance(item, Group) and item.environment and states_relation(item.items) for item in items)


def _is_list(items: Sequence[Item]) -> bool:
    """Whether the items are several arguments, as in `x, y` or `x | y`."""
    names = [sign(item.string) for _, item in unbracketed(items)]
    return any(name in _SEPARATORS for name in names) or names.count("|") == 1


def _font_on_each_side(group: Group, command: list[Item]) -> list[Item]:
    """`{y = x}` after `\\mathbf` becomes `{y} = \\mathbf{x}`, and `{\\bf y = x}` becomes `{\\bf y} = {\\bf x}`."""
    signs = [index for index, item in unbracketed(group.items) if is_relation(item)]
    parts: list[Item] = []
    switch: list[Item] = []
    for start, end in pairwise([-1, *signs, len(group.items)]):
        side = group.items[start + 1 : end]
        if start >= 0:
            parts += [group.items[start], *command]
        parts.append(group._replace(items=[*switch, *side]))
        switch = [item for item in side if item.string in _FONT_SWITCHES][-1:] or switch
    return parts


def states_relation(items: Sequence[Item]) -> bool:
    """Whether a relation sign stands outside all brackets, here or in a layout such as `aligned`."""
    layouts = (item for item in items if isinstance(item, Group) and item.environment in LAYOUTS)
    return has_relation(items) or any(states_relation(layout.items) for layout in layouts)


def hiding_command(items: Sequence[Item]) -> str:
    """The unknown command or environment that holds all the relations of a display, or ""."""
    visible = [item for item in items if is_visible(item) and item.string not in (",", ".")]
    for index in reversed(range(len(visible) - 1)):
        if visible[index].string in (r"\label", r"\tag"):
            del visible[index : index + 2]
    if states_relation(visible) or not visible or not isinstance(last := visible[-1], Group):
        return ""
    if last.environment in LAYOUTS:
        return hiding_command(last.items)
    # The display must be just one environment, or one command with its arguments: `\mybox{a = b}`.
    start, _ = (len(visible) - 1, 0) if last.environment else _call(visible[:-1])
    head = visible[0].string
    is_hidden = start == 0 and head.startswith("\\") and not TEXT_COMMAND.match(head) and has_relation(last.items)
    return head if is_hidden else ""

"""TeX's `\\if ... \\else ... \\fi`, and the two-branch tests of LaTeX, ifthen, etoolbox and xparse."""

from __future__ import annotations

import operator
import re
from collections.abc import Callable

from eqcheck.documents.formats.tex.macros import NO_VALUE, TRUE, Macro, Macros
from eqcheck.documents.formats.tex.tokens import Allowance, Stream, TexError, TexToken, spelling

_PRIMITIVES = (r"\iftrue", r"\iffalse", r"\ifmmode")
_COMPARISONS = {"<": operator.lt, "=": operator.eq, ">": operator.gt}
_TAIL = 4
"""How many tokens hold the last two of a branch, with the blanks after them."""


def opens_conditional(name: str, stream: Stream, macros: Macros) -> bool:
    r"""Whether the command needs a `\fi`. An unknown `\ifsomething` does, unless an argument in braces follows it."""
    if macro := macros.get(name):
        return macro.is_alias and macro.body[0] in (r"\iftrue", r"\iffalse")
    if not name.startswith(r"\if") or name == r"\iff" or name in TESTS:
        return False
    return name in _PRIMITIVES or not spelling(stream.ahead(1)).startswith("{")


def choose_branch(opening: TexToken, stream: Stream, macros: Macros, in_math: bool) -> list[TexToken]:
    r"""Take a conditional from the stream, up to its `\fi`, and return the tokens that it leaves."""
    holds = _condition(opening.string, stream, macros, in_math)
    stream.check_allowance()
    taken: list[TexToken] = []
    depth, else_at = 0, None
    while (token := stream.pop()) is not None:
        if token.string == r"\fi" and depth == 0:
            first = _without_last_expandafter(taken[:else_at])
            second = _without_last_expandafter([] if else_at is None else taken[else_at + 1 :])
            return _chosen(opening, holds, first, second, in_math)
        if token.string == r"\else" and depth == 0:
            else_at = len(taken)
        elif token.is_command and not (taken and taken[-1].string == r"\newif"):
            if opens_conditional(token.string, stream, macros):
                depth += 1
            if token.string == r"\fi":
                depth -= 1
        taken.append(token)
    return taken


def _chosen(
    test: TexToken, holds: bool | None, first: list[TexToken], second: list[TexToken], in_math: bool
) -> list[TexToken]:
    """The branch that applies. If the condition is not known, prose keeps both, and a formula is unreadable."""
    if holds is not None:
        return first if holds else second
    if in_math:
        raise TexError(f"the condition of `{test.string}` cannot be decided")
    return first + second


def _without_last_expandafter(branch: list[TexToken]) -> list[TexToken]:
    r"""`\a` for the branch `\expandafter\a`, whose purpose was to remove the `\else` or `\fi` that is gone already."""
    last = [index for index in range(max(0, len(branch) - _TAIL), len(branch)) if not branch[index].is_blank][-2:]
    is_there = len(last) == 2 and branch[last[0]].string == r"\expandafter"
    return branch[: last[0]] + branch[last[1] :] if is_there else branch


def _condition(name: str, stream: Stream, macros: Macros, in_math: bool) -> bool | None:
    """Take the operands of TeX's conditional from the stream, and say whether it holds. None if that is not known."""
    match name:
        case r"\iftrue" | r"\iffalse":
            return name == r"\iftrue"
        case r"\ifmmode":
            return in_math
        case r"\ifdefined":
            return stream.single().string in macros
        case r"\ifx":
            return _meaning(stream.single().string, macros) == _meaning(stream.single().string, macros)
        case r"\if":
            return _character(stream, macros) == _character(stream, macros)
        case r"\ifnum":
            return _comparison(stream, macros)
        case r"\ifinner":
            return False
        case r"\ifcsname":
            return "\\" + _value(stream.until((r"\endcsname",)), macros) in macros
    return None


def _comparison(stream: Stream, macros: Macros) -> bool | None:
    left, sign, right = _number(stream, macros), stream.single().string, _number(stream, macros)
    if left is None or right is None or sign not in _COMPARISONS:
        return None
    return bool(_COMPARISONS[sign](left, right))


def _meaning(name: str, macros: Macros) -> Macro | str:
    r"""What `\ifx` compares: a macro's definition, "" for any undefined command, or else the token itself."""
    if name == r"\empty":
        return Macro(())
    # An author compares a name with `\undefined` to ask whether the document has defined it.
    is_word = name[0] == "\\" and name[-1].isalpha() and name not in (r"\relax", NO_VALUE)
    return macros.get(name) or ("" if is_word else name)


def _character(stream: Stream, macros: Macros) -> str:
    r"""What `\if` compares: the first character of the next token's value."""
    token = stream.single()
    if token.string == r"\detokenize":
        return spelling(stream.argument())[:1] or stream.single().string
    return _value([token], macros)[:1] if token.string in macros else token.string


def _number(stream: Stream, macros: Macros) -> int | None:
    digits = _value([stream.single()], macros)
    while digits.isdigit() and (following := stream.upcoming()) and following.string.isdigit():
        digits += stream.single().string
    return int(digits) if re.fullmatch("[0-9]{1,18}", digits) else None


def _value(tokens: list[TexToken], macros: Macros) -> str:
    """The text of the tokens, with each macro expanded one level deep."""
    return "".join(
        "".join(macro.body) if (macro := macros.get(token.string)) else token.string for token in tokens
    ).strip()


def _switch(name: str, macros: Macros) -> bool | None:
    macro = macros.get(rf"\if{name}")
    return None if macro is None else macro.body == (r"\iftrue",)


def _if_then_else(stream: Stream, macros: Macros) -> bool | None:
    r"""The value of the test of `\ifthenelse`, or None if a part of it is not known.

    ifthen takes `\and` and `\or` from left to right, with `\not` and `\( \)` binding tighter. So the state is the value
    so far, the operator that joins the next operand, and whether that is negated. A bracket saves all three.
    """
    test = Stream(stream.argument(), Allowance())
    outer: list[tuple[bool, str, bool]] = []
    so_far, joint, is_negated = False, r"\or", False
    while token := test.upcoming():
        name = token.string.lower()
        if name in (r"\and", r"\or", r"\not", r"\(", r"\)"):
            test.single()
        if name in (r"\and", r"\or"):
            joint = name
        elif name == r"\not":
            is_negated = not is_negated
        elif name == r"\(":
            outer.append((so_far, joint, is_negated))
            so_far, joint, is_negated = False, r"\or", False
        else:
            holds: bool | None = so_far
            if name == r"\)" and outer:
                so_far, joint, is_negated = outer.pop()
            elif (holds := _single_test(test, macros)) is None:
                return None
            holds = holds != is_negated
            so_far, is_negated = (so_far and holds) if joint == r"\and" else (so_far or holds), False
    return so_far


def _single_test(test: Stream, macros: Macros) -> bool | None:
    r"""One operand of `\ifthenelse`, such as `\equal{a}{b}` or `1 < 2`."""
    if test.accept(r"\equal"):
        return _value(test.argument(), macros) == _value(test.argument(), macros)
    if test.accept(r"\isempty"):
        return not spelling(test.argument())
    if test.accept(r"\isundefined"):
        return spelling(test.argument()) not in macros
    if test.accept(r"\boolean"):
        return _switch(spelling(test.argument()), macros)
    return _comparison(test, macros) if len(test) > 2 else None


def _is_empty(stream: Stream, _: Macros) -> bool:
    return not spelling(stream.argument())


Test = Callable[[Stream, Macros], bool | None]

TESTS: dict[str, Test] = {
    r"\ifthenelse": _if_then_else,
    r"\ifblank": _is_empty,
    r"\ifstrempty": _is_empty,
    r"\@ifmtarg": _is_empty,
    r"\ifdefempty": lambda stream, macros: not _value(stream.argument(), macros),
    r"\notblank": lambda stream, macros: not _is_empty(stream, macros),
    r"\IfStrEq": lambda stream, macros: _value(stream.argument(), macros) == _value(stream.argument(), macros),
    r"\ifstrequal": lambda stream, _: spelling(stream.argument()) == spelling(stream.argument()),
    r"\iftoggle": lambda stream, macros: _switch(spelling(stream.argument()), macros),
    r"\ifbool": lambda stream, macros: _switch(spelling(stream.argument()), macros),
    r"\ifdef": lambda stream, macros: spelling(stream.argument()) in macros,
    r"\ifundef": lambda stream, macros: spelling(stream.argument()) not in macros,
    r"\@ifundefined": lambda stream, macros: "\\" + spelling(stream.argument()) not in macros,
    **{
        name + branches: test
        for branches in ("TF", "T", "F")
        for name, test in (
            (r"\IfNoValue", lambda stream, _: spelling(stream.argument()) == NO_VALUE),
            (r"\IfValue", lambda stream, _: spelling(stream.argument()) != NO_VALUE),
            (r"\IfBlank", _is_empty),
            (r"\IfBoolean", lambda stream, _: spelling(stream.argument()) == TRUE),
        )
    },
}


def choose_argument(test: TexToken, stream: Stream, macros: Macros, in_math: bool) -> list[TexToken]:
    """Like `choose_branch`, for a test whose branches are arguments."""
    holds = TESTS[test.string](stream, macros)
    first = [] if test.string.endswith("F") and not test.string.endswith("TF") else stream.argument()
    second = [] if test.string.endswith("T") else stream.argument()
    return _chosen(test, holds, first, second, in_math)

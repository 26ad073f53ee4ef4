"""A macro as data, how it takes its arguments, and the table of those defined so far."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from eqcheck.documents.formats.tex.tokens import Stream, TexToken

NO_VALUE, TRUE, FALSE = r"\NoValue", r"\BooleanTrue", r"\BooleanFalse"
OPENS, CLOSES = r"\opens:", r"\closes:"
"""With an environment's name, tokens that show where it stood once it is expanded. No file can spell them."""

# Classes and authors redefine these for the sake of looks, in terms of TeX's insides. Their meaning stays.
_FIXED = r"""begin end left right middle big Big bigg Bigg frac sqrt sum prod int label tag nonumber notag ref eqref
    [ ] ( ) \ { } , ; : ! par item part chapter section subsection subsubsection paragraph appendix input include
    text mbox mathbf mathrm mathcal mathbb boldsymbol boldmath bf rm it cal operatorname ensuremath intertext
    overline underline hat bar tilde dots ldots cdots quad qquad cite caption footnote maketitle relax"""
FIXED = frozenset("\\" + name for name in _FIXED.split())
_LONGEST_SCRIPTS = 1000
"""In tokens."""
_TAKEN_FOR_NOTATION = re.compile(r"\\[][()] (?:\\(?:left|right|[Bb]igg?[lr]?))?[][()]|\\part .*\\partial.*", re.DOTALL)
r"""A name and a body, where an author gives one of those a meaning in formulas, as in `\def\({\left(}`."""


@dataclass(frozen=True)
class Parameter:
    kind: Literal["required", "optional", "flag", "delimited", "scripts"]
    marks: tuple[str, ...] = ()
    """An optional argument's brackets, the flag, the delimiter, or a script's own mark and those of later ones."""
    default: tuple[str, ...] = (NO_VALUE,)
    empty_is_default: bool = False

    def take(self, stream: Stream, call: TexToken) -> list[TexToken]:
        """This parameter's argument, from the stream or else from its default."""
        match self.kind:
            case "required":
                return stream.argument()
            case "delimited":
                return stream.until(self.marks)
            case "flag":
                return [call.spelled(TRUE if stream.accept(self.marks[0]) else FALSE)]
            case "optional":
                given = stream.optional(*self.marks)
                is_absent = given is None or (self.empty_is_default and not given)
                return [call.spelled(string) for string in self.default] if is_absent else given or []
            case "scripts":
                return _script(stream, self.marks) or [call.spelled(string) for string in self.default]


def _script(stream: Stream, marks: tuple[str, ...]) -> list[TexToken] | None:
    """The argument after the first of the marks. Those after the others may come before it, and stay in the stream."""
    passed: list[TexToken] = []
    while (mark := stream.upcoming()) and mark.string in marks[1:] and len(passed) < _LONGEST_SCRIPTS:
        passed += [stream.single(), mark.spelled("{"), *stream.argument(), mark.spelled("}")]
    argument = stream.argument() if stream.accept(marks[0]) else None
    stream.push(passed)
    return argument


REQUIRED = Parameter("required")


@dataclass(frozen=True)
class Macro:
    body: tuple[str, ...]
    parameters: tuple[Parameter, ...] = ()
    prefix: tuple[str, ...] = ()
    """What must follow the name, as `(` does in `\\def\\f(#1)`."""
    is_alias: bool = False
    """`\\let` gave it the built-in meaning of its one token."""

    def call(self, name: TexToken, stream: Stream) -> list[TexToken]:
        """Take the arguments from the stream, and give the body with them put in."""
        for string in self.prefix:
            stream.accept(string)
        arguments = [parameter.take(stream, name) for parameter in self.parameters]
        last = stream.last if self.parameters and stream.last and stream.last.text is name.text else name
        end, callers = max(name.end, last.end), (*name.callers, name.string)
        tokens: list[TexToken] = []
        for string in self.body:
            if string[0] == "#" and string[1:].isdigit() and int(string[1:]) <= len(arguments):
                tokens += arguments[int(string[1:]) - 1]
            else:
                inner = string[1:] if string.startswith("##") else string
                tokens.append(TexToken(inner, name.text, name.start, end, callers, self.is_alias))
        return tokens


def strings(tokens: Sequence[TexToken]) -> tuple[str, ...]:
    return tuple(token.string for token in tokens if token.string[0] != "%")


def _is_notation(name: str, macro: Macro) -> bool:
    return bool(_TAKEN_FOR_NOTATION.fullmatch(f"{name} {''.join(map(str.strip, macro.body))}"))


class Macros:
    """The table of macros.

    A redefinition ends with its group. A new name stays, since packages make theirs inside unknown commands.
    """

    def __init__(self) -> None:
        self._table: dict[str, Macro] = {}
        self._groups: list[dict[str, Macro]] = []
        self.theorems: dict[str, str] = {}
        """The kind of scope that each of the author's environments makes."""

    def __contains__(self, name: str) -> bool:
        return name in self._table

    def get(self, name: str) -> Macro | None:
        return self._table.get(name)

    def define(self, name: str, macro: Macro, everywhere: bool = False) -> None:
        if not name.startswith("\\") or (name in FIXED and not _is_notation(name, macro)):
            return
        if self._groups and name in self._table and not everywhere:
            self._groups[-1].setdefault(name, self._table[name])
        self._table[name] = macro

    def forget(self, name: str) -> None:
        self._table.pop(name, None)

    def enter_group(self) -> None:
        self._groups.append({})

    def leave_group(self) -> None:
        if self._groups:
            self._table.update(self._groups.pop())

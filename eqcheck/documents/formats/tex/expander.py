"""Expands macros, one token at a time and within limits, and carries out the definitions that it meets."""

from __future__ import annotations

import re
from collections.abc import Callable
from contextlib import suppress
from itertools import accumulate
from string import ascii_letters

from eqcheck.documents.formats.tex.conditionals import TESTS, choose_argument, choose_branch, opens_conditional
from eqcheck.documents.formats.tex.definitions import DEFINERS
from eqcheck.documents.formats.tex.macros import Macro, Macros
from eqcheck.documents.formats.tex.packages import ALWAYS, PACKAGES
from eqcheck.documents.formats.tex.tokens import BRACE_DEPTH, Allowance, Stream, TexError, TexToken, spelling, tokenize
from eqcheck.documents.text import Text

MAX_MACRO_DEPTH = 200
MAX_EXPANSION_TOKENS = 20_000
"""How much one macro call in the file may grow to."""

_SILENT = frozenset(r"\relax \protect \xspace \global \long \noexpand \unskip \ignorespaces \fi \else".split())
_BOXES = frozenset(r"\mbox \hbox \text \textnormal \fbox".split())
_ONE_OF_SEVERAL = {
    r"\mathchoice": (0, 4),
    r"\resizebox": (2, 3),
    r"\scalebox": (1, 2),
    r"\scaleobj": (1, 2),
    r"\raisebox": (1, 2),
    r"\adjustbox": (1, 2),
    r"\parbox": (1, 2),
    r"\makebox": (0, 1),
    r"\framebox": (0, 1),
    r"\colorbox": (1, 2),
    r"\fcolorbox": (2, 3),
}
"""Which argument is the formula, of how many."""
_WITHOUT_MEANING = {
    **dict.fromkeys((r"\color", r"\cellcolor", r"\stepcounter", r"\refstepcounter", r"\vadjust", r"\cline"), 1),
    **dict.fromkeys((r"\addtocounter", r"\setlength", r"\addtolength"), 2),
}
"""Commands that add nothing to a formula, and how many arguments they take."""
_REGISTER = re.compile(r"\\(?:\w*penalty|\w*(?:display|displayshort|mu)skip|arraycolsep|jot|nulldelimiterspace)")
_VALUE = re.compile(r"\s*=?\s*-?[0-9.]+ ?(?:(?:pt|em|ex|mm|cm|mu)(?![a-z]))?")
_LETTER_RANGE = re.compile(r"([A-Za-z]),\.\.\.,([A-Za-z])")
_STRUT = re.compile(r"(?:\[[^\]]*\])?(?:\{[^{}]*\})?\{0[a-z]{2}\}")
"""The arguments of a `\\rule` that has no width or no height."""
_ONE_ARGUMENT = r"""sqrt hat widehat bar overline underline tilde widetilde vec dot ddot check breve mathbf mathrm
    mathit mathsf mathtt mathcal mathscr mathbb mathfrak boldsymbol bm pmb operatorname"""
_ARGUMENT_COUNTS = {
    **{"\\" + name: 1 for name in _ONE_ARGUMENT.split()},
    **{"\\" + name: 2 for name in "frac dfrac tfrac cfrac binom dbinom tbinom".split()},
}


_LONGEST_NAME = _LONGEST_LOOP = _MOST_ROUNDS = 100
_LONGEST_LIST = 300
r"""Limits, in characters or tokens, on what `\csname` and loops may build."""
_LOOKAHEAD_FOR_VALUE, _LOOKAHEAD_FOR_STRUT = 20, 60


class Runaway(TexError):
    """Expansion has passed a limit."""


class MacroExpander:
    """The macros of one document. As in TeX, a call's replacement goes back on the stream and is read again."""

    def __init__(self) -> None:
        self.macros = Macros()
        self._allowance = Allowance()
        self._endless: set[int] = set()
        self._growth = 0
        self._furthest: TexToken | None = None
        self._builtins: dict[str, Callable[[TexToken, Stream], list[TexToken]]] = {
            r"\expandafter": self._expand_after,
            r"\csname": self._build_name,
            r"\@ifstar": self._if_star,
            r"\@ifnextchar": self._if_next,
            r"\require": self._require,
            r"\string": lambda token, stream: [token.spelled(stream.single().string.lstrip("\\") or " ")],
            r"\@for": self._for_each_item,
            r"\@tfor": self._for_each_item,
            r"\foreach": self._for_each,
        }
        self.define(Text(ALWAYS))

    def stream(self, text: Text, in_package: bool = False) -> Stream:
        tokens = tokenize(text, in_package)
        self._allowance.left += len(tokens)
        return Stream(tokens, self._allowance)

    def define(self, text: Text) -> None:
        """Carry out the definitions in the text, and ignore the rest."""
        stream = self.stream(text, in_package=True)
        while stream:
            with suppress(TexError):
                self.next(stream, in_math=False)

    def use_package(self, name: str) -> None:
        if name in PACKAGES:
            self.define(Text(PACKAGES[name]))

    def expand(self, stream: Stream) -> tuple[list[TexToken], str]:
        """The whole stream as mathematics, and the first fault in it."""
        tokens, fault = [], ""
        while stream:
            try:
                if token := self.next(stream, in_math=True):
                    tokens.append(token)
            except TexError as error:
                fault = fault or str(error)
        return tokens, fault

    def next(self, stream: Stream, in_math: bool) -> TexToken | None:
        """The next token that does not expand. After a `TexError` the stream has moved on, and can be read further."""
        while (token := stream.pop()) is not None:
            try:
                replacement = self._replace(token, stream, in_math) if token.is_command else None
            except Runaway:
                raise
            except TexError as error:
                raise TexError(f"in `{(*token.callers, token.string)[0]}`, {error}") from None
            if replacement is None:
                if in_math:
                    _count_argument(token, stream.awaited)
                return token
            # In `\frac\x\y` each macro is one argument, however many tokens it stands for.
            if in_math and stream.awaited[-1] and sum(map(_width, replacement)) > 1:
                replacement = [token.spelled("{"), *replacement, token.spelled("}")]
            stream.push(replacement)
        return None

    def _replace(self, token: TexToken, stream: Stream, in_math: bool) -> list[TexToken] | None:
        """What a command expands to, with its arguments taken from the stream; or None if it does not expand."""
        name = token.string
        if not token.frozen and (macro := self.macros.get(name)):
            return self._call(macro, token, stream) if self._is_followable(macro, in_math) else None
        if name in _SILENT:
            return []
        if name in DEFINERS:
            DEFINERS[name](token, stream, self.macros)
            return []
        if name in self._builtins:
            return self._builtins[name](token, stream)
        if name in TESTS:
            return choose_argument(token, stream, self.macros, in_math)
        if opens_conditional(name, stream, self.macros):
            return choose_branch(token, stream, self.macros, in_math)
        return self._replace_in_math(token, stream) if in_math else None

    def _is_followable(self, macro: Macro, in_math: bool) -> bool:
        """Whether eqcheck knows each of LaTeX's internal commands in the macro. If not, it is left as it is written."""
        internal = (name for name in macro.body if "@" in name and name[0] == "\\" and len(name) > 2)
        return all(name in self._builtins or name in TESTS or (in_math and name in self.macros) for name in internal)

    def _call(self, macro: Macro, token: TexToken, stream: Stream) -> list[TexToken]:
        """The replacement of one macro call. Raises `Runaway` if calls nest too deeply or grow too large.

        A macro that has once recurred without end is refused from then on. The growth is counted anew only at a call
        that stands further on in the file, so that a loop which reads its own arguments again cannot reset it.
        """
        outermost = (*token.callers, token.string)[0]
        if len(token.callers) >= MAX_MACRO_DEPTH and token.callers.count(token.string) > 1:
            self._endless.add(id(macro))
        if id(macro) in self._endless or len(token.callers) > 2 * MAX_MACRO_DEPTH:
            raise Runaway(f"the macro `{token.string}` never stops expanding (over {MAX_MACRO_DEPTH} levels deep)")
        furthest = self._furthest
        if not token.callers and (furthest is None or furthest.text is not token.text or furthest.start < token.start):
            self._furthest, self._growth = token, 0
        if self._growth > MAX_EXPANSION_TOKENS:
            raise Runaway(f"the macro `{outermost}` expands to more than {MAX_EXPANSION_TOKENS:,} tokens")
        try:
            stream.check_allowance()
        except TexError as error:
            raise Runaway(str(error)) from None
        before = len(stream)
        tokens = macro.call(token, stream)
        self._growth += max(1, len(tokens) + len(stream) - before)
        return tokens

    def _replace_in_math(self, token: TexToken, stream: Stream) -> list[TexToken] | None:
        """Like `_replace`, for the boxes, colours, counters and spacing that only change how a formula looks.

        The result stands for the command and the arguments that it takes from the stream. None if the command stays.
        """
        name = token.string
        if name == r"\ensuremath":
            return stream.argument()
        if name in _ONE_OF_SEVERAL:
            kept, count = _ONE_OF_SEVERAL[name]
            inside = [_argument_after_options(stream) for _ in range(count)][kept]
            if name.endswith("box") and not _is_one_formula(inside):
                return [token.spelled(r"\text"), token.spelled("{"), *inside, token.spelled("}")]
            return [part for part in inside if name == r"\mathchoice" or part.string not in ("$", r"\(", r"\)")]
        if name in _WITHOUT_MEANING:
            for _ in range(_WITHOUT_MEANING[name]):
                _argument_after_options(stream)
            return [token.spelled(r"\quad")] if name == r"\refstepcounter" else []
        if _REGISTER.fullmatch(name) and (value := _VALUE.match(_text_ahead(stream, _LOOKAHEAD_FOR_VALUE))):
            stream.drop(value.end())  # An assignment, such as `\arraycolsep=2pt`.
            return []
        if name == r"\rule" and _STRUT.match(_text_ahead(stream, _LOOKAHEAD_FOR_STRUT)):
            _argument_after_options(stream)
            stream.argument()
            return []
        if name == r"\textcolor":
            stream.optional()  # Only the colour model, as in `[rgb]`, goes.
        if name in _BOXES:
            return _unboxed(token, stream)
        return None

    def _expand_after(self, token: TexToken, stream: Stream) -> list[TexToken]:
        r"""`\expandafter\a\b`: `\b` is expanded once, and `\a` is put back before the result."""
        held = [stream.single()]
        while stream.accept(r"\expandafter"):
            held.append(stream.single())
        second = stream.pop()
        if second is None:
            return held
        replacement = self._replace(second, stream, False) if second.is_command else None
        return held + ([second] if replacement is None else replacement)

    def _build_name(self, token: TexToken, stream: Stream) -> list[TexToken]:
        r"""`\csname abc\endcsname` is `\abc`."""
        parts = [part.string for part in stream.until((r"\endcsname",))]
        name = "".join("".join(macro.body) if (macro := self.macros.get(part)) else part for part in parts)
        return [token.spelled("\\" + name.strip())] if 0 < len(name.strip()) < _LONGEST_NAME else []

    def _if_star(self, _: TexToken, stream: Stream) -> list[TexToken]:
        starred, plain = stream.argument(), stream.argument()
        return starred if stream.accept("*") else plain

    def _if_next(self, _: TexToken, stream: Stream) -> list[TexToken]:
        wanted, present, absent = spelling(stream.argument()), stream.argument(), stream.argument()
        following = stream.upcoming()
        return present if following and following.string == {r"\bgroup": "{"}.get(wanted, wanted) else absent

    def _for_each(self, token: TexToken, stream: Stream) -> list[TexToken]:
        """TikZ's loop, with which authors define a macro for each letter. Any other loop's body is read once."""
        variable = stream.single().string
        if not stream.accept("in"):
            return []
        listed, body = spelling(stream.argument()).replace(" ", ""), stream.argument()
        letters = _LETTER_RANGE.sub(lambda ends: ",".join(_letters(*ends.groups())), listed[:_LONGEST_LIST])
        if not re.fullmatch("[A-Za-z,]+", letters) or not any(part.string in DEFINERS for part in body[:_LONGEST_LOOP]):
            return body
        return _repeated(body, variable, letters.split(","))

    def _for_each_item(self, token: TexToken, stream: Stream) -> list[TexToken]:
        """LaTeX's own loops: `\\@for\\x:=a,b\\do{...}` and `\\@tfor\\x:=ab\\do{...}`."""
        variable = stream.single().string
        listed, body = spelling(stream.until((r"\do",))).removeprefix(":=").strip("{} \n"), stream.argument()
        items = listed.split(",") if token.string == r"\@for" else list(listed)
        return _repeated(body, variable, items) if re.fullmatch(r"[A-Za-z,\s]+", listed) else []

    def _require(self, _: TexToken, stream: Stream) -> list[TexToken]:
        self.use_package(spelling(stream.argument()))
        return []


def _text_ahead(stream: Stream, count: int) -> str:
    return "".join(token.string for token in stream.ahead(count))


def _argument_after_options(stream: Stream) -> list[TexToken]:
    while stream.optional() is not None:
        pass
    return stream.argument()


def _is_one_formula(box: list[TexToken]) -> bool:
    """Whether the text in a box is a formula with no words around it."""
    marks = [index for index, token in enumerate(box) if token.string in ("$", r"\(", r"\)")]
    if not marks:
        return any(token.string == r"\ensuremath" for token in box)
    depths = list(accumulate(BRACE_DEPTH.get(token.string, 0) for token in box))
    outermost = [index for index in marks if depths[index] == depths[marks[0]]]
    return len(outermost) == 2 and not any(token.string.isalpha() for token in box[: marks[0]] + box[marks[-1] :])


def _width(token: TexToken) -> int:
    """How many arguments the token could serve as."""
    return 0 if token.is_blank else len(token.string) if token.string.isalpha() else 1


def _count_argument(token: TexToken, awaited: list[int]) -> None:
    """Update `Stream.awaited` for one token of a formula, which may serve as an argument or ask for some."""
    name = token.string
    if name == "}":
        del awaited[max(1, len(awaited) - 1) :]
    elif awaited[-1]:
        awaited[-1] = max(0, awaited[-1] - _width(token))
    if name == "{":
        awaited.append(0)
    elif name in _ARGUMENT_COUNTS:
        awaited[-1] += _ARGUMENT_COUNTS[name]


def _repeated(body: list[TexToken], variable: str, items: list[str]) -> list[TexToken]:
    """The body of a loop, once for each item."""
    items, body = list(filter(None, map(str.strip, items)))[:_MOST_ROUNDS], body[:_LONGEST_LOOP]
    return [part.spelled(item) if part.string == variable else part for item in items for part in body]


def _letters(first: str, last: str) -> str:
    return ascii_letters[ascii_letters.index(first) : ascii_letters.index(last) + 1]


def _unboxed(box: TexToken, stream: Stream) -> list[TexToken] | None:
    """`\\mbox{$x$}` is `{x}`, and `\\mbox{\\boldmath $x$}` is `\\boldsymbol{x}`."""
    if not re.match(r"\{[{\s]*(?:\\boldmath|\$)", spelling(stream.ahead(5))):
        return None
    opening = stream.single()
    inside = stream.until(("}",))
    closing = stream.last or opening
    match = re.fullmatch(r"[{\s]*(\\boldmath)?[{\s]*\$[^$]+\$[}\s]*", spelling(inside))
    if not match:
        stream.push([opening, *inside, closing])
        return None
    first, last = (index for index, token in enumerate(inside) if token.string in ("$", r"\$"))
    formula = [token for token in inside[first + 1 : last] if token.string != r"\displaystyle"]
    return [*([box.spelled(r"\boldsymbol")] if match[1] else []), opening, *formula, closing]

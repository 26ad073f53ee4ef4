"""TeX's tokens, each with its place, and the stream from which macros take their arguments."""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple

from eqcheck.documents.text import Place, Text
from eqcheck.symbolic.errors import Span

MAX_REREAD_TOKENS = 2_000_000
"""How many tokens the macros of one document may produce or pass on, beyond as many as its files hold."""

ACTIVE = "\\%${}"
"""The characters that begin a token which is not plain text."""
BRACE_DEPTH = {"{": 1, "}": -1}
"""How a token changes the depth of braces."""

DIRECTIVE = re.compile(r"%+[ \t]*eqcheck[ \t]*:")
VERBATIM = r"[BL]?[Vv]erbatim\*?|lstlisting|minted|comment|filecontents\*?|alltt|S(?:input|output)|CodeChunk"


def _token_pattern(letters: str) -> re.Pattern[str]:
    r"""The pattern of one token, if these letters make up a command's name.

    The group `dropped` has comments, verbatim environments, Sweave's chunks, `\verb` and the addresses of links.
    """
    return re.compile(
        rf"""[A-Za-z]+ | \s+ | [^%\\<\#] | (?P<directive>{DIRECTIVE.pattern}[^\n]*)
        | (?P<dropped>%[^\n]*(?:\n(?![ \t]*\n)[ \t]*)?
            | \\begin\{{(?P<verbatim>{VERBATIM})\}}(?s:.*?)(?:\\end\{{(?P=verbatim)\}}|\Z)
            | ^<<[^\n]*>>=(?s:.*?)(?:^@|\Z)
            | \\(?:verb\*?|lstinline)(?P<fence>[^A-Za-z\s{{\[*])[^\n]{{0,500}}?(?P=fence)
            | \\(?:url|href|lstinline(?:\[[^\]\n]{{0,200}}\])?|mintinline\{{\w+\}})
                \{{[^{{}}\n\#]*(?:\#[^{{}}\n1-9][^{{}}\n]*)?\}})
        | (?P<environment>\\(?:begin|end)[ \t]*\{{[A-Za-z0-9*:@-]+\}})
        | \\[{letters}]+ | \\(?s:.) | \#+[1-9]? | .""",
        re.VERBOSE | re.MULTILINE,
    )


_PATTERNS = {False: _token_pattern("A-Za-z"), True: _token_pattern("A-Za-z@")}
"""By whether `@` counts as a letter."""


class TexToken(NamedTuple):
    """Unlike in TeX, a run of letters or of blanks is one token, and so is `\\begin{name}`."""

    string: str
    text: Text
    start: int
    end: int
    callers: tuple[str, ...] = ()
    """The macros whose bodies gave this token. Its place is then that of the outermost call."""
    frozen: bool = False
    """It keeps its built-in meaning, whatever its name has been given since."""

    @property
    def place(self) -> Place | None:
        return self.text.place(Span(self.start, self.end))

    @property
    def is_blank(self) -> bool:
        return self.string.isspace()

    @property
    def ends_paragraph(self) -> bool:
        return self.string == r"\par" or self.string.count("\n") > 1

    @property
    def is_command(self) -> bool:
        return self.string[0] == "\\"

    def spelled(self, string: str) -> TexToken:
        """Another token, made by this one and standing in its place."""
        return TexToken(string, self.text, self.start, self.end, (*self.callers, self.string))


class TexError(Exception):
    """A macro that cannot be expanded. Reading goes on after it."""


def tokenize(text: Text, in_package: bool = False) -> list[TexToken]:
    """Comments and verbatim matter are left out, except for `% eqcheck:` lines."""
    tokens = []
    pattern, position, content = _PATTERNS[in_package], 0, text.string
    while match := pattern.match(content, position):
        string, start, position = match[0], position, match.end()
        if group := match.lastgroup:
            if group == "dropped":
                continue
            if group == "environment":
                string = "".join(string.split())
        elif string in (r"\makeatletter", r"\makeatother"):
            pattern = _PATTERNS[in_package or string == r"\makeatletter"]
        # Most of the time for reading a paper is spent here, and `Token(...)` is a call in Python.
        tokens.append(tuple.__new__(TexToken, (string, text, start, position, (), False)))
    return tokens


@lru_cache(maxsize=32)
def has_command(file: str, name: str) -> bool:
    """Whether the text of a file holds this command."""
    return bool(re.search(re.escape(name) + "(?![A-Za-z])", file))


def environment_name(string: str, command: str) -> str:
    """The name in `\\begin{name}` or `\\end{name}`, without a star. It is empty for any other token."""
    return string[len(command) + 1 : -1].rstrip("*") if string.startswith(command + "{") else ""


def spelling(tokens: Iterable[TexToken]) -> str:
    return "".join(token.string for token in tokens).strip()


def as_text(tokens: Sequence[TexToken]) -> Text:
    """The inverse of `tokenize`. Each stretch of the file, and each macro call, becomes one piece of the text."""
    parts: list[Text | str] = []
    first = 0
    while first < len(tokens):
        is_literal = _is_literal(tokens[first])
        after = _end_of_stretch(tokens, first) if is_literal else _end_of_call(tokens, first)
        token = tokens[after - 1]
        if is_literal:
            parts.append(token.text[tokens[first].start : token.end])
        else:
            run = tokens[first:after]
            string = "".join(one.string + _gap(one, other) for one, other in zip(run, [*run[1:], None], strict=True))
            parts.append(Text.standing_for(string, token.place))
        if after < len(tokens) and (gap := _gap(token, tokens[after])):
            parts.append(gap)
        first = after
    return parts[0] if len(parts) == 1 and isinstance(parts[0], Text) else Text.join(parts)


def _is_literal(token: TexToken) -> bool:
    return not token.callers and len(token.string) == token.end - token.start


def _end_of_stretch(tokens: Sequence[TexToken], first: int) -> int:
    """The index after the last of the literal tokens that follow one another in the file."""
    file, position = tokens[first].text, tokens[first].start
    for index in range(first, len(tokens)):
        string, text, start, end, callers, _ = tokens[index]
        if start != position or text is not file or callers or len(string) != end - start:
            return index
        position = end
    return len(tokens)


def _end_of_call(tokens: Sequence[TexToken], first: int) -> int:
    """The index after the last of the tokens that one macro call gave."""
    call = tokens[first]
    for index in range(first + 1, len(tokens)):
        token = tokens[index]
        if token.start != call.start or token.end != call.end or token.text is not call.text or _is_literal(token):
            return index
    return len(tokens)


def _gap(token: TexToken, following: TexToken | None) -> str:
    """The blank that keeps `\\alpha` and `x` from becoming `\\alphax`."""
    is_word = token.is_command and token.string[-1].isalpha()
    return " " if is_word and following is not None and following.string[0].isalpha() else ""


@dataclass
class Allowance:
    """What is left of `MAX_REREAD_TOKENS`. The streams of one document share it."""

    left: int = MAX_REREAD_TOKENS


class Stream:
    """The tokens that are still to be read, as a stack on which a macro's replacement is pushed back."""

    def __init__(self, tokens: Sequence[TexToken], allowance: Allowance) -> None:
        self._stack = list(reversed(tokens))
        self._allowance = allowance
        self.last: TexToken | None = None
        """The token taken last."""
        self.awaited = [0]
        """For each open group of a formula, how many arguments its last `\\frac` or the like still lacks."""

    def __len__(self) -> int:
        return len(self._stack)

    def pop(self) -> TexToken | None:
        if not self._stack:
            return None
        self.last = self._stack.pop()
        return self.last

    def plain_text(self) -> list[TexToken]:
        """The tokens up to the next command, comment, dollar or brace, taken at once because none of them expands."""
        stack, end = self._stack, len(self._stack)
        while end and stack[end - 1].string[0] not in ACTIVE:
            end -= 1
        tokens = stack[end:][::-1]
        del stack[end:]
        self.last = tokens[-1] if tokens else self.last
        return tokens

    def push(self, tokens: Sequence[TexToken]) -> None:
        self._allowance.left -= len(tokens)
        self._stack.extend(reversed(tokens))

    def drop(self, characters: int) -> None:
        while characters > 0 and (token := self.pop()):
            characters -= len(token.string)

    def close(self) -> None:
        self._stack.clear()

    def ahead(self, count: int) -> list[TexToken]:
        return self._stack[: -count - 1 : -1]

    def upcoming(self) -> TexToken | None:
        """The next token that is not a blank within the paragraph. It stays in the stream."""
        for token in reversed(self._stack):
            if not token.string.isspace() or token.ends_paragraph:
                return token
        return None

    def accept(self, string: str) -> bool:
        """Whether this token comes next, after any blanks. If so, it is taken."""
        token = self.upcoming()
        if token is None or token.string != string:
            return False
        while self.pop() is not token:
            pass
        return True

    def single(self) -> TexToken:
        """One token as TeX counts them, after any blanks. Of a run of letters, only the first is taken."""
        while (token := self.pop()) is not None and token.is_blank:
            pass
        if token is None:
            raise TexError("an argument is missing")
        if len(token.string) > 1 and token.string.isalpha():
            # What a macro gave cannot be cut in the file, so both parts keep the whole place.
            end, start = (token.start + 1, token.start + 1) if _is_literal(token) else (token.end, token.start)
            self._stack.append(token._replace(string=token.string[1:], start=start))
            self.last = token = token._replace(string=token.string[0], end=end)
        return token

    def argument(self) -> list[TexToken]:
        """A group without its braces, or a single token."""
        token = self.single()
        if token.string == "}":
            self._stack.append(token)
            raise TexError("an argument is missing")
        return self.until(("}",)) if token.string == "{" else [token]

    def optional(self, opening: str = "[", closing: str = "]") -> list[TexToken] | None:
        """The argument between these brackets, or None if they do not come next. As in LaTeX, `[` does not nest."""
        if not self.accept(opening):
            return None
        return self.until((closing,), nests=opening if opening in "(<" else "")

    def peek(self, opening: str, closing: str) -> list[TexToken]:
        """What stands between these brackets, if they come next. It stays in the stream."""
        first, last = self.upcoming(), self.last
        if first is None or first.string != opening:
            return []
        self.accept(opening)
        try:
            inside = self.until((closing,))
            self.push([*inside, self.last or first])
        except TexError:
            inside = []
        self.push([first])
        self.last = last
        return inside

    def until(self, delimiter: tuple[str, ...], nests: str = "") -> list[TexToken]:
        """Take the tokens before the delimiter, which counts only outside braces and is dropped.

        Each token `nests` on the way, such as a `[` before a `]`, needs a delimiter of its own. If the stream or the
        enclosing group ends first, the stream is left as it was, and `TexError` is raised.
        """
        self.check_allowance()
        taken: list[TexToken] = []
        depth = nested = 0
        stack, last = self._stack, delimiter[-1]
        while depth >= 0 and stack:
            self.last = token = stack.pop()
            taken.append(token)
            string = token.string
            if depth == 0 and (string == last or (last == " " and string.isspace())):
                if nested == 0 and (len(delimiter) == 1 or _ends_with(taken, delimiter)):
                    return taken[: -len(delimiter)]
                nested = max(0, nested - 1)
            if string == "{":
                depth += 1
            elif string == "}":
                depth -= 1
            elif string == nests and depth == 0:
                nested += 1
        self.push(taken)
        raise TexError(f"an argument has no closing `{''.join(delimiter)}`")

    def check_allowance(self) -> None:
        if self._allowance.left < 0:
            raise TexError(f"the document's macros have passed the limit of {MAX_REREAD_TOKENS:,} tokens")


def _ends_with(tokens: list[TexToken], strings: tuple[str, ...]) -> bool:
    return tuple(" " if token.is_blank else token.string for token in tokens[-len(strings) :]) == strings

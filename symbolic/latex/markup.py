"""Fonts move onto the letters that they set, upright names become words, and decoration goes."""

from __future__ import annotations

import re
from collections.abc import Sequence
from functools import lru_cache

from eqcheck.symbolic.errors import Diagnostic, Span, Unreadable
from eqcheck.symbolic.latex.tokens import Token, canonical, characters
from eqcheck.symbolic.latex.unicode import accents_of

DEEPEST_NESTING = 60


def _commands(names: str) -> frozenset[str]:
    return frozenset("\\" + name for name in names.split())


_FONTS = {
    command: font
    for font, names in {
        "bold": "mathbf boldsymbol bm pmb textbf mathbold symbf mathbfit",
        "cal": "mathcal mathscr",
        "bb": "mathbb mathbbm mathds Bbb",
        "frak": "mathfrak",
        "sans": "mathsf",
        "upright": "mathrm mathtt mathit mathup",
        "name": "operatorname textsf texttt textsc",
        "text": "text textrm textnormal textit textup mbox hbox emph",
    }.items()
    for command in _commands(names)
}
_SWITCHES = {r"\bf": "bold", r"\rm": "upright", r"\cal": "cal", r"\sf": "sans", r"\it": "", r"\tt": "upright"}
PROSE = frozenset(
    """for where with and or if when whenever since because so hence thus then given such that subject all any
    every each otherwise else iff as by is are provided using from which on in at to of the
    unless except""".split()
)
UPRIGHT = ("upright", "name", "text")

_SILENT = _commands(
    """big Big bigg Bigg bigl Bigl biggl Biggl bigr Bigr biggr Biggr bigm Bigm biggm middle limits nolimits displaystyle
    textstyle scriptstyle scriptscriptstyle nonumber notag allowbreak displaybreak hline hfill strut mathstrut qedhere
    small footnotesize scriptsize tiny large Large normalsize centering protect relax noindent
    normalfont enskip num qed blacksquare checkmark"""
)
"""Commands that only affect sizes and spacing."""
_SILENT_WITH_ARGUMENT = _commands("phantom hphantom vphantom label tag hspace vspace mspace color eqref ref footnote")
_WRAPPERS = _commands(
    """cancel bcancel xcancel boxed smash mathop mathrel mathbin mathord mathopen mathclose mathinner mathnormal
    mathsmaller mathlarger
    ensuremath lefteqn mathclap mathllap mathrlap shoveleft shoveright substack underbrace overbrace"""
)
"""Commands that are replaced by their argument."""
_NEGATED = {"=": r"\ne", r"\in": r"\notin"}
_SKIPS = _commands("hskip vskip kern mkern mskip")
_LENGTH = re.compile(r"-?[\d.]+(?:pt|em|ex|mm|cm|in|mu)")
_LONGEST_LENGTH = 10
"""In tokens. Only so many are looked at for a length such as `-1.5em`."""
_WITH_LIMITS_BELOW = _commands("lim max min sup inf argmax argmin sum prod")
_DEFINING_NOTES = frozenset({"def", "Def", "df", r"\triangle", r"\Delta", r"\vartriangle"})
_QUALIFYING_NOTE = re.compile(
    r"\+?(?:[cC]|const|cst|cte)|[+?dDLP]|law|dist|iid|as|ae|.*(?:[=<>]|\\(?:le|ge|ne|in|rightarrow)(?![a-z]{2})).*"
)
"""Up to a constant, in distribution, almost surely, or under a condition. Other notes only cite a reason."""
CONVERGES = r"\rightsquigarrow"
"""The one spelling of an arrow with a note, such as "in distribution"."""
QUALIFIED = "qualified"
"""The font of a relation sign under such a note."""


@lru_cache(maxsize=4096)
def tokenize(text: str) -> tuple[Token, ...]:
    """The tokens that carry meaning. Raises `Unreadable` if braces do not balance or nest too deeply."""
    tokens = characters(text)
    for opening, closing in (("$", "$"), ("$", "$"), (r"\[", r"\]"), (r"\(", r"\)")):
        if len(tokens) > 2 and (tokens[0].text, tokens[-1].text) == (opening, closing):
            tokens = tokens[1:-1]  # pasted with its delimiters
    cleaner = _Cleaner(text, tokens, _matching_braces(tokens, text))
    return tuple(cleaner.clean(0, len(tokens), "", 0))


def _matching_braces(tokens: Sequence[Token], text: str) -> dict[int, int]:
    """For the place of each opening brace, that of its partner. Raises `Unreadable` if one has none."""
    closing: dict[int, int] = {}
    opened: list[int] = []
    for position, token in enumerate(tokens):
        if token.text == "{":
            opened.append(position)
        elif token.text == "}":
            if not opened:
                raise Unreadable(Diagnostic("this brace closes nothing", token.span, source=text))
            closing[opened.pop()] = position
    if opened:
        raise Unreadable(Diagnostic("this brace is never closed", tokens[opened[-1]].span, source=text))
    return closing


def too_deep(span: Span, text: str) -> Unreadable:
    return Unreadable(Diagnostic(f"the nesting is deeper than the limit of {DEEPEST_NESTING}", span, source=text))


def _said(note: list[Token]) -> str:
    """The text of a note on a sign, without braces and full stops."""
    return "".join(token.text for token in note if token.text not in "{}.")


class _Cleaner:
    """One walk over the typed tokens. `closing` has the place of the partner of each opening brace.

    A method takes the place to start at and an `end` not to pass. Most append to `kept`, and return where to go on.
    """

    def __init__(self, text: str, tokens: list[Token], closing: dict[int, int]) -> None:
        self.text, self.tokens, self.closing = text, tokens, closing

    def clean(self, position: int, end: int, font: str, depth: int) -> list[Token]:
        r"""The cleaned tokens of a stretch in this font. A switch such as `\bf` lasts to the stretch's end."""
        if depth > DEEPEST_NESTING:
            raise too_deep(self.tokens[position - 1].span, self.text)
        kept: list[Token] = []
        outer_font = font
        while position < end:
            token = self.tokens[position]
            if token.text in _SWITCHES:
                font, position = _SWITCHES[token.text], position + 1
            elif token.text == "$" and outer_font in UPRIGHT:
                font, position = "" if font else outer_font, position + 1
            elif token.kind == "letter" and font in UPRIGHT and len(token.text) == 1:
                position = self._word(position, end, font, kept)
            else:
                position = self._unit(position, end, font, depth, kept)
        return kept

    def _unit(self, position: int, end: int, font: str, depth: int, kept: list[Token]) -> int:
        """Clean one token, group, or command with its arguments, into `kept`. Returns where the next begins."""
        token, after = self.tokens[position], position + 1
        name = token.text
        if name == "{":
            last = self.closing[position]
            inside = self.clean(after, last, font, depth + 1)
            # The braces of `a{=}b` only change the spacing. Those of `x^{+}` hold a script.
            is_sign = len(inside) == 1 and inside[0].text in "=+-,<>()[]|" and not (kept and kept[-1].text in "^_")
            is_crossed = _cuts_a_bracket(inside) and not (kept and _may_take_a_group(kept[-1]))
            kept.extend(inside if is_sign or is_crossed else [token, *inside, self.tokens[last]])
            return last + 1
        # `=_{\text{def}}`
        if name == "=" and after + 1 < end and self.tokens[after].text == "_":
            last = self._skip(after + 1, end)
            if _said(self.clean(after + 1, last, font, depth + 1)) in _DEFINING_NOTES:
                kept.append(token._replace(text=":=", span=self._span(position, last)))
                return last
        if name.startswith("\\"):
            last = self._layout(position, end, kept) or self._command(position, end, font, depth, kept)
            if last:
                return last
        # A sign takes no font, except in text.
        takes_font = token.font != font and (font == "text" or token.kind != "sign")
        token = token._replace(font=font) if takes_font and font else token
        kept.extend([token] if name.isascii() or token.kind != "letter" else _accented(token))
        return after

    def _layout(self, position: int, end: int, kept: list[Token]) -> int:
        """Keep the edge of an environment or a row break without its options, and drop spacing. 0 for anything else."""
        token, after = self.tokens[position], position + 1
        name = token.text
        if name in (r"\begin", r"\end"):
            last = self._skip(after, end)
            environment = "".join(part.text for part in self.tokens[after + 1 : last - 1]).rstrip("*")
            kept.append(Token(f"{name}{{{environment}}}", "sign", self._span(position, last)))
            if name == r"\begin" and environment in ("array", "alignedat", "alignat", "subarray"):
                return self._skip(self._skip_option(last, end), end)
            return last
        if name == r"\\":
            kept.append(token)
            may_have_star = not self.tokens[min(after, end - 1)].spaced
            return self._skip_length(self._skip_star(after, end) if may_have_star else after, end)
        if name in _SKIPS:
            typed = "".join(part.text for part in self.tokens[after : min(end, after + _LONGEST_LENGTH)])
            return after + (length.end() if (length := _LENGTH.match(typed)) else 0)
        if name == r"\bbox":
            return self._skip_bracket(after, end)
        if name in _SILENT:
            return after
        if name in _SILENT_WITH_ARGUMENT:
            return self._skip(self._skip_star(after, end), end)
        return 0

    def _command(self, position: int, end: int, font: str, depth: int, kept: list[Token]) -> int:
        """Clean a command that sets a font, decorates its argument or makes one sign of several. 0 for any other.

        Like `_unit`, it adds to `kept` and returns where the next unit begins.
        """
        token, after = self.tokens[position], position + 1
        name = token.text
        if name in (r"\rightarrow", r"\xrightarrow") and (last := self._past_notes(position, end)) > after:
            kept.append(Token(CONVERGES, "sign", self._span(position, last), spaced=token.spaced))
            return last
        # The first argument, a colour or a value, is dropped.
        if name in (r"\textcolor", r"\colorbox", r"\cancelto"):
            return self._soft(position, self._skip(after, end), end, font, depth, kept)
        if name in (r"\overset", r"\stackrel", r"\underset"):
            return self._annotated(position, end, font, depth, kept)
        if name in _FONTS or name in _WRAPPERS:
            # `\boldsymbol{\mathrm{x}}` stays bold.
            inner = "bold" if font == "bold" and _FONTS.get(name) == "upright" else _FONTS.get(name, font)
            after = self._soft(position, self._skip_star(after, end), end, inner, depth, kept)
            # The note of `\underbrace{...}_{note}` is no script.
            has_note = name.endswith("brace") and after < end and self.tokens[after].text in "^_"
            return self._skip(after + 1, end) if has_note else after
        if name == r"\multicolumn":
            return self._soft(position, self._skip(self._skip(after, end), end), end, font, depth, kept)
        # `\vec{0}` and `\vec{1}` are the bold digits. On anything else the arrow stays an accent.
        if name == r"\vec":
            argument = [each.text for each in self.tokens[after : self._skip(after, end)] if each.text not in "{}"]
            if argument in (["0"], ["1"]):
                return self._soft(position, after, end, "bold", depth, kept)
        if name == r"\norm" and after < end and self.tokens[after].text == "{":
            last = self.closing[after]
            opening = Token(r"\|", "sign", self._span(position, after + 1))
            closing = Token(r"\|", "sign", self._span(last, last + 1))
            inside = self.clean(after + 1, last, font, depth + 1)
            kept.extend((opening._replace(text=r"\left"), opening, *inside, closing._replace(text=r"\right"), closing))
            return last + 1
        if name == r"\not" and after < end and self.tokens[after].text in _NEGATED:
            kept.append(Token(_NEGATED[self.tokens[after].text], "sign", self._span(position, after + 1)))
            return after + 1
        return 0

    def _soft(self, start: int, position: int, end: int, font: str, depth: int, kept: list[Token]) -> int:
        """Keep the argument at `position` in place of the command at `start`. Several tokens get soft braces.

        Those group only where an argument is expected. Returns where the argument ends.
        """
        last = self._skip(position, end)
        brace = 1 if position < end and self.tokens[position].text == "{" else 0
        inside = self.clean(position + brace, last - brace, font, depth + 1)
        span, spaced = self._span(start, last), self.tokens[start].spaced
        if self.tokens[start].text == r"\substack":
            inside = [token._replace(text=",") if token.text == r"\\" else token for token in inside]
        if font in UPRIGHT and [token.kind for token in inside] == ["word", "sign"] and inside[1].text == ".":
            inside = inside[:1]  # an abbreviation, such as "const."
        if font == "text" and len(inside) > 1 and all(token.font == "text" for token in inside):
            inside = _as_phrase(inside, span)
        if len(inside) == 1:
            kept.append(inside[0]._replace(span=span, spaced=spaced))
        elif inside:
            opening = Token("{", "soft", Span(span.start, span.start), spaced=spaced)
            kept.extend((opening, *inside, Token("}", "soft", Span(span.end, span.end))))
        return last

    def _annotated(self, start: int, end: int, font: str, depth: int, kept: list[Token]) -> int:
        r"""Clean `\overset` or `\underset`. A note under an operator is its subscript.

        A note on a relation sign is dropped, once it has made the sign a definition, a convergence or a qualified one.
        A note on a name raises `Unreadable`. Returns where the command ends.
        """
        middle = self._skip(start + 1, end)
        note = self.clean(start + 1, middle, font, depth + 1)
        count = len(kept)
        last = self._soft(start, middle, end, font, depth, kept)
        said = _said(note)
        # `=!` is an equation that is demanded, and not claimed.
        if len(kept) == count + 1 and kept[-1].text == "=" and (said in _DEFINING_NOTES or said == "!"):
            kept[-1] = kept[-1]._replace(text="=!" if said == "!" else ":=")
        elif len(kept) == count + 1 and kept[-1].text == r"\rightarrow":
            kept[-1] = kept[-1]._replace(text=CONVERGES)
        elif len(kept) == count + 1 and not _is_operator_name(kept[-1]) and _QUALIFYING_NOTE.fullmatch(said):
            kept[-1] = kept[-1]._replace(font=QUALIFIED)
        elif self.tokens[start].text == r"\underset" and any(map(_is_operator_name, kept[count:])):
            kept.extend((Token("_", "sign", self.tokens[start].span), *note))
        elif any(token.kind == "letter" for token in kept[count:]):
            span = self._span(start, last)
            raise Unreadable(Diagnostic("a mark set over a name is not understood", span, source=self.text))
        return last

    def _past_notes(self, arrow: int, end: int) -> int:
        r"""Past the notes of `\to_p` or `\xrightarrow[n \to \infty]{d}`."""
        position = arrow + 1
        if self.tokens[arrow].text == r"\xrightarrow":
            return self._skip(self._skip_bracket(position, end), end)
        while position + 1 < end and self.tokens[position].text in ("^", "_"):
            position = self._skip(position + 1, end)
        return position

    def _word(self, start: int, end: int, font: str, kept: list[Token]) -> int:
        """Keep a run of upright letters and digits as one word. An underscore or a hyphen may join its parts."""
        joiners = ("\\_",) if font == "upright" else ("\\_", "-")
        last = start + 1
        while last < end and not self.tokens[last].spaced:
            token = self.tokens[last]
            joins = token.text in joiners and last + 1 < end and self.tokens[last + 1].kind == "letter"
            if not joins and not (len(token.text) == 1 and token.text.isalnum()):
                break
            last += 1
        word = "".join(token.text for token in self.tokens[start:last])
        span, spaced = self._span(start, last), self.tokens[start].spaced
        kept.append(Token(word, "word" if len(word) > 1 else "letter", span, font, spaced))
        return last

    def _skip(self, position: int, end: int) -> int:
        """Past one argument: a group, a token, or a font command with its own argument."""
        while position + 1 < end and self.tokens[position].text in _FONTS:
            position += 1
        return min(end, self.closing.get(position, position) + 1)

    def _skip_star(self, position: int, end: int) -> int:
        return position + 1 if position < end and self.tokens[position].text == "*" else position

    def _skip_bracket(self, position: int, end: int) -> int:
        """Past an optional argument in square brackets, if one stands here."""
        texts = [token.text for token in self.tokens[position:end]]
        return position + texts.index("]") + 1 if texts[:1] == ["["] and "]" in texts else position

    def _skip_option(self, position: int, end: int) -> int:
        """Past an option of one letter, such as the `[t]` of an array."""
        return position + 3 if position + 2 < end and self.tokens[position].text == "[" else position

    def _skip_length(self, position: int, end: int) -> int:
        """Past the `[2pt]` of a row break, but not past a bracket that starts the next row."""
        texts = [token.text for token in self.tokens[position : min(end, position + _LONGEST_LENGTH)]]
        if texts[:1] == ["["] and "]" in texts and _LENGTH.fullmatch("".join(texts[1 : texts.index("]")])):
            return position + texts.index("]") + 1
        return position

    def _span(self, start: int, end: int) -> Span:
        return Span(self.tokens[start].span.start, self.tokens[end - 1].span.end)


def _cuts_a_bracket(tokens: Sequence[Token]) -> bool:
    r"""Whether a group's brackets do not balance. TeX allows that, as in `\{ {a + b\}}`."""
    opened = sum(token.text in ("(", "[", r"\{") for token in tokens)
    return opened != sum(token.text in (")", "]", r"\}") for token in tokens)


def _may_take_a_group(token: Token) -> bool:
    is_command = token.kind == "sign" and token.text[1:].isalpha()
    return is_command or token.text in ("^", "_", "}", "]")


def _accented(letter: Token) -> list[Token]:
    r"""`ŷ` as `\hat{y}`."""
    base, accents = accents_of(letter.text)
    tokens = [letter._replace(text=canonical(base))]
    for accent in accents:
        command, opening, closing = (Token(text, "sign", letter.span) for text in (accent, "{", "}"))
        tokens = [command._replace(spaced=letter.spaced), opening, *tokens, closing]
    return tokens


def _as_phrase(tokens: list[Token], span: Span) -> list[Token]:
    """Several words are one name, unless they join statements. Either way no span cuts through their braces."""
    if all(token.kind in ("word", "letter") for token in tokens) and tokens[0].text.lower() not in PROSE:
        return [Token(" ".join(token.text for token in tokens), "word", span, "text")]
    return [token._replace(span=span) if token.kind != "digit" else token for token in tokens]


def _is_operator_name(token: Token) -> bool:
    return token.kind in ("letter", "word") or token.text in _WITH_LIMITS_BELOW

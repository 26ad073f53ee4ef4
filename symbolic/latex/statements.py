"""A display into its statements, and each statement into its members and relation signs.

It works on tokens, so a member with an unclosed bracket does not cost the rows after it.
"""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Literal, TypeAlias

from eqcheck.symbolic.errors import Span
from eqcheck.symbolic.latex.markup import CONVERGES, PROSE, tokenize
from eqcheck.symbolic.latex.tokens import Token
from eqcheck.symbolic.tree.nodes import Operator

OPERATORS: dict[str, Operator] = {
    "=": "=",
    r"\ne": "!=",
    "<": "<",
    r"\le": "<=",
    ">": ">",
    r"\ge": ">=",
    r"\prec": "<",
    r"\preceq": "<=",
    r"\succ": ">",
    r"\succeq": ">=",
    r"\approx": "approx",
    r"\propto": "propto",
    r"\equiv": "=",
    ":=": "=",
    "=:": "=",
    "=!": "=",  # an equals sign under an exclamation mark: a demand, not a claim
}
DEFINING = frozenset({":=", "=:", r"\equiv"})
SIGNS = frozenset(
    {*OPERATORS, r"\sim", r"\in", r"\notin", r"\ll", r"\gg", r"\subset", r"\subseteq", r"\mapsto", r"\perp", CONVERGES}
)
TIMES = (r"\cdot", r"\times", "*")
BINARY = frozenset({"+", "-", r"\pm", r"\mp", *TIMES, "/", r"\otimes", r"\odot", r"\circ"})
TRANSPOSES = ("T", r"\top", "'")
"""A `t` is one only where the shapes say so."""
LAYOUTS = frozenset(
    rf"\begin{{{name}}}"
    for name in """aligned alignedat split align alignat flalign gather gathered multline multlined eqnarray equation
    displaymath subequations dmath""".split()
)
OPENING = frozenset({"{", "(", "[", r"\{", r"\langle", r"\lfloor", r"\lceil"})
CLOSING = frozenset({"}", ")", "]", r"\}", r"\rangle", r"\rfloor", r"\rceil"})
FILLERS = frozenset({"&", r"\quad", r"\\"})
_PUNCTUATION = frozenset({",", ";", ".", ":"})
_REASONS = ("by", "since", "because", "using", "from", "as")
_ARROWS = frozenset({r"\implies", r"\iff"})
_SEPARATORS = _PUNCTUATION | FILLERS | _ARROWS
_TAG = re.compile(r"\((?:(?:[A-Z]\.)?\d[\d.]*[a-zA-Z]?'*|(?:\*|\\star|\\dagger)+)\)|\\square|\\Box")

Connective: TypeAlias = Literal["start", "row", "comma", "colon", "words", "implies", "iff"]


@dataclass(frozen=True)
class Member:
    """One side of a relation. It has no tokens where a display starts or ends with a sign."""

    tokens: tuple[Token, ...]
    span: Span


@dataclass(frozen=True)
class Statement:
    members: tuple[Member, ...]
    signs: tuple[Token, ...]
    """One between each two members, in the spelling of `SIGNS`."""
    connective: Connective = "start"
    """What parts it from the statement before."""
    words: str = ""
    """The prose before it, such as "where" or "for all"."""

    @property
    def span(self) -> Span:
        return Span(self.members[0].span.start, self.members[-1].span.end)


@dataclass(frozen=True)
class _Piece:
    """Tokens between two places where a statement might end.

    `signs` has the places of its relation signs, and `before` the separators and words that precede it.
    """

    tokens: tuple[Token, ...]
    signs: tuple[int, ...]
    before: tuple[Token, ...]
    is_aligned: bool = False
    """An `&` stands right before its first sign."""


@lru_cache(maxsize=4096)
def split(text: str) -> tuple[Statement, ...]:
    """The statements in order, without punctuation, layout or a trailing equation number. May raise `Unreadable`.

    The tokens are cut into pieces wherever a statement might end. Each piece then continues the statement before it,
    resumes the chain that an aside interrupted, or starts a new one.
    """
    pieces = _pieces(_with_gaps(_without_repeats(_without_layout(tokenize(text)))))
    signed_run = _runs_with_a_sign(pieces)
    groups: list[_Piece] = []
    current = 0
    for piece, leads_to_sign in zip(pieces, signed_run, strict=True):
        if groups and _is_tag(piece):
            continue
        if _resumes_chain(piece, leads_to_sign):
            current = _before_asides(groups, current)
            piece = replace(piece, before=tuple(t for t in piece.before if t.text in FILLERS or t.text in _ARROWS))
        if groups and _continues(groups[current], piece, leads_to_sign):
            groups[current] = _joined(groups[current], piece)
        else:
            current = len(groups)
            groups.append(piece)
    return tuple(_statement(group, first=number == 0) for number, group in enumerate(groups))


def _without_layout(tokens: Sequence[Token]) -> list[Token]:
    """The tokens without the environments that only align rows. Those inside a matrix or cases stay."""
    kept: list[Token] = []
    dropped: list[bool] = []
    for token in tokens:
        if token.text.startswith(r"\begin{"):
            is_layout = token.text in LAYOUTS or (token.text == r"\begin{array}" and not kept and _aligns(tokens))
            dropped.append(is_layout and all(dropped) and not (kept and kept[-1].text == r"\{"))
            drop = dropped[-1]
        else:
            drop = token.text.startswith(r"\end{") and bool(dropped) and dropped.pop()
        if not drop:
            kept.append(token)
    return kept


def _without_repeats(tokens: Sequence[Token]) -> list[Token]:
    """The tokens without a sign that ends a row, where the author starts the next row with it again."""
    kept: list[Token] = []
    last, has_break = -1, False
    for token in tokens:
        is_script = last > 0 and kept[last - 1].text in ("^", "_")
        if has_break and last >= 0 and token.text == kept[last].text and token.text in SIGNS | BINARY and not is_script:
            del kept[last]
        if token.text not in FILLERS:
            last, has_break = len(kept), False
        has_break |= token.text == r"\\"
        kept.append(token)
    return kept


def _with_gaps(tokens: Sequence[Token]) -> list[Token]:
    """The tokens with a gap before each reason in brackets, such as "(by symmetry)", so that it stands apart."""
    visible = [place for place, token in enumerate(tokens) if token.kind != "soft"]
    starts = set()
    for before, place, after in zip(visible, visible[1:], visible[2:], strict=False):
        is_reason = tokens[place].font == "text" or tokens[after].text.lower() in _REASONS
        follows_operand = tokens[before].text not in BINARY | SIGNS | FILLERS | OPENING and not _is_text(tokens[before])
        if tokens[place].text in ("(", "[") and _is_text(tokens[after]) and is_reason and follows_operand:
            starts.add(place - 1 if tokens[place - 1].text == "{" else place)
    kept: list[Token] = []
    for place, token in enumerate(tokens):
        if place in starts:
            kept.append(Token(r"\quad", "sign", Span(token.span.start, token.span.start)))
        kept.append(token)
    return kept


def _aligns(tokens: Sequence[Token]) -> bool:
    """Whether a display that starts with an array is all inside it."""
    return next(token for token in reversed(tokens) if token.text not in _PUNCTUATION).text == r"\end{array}"


def _ends_a_statement(pieces: Sequence[_Piece], between: Sequence[Token]) -> bool:
    is_open = not pieces or pieces[-1].tokens[-1].text in BINARY | SIGNS
    return not is_open and any(token.text in (",", r"\quad") for token in between)


def _is_text(token: Token) -> bool:
    return token.font == "text" and token.kind == "word"


def is_prose(token: Token) -> bool:
    return token.text == r"\forall" or (token.kind == "word" and token.text.lower() in PROSE)


def _pieces(tokens: Sequence[Token]) -> list[_Piece]:
    """Cut at each separator and word of prose that stands outside all brackets and tables.

    A row that starts with a relation sign closes any bracket that was left open.
    """
    pieces: list[_Piece] = []
    current: list[Token] = []
    signs: list[int] = []
    before: list[Token] = []
    depth = tables = 0
    for position, token in enumerate(tokens):
        # The braces of `\text{for all}` go, so that its words can separate.
        if token.kind == "soft" and not depth and not tables and _holds_prose(tokens, position):
            continue
        if token.text == r"\\" and not tables and _next_row_starts_with_sign(tokens, position):
            depth = 0
        outside = not depth and not tables
        if outside and _separates(tokens, position, bool(before) and not current and any(map(is_prose, before))):
            if current and token.text == r"\\" and _ends_a_statement(pieces, before) and all(map(_is_text, current)):
                before, current = [*before, *current], []  # words that end a row
            elif current:
                pieces.append(_Piece(tuple(current), tuple(signs), tuple(before)))
                current, signs, before = [], [], []
            before.append(token)
            continue
        if outside and _is_sign(tokens, position):
            signs.append(len(current))
        current.append(token)
        if token.text.startswith(r"\begin{"):
            tables += 1
        elif token.text.startswith(r"\end{"):
            tables -= 1
        depth = max(0, depth + _nesting(token))
        # The `\right.` after a table of cases closes its `\left\{`.
        if token.text == "." and position > 1 and _closes_cases(tokens, position):
            depth = max(0, depth - 1)
    if current:
        pieces.append(_Piece(tuple(current), tuple(signs), tuple(before)))
    return pieces


def _nesting(token: Token) -> int:
    """1 for an opening bracket, -1 for a closing one, and otherwise 0."""
    return 1 if token.text in OPENING else -1 if token.text in CLOSING else 0


def _is_sign(tokens: Sequence[Token], position: int) -> bool:
    """Whether a relation sign stands here, and not as a script. An arrow is one if it points at 0 or infinity."""
    if position and tokens[position - 1].text in ("^", "_"):
        return False
    if tokens[position].text != r"\rightarrow":
        return tokens[position].text in SIGNS
    target = [token.text for token in tokens[position + 1 : position + 3] if token.text != "+"]
    return target[:1] in (["0"], [r"\infty"])


def _holds_prose(tokens: Sequence[Token], position: int) -> bool:
    """Whether a soft brace belongs to text such as "for all", whose words stand apart from the mathematics."""
    if tokens[position].text == "}":
        return True
    return tokens[position + 1].font == "text" or tokens[position + 1].text in _PUNCTUATION


def _closes_cases(tokens: Sequence[Token], position: int) -> bool:
    return tokens[position - 1].text == r"\right" and tokens[position - 2].text.startswith(r"\end{")


def _next_row_starts_with_sign(tokens: Sequence[Token], position: int) -> bool:
    following = (token.text for token in tokens[position : position + 6] if token.text not in FILLERS)
    return next(following, "") in SIGNS


def _separates(tokens: Sequence[Token], position: int, after_prose: bool) -> bool:
    """Whether a statement might end at this token: punctuation, layout, an arrow or prose.

    A decimal point and the comma of `1,000` are none. `after_prose` says that any further text is prose too.
    """
    token = tokens[position]
    previous = tokens[position - 1] if position else token
    following = tokens[position + 1] if position + 1 < len(tokens) else token
    # It is a delimiter or a script, as in `\right.`.
    if position and previous.text in (r"\left", r"\right", "^", "_"):
        return False
    if token.text == ".":
        return following.kind != "digit" or following.spaced
    if token.text == "," and previous.kind == "digit" and not following.spaced:
        # It marks thousands if exactly three digits follow.
        digits = [part.kind == "digit" for part in tokens[position + 1 : position + 5]]
        return digits not in ([True] * 3, [True] * 3 + [False])
    # Text that another word of text follows is prose too.
    if token.font == "text" and token.kind != "digit" and position + 1 < len(tokens) and following.text not in "_^(":
        after_prose = after_prose or (following.font == "text" and following.kind == "word")
    is_text = token.font == "text" and token.kind in ("word", "letter") and after_prose
    return is_text or is_prose(token) or token.text in _SEPARATORS


def _runs_with_a_sign(pieces: Sequence[_Piece]) -> list[bool]:
    """For each piece, whether a sign follows before anything stronger than alignment or a gap."""
    answers: list[bool] = []
    later = False
    for piece in reversed(pieces):
        answers.append(bool(piece.signs) or later)
        later = answers[-1] and all(token.text in ("&", r"\quad", ":", ",") for token in piece.before)
    return answers[::-1]


def _is_tag(piece: _Piece) -> bool:
    """An equation's number, such as `(3a)`, `(A.1)` or `(*)`, or the box that ends a proof."""
    typed = "".join(token.text for token in piece.tokens)
    # At the start of a row, (2x) is a factor.
    layout = ("&", r"\\") if typed[-2:-1].isalpha() else ("&",)
    return bool(_TAG.fullmatch(typed)) and any(token.text not in layout for token in piece.before)


def _continues(group: _Piece, piece: _Piece, leads_to_sign: bool) -> bool:
    """Whether the piece belongs to the statement before it, and starts none of its own.

    It depends on what stands between them. `leads_to_sign` says that a relation sign is still to come in the piece's
    own run.
    """
    between = {token.text for token in piece.before}
    first, last = piece.tokens[0].text, group.tokens[-1].text
    if first in SIGNS:
        return not between & _ARROWS
    if between == {","}:
        # One list: `i = 1, \dots, n`, or `a, b > 0`.
        # `\forall x, y > 0` is one list, and `\forall x, f(x) > 0` is not.
        if not group.signs and piece.signs and any(token.text == r"\forall" for token in group.before):
            return sum(token.kind == "letter" for token in piece.tokens[: piece.signs[0]]) == 1
        return not group.signs or not piece.signs or first == r"\dots"
    if between == {"."} or between == {":"}:
        # `a.b` is a product and `a : b` a ratio. To drop either half would change the claim.
        is_glued = not piece.before[0].spaced and not piece.tokens[0].spaced
        is_fragment = not leads_to_sign or (between == {"."} and (is_glued or not group.signs))
        return is_fragment and not _is_remark(piece) and piece.tokens[0].font != "text"
    # Words, arrows and other punctuation end a statement. From here on there is only layout between them.
    if not between <= FILLERS:
        return False
    if last in BINARY or last in SIGNS or not group.signs:
        return True
    if first in BINARY:
        # A row such as `-x = y` is a statement of its own, and a row `+ x = y` goes on with the last.
        starts_row = piece.before[-1].text == r"\\"
        return not (first == "-" and starts_row and leads_to_sign)
    return not leads_to_sign and not _is_remark(piece)


def _resumes_chain(piece: _Piece, leads_to_sign: bool) -> bool:
    """Whether it starts a row with a relation sign, or with an aligned operator and no relation of its own."""
    between, first = [token.text for token in piece.before], piece.tokens[0].text
    return r"\\" in between and (first in SIGNS or (first in BINARY and between[-1] != r"\\" and not leads_to_sign))


def _before_asides(groups: Sequence[_Piece], last: int) -> int:
    """The place of the chain that the asides at the end of a row interrupt. An aside may be a list."""
    for place in range(last, 0, -1):
        if _is_aside(groups[place]):
            last = place - 1
        elif groups[place].is_aligned or any(token.text not in (",", r"\quad") for token in groups[place].before):
            break
    return last


def _is_aside(group: _Piece) -> bool:
    """Whether it starts in the middle of a row as a remark, a condition or a reason, and is aligned with nothing."""
    between = {token.text.lower() for token in group.before}
    if group.is_aligned or between & {r"\\", *_ARROWS, "and", "or", "so", "hence", "thus", "then"}:
        return False
    return not group.signs or any(map(is_prose, group.before)) or group.tokens[group.signs[0]].text != "="


def _is_remark(piece: _Piece) -> bool:
    """Whether it is an aside: words, or a bracket such as `(i = 1, ..., n)` or `(by symmetry)`."""
    if not _is_bracketed(piece):
        is_text = all(token.font == "text" and token.kind == "word" for token in piece.tokens)
        return is_text and all(token.text != r"\\" for token in piece.before)
    depth = 0
    for position, token in enumerate(piece.tokens):
        if token.kind != "soft":
            depth += _nesting(token)
        if depth == 1 and (_is_sign(piece.tokens, position) or (token.font == "text" and token.kind == "word")):
            return True
    return False


def _is_bracketed(piece: _Piece) -> bool:
    first, last = piece.tokens[0], piece.tokens[-1]
    return (first.text, last.text) == ("(", ")") or (first.text, last.text, first.font) == ("[", "]", "text")


def _joined(group: _Piece, piece: _Piece) -> _Piece:
    """One piece of the two, with what stood between them unless the second starts with a sign."""
    kept = () if piece.tokens[0].text in SIGNS else piece.before
    offset = len(group.tokens) + len(kept)
    signs = group.signs + tuple(offset + sign for sign in piece.signs)
    is_aligned = group.is_aligned or (not group.signs and not kept and any(t.text == "&" for t in piece.before))
    return _Piece((*group.tokens, *kept, *piece.tokens), signs, group.before, is_aligned)


def _statement(group: _Piece, first: bool) -> Statement:
    """The group cut into members at its signs. A remark in brackets loses them, and counts as a "for" clause.

    `first` says that it opens the display, where a bracket is no remark.
    """
    if not first and not group.signs and _is_bracketed(group) and _is_remark(group):
        inside = _pieces(group.tokens[1:-1])
        if inside:
            whole = inside[0]
            for piece in inside[1:]:
                whole = _joined(whole, piece)
            return replace(_statement(whole, first), connective="words", words=_words(whole.before) or "for")
    members = []
    for start, end in zip((-1, *group.signs), (*group.signs, len(group.tokens)), strict=True):
        tokens = group.tokens[start + 1 : end]
        while tokens and tokens[0].text in FILLERS:
            tokens = tokens[1:]
        # An empty member, as before the sign of `= b`, gets an empty span beside its sign.
        edge = group.tokens[end].span.start if start < 0 and not tokens else group.tokens[start].span.end
        span = Span(min(t.span.start for t in tokens), max(t.span.end for t in tokens)) if tokens else Span(edge, edge)
        members.append(Member(tokens, span))
    signs = tuple(group.tokens[position] for position in group.signs)
    return Statement(tuple(members), signs, _connective(group.before, first), _words(group.before))


def _words(tokens: Sequence[Token]) -> str:
    words = ("for all" if t.text == r"\forall" else t.text for t in tokens if t.kind != "sign" or is_prose(t))
    return " ".join(words)


def _connective(before: Sequence[Token], first: bool) -> Connective:
    """What the separators before a statement amount to. An arrow outranks words, and words outrank layout."""
    between = {token.text for token in before}
    if between & _ARROWS:
        return "implies" if r"\implies" in between else "iff"
    if _words(before):
        return "words"
    if first:
        return "start"
    return "row" if r"\\" in between else "colon" if ":" in between else "comma"

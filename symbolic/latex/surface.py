"""Tokens into a tree of what the page shows: groups, fences, scripts, fractions and tables."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, pairwise, takewhile
from typing import TypeAlias

from eqcheck.symbolic.errors import Diagnostic, Span, Unreadable
from eqcheck.symbolic.latex.markup import DEEPEST_NESTING, too_deep
from eqcheck.symbolic.latex.statements import BINARY, CLOSING, OPENING, SIGNS
from eqcheck.symbolic.latex.tokens import Token

ACCENTS = frozenset(
    rf"\{name}"
    for name in ("hat", "bar", "tilde", "vec", "dot", "ddot", "dddot", "check", "breve", "underline", "mathring")
)
_ARGUMENTS = {r"\frac": 2, r"\binom": 2, r"\sqrt": 1} | dict.fromkeys(ACCENTS, 1)
_INFIX = {r"\over": r"\frac", r"\choose": r"\binom"}
_BARS = ("|", r"\|")
_NO_OPERAND = BINARY | SIGNS | {",", ";", r"\mid"}
_MOST_BAR_ATTEMPTS = 2000
"""Steps of the search for a pairing of bars, which could otherwise be exponential."""
_MOST_LONE_BARS = 60
"""How many choices of bars to leave unpaired are tried."""


@dataclass(frozen=True)
class Fenced:
    """Brackets, bars or braces around items. `opening` is "." where the author left it invisible."""

    opening: str
    closing: str
    items: Items
    span: Span


@dataclass(frozen=True)
class Command:
    r"""A fraction, binomial, root or accent. The degree of a root, as in `\sqrt[3]`, is its second argument."""

    name: str
    args: tuple[Items, ...]
    span: Span


@dataclass(frozen=True)
class Table:
    environment: str
    rows: tuple[tuple[Items, ...], ...]
    span: Span


@dataclass(frozen=True)
class Scripted:
    """Each prime is a superscript of its own, in the order written."""

    base: Item
    subscript: Items | None
    superscripts: tuple[Items, ...]
    span: Span


Item: TypeAlias = Token | Fenced | Command | Table | Scripted
Items: TypeAlias = tuple[Item, ...]


def text_of(item: Item | None) -> str:
    """The text of a token, and nothing for any other item."""
    return item.text if isinstance(item, Token) else ""


def font_of(item: Item) -> str:
    base = base_of(item)
    return base.font if isinstance(base, Token) else ""


def subscript_of(item: Item | None) -> Items:
    return item.subscript or () if isinstance(item, Scripted) else ()


def superscripts_of(item: Item | None) -> tuple[Items, ...]:
    return item.superscripts if isinstance(item, Scripted) else ()


def base_of(item: Item) -> Item:
    return item.base if isinstance(item, Scripted) else item


def span_of(items: Sequence[Item]) -> Span:
    return Span(min(item.span.start for item in items), max(item.span.end for item in items))


def split_at(items: Sequence[Item], *separators: str) -> list[Items]:
    """The runs of items between the separators. As with `str.split`, a run may be empty."""
    parts: list[list[Item]] = [[]]
    for item in items:
        if text_of(item) in separators:
            parts.append([])
        else:
            parts[-1].append(item)
    return [tuple(part) for part in parts]


def contents_of(item: Item) -> Sequence[Items]:
    """The runs of items inside a fence, a command or a table. A scripted item's parts each have a role of their own."""
    match item:
        case Fenced():
            return (item.items,)
        case Command():
            return item.args
        case Table():
            return [cell for row in item.rows for cell in row]
        case _:
            return ()


def descendants(items: Sequence[Item]) -> Iterator[Item]:
    """Each item, and after it all that stands inside it and in its scripts."""
    for item in items:
        yield item
        if isinstance(item, Scripted):
            yield from descendants([item.base, *(item.subscript or ()), *chain(*item.superscripts)])
        elif not isinstance(item, Token):
            yield from descendants(list(chain(*contents_of(item))))


def parse(tokens: Sequence[Token], source: str) -> Items:
    """The surface tree of the tokens. Raises `Unreadable` at a bracket that does not match."""
    parser = _Parser(_without_sizing(tokens), source)
    items = parser.sequence(0)
    if (extra := parser.peek()) is not None:
        raise parser.error(f"this {extra.text} closes nothing", extra.span)
    return items


def _without_sizing(tokens: Sequence[Token]) -> list[Token]:
    r"""The tokens without `\left` and `\right`, and without the invisible brackets that mean nothing.

    A pair that says more than its brackets do, such as two bars or the brace of cases, gets the fonts "opens" and
    "closes".
    """
    kept: list[Token] = []
    lefts: list[int] = []
    stream = iter(tokens)
    for token in stream:
        if token.text not in (r"\left", r"\right"):
            kept.append(token)
            continue
        bracket = next(stream, token._replace(text="."))
        text = bracket.text
        kept.append(Token(text, "sign", Span(token.span.start, bracket.span.end), "sized", token.spaced))
        if token.text == r"\left":
            lefts.append(len(kept) - 1)
        elif lefts:
            left = lefts.pop()
            pair = kept[left].text, text
            is_cases = pair == (r"\{", ".") and kept[left + 1].text.startswith(r"\begin{")
            is_evaluation = pair == (".", "|") and left < len(kept) - 2  # around nothing, it is only a tall bar
            if is_cases or is_evaluation or pair in (("|", "|"), (r"\|", r"\|")):
                kept[left], kept[-1] = kept[left]._replace(font="opens"), kept[-1]._replace(font="closes")
    return [token for token in kept if not (token.text == "." and token.font == "sized")]


class _Parser:
    """A recursive descent over brackets. Within each row of items, bars are paired and then scripts attached."""

    def __init__(self, tokens: Sequence[Token], source: str) -> None:
        self.tokens, self.source, self.position = tokens, source, 0

    def peek(self) -> Token | None:
        return self.tokens[self.position] if self.position < len(self.tokens) else None

    def error(self, message: str, span: Span) -> Unreadable:
        return Unreadable(Diagnostic(message, span, source=self.source))

    def sequence(self, depth: int, in_table: bool = False) -> Items:
        """The items up to a closing bracket, or in a table up to the end of the cell."""
        items: list[Item] = []
        while (token := self.peek()) is not None and not _closes(token):
            if in_table and token.text in ("&", r"\\"):
                break
            self.position += 1
            if token.text in ("^", "_"):
                items.append(Command(token.text, (self._argument(token, depth),), self._since(token)))
            elif token.text not in ("&", r"\\", r"\quad"):
                item = self._item(token, depth)
                items.extend(_unwrapped(item, token.kind == "soft"))
        for position, item in enumerate(items):
            if text_of(item) in _INFIX:
                halves = self._finish(items[:position]), self._finish(items[position + 1 :])
                return (Command(_INFIX[text_of(item)], halves, span_of(items)),)
        return self._finish(items)

    def _finish(self, items: list[Item]) -> Items:
        paired = self._pair_bars(items) if any(text_of(item) in _BARS for item in items) else items
        return self._attach_scripts(paired)

    def _since(self, token: Token) -> Span:
        return Span(token.span.start, max(token.span.end, self.tokens[self.position - 1].span.end))

    def _item(self, token: Token, depth: int) -> Item:
        """The item that starts with this token, which has been taken: a fence, a table, a command or itself."""
        if depth > DEEPEST_NESTING:
            raise too_deep(token.span, self.source)
        if token.text in OPENING or token.font == "opens":
            items = self.sequence(depth + 1)
            closing = self.peek()
            if closing is None or not _matches(token, closing):
                raise self.error(f"this {token.text} is never closed", token.span)
            self.position += 1
            return Fenced(token.text, closing.text, items, self._since(token))
        if token.text.startswith(r"\begin{"):
            return self._table(token, depth)
        if token.text in _ARGUMENTS:
            has_degree = token.text == r"\sqrt" and text_of(self.peek()) == "["
            degree = self._argument(token, depth, "[") if has_degree else None
            args = tuple(self._argument(token, depth) for _ in range(_ARGUMENTS[token.text]))
            return Command(token.text, args if degree is None else (*args, degree), self._since(token))
        return token

    def _argument(self, command: Token, depth: int, opening: str = "{") -> Items:
        """The argument of a command or a script: a group without its braces, or one token.

        Where TeX would take less than the author evidently means, as in `x^12` and `e^(x)`, it raises `Unreadable`.
        `opening` is the bracket that is taken off: a square one for the degree of a root.
        """
        token = self.peek()
        if token is None or _closes(token) or token.text in ("^", "_", "&", r"\\"):
            raise self.error(f"{command.text} lacks its argument", command.span)
        self.position += 1
        item = self._item(token, depth + 1)
        is_bracket = isinstance(item, Fenced) and item.opening == "("
        digits = self._digits() if token.kind == "digit" or token.text == "-" else ()
        is_typed_root = self.source[command.span.start : command.span.end] in ("√", "∛", "∜")
        # As on the page of `√12` and of `A^-1`, nothing else can be meant.
        if (is_typed_root and (is_bracket or digits)) or (token.text == "-" and digits):
            self.position += len(digits)
            return (item, *digits)
        # The digits of `\frac12` are its two arguments.
        if is_bracket or (digits and _ARGUMENTS.get(command.text, 1) == 1):
            part = "the bracket itself" if is_bracket else "the first character"
            raise self.error(f"only {part} is the argument of {command.text}: add braces", span_of((item, *digits)))
        return item.items if isinstance(item, Fenced) and item.opening == opening else (item,)

    def _digits(self) -> tuple[Token, ...]:
        """The digits that follow without a space."""
        following = (self.tokens[place] for place in range(self.position, len(self.tokens)))
        return tuple(takewhile(lambda token: token.kind == "digit" and not token.spaced, following))

    def _table(self, begin: Token, depth: int) -> Table:
        """The rows and cells up to the end of the environment. Empty rows are dropped."""
        rows: list[list[Items]] = [[]]
        while True:
            rows[-1].append(self.sequence(depth + 1, in_table=True))
            token = self.peek()
            self.position += 1
            if token is not None and token.text == begin.text.replace("begin", "end", 1):
                kept = tuple(tuple(row) for row in rows if any(row))
                return Table(begin.text[len(r"\begin{") : -1], kept, self._since(begin))
            if token is None or token.text not in ("&", r"\\"):
                raise self.error(f"this {begin.text} is never closed", begin.span)
            if token.text == r"\\":
                rows.append([])

    def _pair_bars(self, items: list[Item]) -> list[Item]:
        r"""The items with plain bars paired into fences.

        If they do not all pair, one bar or two side by side become `\mid`, as in `p(y|x)` and `KL[P||Q]`.
        """
        bars = [position for position, item in enumerate(items) if text_of(item) in _BARS]
        pairs = [(bar, following) for bar, following in pairwise(bars) if following == bar + 1]
        # The choices of bars to leave unpaired, fewest first. All of them share one budget.
        leftovers = [(), *((bar,) for bar in bars), *pairs][:_MOST_LONE_BARS]
        budget = iter(range(_MOST_BAR_ATTEMPTS + 2 * len(bars)))
        for lone in leftovers:
            if (opens := _bar_roles(items, [bar for bar in bars if bar not in lone], budget)) is None:
                continue
            stack: list[list[Item]] = [[]]
            for position, item in enumerate(items):
                # Two lone bars make one sign, so the second is dropped.
                if position in lone[:1]:
                    stack[-1].append(Token(r"\mid", "sign", item.span))
                elif position not in opens and position not in lone:
                    stack[-1].append(item)
                elif opens.get(position):
                    stack.append([item])
                elif position in opens:
                    first, *inside = stack.pop()
                    span = Span(first.span.start, item.span.end)
                    stack[-1].append(Fenced(text_of(first), text_of(item), self._attach_scripts(inside), span))
                if len(stack) > DEEPEST_NESTING:
                    raise too_deep(item.span, self.source)
            return stack[0]
        raise self.error("these bars cannot be paired", Span(items[bars[0]].span.start, items[bars[-1]].span.end))

    def _attach_scripts(self, items: Sequence[Item]) -> Items:
        """The items with each script and prime attached to the item before it.

        A second subscript applies to the whole of what has the first.
        """
        kept: list[Item] = []
        for item in _with_slanted_fractions(items):
            is_script = isinstance(item, Command) and item.name in ("^", "_")
            if not is_script and (text_of(item) != "'" or not kept):
                kept.append(item)
                continue
            # `x^{}` has no script.
            if isinstance(item, Command) and not item.args[0]:
                continue
            # An empty group only carries a script, as in `a^*{}'`, unless it starts a name, as in `{}_2F_1`.
            is_sub = isinstance(item, Command) and item.name == "_"
            if len(kept) > 1 and _is_empty(kept[-1]) and not is_sub:
                kept.pop()
            # A script with no operand before it gets an empty group for its base.
            if not kept or (is_sub and text_of(kept[-1]) in BINARY):
                kept.append(Fenced("{", "}", (), Span(item.span.start, item.span.start)))
            last = kept.pop()
            old = last if isinstance(last, Scripted) else Scripted(last, None, (), last.span)
            script = _script_of(item) if isinstance(item, Command) else (item,)
            span = Span(min(old.span.start, item.span.start), max(old.span.end, item.span.end))
            if is_sub and old.subscript is not None:
                old = Scripted(Fenced("{", "}", (old,), old.span), None, (), old.span)
            scripts = (script, old.superscripts) if is_sub else (old.subscript, (*old.superscripts, script))
            kept.append(Scripted(old.base, *scripts, span))
        return tuple(item for item in kept if not _is_empty(item))


def _script_of(command: Command) -> Items:
    """`_{_{x = 0}}` only sets the subscript lower."""
    script = command.args[0]
    is_lowered = command.name == "_" and len(script) == 1 and _is_empty(base_of(script[0]))
    return subscript_of(script[0]) if is_lowered and not superscripts_of(script[0]) else script


def _with_slanted_fractions(items: Sequence[Item]) -> Sequence[Item]:
    r"""`{}^{a}/_{b}`, which is how macros imitate `\nicefrac`, as a fraction."""
    if not any(isinstance(item, Command) and item.name == "_" for item in items[2:]):
        return items
    kept: list[Item] = []
    for item in items:
        kept.append(item)
        if not isinstance(item, Command) or item.name != "_":
            continue
        # An empty group may stand between the slash and the subscript.
        slash = len(kept) - (3 if len(kept) > 2 and _is_empty(kept[-2]) else 2)
        if slash < 1 or not _is_slash(kept[slash]):
            continue
        above, has_carrier = kept[slash - 1], slash > 1 and _is_empty(kept[slash - 2])
        # In `x^a/_b` the superscript is a power of x.
        if isinstance(above, Command) and above.name == "^" and (has_carrier or slash == 1):
            start = slash - 2 if has_carrier else 0
            kept[start:] = [Command(r"\frac", (above.args[0], item.args[0]), span_of(kept[start:]))]
    return kept


def _is_slash(item: Item) -> bool:
    inside = item.items if isinstance(item, Fenced) and item.opening == "{" else (item,)
    return [text_of(each) for each in inside] == ["/"]


def _unwrapped(item: Item, soft: bool) -> Items:
    r"""The item without braces that group nothing: soft ones, and those around one name, as in `{\rm tr}`."""
    if not isinstance(item, Fenced) or item.opening != "{":
        return (item,)
    if len(item.items) == 1 and isinstance(only := item.items[0], Token) and only.kind in ("letter", "word"):
        return (only._replace(span=item.span, spaced=True),)
    return item.items if soft else (item,)


def _is_empty(item: Item) -> bool:
    return isinstance(item, Fenced) and item.opening == "{" and not item.items


def _closes(token: Token) -> bool:
    return token.text in CLOSING or token.font == "closes" or token.text.startswith(r"\end{")


def _matches(opening: Token, closing: Token) -> bool:
    if opening.font == "opens" or closing.font == "closes":
        return (opening.font, closing.font) == ("opens", "closes")
    # Round and square brackets may mix, in a half-open interval.
    partners = {"{": "}", "(": ")]", "[": ")]", r"\{": r"\}"}
    expected = partners.get(opening.text, opening.text.replace(r"\l", r"\r"))
    return closing.text == expected or (expected == ")]" and closing.text in (")", "]"))


def _bar_roles(items: Sequence[Item], bars: Sequence[int], budget: Iterator[int]) -> dict[int, bool] | None:
    """For each bar, whether it opens. None if they cannot be paired within the budget.

    It is a depth-first search, in which a bar after an operand closes if it can, and opens only if that fails.
    """
    # Each state has the number of bars done, those of them that are still open, and their roles.
    pending: list[tuple[int, tuple[str, ...], tuple[bool, ...]]] = [(0, (), ())]
    while pending and next(budget, None) is not None:
        done, opened, roles = pending.pop()
        if done == len(bars):
            if not opened:
                return dict(zip(bars, roles, strict=True))
            continue
        position = bars[done]
        bar = text_of(items[position])
        following = items[position + 1] if position + 1 < len(items) else None
        # A bar with a script, as in `|x|^2`, cannot open.
        carries_script = text_of(following) == "'" or (isinstance(following, Command) and following.name in "^_")
        if following is not None and not carries_script and len(opened) < len(bars) - done:
            pending.append((done + 1, (*opened, bar), (*roles, True)))
        # Nor can one close on nothing, as the second of `||x||` would.
        after_opener = done and bars[done - 1] == position - 1 and roles[-1]
        if opened and opened[-1] == bar and not after_opener and text_of(items[position - 1]) not in _NO_OPERAND:
            pending.append((done + 1, opened[:-1], (*roles, False)))
    return None

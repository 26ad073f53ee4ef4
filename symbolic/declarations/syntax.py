"""One line into declarations. Sizes, values and conditions stay surface items until a claim needs them."""

from __future__ import annotations

import difflib
import re
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import TypeAlias

from eqcheck.symbolic.errors import BadDeclaration, Diagnostic, Span, Unreadable
from eqcheck.symbolic.latex.markup import tokenize
from eqcheck.symbolic.latex.names import Spelling, plain_text, whole_name
from eqcheck.symbolic.latex.statements import DEFINING, OPERATORS, Statement, split
from eqcheck.symbolic.latex.surface import (
    Fenced,
    Item,
    Items,
    base_of,
    font_of,
    parse,
    span_of,
    split_at,
    subscript_of,
    superscripts_of,
    text_of,
)
from eqcheck.symbolic.tree.nodes import Kind


@dataclass(frozen=True)
class Index:
    """`i in 1..n` has two `ends`, `d in D` has one, and an index whose range follows from its use has none."""

    name: str
    ends: tuple[Items, ...]
    source: str


@dataclass(frozen=True)
class Typed:
    head: Spelling
    kind: Kind
    source: str
    sizes: tuple[Items, ...] = ()
    """None for a scalar, one for a vector, two for a matrix. An empty one follows from use."""
    interval: tuple[Items, ...] = ()
    indices: tuple[Index, ...] = ()
    closed: tuple[bool, bool] = (False, False)
    """Whether the interval's lower and upper end belong to it."""
    zero_is_open: bool = False
    r"""Authors differ on whether its set holds 0, as for `\mathbb{N}` and `\mathbb{R}_+`."""


@dataclass(frozen=True)
class Random:
    head: Spelling
    law: Items
    source: str
    indices: tuple[Index, ...] = ()


@dataclass(frozen=True)
class Related:
    """An assumption or, if the scope finds a new name on one side of "=", a definition."""

    left: Items
    sign: str
    right: Items
    source: str
    indices: tuple[Index, ...] = ()
    may_define: bool = True


Declaration: TypeAlias = Typed | Random | Related | Index

_ENTRY_KINDS = ("real", "positive", "nonnegative", "integer", "natural", "complex", "dimension")
_SQUARE_KINDS = ("symmetric", "spd", "psd", "diagonal", "orthogonal", "lower", "correlation")
_VECTOR_KINDS = ("simplex", "pattern", "patterns")
_ARGUMENTS = {"interval": 2, "vector": 1, "matrix": 2} | dict.fromkeys(_SQUARE_KINDS + _VECTOR_KINDS, 1)
_KIND = re.compile(r"\s*(?:(?P<entries>[A-Za-z]+)\s+)?(?P<word>[A-Za-z]+)\s*(?:\((?P<arguments>.*)\))?\s*", re.S)
_FOR = re.compile(r"\sfor\s+(?=\S+\s+(?:\\?in\b|∈))")
_INDEX = re.compile(r"\s*(?P<name>\S+)\s+(?:\\?in|∈)\s*(?P<first>\S.*?)(?:(?:\.{2,3}|…)(?P<last>.+))?", re.S)
_WHOLE = re.compile(r"-?\d{1,9}")
_NUMBER_SETS = {"R": Kind.REAL, "C": Kind.COMPLEX, "Z": Kind.INTEGER, "N": Kind.NATURAL}
_SIGNED_SETS = dict.fromkeys(("+", "++", ">0", "+*"), Kind.POSITIVE) | dict.fromkeys((r"\ge0", "0+"), Kind.NONNEGATIVE)
_MARKED_NATURALS = _SIGNED_SETS | {"0": Kind.NONNEGATIVE, "*": Kind.POSITIVE}


def bad(message: str, source: str, span: Span | None = None, help: str = "") -> BadDeclaration:
    shown = " ".join(source.split())
    shown = shown if len(shown) <= 80 else shown[:77] + "..."
    return BadDeclaration(Diagnostic(f"in the declaration `{shown}`: {message}", span, help=help, source=source))


def as_bad(diagnostic: Diagnostic, source: str) -> BadDeclaration:
    shapes = "".join(f", {note.text}" for note in diagnostic.notes)
    return bad(diagnostic.message + shapes, source, diagnostic.span, diagnostic.help)


@lru_cache(maxsize=8192)
def parse_declaration(line: str) -> tuple[Declaration, ...]:
    try:
        suffix = _FOR.search(line)
        end = suffix.start() if suffix else len(line)
        indices = _indices(line, suffix.end()) if suffix else ()
        colons = [position for position in _outside_brackets(line, 0, end, ":") if "=" not in line[position - 1 :][:3]]
        if len(colons) > 1:
            raise bad("it has a second colon", line, Span(colons[1], colons[1] + 1), "write one declaration a line")
        if colons:
            found: list[Declaration] = list(_typed(line, colons[0], end))
        elif not suffix and re.fullmatch(r"\s*\S+\s+in\s.*", line):
            return _indices(line, 0)
        else:
            found = [each for statement in split(line[:end]) for each in declarations_in(statement, line)]
    except Unreadable as error:
        raise as_bad(error.diagnostic, line) from None
    if not found:
        raise bad("it is empty", line)
    # In `y_i \sim ..., i = 1, \dots, n` the range belongs to the family.
    owners = [each for each in found if not isinstance(each, Index)]
    indices += tuple(each for each in found if isinstance(each, Index))
    return tuple(replace(each, indices=indices) for each in owners) or indices


def _outside_brackets(line: str, start: int, end: int, character: str) -> list[int]:
    found, depth = [], 0
    for match in re.compile(r"\\[^{}]|.", re.S).finditer(line, start, end):
        depth += (match[0] in ("(", "[", "{")) - (match[0] in (")", "]", "}"))
        if not depth and match[0] == character:
            found.append(match.start())
    return found


def _items(line: str, start: int, end: int) -> Items:
    # The padding keeps offsets those of the whole line.
    return parse(tokenize(" " * start + line[start:end]), line)


def _heads(items: Items, source: str) -> list[Spelling]:
    heads = []
    for part in split_at(items, ","):
        if (head := whole_name(part)) is None:
            raise bad("this is not a name", source, span_of(part) if part else None)
        heads.append(head)
    return heads


def _indices(line: str, start: int) -> tuple[Index, ...]:
    commas = _outside_brackets(line, start, len(line), ",")
    indices = []
    for first, last in zip((start - 1, *commas), (*commas, len(line)), strict=True):
        if (match := _INDEX.fullmatch(line, first + 1, last)) is None:
            raise bad("this is not a range", line, Span(first + 1, last), "write it as `i in 1..n`")
        head = _heads(_items(line, *match.span("name")), line)[0]
        ends = tuple(_items(line, *match.span(group)) for group in ("first", "last") if match[group])
        if not all(ends):
            raise bad("this is not a range", line, Span(first + 1, last), "write it as `i in 1..n`")
        indices.append(Index(head.name, ends, line))
    return tuple(indices)


def _typed(line: str, colon: int, end: int) -> list[Typed]:
    match = _KIND.fullmatch(line, colon + 1, end)
    word = match["word"] if match else line[colon + 1 : end].strip()
    if match is None or (word not in _ARGUMENTS and word not in _ENTRY_KINDS):
        known = [*_ENTRY_KINDS, *_ARGUMENTS]
        near = difflib.get_close_matches(word.lower(), known, 1)
        advice = f"did you mean `{near[0]}`?" if near else f"the kinds are {', '.join(known)}"
        raise bad("this is not a kind", line, Span(colon + 1, end), advice)
    arguments = split_at(_items(line, *match.span("arguments")), ",") if match["arguments"] is not None else []
    if match["arguments"] is None and word != "interval":
        arguments = [()] * _ARGUMENTS.get(word, 0)
    elif len(arguments) != _ARGUMENTS.get(word, 0) or not all(arguments):
        count = ("no arguments", "one argument", "two arguments")[_ARGUMENTS.get(word, 0)]
        raise bad(f"`{word}` takes {count}", line, Span(*match.span("word")))
    entries = match["entries"]
    if entries and (entries not in _ENTRY_KINDS or word not in ("vector", "matrix")):
        raise bad(f"`{entries} {word}` is not a kind", line, Span(*match.span("entries")))
    kind = Kind(entries or ("real" if word in ("interval", "vector", "matrix") else word))
    sizes = () if word == "interval" else tuple(arguments * 2 if word in _SQUARE_KINDS else arguments)
    interval = tuple(arguments) if word == "interval" else ()
    return [Typed(head, kind, line, sizes, interval) for head in _heads(_items(line, 0, colon), line)]


def declarations_in(statement: Statement, source: str) -> list[Declaration]:
    r"""What a statement declares, as mathematics: `a, b > 0`, `x \in \mathbb{R}^n`, `i = 1, \dots, n`."""
    members = [parse(member.tokens, source) for member in statement.members]
    if not statement.signs or not all(members):
        advice = "write `name: kind`, a definition or a condition"
        raise bad("this declares nothing", source, statement.span, advice)
    found: list[Declaration] = []
    for left, sign, right in zip(members, statement.signs, members[1:], strict=False):
        if sign.text == r"\sim":
            found.extend(Random(head, right, source) for head in _heads(left, source))
        elif sign.text in ("=", r"\in") and (ends := enumerated(right)):
            found.extend(Index(head.name, ends, source) for head in _heads(left, source))
        elif sign.text == r"\in":
            found.extend(_member_of(head, right, source) for head in _heads(left, source))
        elif sign.text in OPERATORS and OPERATORS[sign.text] not in ("approx", "propto"):
            if sign.text in DEFINING and whole_name(right) and (sign.text == "=:" or not whole_name(left)):
                left, right = right, left
            lefts, rights = split_at(left, ","), split_at(right, ",")
            if len(rights) > 1 and sign.text == "=":
                raise bad("a name has one value", source, span_of(right))
            found.extend(Related(one, sign.text, other, source) for one in lefts for other in rights)
        else:
            raise bad(f"{sign.text} cannot declare anything", source, sign.span)
    return found


def enumerated(items: Items) -> tuple[Items, ...]:
    r"""The ends of `1, \dots, n` or of `\{0, 1, 2\}`, if the numbers written go up by one."""
    braced = len(items) == 1 and isinstance(items[0], Fenced) and items[0].opening == r"\{"
    parts = split_at(items[0].items if braced and isinstance(items[0], Fenced) else items, ",")
    texts = [plain_text(part) for part in parts]
    leading = texts[: texts.index(r"\dots")] if r"\dots" in texts else texts
    if len(parts) < 2 or not leading or not all(parts) or not _counts_up_to_last(texts[len(leading) + 1 :]):
        return ()
    if len(leading) > 1 or len(leading) == len(texts):
        if not all(map(_WHOLE.fullmatch, leading)):
            return ()
        if [int(text) - place for place, text in enumerate(leading)] != [int(leading[0])] * len(leading):
            return ()
    if _counts_down(texts[0], texts[-1]):
        return ()
    return parts[0], (_items(r"\infty", 0, 6) if texts[-1] == r"\dots" else parts[-1])


def _counts_down(first: str, last: str) -> bool:
    r"""As `5, \dots, 2` and `n, \dots, 1` do."""
    if _WHOLE.fullmatch(first) and _WHOLE.fullmatch(last):
        return int(first) > int(last)
    return last in ("0", "1") and not first.startswith("-")


def _counts_up_to_last(texts: list[str]) -> bool:
    """Whether what follows the dots has no gap: `n`, or `n-1, n`, or `9, 10`."""
    *earlier, last = texts or [""]
    is_number = _WHOLE.fullmatch(last)
    return earlier == [str(int(last) - gap) if is_number else f"{last}-{gap}" for gap in range(len(earlier), 0, -1)]


def number_set(items: Items) -> tuple[Kind, tuple[Items, ...]] | None:
    r"""The kind and the sizes of `\mathbb{R}^{m \times n}` and its kin."""
    base = base_of(items[0]) if len(items) == 1 else None
    if text_of(base) not in _NUMBER_SETS or font_of(items[0]) not in ("bb", "bold"):
        return None
    kind = _NUMBER_SETS[text_of(base)]
    sizes: tuple[Items, ...] = ()
    marks = ""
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
    is_bracket = len(items) == 1 and isinstance(items[0], Fenced) and items[0].opening in "(["
    ends = split_at(items[0].items, ",") if is_bracket and isinstance(items[0], Fenced) else []
    return tuple(ends) if len(ends) == 2 and all(ends) else ()


def _member_of(head: Spelling, items: Items, source: str) -> Typed | Index:
    if numbers := number_set(items):
        return Typed(head, numbers[0], source, numbers[1], zero_is_open=leaves_zero_open(items))
    if (ends := interval_ends(items)) and isinstance(bracket := items[0], Fenced):
        return Typed(head, Kind.REAL, source, interval=ends, closed=(bracket.opening == "[", bracket.closing == "]"))
    if whole_name(items) is None:
        raise bad("this set is not understood", source, span_of(items))
    return Index(head.name, (items,), source)

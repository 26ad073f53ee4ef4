"""One line into declarations. Sizes, values and conditions stay surface items until a claim needs them."""

from __future__ import annotations

import difflib
import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import TypeAlias

from eqcheck.symbolic.declarations.dependence import Stochastic, dependence_in
from eqcheck.symbolic.declarations.sets import (
    enumerated,
    interval_ends,
    items_of,
    leaves_zero_open,
    membership,
    power_of_a_set,
    widest_kind,
)
from eqcheck.symbolic.declarations.sets import number_set as number_set
from eqcheck.symbolic.errors import BadDeclaration, Diagnostic, Span, Unreadable
from eqcheck.symbolic.latex.markup import tokenize
from eqcheck.symbolic.latex.names import Spelling, plain_text, spelling, whole_name
from eqcheck.symbolic.latex.statements import DEFINING, OPERATORS, Statement, split
from eqcheck.symbolic.latex.surface import (
    Fenced,
    Item,
    Items,
    Scripted,
    base_of,
    descendants,
    parse,
    span_of,
    split_at,
    subscript_of,
    text_of,
)
from eqcheck.symbolic.latex.tokens import Token
from eqcheck.symbolic.tree.nodes import SQUARE, Kind


@dataclass(frozen=True)
class Index:
    """`i in 1..n` has two `ends`, `d in D` has one, and an index whose range follows from its use has none."""

    name: str
    ends: tuple[Items, ...]
    source: str


@dataclass(frozen=True)
class Typed:
    r"""A kind for a name, as in `A: spd(n)` or `x \in (0, 1]`."""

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
    variables: tuple[str, ...] = ()
    """What it is a function of, as in `K(t): spd(n)`."""


@dataclass(frozen=True)
class Random:
    r"""A named law for a name, as in `x \sim N(0, 1)`."""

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
    universal: tuple[str, ...] = ()
    """The names for all of whose values it holds."""
    guard: Items = ()
    """The condition on its indices under which it holds."""


@dataclass(frozen=True)
class CompoundAssumption:
    """An assumption that is no single relation: membership of a set, or alternatives."""

    items: Items
    source: str
    indices: tuple[Index, ...] = ()


@dataclass(frozen=True)
class Signature:
    """What is known of a function that has no definition."""

    head: Spelling
    source: str
    arguments: tuple[tuple[Items, ...], ...] = ()
    """The sizes of each."""
    value: Typed | None = None
    traits: frozenset[str] = frozenset()
    indices: tuple[Index, ...] = ()


@dataclass(frozen=True)
class Trend:
    """A name that goes to 0 or, if it `grows`, to infinity. Approximations are about that limit."""

    name: str
    grows: bool
    source: str
    indices: tuple[Index, ...] = ()


Declaration: TypeAlias = Stochastic | Typed | Random | Related | Index | CompoundAssumption | Signature | Trend

QUANTIFIERS = ("for all", "for every", "for any", "for each")
_LONGEST_QUOTE = 80
_CONDITIONAL_WORDS = ("if", "when", "whenever")
_GUARD_WORDS = ("for", *_CONDITIONAL_WORDS)
_LINKING_WORDS = ("", "and", "or", "where", "with", "such that", "as", *QUANTIFIERS, *_GUARD_WORDS)
_QUANTIFIED = re.compile(r"\s*(?:\\forall|∀)")
_PLAIN_WORD = re.compile(r"(?<=\s)(?:for(?: (?:all|every|any|each))?|or|and|if|when|where)(?=\s)")
_TEXT = re.compile(r"\\(?:text|mbox|mathrm)[a-z]*\{[^{}]*\s")
_SMOOTH = frozenset({"function", "smooth", "differentiable"})
_FUNCTION_WORDS = _SMOOTH | {"analytic", "convex", "concave", "increasing", "decreasing"}
_EITHER_SIGN = re.compile(r"\\pm[\d./]+")
_USUAL_RANGE = re.compile(r"(?:[01]\\le)?[ijkl,]+(?:\\le[dmnpKMNT])?|[ijkl,]+(?:\\ge[01]|>0)")
_UNIT_VECTOR = re.compile(r"\s*unit\s+vector\s*\((?P<size>.+)\)\s*")
_TRENDS = {(r"\rightarrow", "0"): False, (r"\ll", "1"): False, (r"\rightarrow", r"\infty"): True, (r"\gg", "1"): True}
_SETS_OF_KINDS = {
    Kind.POSITIVE: r"\mathbb{R}_{>0}",
    Kind.NONNEGATIVE: r"\mathbb{R}_{\ge 0}",
    Kind.INTEGER: r"\mathbb{Z}",
    Kind.NATURAL: r"\mathbb{N}_0",
    Kind.DIMENSION: r"\mathbb{Z}_{>0}",
}

_ENTRY_KINDS = ("real", "positive", "nonnegative", "integer", "natural", "complex", "dimension")
_SQUARE_KINDS = tuple(kind.value for kind in Kind if kind in SQUARE)
_VECTOR_KINDS = ("simplex", "sphere", "pattern", "patterns")
_ARGUMENTS = {"interval": 2, "vector": 1, "matrix": 2, "stiefel": 2} | dict.fromkeys(_SQUARE_KINDS + _VECTOR_KINDS, 1)
"""How many arguments each kind takes."""
_KIND = re.compile(r"\s*(?:(?P<entries>[A-Za-z]+)\s+)?(?P<word>[A-Za-z]+)\s*(?:\((?P<arguments>.*)\))?\s*", re.S)
_FOR = re.compile(r"\sfor\s+(?=\S+\s+(?:\\?in\b|∈))")
_INDEX = re.compile(r"\s*(?P<name>\S+)\s+(?:\\?in|∈)\s*(?P<first>\S.*?)(?:(?:\.{2,3}|…)(?P<last>.+))?", re.S)


def bad(message: str, source: str, span: Span | None = None, help: str = "") -> BadDeclaration:
    """The error for a declaration, which its message quotes."""
    shown = " ".join(source.split())
    shown = shown if len(shown) <= _LONGEST_QUOTE else shown[: _LONGEST_QUOTE - 3] + "..."
    return BadDeclaration(Diagnostic(f"in the declaration `{shown}`: {message}", span, help=help, source=source))


def as_bad(diagnostic: Diagnostic, source: str) -> BadDeclaration:
    shapes = "".join(f", {note.text}" for note in diagnostic.notes)
    return bad(diagnostic.message + shapes, source, diagnostic.span, diagnostic.help)


@lru_cache(maxsize=8192)
def parse_declaration(line: str) -> tuple[Declaration, ...]:
    """What one line declares. Raises `BadDeclaration`.

    The line is `names: kind`, a range such as `i in 1..n`, or mathematics such as `a, b > 0`. A suffix `for i in 1..n`
    makes a family of what comes before it.
    """
    try:
        suffix = _FOR.search(line)
        end = suffix.start() if suffix else len(line)
        indices = _indices(line, suffix.end()) if suffix else ()
        # The colons of `:=` and `=:` do not count.
        colons = [position for position in _outside_brackets(line, 0, end, ":") if "=" not in line[position - 1 :][:3]]
        if len(colons) > 1:
            raise bad("it has a second colon", line, Span(colons[1], colons[1] + 1), "write one declaration a line")
        if colons and not _QUANTIFIED.match(line):
            declared = _stochastic(line, colons[0], end) or _after_colon(line, colons[0], end)
        elif not suffix and re.fullmatch(r"\s*\S+\s+in\s.*", line):  # `i in 1..n`
            return _indices(line, 0)
        elif re.fullmatch(r"\s*\S+\s+in\s.*\.\..*", line[:end]):  # `z_i in 1..K for i in 1..n`
            declared = [
                _counting(_heads(items_of(each.name), line)[0], each.ends, line) for each in _indices(line[:end], 0)
            ]
        else:
            worded = _with_words_as_text(line[:end])
            # A plain `or` or `for all` is read as text, unless the line sets its words in `\text` itself.
            if worded != line[:end] and not _TEXT.search(line):
                return parse_declaration(worded + line[end:])
            declared = _in_mathematics(split(line[:end]), line)
    except Unreadable as error:
        raise as_bad(error.diagnostic, line) from None
    if not declared:
        raise bad("it is empty", line)
    # In `y_i \sim ..., i = 1, \dots, n` the range belongs to the family.
    owners = [each for each in declared if not isinstance(each, Index)]
    indices += tuple(each for each in declared if isinstance(each, Index))
    return tuple(replace(each, indices=each.indices + indices) for each in owners) or indices


def _with_words_as_text(line: str) -> str:
    """The line with each plain `or` or `for all` set as text, so that it is no product of letters."""
    return _PLAIN_WORD.sub(r"\\text{ \g<0> }", line)


def _in_mathematics(statements: Sequence[Statement], line: str) -> list[Declaration]:
    for statement in statements:
        if statement.connective in ("implies", "iff") or statement.words.lower() not in _LINKING_WORDS:
            message = "what joins this to the rest is not understood"
            raise bad(message, line, statement.span, "write one declaration a line")
    return declarations_of(statements, line, quantifies=True)


def _outside_brackets(line: str, start: int, end: int, character: str) -> list[int]:
    """The offsets at which the character stands outside all brackets and braces."""
    offsets, depth = [], 0
    for match in re.compile(r"\\[^{}]|.", re.S).finditer(line, start, end):
        if match[0] in ("(", "[", "{"):
            depth += 1
        elif match[0] in (")", "]", "}"):
            depth -= 1
        if not depth and match[0] == character:
            offsets.append(match.start())
    return offsets


def _items(line: str, start: int, end: int) -> Items:
    # The padding keeps offsets those of the whole line.
    return parse(tokenize(" " * start + line[start:end]), line)


def _heads(items: Items, source: str) -> list[Spelling]:
    """The names of a list with commas. Raises `BadDeclaration` if a part is no name."""
    heads = []
    for part in split_at(items, ","):
        if (head := whole_name(part)) is None:
            raise bad("this is not a name", source, span_of(part) if part else None)
        heads.append(head)
    return heads


def _before_conditions(left: Items, source: str) -> Items:
    r"""The `y` of `y \mid b \sim ...`. A law is given its parameters anyway, so the conditions must be mere names."""
    names, *conditions = split_at(left, r"\mid")
    for condition in conditions:
        _heads(condition, source)
    return names


def _indices(line: str, start: int) -> tuple[Index, ...]:
    """The ranges, such as `i in 1..n, d in D`, from `start` to the end of the line."""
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


def _after_colon(line: str, colon: int, end: int) -> list[Declaration]:
    """What `names: ...` declares: a function's traits or sets, a unit vector, or a kind."""
    named = split_at(_items(line, 0, colon), ",")
    words = frozenset(re.split(r"[\s,]+", line[colon + 1 : end].strip())) - {"and"}
    if words <= _FUNCTION_WORDS:
        return [Signature(head, line, traits=words - _SMOOTH) for part in named for head in _heads(part, line)]
    if re.search(r"\\(?:to|rightarrow|mapsto)\b|→", line[colon:end]):
        return [_mapping(head, _items(line, colon + 1, end), line) for part in named for head in _heads(part, line)]
    if unit := _UNIT_VECTOR.fullmatch(line, colon + 1, end):
        return [each for part in named for each in _unit_vector(part, unit["size"], line)]
    return [_typed(part, line, colon, end) for part in named]


def _mapping(head: Spelling, items: Items, line: str) -> Signature:
    r"""The signature that sets such as `\mathbb{R}^n \times \mathbb{R} \to \mathbb{R}^m` give a function."""
    *domains, image = split_at(items, r"\rightarrow", r"\mapsto")
    factors = split_at(domains[0], r"\times") if len(domains) == 1 else [()]
    arguments = [number_set(each) or (Kind.REAL, ()) for each in factors if number_set(each) or interval_ends(each)]
    if (value := number_set(image)) is None or len(arguments) < len(factors):
        raise bad("these sets are not understood", line, span_of(items), r"write `f: \mathbb{R}^n \to \mathbb{R}`")
    return Signature(head, line, tuple(sizes for _, sizes in arguments), Typed(head, value[0], line, value[1]))


def _unit_vector(name: Items, size: str, line: str) -> tuple[Declaration, ...]:
    """With an index, the name is that column of the identity, and without one any vector of length 1."""
    head = _heads(name, line)[0]
    written, index = line[slice(*span_of(name))], plain_text(head.subscript)
    if not index:
        return parse_declaration(f"{written}: sphere({size})")
    column = f"{written} = (I_{{{size}}})_{{:,{index}}}"
    return parse_declaration(column if index.isdigit() else f"{column} for {index} in 1..{size}")


def _stochastic(line: str, colon: int, end: int) -> list[Declaration]:
    """What `r: density` or `X: random`, perhaps with a kind after it, declares. Nothing for any other line."""
    word, _, kind = line[colon + 1 : end].strip().partition(" ")
    if word != "random" and (word, kind) != ("density", ""):
        return []
    _heads(names := _items(line, 0, colon), line)
    if word == "density":
        return [Stochastic("density", (names,), line)]
    # The word is overwritten in place, so that offsets stay those of the line.
    plain = line[:colon] + line[colon:].replace("random", "      " if kind else "real  ", 1)
    return [
        Stochastic("random", (names,), line),
        *(replace(each, source=line) for each in _after_colon(plain, colon, end)),
    ]


def _typed(name: Items, line: str, colon: int, end: int) -> Typed:
    """The kind after the colon, such as `positive vector(n)`, for one name. Sizes that are left out follow from use."""
    match = _KIND.fullmatch(line, colon + 1, end)
    word = match["word"] if match else line[colon + 1 : end].strip()
    if match is None or (word not in _ARGUMENTS and word not in _ENTRY_KINDS):
        known = [*_ENTRY_KINDS, *_ARGUMENTS]
        near = difflib.get_close_matches(word.lower(), known, 1)
        advice = f"did you mean `{near[0]}`?" if near else f"the kinds are {', '.join(known)}"
        raise bad("this is not a kind", line, Span(colon + 1, end), advice)
    arguments = split_at(_items(line, *match.span("arguments")), ",") if match["arguments"] is not None else []
    if match["arguments"] is None and word != "interval":  # `A: spd` leaves its size open.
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
    if len(name) > 1 and isinstance(bracket := name[-1], Fenced) and bracket.opening == "(":  # `K(t): spd(n)`
        variables = tuple(head.name for head in _heads(bracket.items, line))
        return Typed(_heads(name[:-1], line)[0], kind, line, sizes, interval, variables=variables)
    return Typed(_heads(name, line)[0], kind, line, sizes, interval)


def declarations_of(
    statements: Sequence[Statement], source: str, quantifies: bool = False, beside_a_claim: bool = False
) -> list[Declaration]:
    r"""What some statements declare together. With `quantifies`, a "for all" among them reaches the others.

    A condition on a relation's indices becomes its guard. Beside a claim, the `i \ne j` after a comma may concern the
    claim's indices too, and so also stays a condition of its own.
    """
    declared: list[Declaration] = []
    universal: list[str] = []
    for run in _with_quantifier_last(_runs(statements), source):
        first, words = run[0], run[0].words.lower()
        if declared and isinstance(last := declared[-1], Related) and _is_guard(last, run):
            guard = _alternatives(run, source).items
            guard = (*last.guard, Token("and", "word", first.span), *guard) if last.guard else guard
            declared[-1] = replace(last, guard=guard, may_define=False)
            if not beside_a_claim or words in (*_GUARD_WORDS, *QUANTIFIERS):
                continue
        elif declared and not beside_a_claim and words in _CONDITIONAL_WORDS and not _is_of_a_function(declared[-1]):
            advice = "define the name by cases, or declare the condition on a line of its own"
            raise bad("only members and entries can be declared under a condition", source, first.span, advice)
        if any(statement.words.lower() == "or" for statement in run[1:]):
            declared.append(_alternatives(run, source))
        elif words in QUANTIFIERS and quantifies:
            # The names are in the middle of `\forall 0 < x < 1`, and otherwise come first.
            named = split_at(parse(first.members[1 if len(first.signs) == 2 else 0].tokens, source), ",")
            universal += [head.name for head in map(whole_name, named) if head is not None]
            declared += [each for statement in run if statement.signs for each in declarations_in(statement, source)]
        else:
            declared += [each for statement in run for each in declarations_in(statement, source)]
    return [replace(each, universal=tuple(universal)) if isinstance(each, Related) else each for each in declared]


def _is_of_a_function(declared: Declaration) -> bool:
    """Whether it is like `f(x) = ...`, where a condition gives the support."""
    return isinstance(declared, Related) and len(declared.left) > 1 and isinstance(declared.left[-1], Fenced)


def _with_quantifier_last(runs: list[list[Statement]], source: str) -> list[list[Statement]]:
    r"""The runs of `\forall i \ne j: A_{ij} = 0` the other way round, since a guard follows its relation."""
    if len(runs) == 2 and runs[0][0].words.lower() in QUANTIFIERS and len(runs[1][-1].signs) == 1:
        relation = declarations_in(runs[1][-1], source)[-1]
        if isinstance(relation, Related) and _is_guard(relation, runs[0]):
            return runs[::-1]
    return runs


def _runs(statements: Sequence[Statement]) -> list[list[Statement]]:
    """The statements, in runs that "and" and "or" join."""
    runs: list[list[Statement]] = []
    for statement in statements:
        if runs and statement.words.lower() in ("and", "or"):
            runs[-1].append(statement)
        else:
            runs.append([statement])
    return runs


def _alternatives(run: Sequence[Statement], source: str) -> CompoundAssumption:
    """A run of statements as one condition, with its "and" and "or" among the items."""
    items: list[Item] = []
    for statement in run:
        if items:
            items.append(Token(statement.words.lower(), "word", statement.span))
        items += parse(statement.members[0].tokens, source)
        for sign, member in zip(statement.signs, statement.members[1:], strict=True):
            items += (sign, *parse(member.tokens, source))
    return CompoundAssumption(tuple(items), source)


def _is_guard(relation: Related, run: Sequence[Statement]) -> bool:
    r"""Whether the statements say for which of its indices the relation holds, as in `A_{ij} = 0, i > j`.

    After "for" or "if", any comparison of just its indices does. Otherwise it must restrict one of the usual letters,
    and do more than repeat its usual range. Only after "if" may it be an equation, or speak of members as in
    `x_i = 0` if `y_i > 0`.
    """
    subscripts = _subscripts(relation.left) or _subscripts(relation.right)
    tokens = [token for each in run for member in each.members for token in member.tokens]
    letters = {token.text for token in tokens if token.kind == "letter"}
    signs, words = [sign.text for each in run for sign in each.signs], run[0].words.lower()
    compares = all(each.signs for each in run) and all(sign in (*OPERATORS, r"\notin") for sign in signs)
    is_list = "=" in signs and any(token.text in (r"\dots", ",") for token in tokens)  # `i = 1, \dots, n` is a range.
    if not compares or is_list or not letters:
        return False
    if words in _GUARD_WORDS and letters <= subscripts:
        return True
    # It must name one of the relation's i, j, k and l, and no i or j that the relation lacks.
    if letters.isdisjoint(subscripts & set("ijkl")) or not letters & set("ij") <= subscripts:
        return False
    if "=" in signs or any(token.text in ("_", "^") for token in tokens):
        return words in _CONDITIONAL_WORDS
    written = (text for each in run for text in _in_turn(each))
    return not _USUAL_RANGE.fullmatch("".join(written))


def _subscripts(items: Items) -> set[str]:
    return {text_of(part) for item in descendants(items) for part in subscript_of(item)}


def _in_turn(statement: Statement) -> list[str]:
    """The texts of its tokens and signs, as they are written."""
    tokens = [*statement.signs, *(token for member in statement.members for token in member.tokens)]
    return [token.text for token in sorted(tokens, key=lambda token: token.span.start)]


def declarations_in(statement: Statement, source: str) -> list[Declaration]:
    r"""What a statement declares, as mathematics: `a, b > 0`, `x \in \mathbb{R}^n`, `i = 1, \dots, n`."""
    members = [parse(member.tokens, source) for member in statement.members]
    if dependence := dependence_in(members, [sign.text for sign in statement.signs], source):
        return [dependence]
    if not statement.signs or not all(members):
        advice = "write `name: kind`, a definition or a condition"
        raise bad("this declares nothing", source, statement.span, advice)
    declared: list[Declaration] = []
    for left, sign, right in zip(members, statement.signs, members[1:], strict=False):
        if sign.text == "=" and _EITHER_SIGN.fullmatch(plain_text(right)) and r"\mp" not in source:
            # `s = \pm 1` is `s \in \{\pm 1\}`: each name takes its own sign, unless a `\mp` ties them together.
            sign, right = sign._replace(text=r"\in"), (Fenced(r"\{", r"\}", right, span_of(right)),)
        if sign.text == r"\sim":
            declared.extend(Random(head, right, source) for head in _heads(_before_conditions(left, source), source))
        elif trend := _trend(left, sign.text, right, source):
            declared.extend(trend)
        elif sign.text == r"\notin" or (sign.text == r"\in" and not all(map(whole_name, split_at(left, ",")))):
            # `x + y \in S` is a condition, and gives no name a kind.
            declared.extend(CompoundAssumption((*part, sign, *right), source) for part in split_at(left, ",") if part)
        elif sign.text in ("=", r"\in") and (ends := enumerated(right)) and (sign.text != "=" or len(right) > 1):
            # `i = 1, \dots, n` is a range, but after `=` a bracket such as `[n]` is a value.
            declared.extend(_counting(head, ends, source) for head in _heads(left, source))
        elif sign.text == r"\in":
            declared.extend(each for part in split_at(left, ",") for each in _member_of(part, right, source))
        elif sign.text in OPERATORS and OPERATORS[sign.text] not in ("approx", "propto"):
            if sign.text in DEFINING and whole_name(right) and (sign.text == "=:" or not whole_name(left)):
                # In `a + b := c` and `a =: c`, the new name is c.
                left, right = right, left
            lefts, rights = split_at(left, ","), split_at(right, ",")
            if len(rights) > 1 and sign.text == "=":
                raise bad("a name has one value", source, span_of(right))
            declared.extend(Related(one, sign.text, other, source) for one in lefts for other in rights)
        else:
            raise bad(f"{sign.text} cannot declare anything", source, sign.span)
    return declared


def _counting(head: Spelling, ends: tuple[Items, ...], source: str) -> Index | Typed:
    """What a whole range declares: a letter is an index, but a member such as a label `z_i` is data."""
    if not any(map(spelling, (*head.subscript, *(head.label.items if head.label else ())))):
        return Index(head.name, ends, source)
    kind = {"1": Kind.DIMENSION, "0": Kind.NATURAL}.get(plain_text(ends[0]), Kind.INTEGER)
    return Typed(head, kind, source, interval=ends, closed=(True, True))


def _trend(left: Items, sign: str, right: Items, source: str) -> list[Trend]:
    r"""The limits that `h \to 0`, `|x| \ll 1` and `n \to \infty` declare. Nothing for any other relation."""
    grows = _TRENDS.get((sign, plain_text(right).replace("+", "").rstrip("^")))
    if grows is None:
        return []
    if len(left) == 1 and isinstance(bars := base_of(left[0]), Fenced) and bars.opening in ("|", r"\|"):
        left = bars.items
    return [Trend(head.name, grows, source) for head in _heads(left, source)]


def _member_of(name: Items, items: Items, source: str) -> list[Declaration]:
    r"""What `x \in S` declares: a kind, with a condition if no kind is just S, or an index if S is a name."""
    head = _heads(name, source)[0]
    if numbers := number_set(items):
        return [Typed(head, numbers[0], source, numbers[1], zero_is_open=leaves_zero_open(items))]
    if (ends := interval_ends(items)) and isinstance(bracket := items[0], Fenced):
        return [Typed(head, Kind.REAL, source, interval=ends, closed=(bracket.opening == "[", bracket.closing == "]"))]
    items, sizes = power_of_a_set(items) or (items, ())
    if kind := widest_kind(items):
        if sizes:
            whole = Fenced("(", ")", name, span_of(name))
            name = (Scripted(whole, items_of("ij"[: len(sizes)]), (), whole.span),)
        return [Typed(head, kind, source, sizes), CompoundAssumption(membership(name, items), source)]
    if whole_name(items) is None:
        raise bad("this set is not understood", source, span_of(items))
    return [Index(head.name, (items,), source)]


def as_conditions(typed: Typed) -> list[CompoundAssumption]:
    """What a scalar's kind says, for a name that is more than a variable of that kind."""
    name = items_of(typed.head.name)
    within = [items_of(_SETS_OF_KINDS[typed.kind])] if typed.kind in _SETS_OF_KINDS else []
    if typed.interval:
        opening, closing = "[" if typed.closed[0] else "(", "]" if typed.closed[1] else ")"
        within.append(
            (Fenced(opening, closing, (*typed.interval[0], *items_of(","), *typed.interval[1]), name[0].span),)
        )
    return [CompoundAssumption(membership(name, each), typed.source, typed.indices) for each in within]

"""Left sides: a name that could be defined, a function or density, or an expression that could only be claimed."""

from __future__ import annotations

import enum
from functools import lru_cache
from typing import NamedTuple

from eqcheck.documents.context.mentions import (
    DENSITY_LETTERS,
    EXPECTATIONS,
    INDEX_LETTERS,
    REMEMBERED,
    Mention,
    Name,
    call_text,
    is_transpose,
    items_of,
    mentions,
    name_of,
    names_in,
    names_outside_densities,
)
from eqcheck.symbolic.distributions import spelled as distributions_spelled
from eqcheck.symbolic.functions import FUNCTIONS
from eqcheck.symbolic.latex.names import plain_text, run_together, spelling
from eqcheck.symbolic.latex.surface import Fenced, Items, Table, descendants, span_of, split_at, text_of

_FUNCTION_WORDS = frozenset(word for row in FUNCTIONS.values() for word in row.spellings if len(word) > 1)
_OPERATIONS = frozenset({r"\partial", r"\nabla", r"\int", r"\iint", r"\lim", r"\langle"})
_IDENTITIES = frozenset({"I", r"\mathbf{I}"})
_CONSTANTS = frozenset({*_IDENTITIES, "d", "e", r"\pi", *INDEX_LETTERS})
_SHORTEST_BARE_WORD = 3


class Form(enum.Enum):
    NAME = enum.auto()
    FUNCTION = enum.auto()
    DENSITY = enum.auto()
    IMPLICIT = enum.auto()
    r"""`A^{-1}`, `A^T` or `\log p(x)`, which define the name in them if it is new."""
    BLOCKS = enum.auto()
    """A matrix of names."""
    EXPRESSION = enum.auto()


class Head(NamedTuple):
    form: Form
    name: Name | None = None
    template: str = ""
    """The definition that a value for this left side amounts to, with `@` for the value."""
    variables: tuple[str, ...] = ()
    """The arguments of a function, or those of a density before its bar."""
    squared: bool = False


_EXPRESSION = Head(Form.EXPRESSION)


@lru_cache(maxsize=REMEMBERED)
def head_of(text: str) -> Head:
    items = items_of(text)
    if not items:
        return _EXPRESSION
    template = f"{text} = @"
    if text_of(items[0]) in (r"\log", r"\ln") and len(items) > 1:
        inside = text[slice(*span_of(items[1:]))]
        inner = head_of(inside)
        is_density = inner.form is Form.DENSITY
        return inner._replace(form=Form.IMPLICIT, template=rf"{inside} = \exp(@)") if is_density else _EXPRESSION
    if _is_matrix_of_names(items):
        return Head(Form.BLOCKS)
    call = items[-1] if len(items) > 1 and call_text(items[-1]) else None
    letters = items[:-1] if call else items
    whole = letters[0] if len(letters) == 1 else run_together(letters[:-1], letters[-1])
    spelled = spelling(whole) if whole and (len(letters) == 1 or call or len(letters) >= _SHORTEST_BARE_WORD) else None
    if text_of(letters[0]) == r"\Pr" and call:
        return Head(Form.DENSITY, Name(r"\mathrm{Pr}", arguments=call_text(call)), template)
    if spelled is None or (len(letters) > 1 and not plain_text(letters)[:2].isupper()):
        return _EXPRESSION
    name, powers = name_of(spelled), [plain_text(script) for script in spelled.superscripts]
    if isinstance(call, Fenced):
        return _EXPRESSION if powers else _call(name, call, text, template)
    if powers in ([], ["2"]):
        return Head(Form.NAME, name, template, squared=bool(powers))
    if powers == ["-1"] or (len(powers) == 1 and is_transpose(powers[0])):
        power = "-1" if powers == ["-1"] else r"\top"
        return Head(Form.IMPLICIT, name, rf"{name} = \left(@\right)^{{{power}}}")
    return _EXPRESSION


def _call(name: Name, call: Fenced, text: str, template: str) -> Head:
    if is_built_in(name) or (distributions_spelled(word_of(name)) and len(split_at(call.items, ";", r"\mid")) > 1 and
                             len(name.base) > 1):  # fmt: skip
        return _EXPRESSION
    before_bar = split_at(call.items, r"\mid", r"\|", ";")[0]
    variables = tuple(text[slice(*span_of(part))] for part in split_at(before_bar, ",") if _is_one_name(part))
    has_bar = any(text_of(item) in (r"\mid", r"\|") for item in call.items)
    if has_bar or name.base in DENSITY_LETTERS:
        of_laws = any(mention.call and distributions_spelled(word_of(mention.name)) for mention in mentions(text)[1:])
        return (
            _EXPRESSION
            if of_laws
            else Head(Form.DENSITY, name._replace(arguments=call_text(call)), template, variables)
        )
    arguments = split_at(call.items, ",", ";")
    are_names = all(map(_is_one_name, arguments)) and len({plain_text(part) for part in arguments}) == len(arguments)
    return Head(Form.FUNCTION, name, template, variables) if are_names else _EXPRESSION


def _is_one_name(items: Items) -> bool:
    spelled = spelling(items[0]) if len(items) == 1 else None
    return spelled is not None and [plain_text(script) for script in spelled.superscripts] in ([], ["2"], ["'"])


def _is_matrix_of_names(items: Items) -> bool:
    while len(items) == 1 and isinstance(items[0], Fenced) and items[0].opening in "([{":
        items = items[0].items
    if len(items) != 1 or not isinstance(items[0], Table) or items[0].environment == "vmatrix":
        return False
    return all(len(cell) == 1 and spelling(cell[0]) is not None for row in items[0].rows for cell in row)


def ignores_arguments(head: Head, value: str) -> bool:
    """Whether a function's value has none of its arguments."""
    arguments = names_in(", ".join(head.variables))
    return (
        head.form is Form.FUNCTION
        and bool(arguments)
        and not any(name.letter == argument.letter for name in names_outside_densities(value) for argument in arguments)
    )


def word_of(name: Name) -> str:
    return name.base.removeprefix(r"\mathrm{").removesuffix("}") if name.base.startswith(r"\mathrm{") else name.base


def is_built_in(name: Name) -> bool:
    """Whether it spells an operator that texts use without defining it. `B` is often the author's own."""
    return (
        name.base in EXPECTATIONS
        or name.base == r"\Gamma"
        or (word_of(name) != name.base and word_of(name) in _FUNCTION_WORDS)
    )


def is_constant(name: Name) -> bool:
    r"""`e`, `\pi`, or an identity matrix of any size."""
    return name.base in _IDENTITIES or name in (Name("e"), Name(r"\pi"))


def is_quantity(mention: Mention) -> bool:
    """Whether it stands for a value that someone could declare, and is no index, constant or operator."""
    return not mention.is_index and mention.name.base not in _CONSTANTS and not is_built_in(mention.name)


@lru_cache(maxsize=REMEMBERED)
def is_evaluation(text: str) -> bool:
    """Whether the formula asks for something to be worked out: a derivative, integral, limit, moment or value."""
    found = mentions(text)
    if any(mention.call and is_built_in(mention.name) for mention in found[:1]):
        return True
    if sum(mention.name == Name("d") for mention in found) > 1 and r"\frac" in text:
        return True
    return any(
        (item.opening if isinstance(item, Fenced) else text_of(item)) in _OPERATIONS
        for item in descendants(items_of(text) or ())
    )

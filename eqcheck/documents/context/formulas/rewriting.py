r"""Substitution of one side of an equation for the other, by spelling.

An equation gives rules for the terms at hand. `P_t = A P_{t-1}` gives one for `P_{t+1}`, `f(x) = x^2` one for
`f(a + b)`, and `\Sigma^{-1} = A + B` one for `\Sigma`.
"""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping, Sequence
from functools import lru_cache
from typing import NamedTuple

from eqcheck.documents.context.formulas.copies import printed_tokens
from eqcheck.documents.context.formulas.names import Name
from eqcheck.documents.context.formulas.parser import REMEMBERED, respelled
from eqcheck.documents.context.formulas.terms import (
    NAMED,
    OPERATORS,
    Form,
    TextTerm,
    added,
    product_of,
    rewritten,
    sum_of,
)
from eqcheck.symbolic.errors import Unreadable
from eqcheck.symbolic.latex.markup import tokenize

_RUNNING = frozenset("ijklt")
"""Letters that stand for any index. The others of `_INDICES` may be labels, and give way to no number."""
_INDICES = _RUNNING | frozenset("mns")
_INDEX = re.compile(r"([a-z])?([+-]?\d+)?")
_SPARE_INDICES = "rsuvwh"
_BEFORE_A_SLOT, _AFTER_A_SLOT = ("{", "(", ",", "=", ""), ("}", ")", ",", "")
"""The tokens around a whole subscript, argument or limit."""
_WORD = re.compile(r"(?<![_\\{A-Za-z])(?:[A-Z][a-z]{4,}|log|tr(?=\())")
"""Italic words whose letters are no indices."""
_APPLIED = (Form.CALL, Form.DENSITY)
_INVERSES = {"^<-1>": "{(@)}^{-1}", "^<2>": r"\sqrt{@}", "T": r"{(@)}^\top", "log": r"\exp(@)"}
"""For each operation on a name, how to undo it. `@` stands for the operation's result."""


class RewriteRule(NamedTuple):
    pattern: TextTerm
    value: TextTerm


class Subject(NamedTuple):
    r"""What an equation gives a value to: for `\sigma^2 = ...`, `\sigma` with the template `\sqrt{@}`."""

    term: TextTerm
    template: str
    """Its value, with `@` for the equation's right side."""


class ShiftedIndex(NamedTuple):
    """`t - 1`, or a number, which has no letter."""

    letter: str
    offset: int

    def __str__(self) -> str:
        if not self.letter:
            return str(self.offset)
        return f"{self.letter}{self.offset:+}" if self.offset else self.letter


@lru_cache(maxsize=REMEMBERED)
def subject_of(left: TextTerm) -> Subject | None:
    """The name, call or density that a left side is, or is the inverse, square, transpose or logarithm of."""
    left = left.core
    if left.form in NAMED:
        return Subject(left, "@")
    if left.form not in (Form.POWER, Form.FUNCTION) or left.parts[0].core.form not in NAMED:
        return None
    operation = f"^<{left.parts[1].text.strip()}>" if left.head == "^" else left.head
    return Subject(left.parts[0].core, _INVERSES[operation]) if operation in _INVERSES else None


def rules_for(left: TextTerm, right: TextTerm, term: TextTerm) -> Iterator[RewriteRule]:
    """The rules that `left = right` gives for parts of the term. If it gives none, it is solved for its subject."""
    if left.bases.isdisjoint(term.bases):
        return
    direct = list(_instances(left.core, right, term))
    yield from direct
    if not direct and (subject := subject_of(left)) is not None and subject.term is not left.core:
        yield from _instances(subject.term, respelled(right, subject.template.replace("@", right.text)), term)


@lru_cache(maxsize=8 * REMEMBERED)
def applies(left: TextTerm, right: TextTerm, term: TextTerm) -> bool:
    """Whether `left = right` gives a rule for a part of the term, or defines a function that it differentiates."""
    return next(rules_for(left, right, term), None) is not None or (
        left.form is Form.CALL and is_differentiated(left, term)
    )


def is_differentiated(function: TextTerm, side: TextTerm) -> bool:
    r"""Whether the side differentiates the function before it puts an argument in: `f'(a)`, `\nabla f(a)`, `\nabla f`.

    Then the function's value cannot be substituted, and its definition must go to the reader instead.
    """
    name = function.name
    if name is None or name.base not in side.bases or not is_function_head(function):
        return False
    for term in side.walk():
        if term.form is Form.CALL and term.name == name and "'" in term.head.removeprefix(str(name)):
            return True  # `f'(a)`
        if term.form is Form.POWER and term.head == "'" and term.parts[0].name == name:
            return True  # `f'`
        if term.form is Form.DERIVATIVE:
            uses = [part for part in term.walk() if part.name == name]
            if not term.variables and any(use.form is Form.NAME for use in uses):
                return True  # `\nabla f`
            if any(use.form is Form.CALL and use.parts[0].free.isdisjoint(term.variables) for use in uses):
                return True  # `\nabla f(a)` or `\frac{d}{dx} f(a)`, but not `\frac{d}{dx} f(x)`
    return False


def _instances(left: TextTerm, right: TextTerm, term: TextTerm) -> Iterator[RewriteRule]:
    """Rules for `left` itself, for `left` at other indices or arguments, and for a function's name on its own."""
    if not (left.name.base in term.bases if left.name else left.bases <= term.bases):
        return
    if occurs(left, term):
        yield RewriteRule(left, right)
    for candidate in term.by_kind.get(left.name.base if left.name else left.form, ()):
        if left.form is Form.CALL and candidate.form is Form.NAME and candidate.name == left.name:
            # An error `e(k)` leaves `e^x` what it is, and `f \circ g` is no product of values.
            if not (left.name and left.name.is_constant) and not _is_composed(candidate, term):
                yield RewriteRule(candidate, right)
        elif _is_like(left, candidate) and (value := _value_at(left, right, candidate)) is not None:
            yield RewriteRule(candidate, value)


def _is_composed(function: TextTerm, term: TextTerm) -> bool:
    return any(r"\circ" in part.signs and function.key in (each.key for each in part.parts) for part in term.walk())


def _is_like(left: TextTerm, candidate: TextTerm) -> bool:
    """A quick test of whether the candidate may be `left` at other indices or arguments. `_value_at` decides."""
    if candidate.form is not left.form or candidate.key == left.key or len(candidate.parts) != len(left.parts):
        return False
    if left.name and candidate.name:
        return len(left.name.parts) == len(candidate.name.parts) and (
            left.form in _APPLIED or left.bases == candidate.bases
        )
    return left.bases == candidate.bases and len(left.keys) == len(candidate.keys)


@lru_cache(maxsize=REMEMBERED)
def _value_at(left: TextTerm, right: TextTerm, candidate: TextTerm) -> TextTerm | None:
    """The right side at the candidate's indices and arguments; None if it differs from `left` in anything else.

    From `f_t(x) = a_t x`, the candidate `f_{t+1}(2)` gets `a_{t+1} 2`. But `g(x^*) = x^*` says nothing of `g(y)`.
    """
    if shifts := _index_shifts(left, right, candidate):
        incoming = {Name(index.letter) for index in shifts.values()}
        if not incoming.isdisjoint(_bound_in(left) - {Name(letter) for letter in shifts}):
            return None  # An operator in `left` would capture the new index.
        left = respelled(left, _reindexed(left.text, shifts))
        if left.head != candidate.head or (left.form not in _APPLIED and left.key != candidate.key):
            return None
        right = _without_capture(right, incoming)
        if not incoming.isdisjoint(_bound_in(right) - {Name(letter) for letter in shifts}):
            return None  # Only sums get fresh letters, so an integral over `t` would still capture a new `t`.
        right = respelled(right, _reindexed(right.text, shifts))
    if left.key == candidate.key:
        return right
    if left.form not in _APPLIED or left.head != candidate.head:
        return None
    parameters, arguments = arguments_of(left), arguments_of(candidate)
    if len(parameters) != len(arguments) or (left.form is Form.DENSITY and not _is_same_density(left, candidate)):
        return None
    values = {old.key: new for old, new in zip(parameters, arguments, strict=True) if old.key != new.key}
    # An argument that the value does not use may label a case, as in `L(m_1) = a + b`.
    if not values.keys() <= right.keys or not _has_parameters(left):
        return None
    if all(name.is_particular for parameter in parameters for name in parameter.names):
        return None
    return at_arguments(right, parameters, arguments)


def at_arguments(body: TextTerm, parameters: Sequence[TextTerm], arguments: Sequence[TextTerm]) -> TextTerm | None:
    """The body with all the arguments put in at once; None if spelling cannot do that and keep the meaning."""
    changes = [(old, new) for old, new in zip(parameters, arguments, strict=True) if old.key != new.key]
    values = {old.key: new for old, new in changes}
    body = _without_capture(body, {name for argument in values.values() for name in argument.names})
    in_parameters = {name for parameter in parameters for name in parameter.names}
    if any(_has_entries(old, body, in_parameters) or not _is_replaceable(old, new, body) for old, new in changes):
        return None
    return rewritten(body, lambda part: values[part.key].in_place_of(part) if part.key in values else None)


def _has_entries(parameter: TextTerm, body: TextTerm, in_parameters: set[Name]) -> bool:
    r"""Whether the body has an `x_1`, an `x_i` or a `\bar{x}` that may be made from the parameter `x`.

    They are other points if they stand beside it, as in `x - x_1` and `k(x, x_i)`, or in one sum over an index.
    """
    name = parameter.name
    if name is None or name.parts:
        return False
    kin = {each for each in body.names - in_parameters if each.bare == name or each.base == rf"\bar{{{name.base}}}"}
    for term in body.walk() if kin else ():
        if term.form is Form.FOLD and name in term.free:
            kin -= term.names
        elif term.form in (Form.SUM, Form.LIST) and any(part.core.name == name for part in term.parts):
            kin -= {part.core.name for part in term.parts}
    # `x_0`, `x^*` and `x_{opt}` are points of their own too.
    return any((each.unlabelled == each and not each.is_particular) or each.unindexed == name for each in kin)


def _is_replaceable(parameter: TextTerm, argument: TextTerm, term: TextTerm) -> bool:
    """Whether the argument can take every place of the parameter in the term, without being bound there."""
    if term.key == parameter.key:
        return True
    if any(_holds_on_to(term, name) for name in parameter.names):
        return False
    if parameter.key in term.keys and not argument.free.isdisjoint(term.variables):
        return False
    return all(_is_replaceable(parameter, argument, part) for part in term.parts)


def _holds_on_to(term: TextTerm, name: Name) -> bool:
    r"""Whether the term has the name where no value can be put.

    Such are the `\sigma` beside a parameter `\sigma^2`, the `n` of `a_n`, and the `x` of `\int_0^x` or of a `dx`.
    """
    if term.form is Form.NAME and term.name == name:
        return True
    if term.name is not None:
        return not name.parts and name.base in printed_tokens(" ".join(_slots(term.name.unlabelled)))
    if term.form is Form.DERIVATIVE and term.parts and term.parts[-1].core.form in _APPLIED:
        return False  # `\nabla_x f(a)` is the gradient at `a`.
    if term.form in OPERATORS or term.form is Form.UNKNOWN:
        return name.glyph in (token.lstrip("\\") for token in printed_tokens(" ".join(map(str, term.gaps))))
    return False


def _bound_in(term: TextTerm) -> set[Name]:
    return {name for part in term.walk() for name in part.variables}


def changed_in(left: TextTerm, instance: TextTerm) -> list[Name]:
    """The parameters and index letters of a left side for which an instance of it has something else."""
    changed = []
    if left.form is instance.form is Form.CALL:
        pairs = zip(arguments_of(left), arguments_of(instance), strict=False)
        changed += [old.name for old, new in pairs if old.name and old.key != new.key]
    if left.name and instance.name:
        slots = zip(_slots(left.name), _slots(instance.name), strict=False)
        changed += [Name(index.letter) for old, new in slots if old != new and (index := _index(old)) and index.letter]
    return changed


def hidden_in(term: TextTerm, variable: Name, equations: Sequence[tuple[TextTerm, TextTerm]]) -> set[Name]:
    """The names and functions in the term behind which the variable stands, by the first equation for each.

    After `u = x^2` and `v = 2 u`, both hide `x`. A function that is defined hides its arguments.
    """
    values = {left.name: right for left, right in reversed(equations) if left.form is Form.NAME}
    values.pop(variable, None)
    hiding: set[Name | None] = {variable}
    while further := {name for name, value in values.items() if not hiding.isdisjoint(value.free)} - hiding:
        hiding |= further
    functions = {left.name for left, _ in equations if left.form is Form.CALL}
    calls = (part for part in term.walk() if part.form is Form.CALL and not hiding.isdisjoint(part.free))
    called = {call.name for call in calls if call.name in functions}
    return {name for name in term.free - {variable} if name in hiding or name in called}


def arguments_of(call: TextTerm) -> tuple[TextTerm, ...]:
    inside = call.parts[0]
    return inside.parts if inside.form is Form.LIST else (inside,)


def is_function_head(term: TextTerm) -> bool:
    r"""Whether it is a call whose arguments are distinct names, or squares such as `\sigma^2`."""
    return term.form is Form.CALL and _has_parameters(term)


def _is_same_density(defined: TextTerm, other: TextTerm) -> bool:
    r"""`p(y | \hat\theta)` and `p(y | 2 a)` are `p(y | \theta)` at other values, but `p(y | x)` is another density."""
    pairs = zip(arguments_of(defined), arguments_of(other), strict=True)
    names = ((old.core.name, new.core.name) for old, new in pairs)
    are_kin = all(
        old is None or new is None or (old.glyph, old.parts) == (new.glyph, new.parts[: len(old.parts)])
        for old, new in names
    )
    return are_kin and defined.parts[0].signs == other.parts[0].signs and "=" not in other.parts[0].signs


def _has_parameters(term: TextTerm) -> bool:
    """Whether each argument of a call is a different name, or something that can be solved for one."""
    subjects = [subject_of(argument) for argument in arguments_of(term)]
    names = {subject.term.name for subject in subjects if subject and subject.term.form is Form.NAME}
    return len(names) == len(subjects)


def _slots(name: Name) -> tuple[str, ...]:
    """Its subscripts, and the label of `x^{(t)}`."""
    return (*name.parts, *re.findall(r"\((.*)\)", name.marks))


@lru_cache(maxsize=4096)
def _index(text: str) -> ShiftedIndex | None:
    """A subscript such as `t`, `t+1` or `0` as an index, or None if it is anything else."""
    match = _INDEX.fullmatch(text)
    return ShiftedIndex(match[1] or "", int(match[2] or 0)) if match and text else None


@lru_cache(maxsize=REMEMBERED)
def _indices_in(term: TextTerm) -> frozenset[str]:
    """The index letters that the term depends on: in its subscripts, in the limits of its sums, or as names."""
    letters = {index.letter for name in term.names for slot in _slots(name) if (index := _index(slot))}
    limits = (limit for part in term.walk() if part.form is Form.FOLD for limit in part.parts[:-1])
    letters |= {name.base for limit in limits for name in limit.free if not name.parts}
    return frozenset(letters & _INDICES | ({name.base for name in term.free if not name.parts} & _RUNNING))


def _index_shifts(left: TextTerm, right: TextTerm, candidate: TextTerm) -> dict[str, ShiftedIndex]:
    """What to put for each index of `left` so that it becomes the candidate: `t+1` for `t`, from `x_{t-1}` to `x_t`.

    Only an index that the right side uses can vary. Any other may be a label.
    """
    used = _indices_in(right)
    shifts: dict[str, ShiftedIndex] = {}
    for part, counterpart in zip(left.walk(), candidate.walk(), strict=False):
        slots = zip(_slots(part.name), _slots(counterpart.name), strict=False) if part.name and counterpart.name else ()
        for old, new in ((_index(old), _index(new)) for old, new in slots if old != new):
            if old and new and old.letter and old.letter in used and (new.letter or old.letter in _RUNNING):
                shifts.setdefault(old.letter, ShiftedIndex(new.letter, new.offset - old.offset))
    return shifts


def _without_capture(value: TextTerm, incoming: set[Name]) -> TextTerm:
    """The value with fresh letters for those indices of its sums that also occur in the incoming names."""
    letters = {part for name in incoming for part in (name.base, *name.parts)}
    bound = {name.base for term in value.walk() if term.form is Form.FOLD for name in term.variables}
    taken = letters | {part for name in value.names for part in (name.base, *name.parts)}
    spare = (ShiftedIndex(letter, 0) for letter in _SPARE_INDICES if letter not in taken)
    renaming = dict(zip(sorted(bound & letters), spare, strict=False))
    return respelled(value, _reindexed(value.text, renaming)) if renaming else value


def _reindexed(text: str, shifts: Mapping[str, ShiftedIndex]) -> str:
    """The text with each letter of `shifts` replaced, and the arithmetic done: `x_{t-1}` at `t + 1` is `x_{t}`."""
    try:
        tokens = tokenize(text)
    except Unreadable:
        return text
    # The padding lets each token look one back and three ahead.
    spelled = ["", *(token.text for token in tokens), "", "", ""]
    words = [range(*word.span()) for word in _WORD.finditer(text)]
    pieces, done = [], 0
    for place, token in enumerate(tokens, 1):
        if token.text not in shifts or token.font or token.span.start < done:
            continue
        if any(token.span.start in word for word in words):
            continue
        index, last = shifts[token.text], place
        has_offset = re.fullmatch(r"[+-] \d [}),]?", " ".join(spelled[place + 1 : place + 4]))
        if spelled[place - 1] in _BEFORE_A_SLOT and has_offset:
            offset = int("".join(spelled[place + 1 : place + 3]))
            index, last = index._replace(offset=index.offset + offset), place + 2
        written = _bracketed_index(str(index), spelled[max(0, place - 3) : place], spelled[last + 1])
        pieces += [text[done : token.span.start], written]
        done = tokens[last - 1].span.end
    return "".join([*pieces, text[done:]])


def _bracketed_index(index: str, before: list[str], after: str) -> str:
    """An index such as `t+1`, with the brackets that it needs after up to three tokens and before another."""
    if index.isdigit() and before[-1].isdigit() and before[:-1] != ["_", "{"]:
        return f"{{({index})}}"  # `2 t` at 3 is not 23.
    if len(index) == 1 or (before[-1] in _BEFORE_A_SLOT and after in _AFTER_A_SLOT):
        return index
    if before[-1] in ("_", "^"):
        return f"{{{index}}}"
    if r"\frac" in before[-2:]:
        return f"{{({index})}}"
    is_second_subscript = before[:-1] == ["_", "{"] and before[-1] in _INDICES and after == "}"
    return f",{index}" if is_second_subscript else f"({index})"


def occurs(pattern: TextTerm, term: TextTerm) -> bool:
    """Whether the pattern is a part of the term, a run of its factors, or some of its summands."""
    if pattern.key in term.keys:
        return True
    if not (pattern.form is Form.SUM or pattern.is_plain_product):
        return False
    if not all(part.key in term.keys for part in pattern.parts):
        return False
    return any(_with_run(part, RewriteRule(pattern, pattern)) is not None for part in term.walk())


def scales_with(pattern: TextTerm, term: TextTerm) -> bool:
    r"""Whether a constant factor in the pattern changes the term by a constant only: not in `p + q`, or in `e^p`.

    A logarithm counts wherever it stands, since `\log p \propto ...` is written for "up to an added constant".
    """
    if term.key == pattern.key or pattern.key not in term.keys or term.head.startswith("log"):
        return True
    if term.form is Form.POWER:
        base, *exponent = term.parts
        return scales_with(pattern, base) and all(_is_only_in_logarithms(pattern, each) for each in exponent)
    if (term.form is Form.SUM and len(term.parts) > 1) or (term.form is Form.FUNCTION and term.head != "sqrt"):
        return _is_only_in_logarithms(pattern, term)
    return all(scales_with(pattern, part) for part in term.parts)


def _is_only_in_logarithms(pattern: TextTerm, term: TextTerm) -> bool:
    if term.key == pattern.key:
        return False
    return term.head.startswith("log") or all(_is_only_in_logarithms(pattern, part) for part in term.parts)


def substituted(term: TextTerm, rule: RewriteRule) -> TextTerm:
    """The term with the rule's value for its pattern, except as a bound variable or as the argument of a density."""
    pattern = rule.pattern

    def change(part: TextTerm) -> TextTerm | None:
        if part.key == pattern.key:
            return rule.value.in_place_of(part)
        if pattern.form is Form.NAME and (pattern.name in part.variables or _is_set_below(pattern, part)):
            return part
        if part.form is Form.DENSITY and set(part.parts[0].signs) <= {"", ",", ";", r"\mid", "="}:
            return part
        if part.form is pattern.form and (new := _with_run(part, rule)) is not None:
            return new
        return None if pattern.parts or pattern.key in part.keys else part

    return rewritten(term, change)


def _is_set_below(name: TextTerm, term: TextTerm) -> bool:
    r"""Whether the term's subscript binds the name, as in `\left. f \right|_{x = 0}` and `E_{x \sim q}`."""
    below = term.head.partition("_{")[2] if term.form in (Form.UNKNOWN, Form.MOMENT) else ""
    return below.replace(" ", "").startswith((f"{name.key}=", rf"{name.key}\sim"))


def _with_run(term: TextTerm, rule: RewriteRule) -> TextTerm | None:
    """The term with the rule's value for some of its summands, or for adjacent factors; None if these do not match.

    With `u` for `a + c`, `a + b + c` becomes `b + u`.
    """
    pattern = rule.pattern
    if term.form is pattern.form is Form.SUM:
        remaining = term.summands()
        for sign, _, wanted in pattern.summands():
            places = (k for k, each in enumerate(remaining) if each.sign == sign and each.term.key == wanted.key)
            if (place := next(places, None)) is None:
                return None
            del remaining[place]
        return sum_of([*remaining, added(rule.value.in_place_of(pattern))]).in_place_of(term)
    if term.is_plain_product and pattern.is_plain_product:
        factors, keys = term.factors(), [factor.key for factor in pattern.factors()]
        for start in range(len(factors) - len(keys) + 1):
            if [factor.key for factor in factors[start : start + len(keys)]] == keys:
                value = rule.value.in_place_of(pattern)
                return product_of([*factors[:start], value, *factors[start + len(keys) :]]).in_place_of(term)
    return None

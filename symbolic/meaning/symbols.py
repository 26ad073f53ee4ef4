"""A name as a factor. A declared name wins over every other reading, and an undeclared one gets a default."""

from __future__ import annotations

import re
from dataclasses import replace

from eqcheck.symbolic.declarations.scope import family_of, parts_of
from eqcheck.symbolic.doubts import Code, undeclared, undefined
from eqcheck.symbolic.errors import Span
from eqcheck.symbolic.latex.names import (
    Spelling,
    increment,
    plain_text,
    spelling,
)
from eqcheck.symbolic.latex.surface import Command, Fenced, Item, Items, Scripted, base_of, span_of, text_of
from eqcheck.symbolic.latex.tokens import Token
from eqcheck.symbolic.meaning import (
    callees,
    combine,
    constants,
    defaults,
    dependents,
    indices,
    lookup,
    scripts,
    terms,
)
from eqcheck.symbolic.meaning.reader import Cursor, Reader
from eqcheck.symbolic.tree.arrays import conjugate
from eqcheck.symbolic.tree.nodes import Expr, Kind

_MINUS_MARK = re.compile(r"\^(?:-(?!\s*[\d{])|\{\s*-\s*\})")
_ITERATION = re.compile(r"(?:[ijklmnrst]|\\ell|\\tau)(?:[-+]\d)?|[01]")
"""A superscript that may count the steps of an algorithm."""
_COUNTS_IN_T = re.compile(r"\^\{t\s*[-+]\s*\d|\\top|\^\{?T")
"""Otherwise `^t` is likelier a transpose."""
_WORD = re.compile(r"(?!.*(?:exp|log|ln|sin|cos|tan|det|tr$))[A-Z](?=.*[aeiou])[a-z]{3,}")
"""A capitalised word with a vowel, in which no function's name is hidden."""


def name_at(reader: Reader, cursor: Cursor) -> Expr | None:
    """Read the name at the cursor with its scripts, if one stands there.

    In order, it is a declared word, an increment or a capitalised word, a known letter, a product of declared letters,
    a constant, and last a name with a default.
    """
    for count, word in callees.runs(cursor):
        if (spelled := spelling(word)) and (value := lookup.known(reader, spelled, word.span)) is not None:
            cursor.take(count)
            return value
    start, item = cursor.position, cursor.items[cursor.position]
    if (spelled := _increment(reader, cursor) or _capitalised_word(reader, cursor)) is not None:
        span = cursor.since(start)
        return _meaning(reader, spelled, span)
    if (spelled := spelling(item)) is None or _is_accented_product(reader, item, spelled):
        return None
    cursor.take()
    # No bracket follows, which is evidence that it is no function.
    if not isinstance(base_of(cursor.peek() or item), Fenced) or cursor.peek() is None:
        reader.note_bare(spelled.name)
    if _has_sign_in_name(reader, spelled):
        spelled = spelled.with_first_superscript()
    spelled = _as_iterate(reader, spelled) or spelled
    # `x(0)` or `\dot{x}(0)`, where x depends on other variables.
    origin = dependents.without_dots(replace(spelled, superscripts=())).name
    if origin in reader.dependents and callees.bracket_of(cursor.peek(), "("):
        value = _meaning(reader, replace(spelled, superscripts=()), item.span)
        value = dependents.dependent_call(reader, cursor, value, origin)
        return scripts.raised(reader, value, spelled.superscripts, cursor.since(start))
    if (value := lookup.known(reader, spelled, item.span)) is not None:
        return value
    if (product := _declared_letters(reader, item)) is not None:
        return terms.expression(reader, product)
    return constants.constant(reader, spelled, item) or _undeclared(reader, spelled, item.span)


def _meaning(reader: Reader, spelled: Spelling, span: Span) -> Expr:
    return lookup.known(reader, spelled, span) or _undeclared(reader, spelled, span)


def _has_sign_in_name(reader: Reader, spelled: Spelling) -> bool:
    """Whether a superscript + or - is a part of the name.

    `P^-` and `x^+` mark values before and after an update, but `A^+` is also a pseudo-inverse, and `x^+` a positive
    part.
    """
    sign = plain_text(spelled.superscripts[0]) if spelled.superscripts else ""
    if sign not in ("+", "-") or spelled.base == "e":
        return False
    plain = replace(spelled, superscripts=())
    value = lookup.known(reader, plain, Span(0, 0))
    is_capital = combine.is_capital(spelled.name)
    # On a declared scalar it is the positive or negative part, unless it is an estimate such as `\hat{x}^-`.
    if value is not None and not reader.is_guessed(value) and reader.is_scalar(value):
        return bool(spelled.base.startswith(lookup.DERIVED))
    # A `^-` anywhere in the formula shows that the signs mark updates.
    if _MINUS_MARK.search(reader.source) or sign == "-" or spelled.base.startswith(lookup.DERIVED):
        return True
    if value is not None and not reader.is_guessed(value):
        return False  # the pseudo-inverse of a declared array
    options = "^+ as a pseudo-inverse", "^+ as part of a name"
    if not is_capital or reader.choose("^+", *options, rival=True):
        return True
    reader.doubts.append(undeclared(Code.NOTATION, spelled.name, "its ^+ may be part of a name"))
    return False


def _as_iterate(reader: Reader, spelled: Spelling) -> Spelling | None:
    """An undeclared vector's `x^{k+1}` respelled as `x^{(k+1)}`, since a vector has no powers. Else None.

    The iterate and its family are suggested to be vectors too.
    """
    if not spelled.superscripts or spelled.label or spelled.marks or reader.is_declared(spelled.name):
        return None
    script, *others = spelled.superscripts
    text = plain_text(script)
    if not _ITERATION.fullmatch(text) or lookup.is_known(reader, spelled):
        return None
    is_vector = reader.guess(spelled.name).form == "vector"
    if not is_vector and (not defaults.is_bold(spelled.name) or combine.is_capital(spelled.name)):
        return None
    if text == "t" and not _COUNTS_IN_T.search(reader.source):
        return None
    iterate = replace(spelled, label=Fenced("(", ")", (Fenced("{", "}", script, span_of(script)),), span_of(script)))
    slots = [indices.is_bound(reader, part) or plain_text(part) in ("i", "j", "k") for part in parts_of(iterate)]
    for name in (iterate.name, family_of(iterate, slots).name):
        reader.suggest(name, form="vector", firm=True)
    return replace(iterate, superscripts=tuple(others))


def _is_accented_product(reader: Reader, item: Item, spelled: Spelling) -> bool:
    r"""Whether an accent over several letters, as in `\overline{z w}`, acts on their product.

    It does if it holds a bound variable, or is a bar over a complex number. Otherwise the whole is one name.
    """
    accent = base_of(item)
    inside = accent.args[0] if isinstance(accent, Command) else ()
    names = [each for part in inside if (each := spelling(part))]
    if (len(names) < 2 and not any(each.superscripts for each in names)) or reader.is_declared(spelled.name):
        return False
    if terms.mentions(inside, reader.bound) and spelled.base == plain_text([accent], fonts=True):
        return True
    values = (lookup.known(reader, each, item.span) for each in names)
    return spelled.base.startswith(r"\bar") and any(value and reader.is_complex(value) for value in values)


def _increment(reader: Reader, cursor: Cursor) -> Spelling | None:
    r"""Take `\Delta t` from the cursor as one name, unless `\Delta` has a meaning of its own."""
    spelled = increment(cursor.items[cursor.position : cursor.position + 2])
    if spelled is None:
        return None
    reader.if_not_bare.add(r"\Delta")
    if not lookup.is_known(reader, spelled) and (reader.is_declared(r"\Delta") or reader.guess(r"\Delta").bare):
        return None
    cursor.take(2)
    return spelled


def _capitalised_word(reader: Reader, cursor: Cursor) -> Spelling | None:
    """Take a word such as `Wealth`, which nobody means as a product, from the cursor."""
    for count, word in callees.runs(cursor):
        text = text_of(base_of(word))
        if _WORD.fullmatch(text) and sum(map(reader.is_declared, set(text))) < 2:
            cursor.take(count)
            return spelling(word)
        break
    return None


def _declared_letters(reader: Reader, item: Item) -> Items | None:
    r"""The letters of `\mathrm{AB}` as separate items, if each is declared, so that it is a product."""
    word = base_of(item)
    if not isinstance(word, Token) or word.kind != "word" or not all(map(reader.is_declared, word.text)):
        return None
    *first, last = (word._replace(text=letter, kind="letter", spaced=True) for letter in word.text)
    return (*first, replace(item, base=last) if isinstance(item, Scripted) else last)


def _undeclared(reader: Reader, spelled: Spelling, span: Span) -> Expr:
    """The value of a name that no declaration has: a conjugate, a rate, a member of a new family, or a default.

    First it is decided whether a bracketed superscript is a power, and whether a prime belongs to the name.
    """
    if spelled.label is not None and len(spelled.label.items) > 1:
        spelled = spelled.without_label()  # `x^{(n+1)}` is a power
    elif spelled.label is not None and (
        base := lookup.known(reader, replace(spelled, label=None, superscripts=()), span)
    ):
        can_be_power = reader.is_scalar(base) and spelled.label.opening == "("
        if can_be_power and reader.choose(
            f"label {spelled.name}", f"{spelled.name} as a name", f"{spelled.name} as a power", rival=True
        ):
            return lookup.known(reader, spelled.without_label(), span) or base
    plain = replace(spelled, superscripts=())
    if spelled.superscripts and text_of(spelled.superscripts[0][0]) == "'":
        primed = spelled.with_first_superscript()
        # `lookup.known` has already taken a prime on a declared array, so what is declared here is a scalar.
        is_scalar = (base := lookup.known(reader, plain, span)) is not None and not reader.is_guessed(base)
        if is_scalar or reader.choose("primes", "primes as transposes", "primes as parts of names", rival=True):
            reader.doubts.append(undefined(primed.name, span))
            spelled = primed
    if (conjugate := _conjugate(reader, spelled, span)) is not None:
        return scripts.raised(reader, conjugate, spelled.superscripts, span)
    if dependents.dot_count(spelled):
        undotted = _meaning(reader, replace(dependents.without_dots(spelled), superscripts=()), span)
        return lookup.with_superscripts(reader, dependents.dotted(reader, spelled, undotted, span), spelled, span)
    reader.doubts.extend(lookup.other_senses(reader, spelled))
    parts = parts_of(spelled)
    if any(indices.is_bound(reader, part) for part in parts):
        # Under a sum over i, `x_{ij}` is a family in both i and j, but the 0 of `x_{i0}` is a part of the name.
        slots = [indices.is_bound(reader, part) or plain_text(part) in ("i", "j", "k") for part in parts]
        family = family_of(spelled, slots)
        value = defaults.member(reader, family, [part for part, slot in zip(parts, slots, strict=True) if slot])
    else:
        value = defaults.symbol(reader, spelled.name)
    return lookup.with_superscripts(reader, value, spelled, span)


def _conjugate(reader: Reader, spelled: Spelling, span: Span) -> Expr | None:
    """The conjugate, if the name is a complex one under a bar or with a star."""
    if spelled.marks == "*":
        plain = replace(spelled, marks="", superscripts=())
    elif spelled.base.startswith(r"\bar{"):
        plain = replace(spelled, base=spelled.base.removeprefix(r"\bar{")[:-1], superscripts=())
    else:
        return None
    value = lookup.known(reader, plain, span)
    if value is None and reader.guess(plain.name).kind is Kind.COMPLEX:
        value = defaults.symbol(reader, plain.name)
    if value is None or not reader.is_complex(value):
        return None
    if spelled.marks:
        return scripts.raised(reader, value, [(Token("*", "sign", span),)], span)
    return replace(conjugate(value), span=span)

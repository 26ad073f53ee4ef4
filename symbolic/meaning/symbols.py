"""What a name means. A declared name wins over every other reading, and an undeclared one gets a default."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

from eqcheck.symbolic.declarations.scope import Declared, FamilySpelling, family_of, parts_of, stem_of, wholes_of
from eqcheck.symbolic.doubts import Code, Doubt, undeclared, undefined
from eqcheck.symbolic.errors import Span, Unsupported
from eqcheck.symbolic.latex.names import (
    BOLD,
    SLOT,
    Spelling,
    bold_namesakes,
    capitalised,
    in_bold,
    increment,
    plain_text,
    run_together,
    spelling,
)
from eqcheck.symbolic.latex.surface import Command, Fenced, Item, Items, Scripted, base_of, span_of, text_of
from eqcheck.symbolic.latex.tokens import Token
from eqcheck.symbolic.meaning import (
    calls,
    combine,
    constants,
    declared,
    defaults,
    dependents,
    folds,
    indices,
    own_functions,
    scripts,
    terms,
)
from eqcheck.symbolic.meaning.reader import Cursor, Reader
from eqcheck.symbolic.problem import Variable
from eqcheck.symbolic.tree.arrays import conjugate
from eqcheck.symbolic.tree.nodes import HALF, ONE, SQUARE, Expr, Kind, Range, Symbol
from eqcheck.symbolic.tree.walk import map_children, substitute

LONGEST_NAME = 16
_INDICES = re.compile(r"[1-9],?[1-9]|(?:[ijk:,]|\\cdot|\\bullet)+")
_MINUS_MARK = re.compile(r"\^(?:-(?!\s*[\d{])|\{\s*-\s*\})")
_ITERATION = re.compile(r"(?:[ijklmnrst]|\\ell|\\tau)(?:[-+]\d)?|[01]")
_COUNTS_IN_T = re.compile(r"\^\{t\s*[-+]\s*\d|\\top|\^\{?T")
"""Otherwise `^t` is likelier a transpose."""
_WORD = re.compile(r"(?!.*(?:exp|log|ln|sin|cos|tan|det|tr$))[A-Z](?=.*[aeiou])[a-z]{3,}")
_DERIVED = (r"\bar", r"\hat", r"\tilde", r"\dot", r"\ddot")
"""Accents that mark a mean, an estimate or a rate of something else, which is then seldom a free variable."""


def runs(cursor: Cursor) -> Iterator[tuple[int, Item]]:
    """The unspaced letters ahead as one word, longest first, with how many items each takes."""
    ahead = cursor.items[cursor.position : cursor.position + LONGEST_NAME]
    if not isinstance(ahead[0], Token) or len(ahead[0].text) > 1 or ahead[0].kind != "letter":
        return
    words = []
    for count in range(2, len(ahead) + 1):
        if (word := run_together(ahead[: count - 1], ahead[count - 1])) is None:
            break
        words.append((count, word))
    yield from reversed(words)


def name_at(reader: Reader, cursor: Cursor) -> Expr | None:
    for count, word in runs(cursor):
        if (spelled := spelling(word)) and (value := known(reader, spelled, word.span)) is not None:
            cursor.take(count)
            return value
    start, item = cursor.position, cursor.items[cursor.position]
    if (spelled := _increment(reader, cursor) or _capitalised_word(reader, cursor)) is not None:
        span = cursor.since(start)
        return meaning(reader, spelled, span)
    if (spelled := spelling(item)) is None or _is_accented_product(reader, item, spelled):
        return None
    cursor.take()
    if not isinstance(base_of(cursor.peek() or item), Fenced) or cursor.peek() is None:
        reader.note_bare(spelled.name)
    if _has_sign_in_name(reader, spelled):
        spelled = spelled.with_first_superscript()
    spelled = _as_iterate(reader, spelled) or spelled
    origin = dependents.without_dots(replace(spelled, superscripts=())).name
    if origin in reader.dependents and calls.bracket_of(cursor.peek(), "("):
        value = meaning(reader, replace(spelled, superscripts=()), item.span)
        value = own_functions.dependent_call(reader, cursor, value, origin)
        return scripts.raised(reader, value, spelled.superscripts, cursor.since(start))
    if (value := known(reader, spelled, item.span)) is not None:
        return value
    if (product := _declared_letters(reader, item)) is not None:
        return terms.expression(reader, product)
    return constants.constant(reader, spelled, item) or _undeclared(reader, spelled, item.span)


def meaning(reader: Reader, spelled: Spelling, span: Span) -> Expr:
    return known(reader, spelled, span) or _undeclared(reader, spelled, span)


def _has_sign_in_name(reader: Reader, spelled: Spelling) -> bool:
    """`P^-` and `x^+` mark values before and after an update, but `A^+` is also a pseudo-inverse, and `x^+` a part."""
    sign = plain_text(spelled.superscripts[0]) if spelled.superscripts else ""
    if sign not in ("+", "-") or spelled.base == "e":
        return False
    plain = replace(spelled, superscripts=())
    value = known(reader, plain, Span(0, 0))
    is_capital = combine.is_capital(spelled.name)
    if value is not None and not reader.is_guessed(value) and reader.is_scalar(value):
        return bool(spelled.base.startswith(_DERIVED))
    if _MINUS_MARK.search(reader.source) or sign == "-" or spelled.base.startswith(_DERIVED):
        return True
    if value is not None and not reader.is_guessed(value):
        return False
    options = "^+ as a pseudo-inverse", "^+ as part of a name"
    if not is_capital or reader.choose("^+", *options, rival=True):
        return True
    reader.doubts.append(undeclared(Code.NOTATION, spelled.name, "its ^+ may be part of a name"))
    return False


def _as_iterate(reader: Reader, spelled: Spelling) -> Spelling | None:
    """A vector has no powers, so its `x^{k+1}` is `x^{(k+1)}`: another undeclared vector."""
    if not spelled.superscripts or spelled.label or spelled.marks or reader.is_declared(spelled.name):
        return None
    script, *others = spelled.superscripts
    text = plain_text(script)
    if not _ITERATION.fullmatch(text) or is_known(reader, spelled):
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
    r"""`\overline{z w}` is no name if it holds a complex number or a bound variable."""
    accent = base_of(item)
    inside = accent.args[0] if isinstance(accent, Command) else ()
    names = [each for part in inside if (each := spelling(part))]
    if (len(names) < 2 and not any(each.superscripts for each in names)) or reader.is_declared(spelled.name):
        return False
    if terms.mentions(inside, reader.bound) and spelled.base == plain_text([accent], fonts=True):
        return True
    values = (known(reader, each, item.span) for each in names)
    return spelled.base.startswith(r"\bar") and any(value and constants.is_complex(reader, value) for value in values)


def _increment(reader: Reader, cursor: Cursor) -> Spelling | None:
    r"""`\Delta t` is one name, unless `\Delta` has a meaning of its own."""
    spelled = increment(cursor.items[cursor.position : cursor.position + 2])
    if spelled is None:
        return None
    reader.if_not_bare.add(r"\Delta")
    if not is_known(reader, spelled) and (reader.is_declared(r"\Delta") or reader.guess(r"\Delta").bare):
        return None
    cursor.take(2)
    return spelled


def _capitalised_word(reader: Reader, cursor: Cursor) -> Spelling | None:
    """A word such as `Wealth`, which nobody means as a product."""
    for count, word in runs(cursor):
        text = text_of(base_of(word))
        if _WORD.fullmatch(text) and sum(map(reader.is_declared, set(text))) < 2:
            cursor.take(count)
            return spelling(word)
        break
    return None


def _declared_letters(reader: Reader, item: Item) -> Items | None:
    r"""`\mathrm{AB}` is a product if A and B are declared."""
    word = base_of(item)
    if not isinstance(word, Token) or word.kind != "word" or not all(map(reader.is_declared, word.text)):
        return None
    *first, last = (word._replace(text=letter, kind="letter", spaced=True) for letter in word.text)
    return (*first, replace(item, base=last) if isinstance(item, Scripted) else last)


def _variants(spelled: Spelling) -> list[Spelling]:
    """The readings of the superscripts, from the one that takes most of them into the name."""
    found = [spelled]
    while found[0].superscripts:
        found.insert(0, found[0].with_first_superscript())
    return found


def is_known(reader: Reader, spelled: Spelling) -> bool:
    """Whether a declaration speaks of it, or of the family, vector or matrix that it belongs to."""
    if any(reader.is_declared(each.name) or each.name in reader.scope.indices for each in _variants(spelled)):
        return True
    return (
        bool(spelled.subscript)
        and (
            reader.is_declared(stem_of(spelled)) or any(each.stem == stem_of(spelled) for each in reader.scope.families)
        )
        and known(reader, spelled, Span(0, 0)) is not None
    )


def known(reader: Reader, spelled: Spelling, span: Span) -> Expr | None:
    for variant in _variants(spelled):
        value = _exact(reader, variant) or _member(reader, variant)
        if value is not None and _is_block(reader, value, variant):
            raise Unsupported(f"{variant.with_first_superscript().name} may name a block: declare it")
        if value is not None and not _is_primed_scalar(reader, value, variant):
            return _raised(reader, value, variant, span)
    if (value := _entry(reader, spelled, span)) is not None:
        return value
    if spelled.label is not None and len(spelled.label.items) > 1:
        return known(reader, spelled.without_label(), span)
    return None


def _is_block(reader: Reader, value: Expr, spelled: Spelling) -> bool:
    r"""`\Sigma^{12}` often names a block of the inverse."""
    is_label = bool(spelled.superscripts) and plain_text(spelled.superscripts[0]) in ("11", "12", "21", "22")
    options = "two digits on a matrix as a power", "two digits on a matrix as the label of a block"
    return is_label and not reader.is_scalar(value) and bool(reader.choose("block", *options))


def _is_primed_scalar(reader: Reader, value: Expr, spelled: Spelling) -> bool:
    """A prime does nothing to a scalar, so `t'` is a name of its own."""
    is_primed = bool(spelled.superscripts) and text_of(spelled.superscripts[0][0]) == "'"
    return is_primed and reader.is_scalar(value) and not reader.is_guessed(value)


def _raised(reader: Reader, value: Expr, spelled: Spelling, span: Span) -> Expr:
    own = span
    if spelled.superscripts:
        mark = reader.source.rfind("^", span.start, span_of(spelled.superscripts[0]).start)
        is_last = not spelled.subscript or span_of(spelled.subscript).end <= span_of(spelled.superscripts[0]).start
        is_prime = text_of(spelled.superscripts[0][0]) == "'" and not spelled.marks and mark < 0
        end = span_of(spelled.superscripts[0]).start if is_prime else mark
        own = span._replace(end=end) if is_last and end > span.start and not spelled.marks else span
    return scripts.raised(reader, replace(value, span=own), spelled.superscripts, span)


def _exact(reader: Reader, spelled: Spelling) -> Expr | None:
    name = spelled.name
    if name in reader.bound:
        return reader.bound[name].symbol
    if f"{name}^2" in reader.bound:
        return reader.bound[f"{name}^2"].symbol ** HALF
    if reader.is_declared(name):
        variable = declared.variable_of(reader, name)
        is_summed = any(indices.is_bound(reader, part) for part in parts_of(spelled))
        if is_summed and name not in reader.definitions and reader.scope.named.keys().isdisjoint(_letters(spelled)):
            reader.obstacles.append(f'{name} is summed over but is no family: add "for ... in ..." to its declaration')
        return variable.symbol
    return indices.free_index(reader, name).symbol if indices.is_free_index(reader, name) else None


def _letters(spelled: Spelling) -> list[str]:
    return [plain_text(part) for part in parts_of(spelled)]


def _member(reader: Reader, spelled: Spelling) -> Expr | None:
    stem = stem_of(spelled)
    candidates = [
        each for each in (*reader.scope.families, *reader.guesses.families) if each.stem in (stem, f"{stem}^2")
    ]
    for family in sorted(candidates, key=lambda each: (each.stem != stem, each.parts.count(SLOT))):
        parts = parts_of(spelled)
        if len(family.parts) == 1 and len(parts) > 1 and plain_text(spelled.subscript).isdigit():
            parts = [spelled.subscript]
        if (slots := _slots(family, parts)) is None:
            continue
        name = family.name if family.stem == stem else family.name.removesuffix("^2")
        if family in reader.guesses.families:
            is_entry = _has_entries(reader, stem, len(slots)) and reader.guess(name).form == "scalar"
            if family.stem == stem and not is_entry and all(indices.could_index(reader, slot, None) for slot in slots):
                reader.doubts.extend(_other_senses(reader, spelled))
                return defaults.member(reader, family, slots)
        elif (value := _at_indices(reader, declared.variable_of(reader, name), slots)) is not None:
            return value
    return None


def _has_entries(reader: Reader, stem: str, indices_count: int) -> bool:
    """Whether the last index picks an entry: `x_i` of a vector `x`, or `x_{ij}` of a vector `x_i`."""
    wholes = wholes_of(stem, 1)
    names = {1: wholes, 2: [f"{whole}_{{{SLOT}}}" for whole in wholes]}.get(indices_count, ())
    return any(reader.guess(name).form == "vector" for name in names)


def _slots(family: FamilySpelling, parts: Sequence[Items]) -> list[Items] | None:
    if len(parts) != len(family.parts) or not all(parts):
        return None
    pairs = list(zip(family.parts, parts, strict=True))
    if any(own not in (SLOT, plain_text(part)) for own, part in pairs):
        return None
    return [part for own, part in pairs if own == SLOT]


def _at_indices(reader: Reader, variable: Variable, slots: Sequence[Items]) -> Symbol | None:
    if not all(indices.could_index(reader, slot, own.within) for slot, own in zip(slots, variable.family, strict=True)):
        return None
    values: dict[str, Expr] = {}
    for slot, own in zip(slots, variable.family, strict=True):
        values[own.symbol.name] = indices.index(reader, slot, own.within and substitute(own.within, values))
    return map_children(variable.symbol, lambda part: substitute(part, values))


def _entry(reader: Reader, spelled: Spelling, span: Span) -> Expr | None:
    r"""An entry of a vector or matrix, or of its bold namesake: `x_i` of `\mathbf{x}`."""
    parts = spelled.parts
    hint = reader.scope.hints.get(spelled.name)
    for kept in range(len(parts) if hint is None or hint.form in (None, "scalar") else 0):
        whole = replace(spelled, subscript=tuple(item for part in parts[:kept] for item in part), superscripts=())
        picked = parts[kept:]
        is_one_number = not kept and plain_text(spelled.subscript).isdigit()
        bold = bold_namesakes(replace(whole, subscript=()), len(picked))
        for candidate in (whole, *(replace(each, subscript=whole.subscript) for each in bold)):
            value = _container(reader, candidate)
            if value is None or not _picks_entry(reader, value, picked, is_one_number):
                continue
            if candidate is not whole:
                reader.notes.append(f"{spelled.name} is an entry of {candidate.name}")
            elif whole.base.startswith(BOLD) and reader.choose(
                f"entry {whole.name}", "a subscript picking an entry", "a subscript naming a vector", rival=True
            ):
                return None
            return scripts.entry_raised(reader, replace(value, span=span), picked, spelled.superscripts, span)
    return None


def _container(reader: Reader, spelled: Spelling) -> Expr | None:
    """What the name means, if a further subscript could pick one of its entries."""
    name = spelled.name
    if name in reader.resolving:
        return None  # its definition spells out its entries
    value: Expr | None = None
    if any(indices.is_bound(reader, part) for part in spelled.parts) and not reader.is_declared(name):
        value = _member(reader, spelled)
    elif reader.guess(name).form != "scalar" and not reader.is_declared(name):
        value = defaults.symbol(reader, name)
    elif not spelled.subscript or reader.is_declared(name):
        value = _exact(reader, spelled)
    if value is None and spelled.subscript:
        value = _member(reader, spelled)
    return None if isinstance(value, Symbol) and value.kind is Kind.PATTERNS else value


def _picks_entry(reader: Reader, value: Expr, picked: Sequence[Items], is_one_number: bool) -> bool:
    """Whether there is an index for each axis. The digits of `x_{12}` together index a vector."""
    axes = [Range(ONE, size) for size in reader.shape(value) if size != ONE]
    if len(picked) == len(axes):
        pairs = [
            pair for pair in zip(picked, axes, strict=True) if len(axes) == 1 or not scripts.is_whole_axis(pair[0])
        ]
        return bool(pairs) and all(indices.could_index(reader, part, axis) for part, axis in pairs)
    return len(axes) == 1 and is_one_number and indices.could_index(reader, picked[0], axes[0])


def _undeclared(reader: Reader, spelled: Spelling, span: Span) -> Expr:
    if spelled.label is not None and len(spelled.label.items) > 1:
        spelled = spelled.without_label()
    elif spelled.label is not None and (base := known(reader, replace(spelled, label=None, superscripts=()), span)):
        can_be_power = reader.is_scalar(base) and spelled.label.opening == "("
        if can_be_power and reader.choose(
            f"label {spelled.name}", f"{spelled.name} as a name", f"{spelled.name} as a power", rival=True
        ):
            return known(reader, spelled.without_label(), span) or base
    plain = replace(spelled, superscripts=())
    if spelled.superscripts and text_of(spelled.superscripts[0][0]) == "'":
        primed = spelled.with_first_superscript()
        is_scalar = (base := known(reader, plain, span)) is not None and not reader.is_guessed(base)
        if is_scalar or reader.choose("primes", "primes as transposes", "primes as parts of names", rival=True):
            reader.doubts.append(undefined(primed.name, span))
            spelled = primed
    if (conjugate := _conjugate(reader, spelled, span)) is not None:
        return scripts.raised(reader, conjugate, spelled.superscripts, span)
    if (rate := dependents.dotted(reader, spelled, span)) is not None:
        return _raised(reader, rate, spelled, span)
    reader.doubts.extend(_other_senses(reader, spelled))
    parts = parts_of(spelled)
    if any(indices.is_bound(reader, part) for part in parts):
        slots = [indices.is_bound(reader, part) or plain_text(part) in ("i", "j", "k") for part in parts]
        family = family_of(spelled, slots)
        value = defaults.member(reader, family, [part for part, slot in zip(parts, slots, strict=True) if slot])
    else:
        value = defaults.symbol(reader, spelled.name)
    return _raised(reader, value, spelled, span)


def _other_senses(reader: Reader, spelled: Spelling) -> Iterator[Doubt]:
    """Why an undeclared name may be no free variable."""
    if (
        spelled.marks
        or spelled.base.startswith(_DERIVED)
        or (spelled.base.startswith(r"\Delta ") and spelled.base != r"\Delta t")
    ):
        yield undefined(spelled.name)
    if spelled.base in folds.LOOK_ALIKES and plain_text(spelled.subscript) in ("i", "j", "k"):
        yield undeclared(Code.NOTATION, spelled.name, f"may stand for {folds.LOOK_ALIKES[spelled.base]}")
    if sense := _usual_sense(reader, spelled):
        yield undeclared(Code.STANDARD_MEANING, spelled.name, f"may be {sense}")
    is_indexed = _INDICES.fullmatch(plain_text(spelled.subscript)) or indices.is_bound(reader, spelled.subscript)
    capital = capitalised(spelled.base)
    bold = capital if "{" in capital else in_bold(capital)
    for whole in dict.fromkeys((spelled.base, capital, bold)) if is_indexed or spelled.label else ():
        entry = reader.scope.named.get(whole)
        if _is_matrix(entry) if entry is not None else reader.guess(whole).form == "matrix":
            yield undeclared(Code.DEPENDENCE, spelled.name, f"may be a part or a power of {whole}")


def _is_matrix(entry: Declared) -> bool:
    return entry.typed is not None and (len(entry.typed.sizes) == 2 or entry.typed.kind in SQUARE)


def _usual_sense(reader: Reader, spelled: Spelling) -> str:
    base, below = spelled.base, plain_text(spelled.subscript)
    if not below:
        is_in_exponent = base == "j" and any(sign in reader.source for sign in ("e^", "exp"))
        return "the imaginary unit" if is_in_exponent else "an operator" if base == r"\Delta" else ""
    if below.startswith("("):
        return "an order statistic"
    has_matrix = any(map(_is_matrix, reader.scope.named.values()))
    if base in (r"\lambda", r"\sigma") and _INDICES.fullmatch(below) and has_matrix:
        return "an eigenvalue or a singular value"
    for name, entry in reader.scope.named.items():
        if (
            entry.definition
            and re.fullmatch(re.escape(base) + r"_\{[a-z]\+\d\}", name)
            and below != name[len(base) + 2]
        ):
            return f"another term of the sequence {name}"
    for name in (f"{base}_n", f"{base}_k", f"{base}_t"):
        is_term = (below.isdigit() and name[-1] != "t") or below.startswith((f"{name[-1]}+", f"{name[-1]}-"))
        if is_term and name in reader.scope.named and reader.scope.named[name].definition is not None:
            return f"another term of the sequence {name}"
    is_defined = base in reader.scope.named and reader.scope.named[base].definition is not None
    return "a derivative" if (base == "D" or is_defined) and set(below) <= set("txyz") else ""


def _conjugate(reader: Reader, spelled: Spelling, span: Span) -> Expr | None:
    """A bar or a star on a complex name."""
    if spelled.marks == "*":
        plain = replace(spelled, marks="", superscripts=())
    elif spelled.base.startswith(r"\bar{"):
        plain = replace(spelled, base=spelled.base.removeprefix(r"\bar{")[:-1], superscripts=())
    else:
        return None
    value = known(reader, plain, span)
    if value is None and reader.guess(plain.name).kind is Kind.COMPLEX:
        value = defaults.symbol(reader, plain.name)
    if value is None or not constants.is_complex(reader, value):
        return None
    if spelled.marks:
        return scripts.raised(reader, value, [(Token("*", "sign", span),)], span)
    return replace(conjugate(value), span=span)

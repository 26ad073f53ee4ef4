"""What a name with its scripts means, if a binder or a declaration speaks of it.

`x_i^2` is tried as a name of its own, then as a member of a family, and last as an entry of a vector or matrix.
"""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

from eqcheck.symbolic.declarations.scope import Declared, FamilySpelling, parts_of, stem_of, wholes_of
from eqcheck.symbolic.doubts import Code, Doubt, undeclared, undefined
from eqcheck.symbolic.errors import Span, Unsupported
from eqcheck.symbolic.latex.names import BOLD, SLOT, Spelling, bold_namesakes, capitalised, in_bold, plain_text
from eqcheck.symbolic.latex.surface import Items, span_of, text_of
from eqcheck.symbolic.meaning import defaults, indices, scripts
from eqcheck.symbolic.meaning.reader import Reader
from eqcheck.symbolic.problem import Variable
from eqcheck.symbolic.tree.nodes import HALF, ONE, SQUARE, Expr, Kind, Range, Symbol
from eqcheck.symbolic.tree.walk import map_children, substitute

_INDICES = re.compile(r"[1-9],?[1-9]|(?:[ijk:,]|\\cdot|\\bullet)+")
"""A subscript that looks like the place of an entry, a row or a column."""
DERIVED = (r"\bar", r"\hat", r"\tilde", r"\dot", r"\ddot")
"""Accents that mark a mean, an estimate or a rate of something else, which is then seldom a free variable."""
LOOK_ALIKES = {r"\Sigma": r"\sum", r"\Pi": r"\prod"}
"""Letters that authors type for the operators that they resemble."""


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
    r"""The value of a name with its scripts, or None if no binder, declaration or family accounts for it.

    The longest name wins: a declared `\sigma^2` comes before the square of `\sigma`.
    """
    for variant in _variants(spelled):
        value = _exact(reader, variant) or _member(reader, variant)
        if value is not None and _is_block(reader, value, variant):
            raise Unsupported(f"{variant.with_first_superscript().name} may name a block: declare it")
        if value is not None and not _is_primed_scalar(reader, value, variant):
            return with_superscripts(reader, value, variant, span)
    if (value := _entry(reader, spelled, span)) is not None:
        return value
    if spelled.label is not None and len(spelled.label.items) > 1:
        return known(reader, spelled.without_label(), span)
    return None


def _variants(spelled: Spelling) -> list[Spelling]:
    """The readings of the superscripts, from the one that takes most of them into the name."""
    variants = [spelled]
    while variants[0].superscripts:
        variants.insert(0, variants[0].with_first_superscript())
    return variants


def _is_block(reader: Reader, value: Expr, spelled: Spelling) -> bool:
    r"""Whether this reading takes the 12 of `\Sigma^{12}` for a label, as of a block of the inverse."""
    is_label = bool(spelled.superscripts) and plain_text(spelled.superscripts[0]) in ("11", "12", "21", "22")
    options = "two digits on a matrix as a power", "two digits on a matrix as the label of a block"
    return is_label and not reader.is_scalar(value) and bool(reader.choose("block", *options))


def _is_primed_scalar(reader: Reader, value: Expr, spelled: Spelling) -> bool:
    """Whether a prime stands on a declared scalar. It would do nothing, so `t'` is a name of its own."""
    is_primed = bool(spelled.superscripts) and text_of(spelled.superscripts[0][0]) == "'"
    return is_primed and reader.is_scalar(value) and not reader.is_guessed(value)


def with_superscripts(reader: Reader, value: Expr, spelled: Spelling, span: Span) -> Expr:
    """The value of a name, raised by the superscripts that are no part of the name."""
    unraised = replace(value, span=_span_before_superscripts(reader, spelled, span))
    return scripts.raised(reader, unraised, spelled.superscripts, span)


def _span_before_superscripts(reader: Reader, spelled: Spelling, span: Span) -> Span:
    """That of the `x_i` in `x_i^2`, for a repair to edit. It is the whole span where no such stretch exists."""
    if not spelled.superscripts or spelled.marks:
        return span
    start = span_of(spelled.superscripts[0]).start
    caret = reader.source.rfind("^", span.start, start)
    is_last = not spelled.subscript or span_of(spelled.subscript).end <= start
    is_prime = text_of(spelled.superscripts[0][0]) == "'" and caret < 0
    end = start if is_prime else caret
    return span._replace(end=end) if is_last and end > span.start else span


def _exact(reader: Reader, spelled: Spelling) -> Expr | None:
    """The bound variable, declared name or free index that has just this spelling."""
    name = spelled.name
    if name in reader.bound:
        return reader.bound[name].symbol
    if f"{name}^2" in reader.bound:
        return reader.bound[f"{name}^2"].symbol ** HALF
    if reader.is_declared(name):
        variable = reader.variable_of(name)
        is_summed = any(indices.is_bound(reader, part) for part in parts_of(spelled))
        if is_summed and name not in reader.definitions and reader.scope.named.keys().isdisjoint(_letters(spelled)):
            reader.obstacles.append(f'{name} is summed over but is no family: add "for ... in ..." to its declaration')
        return variable.symbol
    return indices.free_index(reader, name).symbol if indices.is_free_index(reader, name) else None


def _letters(spelled: Spelling) -> list[str]:
    return [plain_text(part) for part in parts_of(spelled)]


def _member(reader: Reader, spelled: Spelling) -> Expr | None:
    r"""The member of a declared or guessed family that the name spells, if its scripts can be the indices.

    A family of squares, such as `\sigma_i^2`, also accounts for their roots.
    """
    stem = stem_of(spelled)
    candidates = [
        each for each in (*reader.scope.families, *reader.guesses.families) if each.stem in (stem, f"{stem}^2")
    ]
    # The name's own stem comes before its square, and `x_{i,0}` before `x_{i,j}`, which has more free indices.
    for family in sorted(candidates, key=lambda each: (each.stem != stem, each.parts.count(SLOT))):
        parts = parts_of(spelled)
        if len(family.parts) == 1 and len(parts) > 1 and plain_text(spelled.subscript).isdigit():
            parts = [spelled.subscript]  # with one index, `x_{12}` is the twelfth member
        if (slots := _slots(family, parts)) is None:
            continue
        name = family.name if family.stem == stem else family.name.removesuffix("^2")
        if family in reader.guesses.families:
            # A guessed family of scalars gives way to a guessed vector, whose entries they are.
            is_entry = _has_entries(reader, stem, len(slots)) and reader.guess(name).form == "scalar"
            if family.stem == stem and not is_entry and all(indices.could_index(reader, slot, None) for slot in slots):
                reader.doubts.extend(other_senses(reader, spelled))
                return defaults.member(reader, family, slots)
        elif (value := _at_indices(reader, reader.variable_of(name), slots)) is not None:
            return value
    return None


def _has_entries(reader: Reader, stem: str, indices_count: int) -> bool:
    """Whether the last index picks an entry: `x_i` of a vector `x`, or `x_{ij}` of a vector `x_i`."""
    wholes = wholes_of(stem, 1)
    names = {1: wholes, 2: [f"{whole}_{{{SLOT}}}" for whole in wholes]}.get(indices_count, ())
    return any(reader.guess(name).form == "vector" for name in names)


def _slots(family: FamilySpelling, parts: Sequence[Items]) -> list[Items] | None:
    """The parts of a script that stand at the family's indices. None if its fixed parts differ."""
    if len(parts) != len(family.parts) or not all(parts):
        return None
    pairs = list(zip(family.parts, parts, strict=True))
    if any(expected not in (SLOT, plain_text(part)) for expected, part in pairs):
        return None
    return [part for expected, part in pairs if expected == SLOT]


def _at_indices(reader: Reader, variable: Variable, slots: Sequence[Items]) -> Symbol | None:
    """The member of a declared family at these subscripts. None if one of them can be no index there."""
    if not all(
        indices.could_index(reader, slot, index.within) for slot, index in zip(slots, variable.family, strict=True)
    ):
        return None
    values: dict[str, Expr] = {}
    for slot, index in zip(slots, variable.family, strict=True):
        place = indices.index(reader, slot, index.within and substitute(index.within, values))
        if values.setdefault(index.symbol.name, place) != place:
            return None  # `h_{12}` is no member of `h_{ii}`
    return map_children(variable.symbol, lambda part: substitute(part, values))


def _entry(reader: Reader, spelled: Spelling, span: Span) -> Expr | None:
    r"""An entry of a vector or matrix, or of its bold namesake: `x_i` of `\mathbf{x}`.

    The first parts of the subscript may belong to the array's name, so `x_{ij}` is also entry j of a vector `x_i`.
    """
    parts = spelled.parts
    hint = reader.scope.hints.get(spelled.name)
    # `kept` counts the parts that stay in the name. What the document uses as an array itself is no entry.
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
            # A bold `\mathbf{x}_i` may be a vector of its own.
            elif whole.base.startswith(BOLD) and reader.choose(
                f"entry {whole.name}", "a subscript picking an entry", "a subscript naming a vector", rival=True
            ):
                return None
            return scripts.entry_raised(reader, replace(value, span=span), picked, spelled.superscripts, span)
    return None


def _container(reader: Reader, spelled: Spelling) -> Expr | None:
    """What the name means as the array from which a further subscript may pick an entry. The caller checks its shape.

    None if nothing is declared or guessed of it, or if it is a set of patterns.
    """
    name = spelled.name
    if name in reader.resolving:
        return None  # its definition spells out its entries
    value: Expr | None = None
    # Under a sum over i, an undeclared `x_i` can only be a member of a family.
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


def other_senses(reader: Reader, spelled: Spelling) -> Iterator[Doubt]:
    """Why an undeclared name may be no free variable."""
    # A mark, an accent or an increment suggests a value that follows from others: `x^*`, `\hat{x}`, `\Delta x`.
    if (
        spelled.marks
        or spelled.base.startswith(DERIVED)
        or (spelled.base.startswith(r"\Delta ") and spelled.base != r"\Delta t")
    ):
        yield undefined(spelled.name)
    if spelled.base in LOOK_ALIKES and plain_text(spelled.subscript) in ("i", "j", "k"):
        yield undeclared(Code.NOTATION, spelled.name, f"may stand for {LOOK_ALIKES[spelled.base]}")
    if sense := _usual_sense(reader, spelled):
        yield undeclared(Code.STANDARD_MEANING, spelled.name, f"may be {sense}")
    # `a_{ij}` or `A^{(k)}` beside a matrix A, in plain type or bold.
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
    """What an undeclared name with this spelling often means, in words. Empty if nothing comes to mind."""
    base, below = spelled.base, plain_text(spelled.subscript)
    if not below:
        is_in_exponent = base == "j" and any(sign in reader.source for sign in ("e^", "exp"))
        return "the imaginary unit" if is_in_exponent else "an operator" if base == r"\Delta" else ""
    if below in ("+", "-") and reader.is_declared(base):
        return f"the positive or negative part of {base}"
    has_members = reader.is_declared(base) or any(each.stem == base for each in reader.scope.families)
    if "/" in below and (has_members or any(each.stem == base for each in reader.guesses.families)):
        return f"an entry or a member of {base}"
    if below.startswith("("):
        return "an order statistic"
    has_matrix = any(map(_is_matrix, reader.scope.named.values()))
    if base in (r"\lambda", r"\sigma") and _INDICES.fullmatch(below) and has_matrix:
        return "an eigenvalue or a singular value"
    # `x_{n+1}` is defined, and this is an x with any subscript but n.
    for name, entry in reader.scope.named.items():
        shifted = re.fullmatch(re.escape(base) + r"_\{(?P<index>[a-z])\+\d\}", name) if entry.definition else None
        if shifted and below != shifted["index"]:
            return f"another term of the sequence {name}"
    # `x_n` is defined, and this is `x_{n+1}` or `x_2`.
    for name in (f"{base}_n", f"{base}_k", f"{base}_t"):
        is_term = (below.isdigit() and name[-1] != "t") or below.startswith((f"{name[-1]}+", f"{name[-1]}-"))
        if is_term and name in reader.scope.named and reader.scope.named[name].definition is not None:
            return f"another term of the sequence {name}"
    # `D_x`, or `u_{xx}` of a defined u.
    is_defined = base in reader.scope.named and reader.scope.named[base].definition is not None
    return "a derivative" if (base == "D" or is_defined) and set(below) <= set("txyz") else ""

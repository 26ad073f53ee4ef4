r"""How far a function's argument reaches, as in `\log 2\pi`, `\operatorname{tr} A B` and `\cos(x)^2`."""

from __future__ import annotations

from eqcheck.symbolic.functions import Function
from eqcheck.symbolic.latex.names import Spelling, plain_text, spelling
from eqcheck.symbolic.latex.statements import TRANSPOSES
from eqcheck.symbolic.latex.surface import (
    Command,
    Fenced,
    Item,
    Items,
    base_of,
    span_of,
    split_at,
    superscripts_of,
    text_of,
)
from eqcheck.symbolic.latex.tokens import Token
from eqcheck.symbolic.meaning import callees, lookup, tables, terms
from eqcheck.symbolic.meaning.probability import densities
from eqcheck.symbolic.meaning.reader import Cursor, Reader
from eqcheck.symbolic.tree.nodes import Expr, Kind

_OF_ANGLES = ("sin", "cos", "tan", "sinh", "cosh", "tanh")
_WRITTEN_BARE = ("log", "logb", *_OF_ANGLES, "det", "trace", "re", "im")
"""Authors often leave out these functions' brackets, so a bracket after one may only start its argument."""


def arguments(reader: Reader, cursor: Cursor, row: Function) -> tuple[list[Expr], Item | None]:
    """Read a function's arguments. Returns them with their bracket, whose scripts act on the value, or None."""
    item = cursor.peek()
    bracket = callees.bracket_of(item, ("(", "[", r"\{", "{"))
    if bracket is None or item is None or _starts_argument(reader, cursor, row):
        return [_bare(reader, cursor, row)], None
    cursor.take()
    parts = split_at(bracket.items, ",", ";")
    if row.name == "diag" and r"\dots" in map(plain_text, parts):
        return [tables.listed(reader, parts, bracket.span, as_row=False)], item
    return [terms.expression(reader, part, bracket.span) for part in parts], item


def _starts_argument(reader: Reader, cursor: Cursor, row: Function) -> bool:
    r"""Whether the bracket at the cursor is only the start of the argument, as in `\log (1 + x)^n`.

    That is certain before a factorial's mark, and for a transposed bracket after a function of a matrix. It is a matter
    of reading if the bracket has a power, or is a sum with more after it.
    """
    item, *others = terms.juxtaposed(cursor)
    base, scripts = base_of(item), [plain_text(script) for script in superscripts_of(item)]
    # Braces do not show on the page, so `\log {x}^2` is `\log x^2`.
    if isinstance(base, Fenced) and base.opening == "{" and (scripts or callees.bracket_of(item, ("|", r"\|"))):
        return True
    if row.name not in _WRITTEN_BARE or not isinstance(base, Fenced):
        return False
    following = others[0] if others else None
    of_matrix = row.takes == "square"
    if text_of(following) == "!" or (of_matrix and scripts and scripts[0] in TRANSPOSES):
        return True
    # A bracket that groups nothing, as in `\tr(A) B`, can only be the function's own.
    is_group = any(text_of(base_of(part)) in (*terms.SIGNS, r"\prod", r"\sum") for part in base.items[:-1])
    # The power is taken as that of the value in `\tr(A)^2`, and in `\det(A B)^2` with nothing after it.
    is_raised = bool(scripts) and (not of_matrix or len(base.items) > 1) and (row.name != "det" or bool(others))
    goes_on = following is not None and (
        (row.name in ("log", "trace", "re", "im") and callees.bracket_of(following, ("(", "[", "|")) is not None)
        or (row.name in ("log", "trace", "det") and _is_matrix(reader, following))
    )
    if row.name in _OF_ANGLES:  # `\cos (n + 1) x` and `\sin (a + b) / 2`
        has_factor = following is not None and not _stops(reader, tuple(others))
        goes_on = has_factor or text_of(cursor.peek(1)) == "/"
    if not is_raised and not (is_group and goes_on):
        return False
    word = row.spellings[0]
    options = f"the bracket as the start of the argument of {word}", f"the bracket as the whole argument of {word}"
    # `\log(2\pi)^n` is nearly always the logarithm of a power, and `\tr(X'X)^{-1}` the trace of an inverse.
    is_symbolic_power = is_raised and len(base.items) > 1 and any(letter.isalpha() for letter in scripts[0])
    log_of_power = row.name == "log" and is_symbolic_power
    inside_first = log_of_power or (is_raised and (row.name, scripts[0]) == ("trace", "-1"))
    key = f"bracket {row.name} {plain_text([item])}"
    return reader.reads_as(key, *options, is_likelier=inside_first, close=log_of_power)


def _is_matrix(reader: Reader, item: Item) -> bool:
    spelled = spelling(item)
    value = lookup.known(reader, spelled, item.span) if spelled and lookup.is_known(reader, spelled) else None
    return value is not None and not reader.is_scalar(value)


def _stops(reader: Reader, items: Items) -> bool:
    """Whether another function or operator starts here."""
    if densities.starts_density(reader, items):
        return False  # `\log p(x|z) p(z)` is often the logarithm of the product
    base = base_of(items[0])
    if isinstance(base, Token) and base.kind in ("word", "sign") and base.text not in ("!", "."):
        spelled = spelling(items[0])
        return spelled is None or not lookup.is_known(reader, spelled)
    return len(items) > 1 and terms.takes_argument(reader, items) and text_of(base) not in (r"\pi", "i")


def _bare(reader: Reader, cursor: Cursor, row: Function) -> Expr:
    r"""Read an argument that has no bracket of its own.

    A trace takes the whole term. Any other function takes one factor, and then, by the reading, the simple factors
    after it, none, all up to the next function, or those and a divisor: `\log 2\pi`, `\sin x / 2`. A function of a
    matrix may take in a Kronecker or Hadamard product in the same way.
    """
    start = cursor.position
    if row.name == "trace" or cursor.at("-"):
        return terms.signed_term(reader, cursor)
    first = cursor.peek()
    factor = reader.factor(cursor)
    run = terms.juxtaposed(cursor)
    run = run[: next((place for place in range(len(run)) if _stops(reader, run[place:])), None)]
    simple = next((place for place, item in enumerate(run) if not terms.is_simple(item)), len(run))
    # After a letter or a digit the argument likeliest goes on. After a bracket it likeliest ends.
    is_open = (
        first is not None
        and terms.is_simple(first)
        and not isinstance(base_of(cursor.items[cursor.position - 1]), Fenced)
    )
    is_fraction = first is not None and isinstance(base_of(first), Command) and row.name != "log"
    # For each reading, likeliest first: how many more items the argument takes.
    counts = [simple, 0, len(run)] if is_open or is_fraction else [0, len(run)]
    links = ("/",) if row.takes == "scalars" else ("/", r"\otimes", r"\odot", r"\circ")
    if text_of(cursor.peek(len(run))) in links and cursor.peek(len(run) + 1) is not None:
        below = terms.juxtaposed(Cursor(cursor.rest()[len(run) + 1 :]))
        length = next((place for place in range(1, len(below)) if _stops(reader, below[place:])), len(below))
        counts.append(len(run) + 1 + max(1, length))
    counts = list(dict.fromkeys(counts))
    if len(counts) > 1:
        written = [reader.quoted(span_of(cursor.items[start : cursor.position + count])) for count in counts]
        key = f"argument {row.name} {plain_text(cursor.items[start : cursor.position + max(counts)])}"
        options = (f"{row.spellings[0]} of {text}" for text in written)
        if count := counts[reader.choose(key, *options, rival=bool(run) and densities.starts_density(reader, run))]:
            cursor.take(count)
            return terms.expression(reader, cursor.items[start : cursor.position])
    return factor


def is_bessel(reader: Reader, spelled: Spelling, bracket: Fenced) -> bool:
    r"""Whether it is a Bessel function, as `I_\nu(x)` is, and no product with the identity, as `I_n (A + B)` is."""
    value = terms.expression(reader, bracket.items, bracket.span)
    is_size = reader.guess(plain_text(spelled.subscript)).kind is Kind.DIMENSION
    if is_size and reader.is_scalar(value):
        return bool(reader.choose("I", "I as the identity matrix", "I as a Bessel function", rival=True))
    return reader.is_scalar(value)

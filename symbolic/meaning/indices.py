"""Indices: which subscripts are one, and where a free index gets its range."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import chain

from eqcheck.symbolic.declarations.syntax import Index
from eqcheck.symbolic.errors import Unsupported
from eqcheck.symbolic.latex.names import plain_text, spelling
from eqcheck.symbolic.latex.surface import Item, Items, Scripted, descendants, font_of, text_of
from eqcheck.symbolic.meaning import combine, terms
from eqcheck.symbolic.meaning.reader import Binding, Reader
from eqcheck.symbolic.tree.nodes import DISCRETE, INFINITY, Entry, Expr, Kind, Range, Symbol
from eqcheck.symbolic.tree.sizes import canonical_size

USUAL_LETTERS = ("i", "j", "k", "l", r"\ell", "m", "n", "r", "s", "t", "N", "T", "K")
"""The letters that are taken for indices without a declaration, likeliest first."""
COUNTING_LETTERS = USUAL_LETTERS[:7]
"""From i to n. The later ones are as often real numbers."""
LOWER_CASE_LETTERS = USUAL_LETTERS[:10]
SIZE_LETTERS = frozenset("nmpqrkdNMPKD")
_MOST_DIGITS = 6
"""A longer number in a subscript is a label."""


def mentioned(items: Sequence[Item], above: bool = False) -> list[str]:
    """The tokens in all subscripts and, with `above`, in all superscripts too."""
    return [
        text_of(part)
        for item in descendants(items)
        if isinstance(item, Scripted)
        for part in descendants([*(item.subscript or ()), *(chain(*item.superscripts) if above else ())])
    ]


def is_bound(reader: Reader, part: Items) -> bool:
    """Whether it mentions an index that a sum, a product or a declaration's "for" binds."""
    bindings = (reader.bound.get(spelled.name) for item in descendants(part) if (spelled := spelling(item)))
    return any(
        each is not None and (each.symbol.kind in DISCRETE or each.symbol.kind is Kind.PATTERN) for each in bindings
    )


def could_index(reader: Reader, part: Items, within: Range | Symbol | None) -> bool:
    """Whether a subscript can be an index in this range. If not, as for `x_0` or `x_o`, it is part of a name.

    `within` is a range of whole numbers, a set of patterns if it is a `Symbol`, or None if it is not known.
    """
    text = plain_text(part)
    spelled = spelling(part[0]) if len(part) == 1 else None
    # The kind of a known name decides. A pattern must run over the set: a fixed one, as in `x_o`, is no index.
    if spelled is not None and not spelled.superscripts and (kind := _kind_of(reader, spelled.name, text)) is not None:
        is_member = kind is Kind.PATTERN and (spelled.name in reader.bound or spelled.name in reader.scope.indices)
        return is_member if isinstance(within, Symbol) else kind in DISCRETE
    if isinstance(within, Symbol):
        return False
    if spelled is not None and spelled.subscript and not spelled.superscripts:
        return _is_label(reader, part)
    if text.isdigit():
        lowest = getattr(within.lower, "value", 0) if within else 0
        return len(text) <= _MOST_DIGITS and int(text) >= lowest
    if spelled is not None:
        return spelled.base in USUAL_LETTERS and font_of(part[0]) not in ("text", "upright")
    # A formula, such as `2i` under a sum over i, or `n + 1`.
    return is_bound(reader, part) or (any(text_of(item) in "+-" for item in part[1:-1]) and text_of(part[0]).isalnum())


def _is_label(reader: Reader, part: Items) -> bool:
    r"""Whether a subscript with a subscript is a whole number that is data, as in `\theta_{z_i}`."""
    spelled = spelling(part[0])
    if spelled is None or not reader.is_known(spelled):
        return False
    value = terms.expression(reader, part)
    named = value.arg if isinstance(value, Entry) else value
    return reader.is_scalar(value) and isinstance(named, Symbol) and named.kind in DISCRETE


def _kind_of(reader: Reader, name: str, plain: str) -> Kind | None:
    """The kind of a known name, or of one that is guessed to be whole. None for any other.

    `plain` is the name without its font, since bold may have spilled over from the letter that it indexes.
    """
    name = name if reader.is_declared(name) else plain
    if name in reader.bound:
        return reader.bound[name].symbol.kind
    if name in reader.scope.named:
        return reader.variable_of(name).symbol.kind
    if name in reader.scope.indices:
        return free_index(reader, name).symbol.kind
    return kind if (kind := reader.guess(name).kind) in DISCRETE else None


def index(reader: Reader, part: Items, within: Range | Symbol | None) -> Expr:
    """Read a subscript as an index along an axis or a family whose range is `within`.

    An undeclared letter becomes a free index, or a dimension if it is n, N, T or K. An index that has no range yet
    takes `within`.
    """
    name = plain_text(part)
    spelled = spelling(part[0]) if len(part) == 1 else None
    is_letter = spelled is not None and (name in reader.bound or not spelled.subscript or name in reader.scope.indices)
    # An undeclared name with a subscript: `i_1` serves as a letter, but `z_i` under a sum over i varies with i.
    if spelled is not None and not is_letter and not reader.is_known(spelled):
        if is_bound(reader, spelled.subscript):
            raise Unsupported(f"{name} picks a member, but has no range: declare it")
        is_letter = True
    if is_letter and name not in reader.bound and name not in reader.scope.named and name not in reader.scope.indices:
        if name in ("n", "N", "T", "K") or reader.guess(name).kind is Kind.DIMENSION:
            reader.suggest(name, kind=Kind.DIMENSION)
        else:
            reader.suggest(name, is_index=True)
    if is_letter and (name in reader.bound or is_free_index(reader, name)):
        binding = reader.bound.get(name) or free_index(reader, name, within)
        # The n of `\sum_{i=1}^n x_i` is a likely size for x, if nothing else fixes that.
        if isinstance(within, Range) and isinstance(binding.within, Range) and name in reader.bound:
            reader.sizes.note_limit(within.upper, binding.within.upper)
        binding.within = binding.within or within
        return binding.symbol
    if isinstance(within, Symbol):
        return terms.expression(reader, part)
    if any(text_of(item) == "/" for item in part) and is_bound(reader, part):
        raise Unsupported(f"the index {name} may be no whole number")
    return whole_number(reader, part, "an index", Kind.INTEGER)


def is_free_index(reader: Reader, name: str) -> bool:
    if name in reader.scope.named:
        return False
    guess = reader.guess(name)
    return name in reader.scope.indices or (guess.is_index and guess.kind is not Kind.DIMENSION)


def free_index(reader: Reader, name: str, within: Range | Symbol | None = None) -> Binding:
    """The binding of an index that nothing binds, made on first use.

    A range of its own comes first, then `within`, that of the family it indexes, then that of any family with this
    index.
    """
    if name not in reader.free_indices:
        written = reader.scope.indices.get(name)
        is_own = any(each is written for each in reader.scope.declarations)
        if written is not None and written.ends and (is_own or within is None):
            with reader.in_declaration(written.source, f"the range of {name}"):
                within = bind(reader, written).within
        reader.free_indices[name] = Binding(index_symbol(name, within), within)
    return reader.free_indices[name]


def index_symbol(name: str, within: Range | Symbol | None) -> Symbol:
    """An index is a whole number, or a pattern if it runs over a set of patterns."""
    return Symbol(name, Kind.PATTERN, within.shape) if isinstance(within, Symbol) else Symbol(name, Kind.INTEGER)


def bind(reader: Reader, written: Index) -> Binding:
    """The binding of a declared index, with its range read."""
    within: Range | Symbol | None = None
    if len(written.ends) == 2:
        within = Range(*(size(reader, end) for end in written.ends))
    elif written.ends:
        within = pattern_set(reader, written.ends[0])
        if within is None:
            raise reader.unreadable("this is not a range, or a set of patterns", written.ends[0][0].span)
    return Binding(index_symbol(written.name, within), within)


def starts_at_zero(reader: Reader, likeliest: Kind) -> bool:
    r"""Whether this reading counts 0 in: likely for `\mathbb{N}`, and a toss-up for `\mathbb{Z}_+`."""
    if likeliest is Kind.NATURAL:
        return not reader.choose("N", r"\mathbb{N} from 0", r"\mathbb{N} from 1", rival=True)
    return bool(reader.choose("Z+", r"\mathbb{Z}_+ from 1", r"\mathbb{Z}_+ from 0", close=True))


def pattern_set(reader: Reader, items: Items) -> Symbol | None:
    """The declared set of patterns that the items name, if they name one."""
    spelled = spelling(items[0]) if len(items) == 1 else None
    if spelled is None or spelled.name not in reader.scope.named:
        return None
    value = reader.unfold(terms.expression(reader, items))
    return value if isinstance(value, Symbol) and value.kind is Kind.PATTERNS else None


def whole_number(reader: Reader, items: Items, role: str, kind: Kind = Kind.DIMENSION) -> Expr:
    """Read an index, a size or a limit. Its undeclared names are taken for whole numbers."""
    if kind is Kind.DIMENSION and len(items) == 1 and _is_new_letter(reader, items[0]):
        reader.suggest(text_of(items[0]), kind=kind, form="scalar", firm=True)  # before its use, which saves a pass
    value = terms.expression(reader, items)
    for symbol in reader.guessed_in(value):
        if kind is Kind.INTEGER and symbol.name in ("i", "j", "k"):
            reader.suggest(symbol.name, is_index=True)
        else:
            reader.suggest(symbol.name, kind=Kind.DIMENSION, form="scalar", firm=True)
    return combine.scalar(reader, value, role)


def _is_new_letter(reader: Reader, item: Item) -> bool:
    """Whether it is a usual letter for a size, about which nothing is declared or guessed yet."""
    name = text_of(item)
    is_taken = reader.is_declared(name) or name in reader.scope.indices or name in reader.scope.formulas
    return name in SIZE_LETTERS and not font_of(item) and not is_taken and name not in reader.guesses.names


def size(reader: Reader, items: Items) -> Expr:
    """Read a size, unfolded and in canonical form so that shapes can be compared."""
    if plain_text(items) in ("inf", r"\infty"):
        return INFINITY
    return canonical_size(reader.unfold(whole_number(reader, items, "a size")))

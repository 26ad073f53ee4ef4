"""The names and small terms that an author is likely to have meant, in the author's spelling."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import islice

from eqcheck.repairs.patches import SourceText
from eqcheck.repairs.sites import Site, WrittenSide
from eqcheck.repairs.terms import Context, RepairTerm, likeness
from eqcheck.symbolic.errors import Error
from eqcheck.symbolic.latex.printer import latex
from eqcheck.symbolic.meaning.reader import Reader
from eqcheck.symbolic.tree import nodes as n
from eqcheck.symbolic.tree.shapes import is_scalar, shape
from eqcheck.symbolic.tree.walk import free_names, free_symbols, subtrees

MOST_NAMES = 30
_MOST_UNUSED_NAMES = 10
_MOST_SCALARS = 45
_MOST_EXPONENTS = 8
_LONGEST_TERM = 70
_LONGEST_PRODUCT = 4
_MOST_PRODUCTS = 700


def _term_at(site: Site, text: SourceText) -> RepairTerm:
    bound = {variable.name for variable in site.bound}
    # A mean may hold a law's formula, whose spans are not the claim's.
    is_written = not any(isinstance(node, n.Expectation) for node in site.ancestors)
    # In `\det(A)^2` the span of the call takes in the power.
    is_written = is_written and not (isinstance(site.parent, n.Pow) and site.parent.span == site.span)
    written = " ".join(text.of(site.span).split()) if is_written else ""
    return RepairTerm(site.node, written or latex(site.node), free_names(site.node) & bound)


def likely_names(formulas: Sequence[WrittenSide], text: SourceText, reader: Reader) -> list[RepairTerm]:
    """The names that an edit may put in: those written or bound, the unused declared ones most like them, and pi."""
    sites = [site for formula in formulas for site in formula.sites]
    by_node: dict[n.Expr, RepairTerm] = {}
    # Each name is spelt as at its shortest site, or else by the printer.
    for site in sorted(sites, key=lambda site: site.span.end - site.span.start):
        # In `x^2_i` the name's span takes in the power.
        if isinstance(site.node, n.Symbol) and (site.parent is None or site.parent.span != site.span):
            by_node.setdefault(site.node, _term_at(site, text))
    written = [node for formula in formulas for node in subtrees(formula.tree) if isinstance(node, n.Symbol)]
    bound = {variable.name: variable for site in sites for variable in site.bound}
    for symbol in (*bound.values(), *written):
        if symbol.name in bound or symbol.name in reader.variables:
            by_node.setdefault(symbol, RepairTerm(symbol, latex(symbol), free_names(symbol).intersection(bound)))
    terms = [term for term in by_node.values() if getattr(term.node, "kind", None) is not n.Kind.PATTERNS][:MOST_NAMES]
    return [*terms, *_unused_names(written, frozenset(bound), reader), RepairTerm(n.PI, r"\pi", rarity=0.1)]


def _unused_names(written: Sequence[n.Symbol], bound: frozenset[str], reader: Reader) -> list[RepairTerm]:
    """The declared names that the claim lacks, preferring those like its names or in their definitions."""
    used = {symbol.name for symbol in written}
    in_definitions = {symbol.name for each in written for symbol in _underlying_symbols(each, reader)}
    candidates: list[tuple[float, RepairTerm]] = []
    for name, variable in reader.variables.items():
        symbol = variable.symbol
        indices = {index.symbol.name for index in variable.family}
        is_usable = name not in used and symbol.kind is not n.Kind.PATTERNS and indices <= bound | used
        if is_usable and _underlying_symbols(symbol, reader):
            nearness = max((likeness(name, other) for other in used), default=0)
            if name in in_definitions:
                nearness += 0.5
            candidates.append((nearness, RepairTerm(symbol, latex(symbol), frozenset(indices & bound), rarity=0.15)))
    candidates.sort(key=lambda candidate: -candidate[0])
    return [term for _, term in candidates[:_MOST_UNUSED_NAMES]]


def _underlying_symbols(symbol: n.Symbol, reader: Reader) -> tuple[n.Symbol, ...]:
    """The free symbols of its definition, or itself if it has none. Empty if it cannot be unfolded."""
    try:
        return free_symbols(reader.unfold(symbol))
    except Error:
        return ()


def _written_scalars(formulas: Sequence[WrittenSide], text: SourceText) -> Iterator[tuple[Site, RepairTerm]]:
    """The short scalar parts of the sides, other than names and whole sides, shortest first."""
    for site in sorted((s for formula in formulas for s in formula.sites), key=lambda s: s.span.end - s.span.start):
        term = _term_at(site, text)
        is_plain = len(term.text) <= _LONGEST_TERM and "&" not in term.text and not term.text.startswith("-")
        if (
            is_scalar(site.node)
            and not term.bound_names
            and is_plain
            and site.parent
            and not isinstance(site.node, n.Symbol)
        ):
            yield site, term


def likely_scalars(formulas: Sequence[WrittenSide], context: Context) -> list[RepairTerm]:
    """The terms of which a missing factor may be a power: scalar names and parts, and usual functions of the names."""
    names = [term for term in context.names if not term.bound_names]
    terms = [term for term in names if is_scalar(term.node)]
    terms += [term for _, term in _written_scalars(formulas, context.text)][:_MOST_SCALARS]
    for term in names:
        if not is_scalar(term.node) and shape(term.node)[0] == shape(term.node)[1]:
            terms.append(RepairTerm(n.call("det", term.node), f"|{term.text}|", rarity=0.1))
            terms.append(RepairTerm(n.call("trace", term.node), rf"\operatorname{{tr}}({term.text})", rarity=0.1))
        elif is_scalar(term.node) and not term.is_discrete:
            terms.append(RepairTerm(n.call("sign", term.node), rf"\operatorname{{sgn}}({term.text})", rarity=0.2))
        if is_scalar(term.node):
            terms.append(RepairTerm(n.call("log", term.node), rf"\log({term.text})", rarity=0.3))
        if term.is_discrete and is_scalar(term.node):
            terms += [
                RepairTerm(term.node + step, f"{term.text} {sign} 1", rarity=0.2)
                for sign, step in (("-", -1), ("+", 1))
            ]
    return terms


def likely_exponents(formulas: Sequence[WrittenSide], context: Context) -> list[RepairTerm]:
    """The likely exponents of a missing factor: whole-number names, and what the claim has in its exponents."""
    terms = [term for term in context.names if term.is_discrete and is_scalar(term.node) and not term.bound_names]
    for formula in formulas:
        powers = [node.exponent for node in subtrees(formula.tree) if isinstance(node, n.Pow)]
        inside = {node for power in powers for node in subtrees(power)}
        terms += [term for term in context.names if term.node in inside and not term.bound_names]
        terms += [term for _, term in _written_scalars([formula], context.text) if term.node in powers]
    return list(dict.fromkeys(terms))[:_MOST_EXPONENTS]


def matrix_products(context: Context, wanted: n.Shape) -> Iterator[RepairTerm]:
    """Products of the shape `wanted`, shortest first, of the vectors and matrices, their transposes and inverses."""
    letters = []
    for term in context.names:
        if not is_scalar(term.node) and not term.bound_names:
            base = term.text if term.is_name else f"({term.text})"
            letters.append(term)
            if getattr(term.node, "kind", None) not in n.SYMMETRIC:
                letters.append(RepairTerm(n.Transpose(term.node), base + context.text.transpose))
            if shape(term.node)[0] == shape(term.node)[1]:
                letters.append(RepairTerm(term.node**-1, base + "^{-1}"))

    def words(rows: n.Expr, length: int) -> Iterator[tuple[RepairTerm, ...]]:
        for first in (letter for letter in letters if shape(letter.node)[0] == rows):
            columns = shape(first.node)[1]
            if length == 1 and columns == wanted[1]:
                yield (first,)
            elif length > 1:
                yield from ((first, *rest) for rest in words(columns, length - 1))

    every = (word for length in range(1, _LONGEST_PRODUCT + 1) for word in words(wanted[0], length))
    for word in islice(every, _MOST_PRODUCTS):
        yield RepairTerm(n.Mul(tuple(letter.node for letter in word)), " ".join(letter.text for letter in word))

r"""Expansions about a small or a large quantity: `O(...)`, `o(...)` and `\approx`.

The engines know one form: a remainder in a scalar that goes to 0. Any other quantity is brought to it with a step s: a
small vector or several small scalars are multiplied by s, a large scalar becomes 1 / s, and x near a becomes
a + s (x - a).
"""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from fractions import Fraction
from itertools import count, islice

from eqcheck.symbolic.doubts import Code, Doubt
from eqcheck.symbolic.errors import Span, Unsupported
from eqcheck.symbolic.latex.names import Spelling
from eqcheck.symbolic.latex.printer import latex
from eqcheck.symbolic.latex.surface import Item, Scripted
from eqcheck.symbolic.meaning import callees, combine, terms
from eqcheck.symbolic.meaning.degrees import degrees
from eqcheck.symbolic.meaning.reader import Cursor, Reader
from eqcheck.symbolic.tree import build
from eqcheck.symbolic.tree.evident import is_positive
from eqcheck.symbolic.tree.nodes import (
    DISCRETE,
    INFINITY,
    ZERO,
    Add,
    Apply,
    BigO,
    Call,
    Derivative,
    Expr,
    Fold,
    Kind,
    Mul,
    Node,
    Number,
    Pow,
    Range,
    Symbol,
)
from eqcheck.symbolic.tree.walk import (
    bound_by,
    children,
    free_names,
    free_symbols,
    map_children,
    rewrite,
    substitute,
    subtrees,
)

_STEP = Symbol(r"\varepsilon''", Kind.POSITIVE)
_HIGHEST_ORDER = 20
_MOSTLY_SMALL = (r"\epsilon", r"\varepsilon", "h")
_OFTEN_SMALL = (*_MOSTLY_SMALL, r"\delta", r"\eta", r"\boldsymbol{\delta}", r"\boldsymbol{\epsilon}", r"\mathbf{h}")
_LARGE = ("n", "N")
REMAINDER_CONSTANT = "c_{O,"
"""How the name of a remainder's constant begins. Its number and a closing brace follow."""
_SIZES = ("abs", "norm", "complex_norm", "spectral_norm", "max_norm")
"""The functions whose value has the order of their argument."""
_MOST_CANDIDATES = 4
"""For the small quantity of an approximation. Each is a reading."""


def order_term(reader: Reader, cursor: Cursor, item: Item, spelled: Spelling, start: int) -> Expr | None:
    r"""Read `O(...)` or `o(...)`, whose name the cursor has passed, as a remainder of a whole order.

    `o(x^k)` is read as `O(x^{k+1})`. In `O((x - a)^2)`, x goes to a unless another limit is declared, and
    `reader.centres` records that. A size that is no whole power, as in `O(n \log n)`, gives an unknown function.
    """
    if (
        callees.word_of(item) not in ("O", r"\mathcal{O}", "o")
        or (bracket := callees.bracket_of(cursor.peek(), "(")) is None
    ):
        return None
    last, span = cursor.take(), cursor.since(start)
    if isinstance(last, Scripted) or spelled.superscripts:
        raise Unsupported(f"the script on {reader.quoted(span)} is not understood: write O(x^2)")
    size = written = terms.expression(reader, bracket.items, bracket.span)
    centres = {} if _stated(reader, size) else dict(islice(_differences(reader, size), 1))
    size = rewrite(size, lambda node: _as_increment(node, centres))
    # For each name that goes to a limit, whether it grows.
    trends = _stated(reader, size) or _within_bounds(reader, _evident_in(reader, size), centres)
    order = _order(size, trends) if trends and not spelled.subscript else None
    if order is None or order.denominator != 1 or abs(order) >= _HIGHEST_ORDER:
        return _unknown_remainder(reader, spelled.name, written, span)
    reader.centres |= {name: centre for name, centre in centres.items() if trends.get(name) is False}
    if any(trends.values()) and not _stated(reader, size):
        reader.notes.append(f"{', '.join(trends)} grows")
    power = int(order) + 1 if callees.word_of(item) == "o" else int(order)
    return replace(_remainder(reader, trends, power), span=span)


def _unknown_remainder(reader: Reader, name: str, size: Expr, span: Span) -> Expr:
    r"""`o_p(1)` or `O(n \log n)` as an unknown function of its size, so that a step may carry it along."""
    message = f"{reader.quoted(span)} is no whole power of a small or a large quantity, and was taken for an unknown"
    reader.doubt(Code.UNDEFINED, message, span)
    return Apply(f"{combine.REMAINDER}{{{name}}}", (size,), span=span)


def refuse_lost_remainder(left: Expr, right: Expr) -> None:
    """Raise `Unsupported` if an unknown remainder stands on the left side and none on the right."""
    has_one = [any(map(combine.is_unknown_remainder, subtrees(side))) for side in (left, right)]
    if has_one == [True, False]:
        raise Unsupported("a remainder of unknown order stands on the left side only")


def with_any_remainder(left: Expr, right: Expr) -> Expr:
    """The unfolded left side of an equation, with each `O(h^k)` as h^k times a new name if the right has a remainder.

    The equation must hold whatever the remainders on its left are, so they may not hide a difference. If the right has
    none, it is an expansion written backwards, as `1 + h + O(h^2) = e^h` is. That raises `Unsupported` unless there is
    one remainder, and the right side has terms for it to stand for.
    """
    ours, theirs = (list(_remainders(side)) for side in (left, right))
    if ours and not theirs:
        powers = degrees(right, {ours[0].variable.name})
        if len(ours) > 1 or (powers is not None and powers.highest < _lowest_order(left, ours[0])):
            raise Unsupported("a remainder stands on the left side only, and was dropped on the right")
        return left
    # Under a binder or a derivative, a remainder is no constant times h^k.
    binders = (node for node in subtrees(left) if bound_by(node) or isinstance(node, Derivative))
    if len({each.variable for each in ours + theirs}) != 1 or any(any(_remainders(node)) for node in binders):
        return left
    numbers = count(1)

    def generic(tree: Expr) -> Expr:
        if isinstance(tree, BigO):
            return tree.variable**tree.power * Symbol(f"{REMAINDER_CONSTANT}{next(numbers)}}}", shape=tree.shape)
        return map_children(tree, generic) if any(_remainders(tree)) else tree

    return generic(left)


def _remainders(tree: Node) -> Iterator[BigO]:
    """Each occurrence of a remainder, also of equal ones."""
    if isinstance(tree, BigO):
        yield tree
    elif any(isinstance(node, BigO) for node in subtrees(tree)):  # shared subtrees could make a blind walk exponential
        for child in children(tree):
            yield from _remainders(child)


def _lowest_order(side: Expr, remainder: BigO) -> int:
    """The order of the side's term with the remainder: 1 for `a + O(h^2) / h`. That of the remainder, if unclear."""
    term = next(each for each in (side.terms if isinstance(side, Add) else (side,)) if any(_remainders(each)))
    size = rewrite(term, lambda node: node.variable**node.power if isinstance(node, BigO) else node)
    powers = degrees(size, {remainder.variable.name})
    return remainder.power if powers is None else powers.lowest


def _differences(reader: Reader, tree: Expr) -> Iterator[tuple[str, Expr]]:
    """The name x and the centre a of each `x - a` or `a - x`, where a is a name or a positive number."""
    for node in subtrees(tree):
        if isinstance(node, Add) and len(node.terms) == 2 and not isinstance(node.terms[0], Mul):
            # For a difference, these are its two operands. For a sum, `second` is a product or a negative number.
            first, second = node.terms[0], build.mul(-1, node.terms[1])
            for name, centre in ((first, second), (second, first)):
                is_free = isinstance(name, Symbol) and not name.indices and name.name not in reader.definitions
                is_point = isinstance(centre, Symbol) or (isinstance(centre, Number) and centre.value > 0)
                if isinstance(name, Symbol) and is_free and is_point and not isinstance(second, Mul) and name != centre:
                    yield name.name, centre


def _as_increment(node: Expr, centres: Mapping[str, Expr]) -> Expr:
    """`x` for `x - a`, which has the same order as x goes to its centre a."""
    if not isinstance(node, Add) or len(node.terms) != 2:
        return node
    for symbol in free_symbols(node):
        if symbol.name in centres and {node.terms[0], build.mul(-1, node.terms[1])} == {symbol, centres[symbol.name]}:
            return symbol
    return node


def _stated(reader: Reader, *trees: Expr) -> dict[str, bool]:
    """For each name that is said to tend to a limit, whether it grows."""
    for name in reader.scope.trends:
        if name in reader.definitions:
            raise Unsupported(f"{name} has a definition, so it cannot be made to tend to a limit")
    stated, present = reader.scope.trends, frozenset[str]().union(*map(free_names, trees))
    return {name: grows for name, grows in stated.items() if name in present or not present}


def _evident_in(reader: Reader, size: Expr) -> dict[str, bool]:
    """The names that go to a limit in `O(size)` where none is declared to, and whether each grows.

    They are the usual small letters in it, or else its only name, or all the names of a sum. A name grows if it is n,
    is whole or has a negative power.
    """
    # The n in the shape of a vector h does not count.
    symbols = [
        symbol for symbol in free_symbols(size) if not any(symbol in other.shape for other in free_symbols(size))
    ]
    usual = [symbol for symbol in symbols if _is_often_small(symbol.name) and not isinstance(size, Add)]
    if not usual and len(symbols) > 1 and not isinstance(size, Add):
        return {}
    if any(symbol.indices or symbol.name in reader.definitions for symbol in usual or symbols):
        return {}
    return {
        symbol.name: symbol.name in _LARGE or symbol.kind in DISCRETE or (_order(size, {symbol.name: False}) or 0) < 0
        for symbol in usual or symbols
    }


def _within_bounds(reader: Reader, trends: dict[str, bool], centres: Mapping[str, Expr]) -> dict[str, bool]:
    """The trends, where a name that is declared to stay away from 0 grows. None are left if it cannot do that."""
    bounded = dict(trends)
    for name in (name for name, grows in trends.items() if not grows and name not in centres):
        lower, upper = _constant_bounds(reader, name)
        is_above, is_below = any(map(is_positive, lower)), any(is_positive(build.mul(-1, end)) for end in upper)
        if (is_above or is_below) and upper:
            return {}
        bounded[name] = is_above
    return bounded


def _constant_bounds(reader: Reader, name: str) -> tuple[list[Expr], list[Expr]]:
    """The finite constants that the name is declared to be above, and those that it is declared to be below."""
    within = reader.variables[name].within if name in reader.variables else None
    lower, upper = ([within.lower], [within.upper]) if isinstance(within, Range) else ([], [])
    for relation in (each for each in reader.stated if each.operator in ("<", "<=", ">", ">=")):
        smaller, larger = (relation.left, relation.right)[:: 1 if "<" in relation.operator else -1]
        for named, end, ends in ((larger, smaller, lower), (smaller, larger, upper)):
            if isinstance(named, Symbol) and named.name == name:
                ends.append(reader.unfold(end))

    def constants(ends: Sequence[Expr]) -> list[Expr]:
        return [end for end in ends if not free_names(end) and INFINITY not in subtrees(end)]

    return constants(lower), constants(upper)


def _is_often_small(name: str) -> bool:
    return name in _OFTEN_SMALL or name.startswith(r"\Delta ")


def _order(size: Expr, trends: dict[str, bool]) -> Fraction | None:
    """The power of the step in the leading term: 2 for `h^2 + h^3`, and for `1/n^2` if n grows. None if unclear."""
    if free_names(size).isdisjoint(trends):
        return Fraction(0)
    match size:
        case Symbol(name) if name in trends:
            return Fraction(-1 if trends[name] else 1)
        case Call(name, (inner,)) if name in _SIZES:
            return _order(inner, trends)
        case Pow(base, Number(power)) if (inner_order := _order(base, trends)) is not None:
            return inner_order * power
        case Add(parts) | Mul(parts):
            known = [inner_order for part in parts if (inner_order := _order(part, trends)) is not None]
            if len(known) == len(parts):
                return min(known) if isinstance(size, Add) else sum(known, Fraction(0))
    return None


def _remainder(reader: Reader, trends: dict[str, bool], order: int) -> Expr:
    """`O(x^order)` in the one small scalar, or else in the step, in which case the names are marked for scaling."""
    symbols = [terms.named(reader, name) for name in trends]
    variable = symbols[0]
    is_plain = len(symbols) == 1 and not any(trends.values()) and reader.centres.keys().isdisjoint(trends)
    if not is_plain or not reader.is_scalar(variable) or not isinstance(variable, Symbol):
        reader.scaled |= trends
        variable = _STEP
    return BigO(variable, order) if order > 0 else Mul((BigO(variable, 1), build.power(variable, order - 1)))


def approximation(
    reader: Reader, left: Expr, right: Expr, span: Span, is_series: bool = False
) -> tuple[Expr, list[Doubt]] | None:
    r"""The right side of `\approx` with its remainder, and the doubts, if a side is a polynomial in something small.

    The remainder is one order higher than what is written, so `e^h \approx 1 + h` claims `O(h^2)`. `is_series` says
    that a side ended in dots.
    """
    sides = [reader.unfold(side) for side in (left, right)]
    # The author has written the remainder.
    if any(isinstance(node, BigO) for node in subtrees(*sides)):
        return right, []
    stated = _stated(reader, *sides) if any(map(free_names, sides)) else {}
    # Each option has the names that go to a limit, and whether each grows.
    options = [stated] if stated else [{name: False} for name in _candidates(reader, sides)]
    if not options:
        return None
    texts = [f"{', '.join(each)} as small" for each in options]
    trends = options[reader.choose(f"small {texts}", *texts, rival=True) if len(options) > 1 else 0]
    if (order := _written_order(sides, trends)) is None:
        return None
    for name in () if stated else trends:
        _choose_centre(reader, name, sides)
    targets = {name: latex(reader.centres.get(name, ZERO)) for name in trends}
    limits = (f"{name} {'grows' if grows else f'goes to {targets[name]}'}" for name, grows in trends.items())
    reader.notes.append(f"it is meant up to order {order} as {' and '.join(limits)}")
    remainder = combine.shaped(reader, _remainder(reader, trends, order + 1), reader.shape(right))
    # No doubt is needed for a declared h or epsilon, or for a series in the only name that can be small.
    is_evident = order > 0 and set(trends) <= set(_MOSTLY_SMALL) and all(map(reader.is_declared, trends))
    is_evident = is_evident or (is_series and order > 1 and len(options) == 1)
    doubt = Doubt(
        Code.WEAKER_SIGN, f"it is not said that {', '.join(trends)} is small", tuple(trends), span, r"declare `h \to 0`"
    )
    return Add((right, remainder)), [] if stated or is_evident else [doubt]


def _choose_centre(reader: Reader, name: str, sides: Sequence[Expr]) -> None:
    """Record a as the name's limit if a side is a polynomial in `x - a`, and this reading takes it so.

    That is likeliest, except where the side is only `1 - x`, which is likelier an expansion about 0.
    """
    for side in (side for side in sides if degrees(side, {name}) is not None):
        centres = list(dict.fromkeys(centre for other, centre in _differences(reader, side) if other == name))
        if len(centres) == 1:
            options = [f"the expansion as one about {name} = {each}" for each in (latex(centres[0]), "0")]
            is_alone = _as_increment(side, {name: centres[0]}) != side
            if reader.reads_as(f"centre {name}", *options, is_likelier=not is_alone, rival=True):
                reader.centres[name] = centres[0]


def _candidates(reader: Reader, sides: Sequence[Expr]) -> list[str]:
    """The names that may be small: the usual letters, or else those in which just one side is a polynomial."""
    symbols = [
        each
        for each in free_symbols(Add(tuple(sides)))
        if each.kind not in DISCRETE
        and not each.indices
        and each.name in reader.variables
        and not reader.variables[each.name].law
    ]
    usual = [
        symbol.name
        for symbol in symbols
        if _is_often_small(symbol.name) and _written_order(sides, {symbol.name: False}) is not None
    ]
    others = [
        symbol.name
        for symbol in symbols
        if [degrees(side, {symbol.name}) for side in sides].count(None) == 1
        and (_written_order(sides, {symbol.name: False}) or 0) > 0
    ]
    return (usual or others)[:_MOST_CANDIDATES]


def _written_order(sides: Sequence[Expr], trends: dict[str, bool]) -> int | None:
    """The highest power of the step that the shorter polynomial side shows. None if neither is a polynomial."""
    orders = []
    for side in sides:
        moving = [symbol for symbol in free_symbols(side) if symbol.name in trends]
        stepped = substitute(side, {each.name: _STEP**-1 if trends[each.name] else _STEP * each for each in moving})
        if not build.is_zero(stepped) and (powers := degrees(stepped, {_STEP.name})) is not None:
            orders.append(powers.highest)
    if not orders and any(map(build.is_zero, sides)):
        return 0
    return min(orders) if orders and min(orders) < _HIGHEST_ORDER else None


def in_one_step(reader: Reader, left: Expr, right: Expr) -> tuple[Expr, Expr]:
    """The unfolded sides in terms of the step s of the module's docstring, if they have a remainder in it."""
    whole = Add((left, right))
    if _STEP.name not in free_names(whole):
        return left, right
    counts: list[Node] = [node.within for node in subtrees(whole) if isinstance(node, Fold)]
    counts += [size for symbol in free_symbols(whole) for size in (*symbol.shape, *symbol.indices)]
    values: dict[str, Expr] = {}
    for symbol in (each for each in free_symbols(whole) if each.name in reader.scaled):
        grows = reader.scaled[symbol.name]
        if any(symbol.name in free_names(each) for each in counts) or (grows and not reader.is_scalar(symbol)):
            raise Unsupported(f"no expansion in {latex(symbol)} is known, since it counts terms or entries")
        is_alone = len(reader.scaled) == 1
        if (centre := reader.centres.get(symbol.name)) is not None:
            values[symbol.name] = reader.unfold(centre) + _STEP * (symbol - reader.unfold(centre))
        elif grows:
            values[symbol.name] = _STEP**-1 if is_alone else symbol / _STEP
        else:
            values[symbol.name] = _STEP * symbol
    return substitute(left, values), substitute(right, values)

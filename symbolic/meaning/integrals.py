"""Integrals, from the sign to its differential."""

from __future__ import annotations

from dataclasses import replace
from itertools import takewhile

from eqcheck.symbolic.declarations.sets import interval_ends, number_set
from eqcheck.symbolic.doubts import Code, undeclared
from eqcheck.symbolic.errors import Span, Unsupported
from eqcheck.symbolic.latex.names import plain_text, spelling, whole_name
from eqcheck.symbolic.latex.surface import (
    Command,
    Fenced,
    Item,
    Items,
    Scripted,
    base_of,
    span_of,
    split_at,
    subscript_of,
    superscripts_of,
    text_of,
)
from eqcheck.symbolic.latex.tokens import Token
from eqcheck.symbolic.meaning import binders, combine, indices, parts, terms
from eqcheck.symbolic.meaning.degrees import degrees
from eqcheck.symbolic.meaning.infinities import end_point
from eqcheck.symbolic.meaning.reader import Binding, Cursor, Reader
from eqcheck.symbolic.meaning.restrictions import restricted
from eqcheck.symbolic.tree import build
from eqcheck.symbolic.tree.nodes import (
    DISCRETE,
    INFINITY,
    ONE,
    SCALAR,
    ZERO,
    Apply,
    At,
    Derivative,
    Expr,
    Integral,
    Kind,
    Mul,
    Number,
    Range,
    Symbol,
    call,
)
from eqcheck.symbolic.tree.walk import depends_on, free_symbols

SIGNS = {r"\int": 1, r"\iint": 2, r"\iiint": 3}
"""How many differentials each takes."""


def split_differentials(items: Items) -> Items:
    r"""The items, with each `\mathrm{dx}` or `{dx}` as a `d` and an `x`. An upright `df` is degrees of freedom."""
    split: list[Item] = []
    for item in items:
        word = base_of(item)
        is_glued = len(text := text_of(word)) == 2 and text[0] == "d" and text != "df"
        is_braced = isinstance(item, Fenced) and item.opening == "{" and len(item.items) == 2
        if isinstance(word, Token) and word.kind == "word" and is_glued:
            letter = word._replace(text=word.text[1], kind="letter", font="", spaced=False)
            split.append(word._replace(text="d", kind="letter"))
            split.append(replace(item, base=letter) if isinstance(item, Scripted) else letter)
        elif isinstance(item, Fenced) and is_braced and text_of(item.items[0]) == "d":
            split += item.items
        else:
            split.append(item)
    return tuple(split)


def _is_differential(reader: Reader, items: Items, place: int) -> bool:
    """Whether `dx` or `d(2u)` starts at this place.

    Where d is also a declared name or a size, an italic one counts only if an operator, another d or the end follows
    the variable.
    """
    if place + 1 >= len(items) or subscript_of(items[place]):
        return False
    mark, variable = base_of(items[place]), items[place + 1]
    if not isinstance(mark, Token) or mark.text != "d" or mark.font not in ("", "upright", "text", "name"):
        return False
    # `d(2u)`; square brackets count only after an upright d.
    is_substitution = isinstance(variable, Fenced) and variable.opening in ("([" if mark.font else "(")
    has_arguments = isinstance(variable, Fenced) and r"\mid" in map(text_of, variable.items)  # `Pd(s | u)`
    if has_arguments or (spelling(variable) is None and not is_substitution):
        return False
    if mark.font or not (reader.is_declared("d") or reader.guess("d").kind in DISCRETE):
        return True
    ends = place + 2 == len(items) or text_of(items[place + 2]) in (*terms.ENDS_A_RUN, "d")
    return ends and isinstance(items[place], Token)


def integral(reader: Reader, cursor: Cursor) -> Expr | None:
    """Read the integral at the cursor, up to and with its differentials."""
    start, sign = cursor.position, cursor.items[cursor.position]
    count = SIGNS.get(text_of(base_of(sign)))
    if count is None:
        return None
    cursor.take()
    cursor.items = (*cursor.items[: start + 1], *_lifted(reader, split_differentials(cursor.rest())))
    if _names_its_variable(reader, sign, cursor.rest()):
        plain = base_of(sign)
        return _nested(reader, _take_term(cursor), list(subscript_of(sign)), plain, True, cursor.since(start))
    body = _take_integrand(reader, cursor, sign.span)
    differentials = []
    while _is_differential(reader, cursor.items, cursor.position):
        differentials.append(cursor.take(2))
    if len(differentials) == 1:
        body, differentials[0] = _with_named_variable(reader, sign, body, differentials[0])
    body = body or _take_term(cursor)  # as in `\int dx f(x)`
    if len(differentials) > 1 and count == 1 and superscripts_of(sign):
        raise reader.unreadable("one pair of limits cannot serve several differentials", cursor.since(start))
    return _nested(reader, body, differentials, sign, len(differentials) > 1, cursor.since(start))


def _with_named_variable(reader: Reader, sign: Item, body: Items, variable: Item) -> tuple[Items, Item]:
    r"""The integrand and the variable, once limits that name a variable have been given its differential.

    In `\int_{x=0}^1 \int_{y=0}^x f \, dx \, dy` the order of the differentials says nothing, so the two change places.
    """
    name, *limit = split_at(subscript_of(sign), "=")
    if not limit or not whole_name(name) or isinstance(variable, Fenced):
        return body, variable
    if (named := plain_text(name)) == plain_text([variable]):
        return body, variable
    for place in reversed(range(1, len(body))):
        if _is_differential(reader, body, place - 1) and plain_text([body[place]]) == named:
            return (*body[:place], variable, *body[place + 1 :]), body[place]
    raise Unsupported(f"the limits of {reader.quoted(sign.span)} are those of {named}, but its differential is not")


def _names_its_variable(reader: Reader, sign: Item, rest: Items) -> bool:
    r"""Whether the subscript is the variable, as in `\int_z f(z)`, which has no differential."""
    below = subscript_of(sign)
    spelled = spelling(below[0]) if len(below) == 1 and not superscripts_of(sign) else None
    has_differential = any(_is_differential(reader, rest, place) for place in range(len(rest)))
    return spelled is not None and not has_differential and terms.mentions(rest, [spelled.name])


def _take_integrand(reader: Reader, cursor: Cursor, sign: Span) -> Items:
    """The items up to the first differential that no inner integral takes."""
    rest, depth = cursor.rest(), 1
    for place, item in enumerate(rest):
        depth += SIGNS.get(text_of(base_of(item)), 0)
        if _is_differential(reader, rest, place):
            depth -= 1
        if not depth:
            cursor.position += place
            return rest[:place]
    raise reader.unreadable("this integral has no differential", sign, "end it with dx")


def _take_term(cursor: Cursor) -> Items:
    items = tuple(takewhile(lambda item: text_of(item) not in terms.SIGNS, cursor.rest()))
    cursor.position += len(items)
    return items


def _lifted(reader: Reader, items: Items) -> Items:
    r"""The items, with each `\frac{dx}{x}` as `\frac{1}{x} dx`."""
    lifted: list[Item] = []
    for item in items:
        above = split_differentials(item.args[0]) if isinstance(item, Command) and item.name == r"\frac" else ()
        is_derivative = isinstance(item, Command) and plain_text(item.args[-1]).startswith("d")
        end = len(above)
        while end > 1 and _is_differential(reader, above, end - 2):
            end -= 2
        if isinstance(item, Command) and end < len(above) and not is_derivative:
            numerator = above[:end] or (Token("1", "digit", item.span),)
            lifted += [replace(item, args=(numerator, item.args[1])), *above[end:]]
        else:
            lifted.append(item)
    return tuple(lifted)


def _nested(reader: Reader, body: Items, written: list[Item], sign: Item, several: bool, span: Span) -> Expr:
    """One `Integral` for each of the `written` variables, the last outermost. `several` says that they share a sign."""
    *inner, differential = written
    variable, within, jacobian = _domain(reader, differential, sign, several, span)
    reader.integrated.append(variable.name)
    with reader.binding(Binding(variable)):
        if inner:
            value = _nested(reader, body, inner, sign, several, span)
        else:
            value = terms.expression(reader, body, span) if body else ONE
    definition = reader.definitions.get(variable.name)
    if definition and not depends_on(value, variable) and depends_on(value, *free_symbols(definition.body)):
        raise Unsupported(f"the integrand may move with {variable.name}, which is defined: write it in one variable")
    # An integral without limits keeps to what is assumed of its variable, unless it is an antiderivative.
    if not isinstance(sign, Scripted) and within != Range(variable, variable):
        value = restricted(reader, value, variable, span)
    value = parts.bound(reader, value, variable)
    is_whole_space = within in (None, Range(-INFINITY, INFINITY)) and variable.kind is Kind.REAL and jacobian is None
    if is_whole_space and (sifted := _sifted(reader, value, variable)) is not None:
        return replace(sifted, span=span)
    return Integral(value if jacobian is None else value * jacobian, variable, within, span=span)


def _domain(
    reader: Reader, differential: Item, sign: Item, several: bool, span: Span
) -> tuple[Symbol, Range | None, Expr | None]:
    """The variable of one differential, its range, and the Jacobian if it is a substitution.

    The scripts of the sign come first, and then the variable's declaration. Without a range, the integral is over all
    of the variable's kind. A bare sign may also be an antiderivative: see `is_antiderivative`. `several` says that
    other differentials share the sign.
    """
    # The subscript of `\int_z f \, dz` only repeats the variable, and is no region.
    is_own_name = not superscripts_of(sign) and plain_text(subscript_of(sign)) == plain_text([differential])
    kind, sizes, within = (None, [], None) if is_own_name else _region(reader, sign, several)
    variable, jacobian = _measure(reader, differential, within, sign)
    # On a vector or a matrix, infinite limits mean the whole space.
    if within == Range(-INFINITY, INFINITY) and not reader.is_scalar(variable):
        kind, within = Kind.REAL, None
    if sizes and not reader.is_declared(variable.name):
        reader.suggest(variable.name, form="vector" if len(sizes) == 1 else "matrix", firm=True)
    if sizes and not combine.same_shape(reader, reader.shape(variable), (sizes[0], (*sizes, ONE)[1])):
        reader.mismatch("the variable does not fit the region", span, replace(variable, span=differential.span))
    if within is not None:
        combine.scalar(reader, replace(variable, span=differential.span), "a variable with limits")
        is_positive = isinstance(within.lower, Number) and within.lower.value >= 0 and within.upper == INFINITY
        # Limits overrule the declared kind. A variable that is named as a square, `d\sigma^2`, stays positive.
        kind = Kind.POSITIVE if is_positive or variable.name.endswith("^2") else Kind.REAL
    elif kind is None and (variable.name in reader.scope.named or variable.name in reader.members):
        declared = reader.variable_of(variable.name).within
        within = declared if isinstance(declared, Range) else None
    variable = replace(variable, kind=kind or variable.kind)
    if not isinstance(sign, Scripted) and variable.shape == SCALAR and not several:
        options = (f"an integral without limits as {each}" for each in ("over the whole range", "an antiderivative"))
        within = Range(variable, variable) if reader.choose("antiderivative", *options, rival=True) else within
    is_guessed = reader.guess(variable.name).kind is Kind.REAL and not reader.is_declared(variable.name)
    if variable.name in reader.members:
        is_guessed = reader.is_guessed(variable)
    if within is None and kind is None and is_guessed:
        reader.doubts.append(undeclared(Code.RANGE, variable.name, "its range is a guess"))
    return variable, within, jacobian


def _sifted(reader: Reader, body: Expr, variable: Symbol) -> Expr | None:
    r"""The integral, if a factor is Dirac's delta of something linear in the variable. Otherwise None.

    The sifting property gives `\int f(s) \delta(J s + c) ds = f(-J^{-1} c) / |\det J|`.

    Here s is the variable, J the `slope` and c the `offset`. The doubt that `\delta` is an unknown function is
    withdrawn.
    """
    factors = body.factors if isinstance(body, Mul) else (body,)
    deltas = [each for each in factors if isinstance(each, Apply) and each.name == r"\delta" and not each.order]
    # A `\delta` that the author defines is not Dirac's.
    for delta in deltas if r"\delta" not in reader.scope.formulas else ():
        argument = reader.unfold(delta.args[0])
        powers = degrees(argument, {variable.name})
        is_linear = powers is not None and 0 <= powers.lowest <= powers.highest == 1
        if len(delta.args) == 1 and is_linear and reader.shape(variable)[1] == ONE:
            combine.alike(reader, [variable, argument], "the delta does not fit the variable", delta.span)
            slope, offset = (
                At(each, variable, build.zeros(variable.shape)) for each in (Derivative(argument, variable), argument)
            )
            others = Mul((ONE, *(each for each in factors if each is not delta)))
            reader.doubts[:] = [doubt for doubt in reader.doubts if doubt.names != (r"\delta",)]
            return At(others, variable, -(slope**-1 * offset)) / call("abs", build.determinant(slope))
    return None


def is_antiderivative(node: object) -> bool:
    """Whether it is an integral with its variable for both limits, which marks an antiderivative.

    `chains.differentiated` removes these before an engine sees the claim.
    """
    return isinstance(node, Integral) and node.within == Range(node.variable, node.variable)


def _region(reader: Reader, sign: Item, several: bool) -> tuple[Kind | None, list[Expr], Range | None]:
    r"""What the scripts of the sign say: the kind and sizes of a set such as `\mathbb{R}^n`, or two limits.

    A region that is one symbol, such as `\Omega`, says nothing and leaves a doubt. With `several` differentials the
    sizes are dropped, since the `\mathbb{R}^2` of `dx \, dy` is the shape of neither.
    """
    if not isinstance(sign, Scripted):
        return None, [], None
    if len(sign.superscripts) > 1:
        raise reader.unreadable("this integral has two upper limits", sign.span)
    below = sign.subscript or ()
    ends = (below, sign.superscripts[0]) if below and sign.superscripts else interval_ends(below)
    if ends:
        texts = [[text_of(item) for item in end] for end in ends]  # to drop the `x =` of `\int_{x=0}`
        values = [end[text.index("=") + 1 :] if "=" in text else end for end, text in zip(ends, texts, strict=True)]
        lower, upper = (combine.scalar(reader, terms.expression(reader, end, sign.span), "a limit") for end in values)
        return None, [], Range(end_point(lower), end_point(upper))
    if sign.superscripts:
        raise reader.unreadable("this integral lacks its lower limit", sign.span)
    if numbers := number_set(below):
        return numbers[0], [] if several else [indices.size(reader, size) for size in numbers[1]], None
    if len(below) > 1 or getattr(base_of(below[0]), "kind", "") == "digit":
        raise Unsupported(f"the region {reader.quoted(span_of(below))} is not understood: declare the variable's kind")
    message = f"the region {reader.quoted(span_of(below))} was read as the variable's whole range"
    reader.doubt(Code.RANGE, message, span_of(below), "write the limits")
    return None, [], None


def _measure(reader: Reader, differential: Item, within: Range | None, sign: Item) -> tuple[Symbol, Expr | None]:
    """The variable, and for a substitution such as `d(2u)` its Jacobian."""
    inside = differential.items if isinstance(differential, Fenced) else (differential,)
    # With only 0 and infinity for limits, it is taken not to matter whether they are those of u or of 2u.
    has_plain_limits = within is None or {within.lower, within.upper} <= {ZERO, INFINITY, -INFINITY}
    unclear = "it is not clear which variable the limits of the substitution belong to"
    if len(inside) == 1 and (spelled := spelling(inside[0])) is not None:
        if spelled.superscripts and isinstance(differential, Fenced) and not has_plain_limits:
            reader.doubt(Code.RANGE, unclear, differential.span)
        variable = binders.bound_variable(reader, inside)
        # `d\sigma^2`, where `\sigma` is declared and its square is not.
        if spelled.superscripts and spelled.name in reader.scope.named and variable.name not in reader.scope.named:
            return _by_square(reader, spelled.name, within)
        return variable, None
    change = terms.expression(reader, inside, differential.span)
    # The variable is the one continuous name that is not in the limits, or of several the one usual letter.
    candidates = [symbol for symbol in free_symbols(change) if symbol.kind not in DISCRETE]
    candidates = [symbol for symbol in candidates if not terms.mentions([sign], [symbol.name])] or candidates
    candidates = [symbol for symbol in candidates if len(candidates) == 1 or symbol.name in ("x", "y", "z", "t", "u")]
    if len(candidates) != 1:
        raise Unsupported(f"the variable of {reader.quoted(differential.span)} is not clear")
    if not has_plain_limits:
        reader.doubt(Code.RANGE, unclear, differential.span)
    return candidates[0], Derivative(change, candidates[0])


def _by_square(reader: Reader, name: str, within: Range | None) -> tuple[Symbol, Expr | None]:
    r"""`d\sigma^2` as `2 \sigma d\sigma`, where only the root is declared."""
    root = reader.variable_of(name).symbol
    if root.kind is not Kind.POSITIVE or (within is not None and within != Range(ZERO, INFINITY)):
        raise Unsupported(f"to integrate by {name}^2, declare `{name}^2: positive`")
    return root, 2 * root

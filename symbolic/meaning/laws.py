r"""Named distributions: as a law, `\mathcal{N}(\mu, \Sigma)`, and as a density, `\mathcal{N}(x; \mu, \Sigma)`."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from eqcheck.symbolic import distributions
from eqcheck.symbolic.errors import Span, Unsupported
from eqcheck.symbolic.latex.names import Spelling, plain_text, run_together, spelling
from eqcheck.symbolic.latex.surface import Item, Items, span_of, split_at, text_of
from eqcheck.symbolic.meaning import callees, combine, indices, scripts, terms
from eqcheck.symbolic.meaning.reader import Cursor, Reader
from eqcheck.symbolic.problem import Assumption, NamedLaw
from eqcheck.symbolic.tree.nodes import DISCRETE, MINUS_ONE, ONE, TWO, ZERO, Cases, Expectation, Expr, Kind, Pow, Symbol
from eqcheck.symbolic.tree.walk import free_names, free_symbols, substitute, subtrees

_OFTEN_OTHER_FUNCTIONS = ("F", "G", "B", "U", "W", "T")
"""As in `F(x; a, b)`, these letters are seldom the density of the law that they also spell."""


def _name(item: Item, spelled: Spelling) -> str:
    r"""The spelling of a distribution in the table, such as `\chi^2`, or nothing."""
    word = callees.word_of(item)
    scripted = word + "".join(
        f"^{text}" if len(text) == 1 else f"^{{{text}}}" for text in map(plain_text, spelled.superscripts)
    )
    return scripted if distributions.spelled(scripted) else ""


def is_law(items: Items) -> bool:
    return _written(items) is not None


def _written(items: Items) -> tuple[str, list[Items]] | None:
    r"""The name and the parameters of the law that the items spell, or None if they spell none.

    The parameters in the bracket come before those in the subscript, such as the `\nu` of `t_\nu(m, s)`.
    """
    bracket = callees.bracket_of(items[-1], "([") if len(items) > 1 else None
    letters = items[:-1] if bracket else items
    if bracket and plain_text(letters) in (r"\ln\mathcal{N}", r"\log\mathcal{N}"):
        return "LogNormal", split_at(bracket.items, ",")
    head = letters[0] if len(letters) == 1 else run_together(letters[:-1], letters[-1]) if letters else None
    if head is None or (spelled := spelling(head)) is None or not (name := _name(head, spelled)):
        return None
    parts = [
        *(split_at(bracket.items, ",") if bracket else ()),
        *(split_at(spelled.subscript, ",") if spelled.subscript else ()),
    ]
    return (name, parts) if parts else None


def law_of(reader: Reader, items: Items, variable: Symbol | None) -> NamedLaw:
    """Read a law. If its `variable` is given, the shapes must fit, and a plain 0 or `I` takes its size."""
    if (written := _written(items)) is None:
        raise reader.unreadable("this is not a known distribution", span_of(items))
    return _law(reader, *written, variable, span_of(items))


def density_call(reader: Reader, cursor: Cursor, item: Item, spelled: Spelling, start: int) -> Expr | None:
    r"""The density of a named law at a point: `\mathcal{N}(x; m, S)`, `\mathcal{N}(x | m, S)` or `\mathcal{N}_x(m, S)`.

    The cursor stands after the name, which is `item` and began at `start`.
    """
    bracket = callees.bracket_of(cursor.peek(), "([")
    if bracket is None or not (name := _name(item, spelled)):
        return None
    cut = next((place for place, part in enumerate(bracket.items) if text_of(part) in (";", r"\mid")), None)
    if cut is None and (point := _point_below(reader, spelled)) is not None:
        last, span = cursor.take(), cursor.since(start)
        law = _law(reader, name, split_at(bracket.items, ","), point, span)
        return scripts.with_scripts(reader, replace(distributions.density(law, point), span=span), last, span)
    # Without a point, `Beta(a, b)` and `\Gamma(a, x)` are special functions, and a single letter is any function.
    if cut is None and len(name) > 1 and len(split_at(bracket.items, ",")) > 1 and name not in ("Beta", r"\Gamma"):
        written = reader.quoted(span_of([item, bracket]))
        raise Unsupported(f"{written} is a distribution, and has no value without a point")
    if cut is None or name in _OFTEN_OTHER_FUNCTIONS:
        return None
    last = cursor.take()
    span = cursor.since(start)
    point = terms.expression(reader, bracket.items[:cut], span)
    parts = split_at(bracket.items[cut + 1 :], ",")
    # The subscript holds the missing parameters, as in `t_\nu(x; m, s)`.
    if spelled.subscript and not _takes(name, len(parts)):
        parts += split_at(spelled.subscript, ",")
    value = distributions.density(_law(reader, name, parts, point, span), point)
    _leave_out_ends(reader, value, point)
    return scripts.with_scripts(reader, replace(value, span=span), last, span)


def _leave_out_ends(reader: Reader, density: Expr, point: Expr) -> None:
    """Assume that a free point is no end of the support, since sources differ on whether the ends belong to it."""
    support = density.branches[0].conditions if isinstance(density, Cases) else ()
    ends = [each for each in support if each.operator in "<>"]
    is_bound = any(free_names(end) & reader.bound.keys() for end in ends)
    if isinstance(point, Symbol) and not is_bound and not reader.resolving:
        reader.assumptions += [Assumption(replace(end, operator="!=")) for end in ends]


def _takes(name: str, count: int) -> bool:
    """Whether a distribution with this spelling has so many parameters."""
    return any(row.arity == count for row in distributions.spelled(name))


def _point_below(reader: Reader, spelled: Spelling) -> Expr | None:
    r"""The x of `\mathcal{N}_x(m, S)`. A whole number there only repeats the size."""
    names = {each.name for item in spelled.subscript if (each := spelling(item))}
    if spelled.base != r"\mathcal{N}" or names <= indices.SIZE_LETTERS:
        return None
    point = terms.expression(reader, spelled.subscript)
    return None if isinstance(point, Symbol) and point.kind in DISCRETE else point


def _law(reader: Reader, name: str, parts: Sequence[Items], point: Expr | None, span: Span) -> NamedLaw:
    """The law with this spelling and these parameters. Each convention, such as rate or scale, is a reading.

    If the `point` of a density is given, its shape must fit. Undeclared parameters get the kinds that the law needs.
    """
    if not _takes(name, len(parts)) and _takes(name, len(parts) - 1):
        parts = parts[:-1]  # the subscript of `N_p` only repeats the size
    args = [terms.expression(reader, part, span) for part in parts]
    if len(args) == 2 and any("normal" in row.name and "log" not in row.name for row in distributions.spelled(name)):
        args = _normal_arguments(reader, args, point)
    elif len(args) > 2 and args[0] == ZERO and not reader.is_scalar(args[1]):
        # A plain 0 as the location of a multivariate t, or of a matrix normal.
        args[0] = combine.shaped(reader, args[0], (reader.shape(args[1])[0], reader.shape(args[2])[0]))
    fitting = distributions.laws(name, [_with_known_shape(reader, arg) for arg in args])
    if not fitting:
        if _takes(name, len(args)):
            reader.mismatch("these parameters do not fit the distribution", span, *args)
        raise Unsupported(f"{reader.quoted(span)} is not a known distribution with these parameters")
    law = _chosen_convention(reader, name, fitting)
    _suggest_parameter_kinds(reader, law, args)
    if point is not None:
        expected = distributions.variable_of(law, "x").symbol.shape
        if not combine.same_shape(reader, reader.shape(point), expected):
            reader.mismatch("the variable does not fit its distribution", span, point, *args)
    return law


def _chosen_convention(reader: Reader, name: str, fitting: Sequence[NamedLaw]) -> NamedLaw:
    """What this reading takes, of each convention for the first law and the usual one for each other."""
    meanings = [*distributions.conventions(fitting[0]), *(distributions.conventions(law)[0] for law in fitting[1:])]
    options = [f"{name} with the parameters {parameters}" for parameters, _ in meanings]
    pick = reader.choose(f"law {options}", *options) if len(options) > 1 else 0
    law = meanings[pick][1]
    if not pick and law != fitting[0]:
        reader.notes.append(options[0])
    return law


def _suggest_parameter_kinds(reader: Reader, law: NamedLaw, written: Sequence[Expr]) -> None:
    r"""Give each undeclared parameter the kind that the law needs, also where it stands as `\sigma^2`."""
    for arg, kind in distributions.parameters(law):
        is_converted = isinstance(arg, Pow) and arg.exponent == MINUS_ONE and arg not in written
        named = arg.base if isinstance(arg, Pow) and (arg.exponent == TWO or is_converted) else arg
        if isinstance(named, Symbol) and reader.is_guessed(named):
            usual = Kind.POSITIVE if ONE in reader.shape(named) else Kind.SPD
            reader.suggest(named.name, kind=kind if kind in (Kind.NATURAL, Kind.SIMPLEX) else usual)


def _with_known_shape(reader: Reader, arg: Expr) -> Expr:
    """With the open sizes that are solved put in, since the table compares shapes as they stand."""
    return substitute(arg, reader.sizes.solved) if reader.sizes.solved else arg


def _normal_arguments(reader: Reader, args: list[Expr], point: Expr | None) -> list[Expr]:
    """The mean and covariance, where a plain 0, an `I` and undeclared names take the others' size."""
    mean, spread = args
    parts = [part for part in (point, mean, spread) if part is not None]
    sized = next((part for part in parts if not reader.is_scalar(part)), None)
    if sized is None:
        return args
    size = reader.shape(sized)[0]
    for part in parts:
        if isinstance(part, Symbol) and reader.is_guessed(part):
            reader.suggest(part.name, form="matrix" if part is spread else "vector", firm=True)
        for axis in reader.shape(part)[: 2 if part is spread else 1]:
            reader.sizes.unify(size, axis)
    reader.sizes.unify(reader.shape(mean)[1], ONE)
    return [combine.shaped(reader, mean, (size, ONE)) if mean == ZERO else mean, spread]


def random_in(reader: Reader, *exprs: Expr) -> list[Symbol]:
    """The random variables and families in the trees, each after those that its law depends on."""
    unfolded = [reader.unfold(expr) for expr in exprs]
    used = [symbol for expr in unfolded for symbol in free_symbols(expr)]
    used += [each for node in subtrees(*unfolded) if isinstance(node, Expectation) for each in _given(reader, node)]
    variables = (reader.variables.get(symbol.name) for symbol in used)
    laws_of = {each.symbol: each.law for each in variables if each is not None and each.law is not None}
    parents = random_in(reader, *(arg for law in laws_of.values() for arg in law.args)) if laws_of else []
    return list(dict.fromkeys((*parents, *laws_of)))


def _given(reader: Reader, mean: Expectation) -> list[Symbol]:
    """The names in the laws that a mean is over. It depends on them, unless it averages over them too."""
    averaged = [reader.variables[symbol.name] for symbol in mean.variables if symbol.name in reader.variables]
    named = (
        symbol for each in averaged if each.law is not None for arg in each.law.args for symbol in free_symbols(arg)
    )
    return [symbol for symbol in named if all(symbol.name != each.symbol.name for each in averaged)]

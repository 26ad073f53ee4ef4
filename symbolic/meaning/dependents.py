r"""Names that depend on a variable although they are written without it, their rates, and differentials.

While a claim is read, such a name is a plain symbol. Afterwards one of two forms is put for it. Where all depend on one
scalar t, and are only taken at t itself, K and `\dot{K}` are free variables, and d/dt is the total derivative
∂/∂t + Σ \dot{K} ∂/∂K. Otherwise K becomes an unknown function K(t). A differential is a total derivative too.
"""

from __future__ import annotations

import re
from collections.abc import Callable, Mapping
from dataclasses import replace

from eqcheck.symbolic.doubts import Code, Doubt, undefined
from eqcheck.symbolic.errors import Span, Unsupported
from eqcheck.symbolic.latex.names import Spelling
from eqcheck.symbolic.latex.printer import latex
from eqcheck.symbolic.latex.surface import split_at
from eqcheck.symbolic.meaning import callees, combine, scripts, terms
from eqcheck.symbolic.meaning.reader import DIFFERENTIAL, NO_EVIDENCE, Cursor, Implausible, Reader
from eqcheck.symbolic.meaning.unfold import Definition
from eqcheck.symbolic.problem import Assumption, Variable
from eqcheck.symbolic.tree import build
from eqcheck.symbolic.tree.kinds import TRAITS
from eqcheck.symbolic.tree.nodes import (
    DISCRETE,
    IMAGINARY,
    ONE,
    ZERO,
    Apply,
    At,
    Call,
    Derivative,
    Entry,
    Expr,
    Kind,
    Mul,
    Relation,
    Symbol,
    Transpose,
    call,
)
from eqcheck.symbolic.tree.shapes import is_scalar, shape
from eqcheck.symbolic.tree.walk import (
    free_names,
    free_symbols,
    fresh,
    has_complex_parts,
    rewrite,
    substitute,
    subtrees,
    varied_symbol,
)

TIME = "t"
_DOTS = (r"\dot", r"\ddot", r"\dddot", r"\ddddot")
_DOTTED = re.compile(r"(\\d{1,4}ot)\{(.*)\}")
_SCRIPTS = re.compile(r"[_^]")
_USUAL_VARIABLES = re.compile(r"(?:\\mathbf\{)?[XYZxyz]\b")
_RANDOM_PROCESSES = re.compile(r"(?:\\mathbf\{)?[WB](?![a-z])|.*_t$")
_TANGENTS = {
    **{
        kind: kind
        for kind in (
            Kind.COMPLEX,
            Kind.SYMMETRIC,
            Kind.ANTISYMMETRIC,
            Kind.HERMITIAN,
            Kind.DIAGONAL,
            Kind.LOWER,
            Kind.UPPER,
        )
    },
    **dict.fromkeys((Kind.REAL, Kind.POSITIVE, Kind.NONNEGATIVE), Kind.REAL),
    **dict.fromkeys((Kind.SPD, Kind.PSD), Kind.SYMMETRIC),
    Kind.ORTHOGONAL: Kind.REAL,
    Kind.SPHERE: Kind.REAL,
    Kind.STIEFEL: Kind.REAL,
}
"""The kind of a rate of change. That of orthonormal columns must also keep them so."""


def dot_count(spelled: Spelling) -> int:
    r"""1 for `\dot{x}`, 2 for `\ddot{x}`, and 0 for a name without dots."""
    match = _DOTTED.fullmatch(spelled.base)
    return 0 if match is None else _DOTS.index(match[1]) + 1


def dotted(reader: Reader, spelled: Spelling, value: Expr, span: Span) -> Expr:
    r"""An undeclared `\dot{x}` or `\ddot{x}`, where `value` is what x means.

    The rate of a free name is a variable of its own. That of anything else is a derivative by time.
    """
    order = dot_count(spelled)
    if not isinstance(value, Symbol) or value.name in reader.definitions:
        return in_time(reader, value, order, span)
    if value.name not in reader.dependents:
        reader.doubts.append(undefined(spelled.name, span))
    for dots_left in reversed(range(order)):
        value = _rate(reader, value, _dotted_name(value.name))
        if value.name in reader.definitions:
            return in_time(reader, value, dots_left, span)
    return value


def without_dots(spelled: Spelling) -> Spelling:
    match = _DOTTED.fullmatch(spelled.base)
    return spelled if match is None else replace(spelled, base=match[2])


def in_time(reader: Reader, value: Expr, order: int, span: Span) -> Expr:
    """The derivative of this order by time: by the one variable that names depend on, or else by t."""
    time = _only_variable(reader) or terms.named(reader, TIME)
    reader.suggest(latex(time), varies=True)
    for _ in range(order):
        value = Derivative(value, combine.scalar(reader, time, "time"), span=span)
    return value


def _only_variable(reader: Reader) -> Expr | None:
    """The variable that all dependent names depend on, if there is just one."""
    variables = {each for of_one_name in reader.dependents.values() for each in of_one_name}
    return variables.pop() if len(variables) == 1 else None


def _dotted_name(name: str) -> str:
    r"""The name with one more dot on its letter: `\dot{x}_i` for `x_i`, and `\ddot{x}` for `\dot{x}`."""
    marks = (mark.start() for mark in _SCRIPTS.finditer(name))
    end = next((place for place in marks if name.count("{", 0, place) == name.count("}", 0, place)), len(name))
    match = _DOTTED.fullmatch(name[:end])
    if match and match[1] == _DOTS[-1]:
        raise Unsupported(f"more than {len(_DOTS)} derivatives of a dependent name are not known")
    dots, base = (_DOTS[_DOTS.index(match[1]) + 1], match[2]) if match else (_DOTS[0], name[:end])
    return f"{dots}{{{base}}}{name[end:]}"


def _rate(reader: Reader, symbol: Symbol, name: str) -> Symbol:
    """The variable, called `name`, for the symbol's rate of change or differential. It may be a declared one.

    If `Q^T Q = I`, a new rate R is assumed to keep that so: `Q^T R + R^T Q = 0`.
    """
    if symbol.kind not in _TANGENTS:
        raise Unsupported(f"a {symbol.kind.value} cannot be varied")
    whole = reader.variables.get(symbol.name) or Variable(symbol)
    if name not in reader.variables:
        tangent = replace(whole.symbol, name=name, kind=_TANGENTS[symbol.kind], span=None)
        reader.variables[name] = Variable(tangent, family=whole.family, guessed=whole.guessed)
        if TRAITS[symbol.kind].orthonormal:
            turn = build.transpose(whole.symbol) * tangent
            kept = Relation("=", turn + build.transpose(turn), build.zeros(shape(turn)))
            reader.assumptions.append(Assumption(kept, whole.family))
    elif not reader.scope.named.get(name) and whole.family:
        reader.variables[name] = replace(reader.variables[name], family=whole.family)
    reader.rates[name] = whole.symbol
    if whole.guessed and (form := reader.guess(name).form) != "scalar":
        reader.suggest(symbol.name, form=form, firm=reader.guess(name).firm)
    rate = reader.variables[name].symbol
    return replace(rate, indices=symbol.indices, shape=symbol.shape if symbol.indices else rate.shape)


def infer(reader: Reader, symbol: Symbol, variable: Expr) -> None:
    """Record that a name is a function of the variable, because it is differentiated by it as it stands."""
    reader.suggest(symbol.name, varies=True)
    if variable not in (variables := reader.inferred.setdefault(symbol.name, [])):
        variables.append(variable)


def may_vary(reader: Reader, body: Expr) -> bool:
    """Whether a name in the body depends on something, or is a rate."""
    names = free_names(body)
    return any(name in reader.dependents or name in reader.rates or reader.guess(name).varies for name in names)


def settle(reader: Reader) -> None:
    """Once all is read, decide what depends on what, and have `reader.unfold` write that out."""
    differentiated = reader.inferred.pop(DIFFERENTIAL.name, None)
    _infer_from_dots(reader)
    _adopt_inferred(reader)
    if reader.stale or not (reader.dependents or differentiated is not None):
        return
    time = _only_variable(reader)
    if isinstance(time, Symbol) and differentiated is None and _is_only_taken_at(reader, time):
        _with_rates(reader, time)
        return
    for name, definition in _as_functions(reader).items():
        reader.define(name, definition)
    if differentiated is not None:
        change = _differentials(reader, differentiated)
        reader.resolve = lambda tree: _total(tree, DIFFERENTIAL, change)


def _adopt_inferred(reader: Reader) -> None:
    """Make dependent each name that is differentiated, or written both as `f` and as `f(x)`. That leaves a doubt."""
    for name, arguments in reader.called.items():
        if name in reader.variables and reader.variables[name].guessed and name not in reader.dependents:
            reader.inferred[name] = list(arguments)
    for name, variables in reader.inferred.items():
        reader.dependents[name] = tuple(each for each in variables if not _is_reached(reader, each, variables))
        shown = latex(reader.variables[name].symbol)
        reader.notes.append(f"{shown} depends on {', '.join(map(latex, reader.dependents[name]))}")
        reader.undeclared_dependence[name] = Doubt(
            Code.DEPENDENCE, f"nothing says how {shown} varies", (name,), remedy="define it"
        )


def _is_only_taken_at(reader: Reader, time: Symbol) -> bool:
    """Whether time is a free scalar, and neither it nor a dependent name is taken at any other value."""
    is_free_scalar = is_scalar(time) and not time.indices and time.name not in reader.definitions
    return is_free_scalar and reader.moved.isdisjoint((time.name, *reader.dependents))


def _infer_from_dots(reader: Reader) -> None:
    """A dot makes a name a function of time, if anything else is differentiated by time."""
    if not reader.guesses.names.get(TIME, NO_EVIDENCE).varies:
        return
    for name, variable in list(reader.variables.items()):
        is_free = name not in reader.definitions and name not in reader.dependents and not _DOTTED.match(name)
        if is_free and _dotted_name(name) in reader.variables:
            infer(reader, variable.symbol, terms.named(reader, TIME))


def _is_reached(reader: Reader, variable: Expr, others: list[Expr]) -> bool:
    """Whether one of the others depends on the variable, so that the chain rule already passes through it."""
    pending = [each for each in others if each != variable]
    seen: set[str] = set()
    while pending:
        for symbol in free_symbols(reader.unfold(pending.pop())):
            if symbol.name not in seen:
                seen.add(symbol.name)
                pending += reader.inferred.get(symbol.name) or reader.dependents.get(symbol.name, ())
    return (
        isinstance(variable, Symbol)
        and variable.name in seen
        and not any(each != variable and getattr(each, "name", "") == variable.name for each in others)
    )


def _with_rates(reader: Reader, time: Symbol) -> None:
    """Keep the dependent names and their rates as free variables, and make d/dt the total derivative."""

    def change(symbol: Symbol) -> Expr | None:
        if symbol.name == time.name:
            return ONE
        if symbol.name not in reader.dependents and symbol.name not in reader.rates:
            return None
        return reader.unfold(_rate(reader, symbol, _dotted_name(symbol.name)))

    for name in list(reader.dependents):
        if (rate_name := _dotted_name(name)) in reader.variables:
            _rate(reader, reader.variables[name].symbol, rate_name)
        if f"{name}'" in reader.scope.named:
            reader.assumed_doubts.append(Doubt(Code.DEPENDENCE, f"{name}' was not taken as a derivative of {name}"))
    # An equation between dependent names holds at all times, and so does its derivative.
    for assumption in list(reader.assumptions):
        left, right = assumption.relation.left, assumption.relation.right
        if assumption.relation.operator != "=":
            continue
        names = free_names(reader.unfold(left - right))
        if not names.isdisjoint(reader.dependents):
            reader.assumed_doubts.append(Doubt(Code.CONDITION, f"{latex(assumption.relation)} may hold at all times"))
            if names.isdisjoint(reader.rates):
                of_rates = Relation("=", Derivative(left, time), Derivative(right, time))
                reader.assumptions.append(replace(assumption, relation=of_rates))
    reader.resolve = lambda tree: _total(tree, time, change)


def _total(tree: Expr, variable: Symbol, change: Callable[[Symbol], Expr | None]) -> Expr:
    """The tree with each derivative by the variable made a total one, innermost first.

    That is d/dh body(X + h change(X)) at h = 0, where `change` gives a symbol's rate, or None for a constant.
    """

    def rule(node: Expr) -> Expr:
        if not isinstance(node, Derivative) or node.variable != variable:
            return node
        if isinstance(node.body, Symbol):
            return change(node.body) or build.zeros(shape(node))
        changes = {symbol: rate for symbol in free_symbols(node.body) if (rate := change(symbol)) is not None}
        if set(changes) == {variable}:
            return node
        step = fresh(
            Symbol("h''"), {each.name for each in subtrees(node, *changes.values()) if isinstance(each, Symbol)}
        )
        return At(Derivative(_moved(node.body, changes, step), step), step, ZERO)

    return rewrite(tree, rule)


def _moved(body: Expr, changes: Mapping[Symbol, Expr], step: Symbol) -> Expr:
    """The body with `x + step * change` in place of each symbol x that changes."""
    members = {symbol: symbol + step * change for symbol, change in changes.items() if symbol.indices}
    if any(isinstance(node, Derivative) and varied_symbol(node.variable) in members for node in subtrees(body)):
        raise Unsupported("a member of a family is varied twice over")
    moved = substitute(
        body, {symbol.name: symbol + step * change for symbol, change in changes.items() if not symbol.indices}
    )
    return rewrite(moved, lambda node: members.get(node, node) if isinstance(node, Symbol) else node)


def _as_functions(reader: Reader) -> dict[str, Definition]:
    """Definitions that make each dependent name an unknown function, and each rate its derivative."""
    definitions = {}
    for name, variables in reader.dependents.items():
        if not variables or _is_reached(reader, reader.variables[name].symbol, list(variables)):
            raise Unsupported(f"it is not clear what {name} depends on: declare it, as in `{name}(t): real`")
        symbol = reader.variables[name].symbol
        if reader.variables[name].within is not None:
            reader.assumed_doubts.append(Doubt(Code.CONDITION, f"the values of {name} were not kept in their range"))
        args = (*symbol.indices, *reader.called.get(name, variables))
        definitions[name] = Definition(
            of_kind(Apply(name.replace("#", r"\cdot"), args, symbol.shape), symbol.kind), symbol.indices
        )
    for name, whole in reader.rates.items():
        if whole.name in definitions:
            variables = reader.dependents.get(whole.name) or reader.dependents[_origin(reader, whole.name)]
            if name in reader.scope.named or len(variables) != 1 or not is_scalar(variables[0]):
                raise Unsupported(f"it is not clear how {name} belongs to {whole.name}")
            definitions[name] = Definition(Derivative(whole, variables[0]), whole.indices)
    return definitions


def _origin(reader: Reader, name: str) -> str:
    """The name that a rate, or a rate of a rate, belongs to."""
    return _origin(reader, reader.rates[name].name) if name in reader.rates else name


def of_kind(function: Apply, kind: Kind) -> Expr:
    """Any smooth function with values of this kind, in terms of an unknown F with any values.

    A symmetric one is `F + F^T`, a positive definite one `F F^T`, and a positive one `e^F`.
    """
    if kind is Kind.REAL or (kind is Kind.COMPLEX and any(map(has_complex_parts, function.args))):
        return function
    if kind is Kind.SYMMETRIC:
        return function + build.transpose(function)
    if kind is Kind.SPD and not is_scalar(function):
        return function * build.transpose(function)
    if kind is Kind.POSITIVE and is_scalar(function):
        return call("exp", replace(function, name=rf"\log {function.name}", traits=frozenset()))
    if kind is Kind.COMPLEX:
        return replace(function, name=rf"\Re {function.name}") + IMAGINARY * replace(
            function, name=rf"\Im {function.name}"
        )
    raise Unsupported(
        f"{function.name} is of the kind {kind.value}, which is not known for a function used in this way"
    )


def _differentials(reader: Reader, bodies: list[Expr]) -> Callable[[Symbol], Expr | None]:
    """Decide which names vary under the differentials of these bodies. The result gives dx for x, or None.

    A name varies if its own differential is written, and most likely also if it is x, y or z. If no name's own
    differential is written, all vary. The others are noted as constant, and a name such as W or X_t leaves a doubt.
    """
    unfolded = [reader.unfold(body) for body in bodies]
    present = {symbol.name for body in unfolded for symbol in free_symbols(body) if symbol.kind not in DISCRETE}
    present -= {DIFFERENTIAL.name, *reader.dependents}
    written = {name for body in unfolded if _is_bare(body) and (name := varied_symbol(body).name) in present}
    each_can_vary = all(not free_names(body).isdisjoint(present) for body in unfolded)
    # A plain d was only guessed to be a differential. That needs a `dx` somewhere, and no d of a constant.
    if "loose d" in reader.choices and not (written and each_can_vary):
        raise Implausible("d is no differential here")
    usual = sorted(name for name in present - written if _USUAL_VARIABLES.match(name))
    options = (f"{', '.join(usual)} as {role}" for role in ("varying", "constant"))
    if written and usual and not reader.choose("varying", *options):
        written.update(usual)
    varying = written or present
    reader.notes.extend(
        f"{latex(reader.variables[name].symbol)} is constant"
        for name in sorted(present - varying)
        if name in reader.variables
    )
    if any(
        _RANDOM_PROCESSES.match(name) and is_scalar(reader.variables[name].symbol)
        for name in varying
        if name in reader.variables
    ):
        reader.assumed_doubts.append(Doubt(Code.NOTATION, "the differentials may be those of Itô's calculus"))
    # Only where a `d^2 x` is written does dx vary too.
    has_second = any(
        isinstance(body, Derivative) and body.variable == DIFFERENTIAL and _is_bare(body.body) for body in unfolded
    )

    def change(symbol: Symbol) -> Expr | None:
        is_first = symbol.name.startswith(DIFFERENTIAL.name) and symbol != DIFFERENTIAL
        if symbol.name in varying or (is_first and has_second):
            return _rate(reader, symbol, f"{DIFFERENTIAL.name}{symbol.name}")
        return None

    return change


def _is_bare(body: Expr) -> bool:
    """Whether it is a name, or an entry or the transpose of one."""
    return isinstance(body, Symbol) or (isinstance(body, Entry | Transpose) and _is_bare(body.arg))


def doubts_about_differentials(reader: Reader, side: Expr) -> list[Doubt]:
    """The doubts about a side that is a product of differentials, or a lone one.

    Several scalar ones, or one beside a determinant, are likelier a measure. One alone is likelier being defined.
    """
    factors = side.factors if isinstance(side, Mul) else (side,)
    differentials = [each for each in factors if isinstance(each, Derivative) and each.variable == DIFFERENTIAL]
    has_jacobian = any(
        isinstance(node, Call) and node.name in ("det", "abs")
        for each in factors
        if each not in differentials
        for node in subtrees(each)
    )
    if (len(differentials) > 1 and all(map(is_scalar, differentials))) or (differentials and has_jacobian):
        return [Doubt(Code.NOTATION, "the differentials may be measures", span=side.span)]
    if differentials == [side] and _is_bare(reader.unfold(differentials[0].body)):
        return [undefined(latex(differentials[0].body), side.span)]
    return []


def dependent_call(reader: Reader, cursor: Cursor, value: Expr, name: str) -> Expr:
    """The value of a declared `K(t)` at the arguments that follow, if any do.

    Other arguments than its own go in through stand-ins, so that `K(s, t)` can be taken at `(t, s)`.
    """
    variables, bracket = reader.dependents[name], callees.bracket_of(cursor.peek(), "(")
    parts = split_at(bracket.items, ",") if bracket is not None else []
    if bracket is None or len(parts) != len(variables):
        return value
    start, args = cursor.position - 1, [terms.expression(reader, part, bracket.span) for part in parts]
    if any(reader.shape(arg) != reader.shape(declared_arg) for arg, declared_arg in zip(args, variables, strict=True)):
        return value
    is_own = [
        reader.unfold(arg) == reader.unfold(declared_arg) or getattr(arg, "name", "") == latex(declared_arg)
        for arg, declared_arg in zip(args, variables, strict=True)
    ]
    options = f"a bracket after {name} as its argument", f"a bracket after {name} as a factor"
    # `K(t + 1)` may also be a product.
    is_sum = len(parts) == 1 and len(parts[0]) > 1
    if is_sum and reader.choose(f"call {name}", *options, rival=True):
        return value
    last, span = cursor.take(), cursor.since(start)
    if not all(is_own):
        reader.moved.add(name)
        stand_ins = [
            fresh(Symbol(f"t_{{{place}}}", shape=reader.shape(arg)), reader.variables) for place, arg in enumerate(args)
        ]
        for variable, point in (*zip(variables, stand_ins, strict=True), *zip(stand_ins, args, strict=True)):
            if not isinstance(variable, Symbol) or variable.name in reader.definitions:
                raise Unsupported(f"{name} cannot be taken at another value of {latex(variable)}")
            value = At(value, variable, point, span=span)
    return scripts.with_scripts(reader, value, last, span)

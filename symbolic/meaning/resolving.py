"""A declared name into its variable, its definition and the assumptions that follow, when it is first needed."""

from __future__ import annotations

from dataclasses import replace

from eqcheck.symbolic import distributions
from eqcheck.symbolic.declarations.scope import Declared
from eqcheck.symbolic.declarations.syntax import bad
from eqcheck.symbolic.doubts import Code, Doubt
from eqcheck.symbolic.meaning import combine, declared, laws, terms
from eqcheck.symbolic.meaning.givens import bounds_on
from eqcheck.symbolic.meaning.open_sizes import OF_A_NAME
from eqcheck.symbolic.meaning.probability import randomness
from eqcheck.symbolic.meaning.reader import Reader
from eqcheck.symbolic.meaning.unfold import Definition
from eqcheck.symbolic.problem import ANY_LAW, Assumption, Variable
from eqcheck.symbolic.tree.arrays import adjoint
from eqcheck.symbolic.tree.build import identity, transpose, zeros
from eqcheck.symbolic.tree.evident import is_whole
from eqcheck.symbolic.tree.kinds import TRAITS
from eqcheck.symbolic.tree.nodes import (
    DISCRETE,
    HALF,
    INFINITY,
    ONE,
    SCALAR,
    Expr,
    Kind,
    Number,
    Range,
    Relation,
    Shape,
    Symbol,
    call,
)
from eqcheck.symbolic.tree.shapes import shape
from eqcheck.symbolic.tree.walk import free_symbols


def variable_of(reader: Reader, name: str) -> Variable:
    """For a defined name, it only carries the shape and the indices."""
    if name in reader.failures:
        raise reader.failures[name]
    if name not in reader.variables:
        entry = reader.scope.named.get(name)
        square = reader.scope.named.get(f"{name}^2")
        if square is not None and _is_its_root(reader, entry, square):
            _root(reader, name, variable_of(reader, square.name))
        else:
            with reader.in_declaration(reader.scope.named[name].source, name):
                _resolve(reader, reader.scope.named[name])
    return reader.variables[name]


def _is_its_root(reader: Reader, entry: Declared | None, square: Declared) -> bool:
    """Whether a name is only the positive root of its declared square, and has no value or range of its own."""
    if entry is None or entry.typed is None:
        return entry is None
    is_positive = entry.typed.kind is Kind.POSITIVE or bool(entry.typed.sizes or entry.indices)
    has_value = square.definition is not None or square.random is not None or square.name in reader.scope.free
    return entry.definition is None and entry.random is None and (is_positive or has_value)


def _square_of_root(reader: Reader, entry: Declared) -> Definition | None:
    r"""With `\sigma: real` or `\sigma = 2t` declared too, `\sigma^2` is not free."""
    root = reader.scope.named.get(entry.name.removesuffix("^2")) if entry.name.endswith("^2") else None
    if root is None or entry.indices or root.random or entry.name in reader.scope.free:
        return None
    if _is_its_root(reader, root, entry) or root.name in reader.resolving:
        return None
    value = reader.variable_of(root.name).symbol
    is_circular = any(symbol.name == entry.name for symbol in free_symbols(reader.unfold(value)))
    return Definition(value**2) if reader.is_scalar(value) and not is_circular else None


def _root(reader: Reader, name: str, square: Variable) -> None:
    reader.variables[name] = Variable(replace(square.symbol, name=name, kind=Kind.POSITIVE), family=square.family)
    reader.definitions[name] = Definition(square.symbol**HALF, square.symbol.indices)


def _resolve(reader: Reader, entry: Declared) -> None:
    source = reader.source
    reader.source = entry.indices[0].source or source if entry.indices else source
    bindings = declared.bind_all(reader, entry.indices)
    own = tuple(each.symbol for each in bindings)
    variable = None
    if entry.typed is not None:
        reader.source = entry.typed.source
        variable = declared.typed_variable(reader, entry.typed, entry.name, own)
        if reader.guess(entry.name).random or randomness.is_declared_random(reader.scope, entry.name):
            variable = replace(variable, law=ANY_LAW)
    reader.source = source
    if entry.random is not None:
        law = laws.law_of(reader, entry.random.law, variable.symbol if variable else _hinted_vector(reader, entry.name))
        law = replace(law, args=tuple(map(reader.unfold, law.args)))
        typed, variable = variable, distributions.variable_of(law, entry.name)
        if typed is not None and _is_narrower(typed, variable):
            raise bad(f"its distribution has values that `{entry.typed and entry.typed.source}` rules out", source)
        variable = replace(variable, symbol=replace(variable.symbol, indices=own))
        needs = distributions.requirements(law)
        reader.assumptions.extend(replace(need, family=(*declared.family_of(bindings), *need.family)) for need in needs)
    elif definition := (
        declared.read_definition(reader, entry.definition.right, own)
        if entry.definition
        else _square_of_root(reader, entry)
    ):
        body = definition.body
        if variable is not None and variable.symbol.kind is not Kind.PATTERNS:
            _, body = combine.alike(reader, [variable.symbol, body], "its value has another shape", body.span)
            facts = _facts(variable, body, entry.typed.closed if entry.typed else (False, False))
            reader.assumptions.extend(Assumption(fact, declared.family_of(bindings)) for fact in facts)
        if variable is not None and _is_unenforced(variable.symbol, reader.unfold(body)):
            message = f"the value of {entry.name} was not kept to the kind {variable.symbol.kind.value}"
            doubt = Doubt(Code.CONDITION, message, (entry.name,))
            definition = replace(definition, doubts=(*definition.doubts, doubt))
        reader.definitions[entry.name] = replace(definition, body=body)
        kind = variable.symbol.kind if variable else _kind_of_value(reader.unfold(body))
        variable = Variable(Symbol(entry.name, kind, reader.shape(body), own))
    assert variable is not None
    reader.variables[entry.name] = replace(variable, family=declared.family_of(bindings))
    if entry.typed is not None and entry.typed.variables and entry.name not in reader.definitions:
        reader.dependents[entry.name] = tuple(terms.named(reader, name) for name in entry.typed.variables)


def _hinted_vector(reader: Reader, name: str) -> Symbol | None:
    """A law such as `N(0, I)` has no size of its own, and takes one if the document uses its variable as a vector."""
    hint = reader.scope.hints.get(name)
    is_vector = hint is not None and hint.form == "vector"
    return Symbol(name, Kind.REAL, (reader.sizes.open(f"{OF_A_NAME}{name} rows"), ONE)) if is_vector else None


def _is_narrower(typed: Variable, support: Variable) -> bool:
    """Whether a declared kind evidently leaves out some values of a law."""
    own, other = TRAITS[typed.symbol.kind], TRAITS[support.symbol.kind]
    is_unbounded = support.within is None and support.symbol.kind is not Kind.SIMPLEX
    is_bounded = isinstance(typed.within, Range) and typed.within.upper != INFINITY
    is_signed = bool(
        own.entries or own.definite or (isinstance(typed.within, Range) and typed.within.lower != -INFINITY)
    )
    has_any_sign = support.symbol.kind is Kind.REAL and support.within is None
    return (own.whole and not other.whole) or (is_bounded and is_unbounded) or (is_signed and has_any_sign)


def _kind_of_value(value: Expr) -> Kind:
    """Enough to let a defined name serve as an index, a size or a pattern."""
    if isinstance(value, Symbol):
        return value.kind
    return Kind.INTEGER if is_whole(value) else Kind.REAL


def _is_unenforced(symbol: Symbol, value: Expr) -> bool:
    """Whether the kind says more about the value than `_facts` can."""
    if symbol.kind in DISCRETE:
        return _kind_of_value(value) not in DISCRETE
    is_signed_array = symbol.kind in (Kind.POSITIVE, Kind.NONNEGATIVE) and symbol.shape != SCALAR
    is_structured = symbol.kind in (Kind.LOWER, Kind.UPPER, Kind.PERMUTATION, Kind.SIMPLEX, Kind.CORRELATION)
    return (is_signed_array or is_structured) and _kind_of_value(value) is not symbol.kind


def _facts(variable: Variable, value: Expr, closed: tuple[bool, bool]) -> list[Relation]:
    """What the kind of a name says about the value that it is also defined to have."""
    size: Shape = shape(value)
    if isinstance(within := variable.within, Range):
        return bounds_on(value, within, closed)
    match variable.symbol.kind:
        case Kind.SPD | Kind.CORRELATION:
            return [Relation(">", value, zeros(size))]
        case Kind.POSITIVE | Kind.DIMENSION if size == SCALAR and not isinstance(value, Number):
            return [Relation(">", value, zeros(size))]
        case Kind.PSD:
            return [Relation(">=", value, zeros(size))]
        case Kind.NONNEGATIVE | Kind.NATURAL if size == SCALAR:
            return [Relation(">=", value, zeros(size))]
        case Kind.SYMMETRIC:
            return [Relation("=", value, transpose(value))]
        case Kind.DIAGONAL:
            return [Relation("=", value, call("diag", call("diagonal", value)))]
        case Kind.ANTISYMMETRIC:
            return [Relation("=", value, -transpose(value))]
        case Kind.HERMITIAN:
            return [Relation("=", value, adjoint(value))]
        case Kind.ORTHOGONAL | Kind.SPHERE | Kind.STIEFEL:
            return [Relation("=", transpose(value) * value, identity(size[1]))]
        case Kind.UNITARY:
            return [Relation("=", adjoint(value) * value, identity(size[1]))]
        case _:
            return []

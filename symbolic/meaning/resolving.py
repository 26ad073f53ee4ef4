"""A declared name into its variable, its definition and the assumptions that follow, when it is first needed."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from eqcheck.symbolic import distributions
from eqcheck.symbolic.declarations.scope import Declared
from eqcheck.symbolic.declarations.syntax import bad
from eqcheck.symbolic.doubts import Code, Doubt
from eqcheck.symbolic.latex.surface import Items
from eqcheck.symbolic.meaning import combine, declared, laws, terms
from eqcheck.symbolic.meaning.givens import bounds_on
from eqcheck.symbolic.meaning.open_sizes import OF_A_NAME
from eqcheck.symbolic.meaning.probability import randomness
from eqcheck.symbolic.meaning.reader import Binding, Reader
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
    r"""The variable of a declared name. For a defined name, it only carries the shape and the indices.

    Where `\sigma^2` is declared, `\sigma` is its positive root.
    """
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
    r"""The definition of a declared `\sigma^2` as a square, if `\sigma: real` or `\sigma = 2t` is declared too."""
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
    """Read all that is declared of a name: its indices, its kind, and then its law or its value.

    The variable goes into `reader.variables`, and a value into `reader.definitions`.
    """
    # The indices and the kind may stand on other lines than the value, and spans and errors refer to their own line.
    source = reader.source
    reader.source = (entry.indices[0].source or source) if entry.indices else source
    bindings = declared.bind_all(reader, entry.indices)
    own_indices = tuple(each.symbol for each in bindings)
    variable = None
    if entry.typed is not None:
        reader.source = entry.typed.source
        variable = declared.typed_variable(reader, entry.typed, entry.name, own_indices)
        if reader.guess(entry.name).random or randomness.is_declared_random(reader.scope, entry.name):
            variable = replace(variable, law=ANY_LAW)
    reader.source = source
    if entry.random is not None:
        variable = _with_law(reader, entry, entry.random.law, variable, bindings)
    elif entry.definition is not None:
        definition = declared.read_definition(reader, entry.definition.right, own_indices)
        variable = _with_value(reader, entry, definition, variable, bindings)
    elif (square := _square_of_root(reader, entry)) is not None:
        variable = _with_value(reader, entry, square, variable, bindings)
    assert variable is not None
    # An index without a range has taken one while the value was read.
    reader.variables[entry.name] = replace(variable, family=declared.family_of(bindings))
    # It is declared to depend on other variables, although it is written without them.
    if entry.typed is not None and entry.typed.variables and entry.name not in reader.definitions:
        reader.dependents[entry.name] = tuple(terms.named(reader, name) for name in entry.typed.variables)


def _with_law(
    reader: Reader, entry: Declared, written: Items, typed: Variable | None, bindings: Sequence[Binding]
) -> Variable:
    """The random variable with the written law, whose requirements on its parameters become assumptions."""
    law = laws.law_of(reader, written, typed.symbol if typed else _hinted_vector(reader, entry.name))
    law = replace(law, args=tuple(map(reader.unfold, law.args)))
    variable = distributions.variable_of(law, entry.name)
    if typed is not None and _is_narrower(typed, variable):
        raise bad(f"its distribution has values that `{entry.typed and entry.typed.source}` rules out", reader.source)
    needs, family = distributions.requirements(law), declared.family_of(bindings)
    reader.assumptions.extend(replace(need, family=(*family, *need.family)) for need in needs)
    return replace(variable, symbol=replace(variable.symbol, indices=tuple(each.symbol for each in bindings)))


def _with_value(
    reader: Reader, entry: Declared, definition: Definition, typed: Variable | None, bindings: Sequence[Binding]
) -> Variable:
    """Record the definition, and return the name's variable. What a declared kind says of the value is assumed."""
    body = definition.body
    if typed is not None and typed.symbol.kind is not Kind.PATTERNS:
        _, body = combine.alike(reader, [typed.symbol, body], "its value has another shape", body.span)
        facts = _facts(typed, body, entry.typed.closed if entry.typed else (False, False))
        reader.assumptions.extend(Assumption(fact, declared.family_of(bindings)) for fact in facts)
    if typed is not None and _is_unenforced(typed.symbol, reader.unfold(body)):
        message = f"the value of {entry.name} was not kept to the kind {typed.symbol.kind.value}"
        doubt = Doubt(Code.CONDITION, message, (entry.name,))
        definition = replace(definition, doubts=(*definition.doubts, doubt))
    reader.definitions[entry.name] = replace(definition, body=body)
    kind = typed.symbol.kind if typed else _kind_of_value(reader.unfold(body))
    return Variable(Symbol(entry.name, kind, reader.shape(body), tuple(each.symbol for each in bindings)))


def _hinted_vector(reader: Reader, name: str) -> Symbol | None:
    """A vector of open size, if the document uses the name as one. `N(0, I)` has no size of its own."""
    hint = reader.scope.hints.get(name)
    is_vector = hint is not None and hint.form == "vector"
    return Symbol(name, Kind.REAL, (reader.sizes.open(f"{OF_A_NAME}{name} rows"), ONE)) if is_vector else None


def _is_narrower(typed: Variable, support: Variable) -> bool:
    """Whether a declared kind evidently leaves out some values of a law."""
    of_kind, of_law = TRAITS[typed.symbol.kind], TRAITS[support.symbol.kind]
    is_unbounded = support.within is None and support.symbol.kind is not Kind.SIMPLEX
    is_bounded = isinstance(typed.within, Range) and typed.within.upper != INFINITY
    is_signed = bool(
        of_kind.entries or of_kind.definite or (isinstance(typed.within, Range) and typed.within.lower != -INFINITY)
    )
    has_any_sign = support.symbol.kind is Kind.REAL and support.within is None
    return (of_kind.whole and not of_law.whole) or (is_bounded and is_unbounded) or (is_signed and has_any_sign)


def _kind_of_value(value: Expr) -> Kind:
    """A kind for a defined name that is just enough to let it serve as an index, a size or a pattern."""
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

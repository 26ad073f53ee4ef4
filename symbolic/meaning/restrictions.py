"""What the declared assumptions say of a variable that a sum, an integral or a mean binds, or a derivative moves."""

from __future__ import annotations

from collections.abc import Sequence

from eqcheck.symbolic.doubts import Code
from eqcheck.symbolic.errors import Span, Unsupported
from eqcheck.symbolic.latex.printer import latex
from eqcheck.symbolic.meaning.reader import Reader
from eqcheck.symbolic.problem import ANY_LAW
from eqcheck.symbolic.tree import build
from eqcheck.symbolic.tree.evident import is_positive
from eqcheck.symbolic.tree.nodes import (
    DISCRETE,
    At,
    Branch,
    Cases,
    Derivative,
    Entry,
    Expectation,
    Expr,
    Integral,
    Kind,
    Limit,
    Node,
    Relation,
    Symbol,
)
from eqcheck.symbolic.tree.walk import (
    bound_by,
    depends_on,
    free_names,
    free_symbols,
    map_children,
    substitute,
    subtrees,
    varied_symbol,
)


def restricted(reader: Reader, body: Expr, variable: Symbol, span: Span) -> Expr:
    r"""The body of a sum or an integral without limits, set to 0 where the assumptions rule its variable out.

    With `x > 1` declared, `\int f(x) dx` runs over x > 1 only. An equation, or a bound with other names in it, may not
    be meant as a range, so it leaves a doubt.
    """
    outer = reader.variables.get(variable.name)
    if outer is None or outer.law is not None:
        return body
    # An assumption about a name that an inner sum or integral binds is left to that one.
    bound_inside = (
        {each.name for node in subtrees(body) for each in bound_by(node)} - free_names(body) - {variable.name}
    )
    symbols = {name: each.symbol for name, each in reader.bound.items()} | {variable.name: variable}
    bounds = []
    for relation in reader.stated:
        names = free_names(relation)
        if variable.name not in names or names & bound_inside:
            continue
        if relation.operator != "=":
            bounds.append(map_children(relation, lambda side: substitute(side, symbols)))
        if relation.operator == "=" or len(names) > 1:
            message = f"it is not clear whether {latex(relation)} restricts the range of {latex(variable)}"
            reader.doubt(Code.RANGE, message, span, "write the limits")
    if not bounds:
        return body
    return Cases((Branch(body, tuple(bounds)), Branch(build.zeros(reader.shape(body)), ())))


def refuse_restricted_laws(reader: Reader, *trees: Node) -> None:
    """Raise `Unsupported` if an assumption truncates the law of an averaged variable, or ties two laws.

    A mean is over the declared laws, and would ignore that assumption.
    """
    averaged = {each.name for node in subtrees(*trees) if isinstance(node, Expectation) for each in node.variables}
    named = {name for name, each in reader.variables.items() if each.law not in (None, ANY_LAW)}
    for relation in reader.stated:
        if averaged & named & free_names(relation) and not _is_evident(relation):
            raise Unsupported(f"{latex(relation)} restricts a variable with a law: write it as a mean's condition")


def _is_evident(relation: Relation) -> bool:
    """Whether it only repeats the sign of a law's values, as `X > 0` does for a gamma variable."""
    if relation.operator not in ("<", "<=", ">", ">="):
        return False
    larger, smaller = (relation.left, relation.right) if ">" in relation.operator else (relation.right, relation.left)
    return is_positive(build.sub(larger, smaller), strictly="=" not in relation.operator)


def refuse_ties(reader: Reader, *trees: Node) -> None:
    """Raise `Unsupported` if a derivative, integral, limit or evaluation holds a name fixed that must move.

    These move one variable and hold all other names fixed, even one that an assumed equation ties to it. That is right
    only for a partial derivative under a constraint: the body has the variable itself, and the equation does not give
    the other name's value, as a recursion would.
    """
    # Such as those by which `namesakes` links an array to its members, which nobody has stated.
    of_entries = [each.relation for each in reader.assumptions if isinstance(each.relation.left, Entry)]
    equations = [map_children(each, reader.unfold) for each in (*reader.stated, *of_entries) if each.operator == "="]
    for node in subtrees(*trees) if equations else ():
        if not isinstance(node, Derivative | Integral | Limit | At):
            continue
        variable = varied_symbol(node.variable)
        for equation in (each for each in equations if depends_on(each, variable)):
            is_partial = isinstance(node, Derivative) and depends_on(node.body, variable)
            for tied in _given_by(equation, variable) if is_partial else _others_in(equation, variable):
                if any(each.name == tied.name and each != variable for each in free_symbols(node.body)):
                    raise Unsupported(f"{latex(equation)} ties {latex(tied)} to {latex(variable)}: write it out")


def _others_in(equation: Relation, variable: Symbol) -> list[Symbol]:
    return [each for each in free_symbols(equation) if each.name != variable.name and each.kind not in DISCRETE]


def _given_by(equation: Relation, variable: Symbol) -> list[Symbol]:
    """The name, member or entry on the left, if the right side is a formula in the variable."""
    left = equation.left.arg if isinstance(equation.left, Entry) else equation.left
    is_formula = isinstance(left, Symbol) and depends_on(equation.right, variable)
    return [left] if is_formula and isinstance(left, Symbol) and (left.indices or left.name != variable.name) else []


def refuse_ties_to_laws(reader: Reader) -> None:
    """Raise `Unsupported` if a mean takes a name for a constant, although an assumption ties it to a random one.

    With `y + X = 1` or `y > X` and a normal X, y is random too, and `E[y]` is not y. So is a name that is tied to y.
    """
    relations = [map_children(each, reader.unfold) for each in reader.stated] if reader.averaged else []
    random: list[Symbol] = []
    while tie := next(((each, tied) for each in relations if (tied := _made_random(reader, each, random))), None):
        relation, tied = tie
        if any(depends_on(reader.unfold(body), *tied) for body in reader.averaged):
            raise Unsupported(f"{latex(relation)} makes a name random that has no law: write it out")
        random += tied


def _made_random(reader: Reader, relation: Relation, random: Sequence[Symbol]) -> list[Symbol]:
    """The names without a law that the relation newly ties to one with a law, or to one of `random`.

    `random` has the names that were tied before. An equation always ties. An inequality ties only to a named law, and
    not that law's own parameters: a constant may well bound a variable of an unknown law, and b bounds a uniform one on
    (0, b).
    """
    known = [reader.variables[name] for name in sorted(free_names(relation)) if name in reader.variables]
    laws = [each.law for each in known if each.law is not None]
    plain = [each.symbol for each in known if each.law is None and each.symbol.kind is not Kind.DIMENSION]
    if any(isinstance(node, Relation) and node.operator == "=" for node in subtrees(relation)):
        is_tie = bool(laws) or depends_on(relation, *random)
    else:
        is_tie = relation.operator != "!=" and any(law != ANY_LAW for law in laws)
        plain = [each for each in plain if not any(depends_on(arg, each) for law in laws for arg in law.args)]
    return [each for each in plain if is_tie and each not in random]

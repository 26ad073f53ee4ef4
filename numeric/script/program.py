"""The script as a whole: the witness's values, the two sides computed from them, and the assertion."""

from __future__ import annotations

import builtins
import textwrap
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from fractions import Fraction

from eqcheck.numeric.codegen.helpers import helpers_for, helpers_in, names_in
from eqcheck.numeric.codegen.names import python_names, unused_name
from eqcheck.numeric.evaluation import NUMBERS, Evaluator
from eqcheck.numeric.evaluation.evaluator import is_endless
from eqcheck.numeric.falsifier.expectations import without_expectations
from eqcheck.numeric.point import Datum, Family, Key, Patterns, Point, StandIn
from eqcheck.numeric.script.expressions import SYMPY_NAMES, ScriptWriter, is_numerical, number_code
from eqcheck.numeric.witness import Witness
from eqcheck.symbolic.deadline import Deadline
from eqcheck.symbolic.errors import OutOfTime, Unsupported
from eqcheck.symbolic.latex.printer import latex
from eqcheck.symbolic.problem import Claim
from eqcheck.symbolic.tree import nodes as n
from eqcheck.symbolic.tree.shapes import is_scalar, shape
from eqcheck.symbolic.tree.walk import bound_by, children, free_names, subtrees

_OWN_NAMES = frozenset(
    {"left", "right", "sides", "first", "second", "lefts", "rights", "pairs", "differing", "differences"}
)
_NO_FINITE_VALUE = ("infinite", "undefined")
_RUNTIME = "eqcheck.numeric.script.runtime"
_MODULES = ("itertools", "math", "mpmath")
MOST_COORDINATES = 2
_LONGEST_EXACT_DENOMINATOR = 10**6
_SECONDS_FOR_CLOSED_FORMS = 5
_SHORTEST_SHARED = 40


def witness_script(witness: Witness) -> str:
    """The source of a program that computes both sides at the witness, and asserts that the claim fails there.

    It integrates by itself where that is quick. Otherwise it uses eqcheck's closed forms, or rough quadrature, and its
    heading says so. Raises `Unsupported` for the few claims that SymPy and mpmath cannot compute.
    """
    claim = without_expectations(witness.claim)
    for side, shown in ((witness.claim.left, witness.left), (witness.claim.right, witness.right)):
        if shown in _NO_FINITE_VALUE and not isinstance(side, n.Integral):
            raise Unsupported("a script cannot show that a side has no finite value")
    with suppress(Unsupported):
        if _is_quick_to_integrate(claim, witness.point):
            return _script(claim, witness, "")
    if (closed := _with_closed_forms(witness.claim)) != witness.claim:
        return _script(without_expectations(closed), witness, " It takes eqcheck's closed forms on trust.")
    return _script(claim, witness, " Its quadrature is rough.")


def _with_closed_forms(claim: Claim) -> Claim:
    """The claim with closed forms for those of its integrals and optima that have one."""
    from eqcheck.symbolic import integration, optima

    for eliminate in (integration.eliminate, optima.eliminate):
        with suppress(OutOfTime):
            if eliminated := eliminate(claim, Deadline.after(_SECONDS_FOR_CLOSED_FORMS)):
                claim = eliminated.claim
    return claim


def _script(claim: Claim, witness: Witness, caveat: str) -> str:
    """The whole text: a heading with the claim and the caveat, the imports and helpers, and the check."""
    points = [witness.point] if witness.other is None else [witness.point, witness.other]
    names = _names(claim, points)
    writer = ScriptWriter(names, witness.point, {})
    remainders = [part for part in subtrees(claim.left, claim.right) if isinstance(part, n.BigO)]
    if remainders:
        lines = _series_comparison(claim, witness.point, remainders[0].variable, writer)
    elif witness.other is None:
        lines = [
            *_assignments(witness.point, claim, writer),
            "",
            *_sides(claim, writer),
            "",
            *_comparison(claim, witness.point),
        ]
    else:
        lines = _two_points(claim, witness.point, witness.other, writer)
    heading = [
        f"# A counterexample to the claim below. It needs only SymPy and mpmath.{caveat}",
        *_comment(f"{latex(n.Relation(claim.operator, claim.left, claim.right))}"),
    ]
    return "\n".join([*heading, _with_helpers("\n".join(lines)), ""])


def _is_quick_to_integrate(claim: Claim, point: Point) -> bool:
    """Whether each nest of integrals has at most `MOST_COORDINATES`, and no integral in its body varies with it."""
    scope = Evaluator(NUMBERS, point)
    for part in subtrees(claim.left, claim.right):
        count = 0
        while isinstance(part, n.Integral):
            rows, columns = scope.size(part.variable.shape)
            has_one_coordinate = part.variable.kind in (n.Kind.SIMPLEX, n.Kind.CORRELATION) and rows == 2
            count, part = count + (1 if has_one_coordinate else rows * columns), part.body
        inner = (node for node in subtrees(part) if isinstance(node, n.Integral))
        if count > MOST_COORDINATES or (count and any(not free_names(node) <= point.values.keys() for node in inner)):
            return False
    return True


def _comment(text: str) -> list[str]:
    # Python takes an encoding from a comment in the first two lines, and ends a comment at any line break.
    plain = "".join(character if character.isprintable() else " " for character in text)
    return ["#", *textwrap.wrap(plain, 116, initial_indent="#   ", subsequent_indent="#   ", break_long_words=False)]


def _names(claim: Claim, points: list[Point]) -> dict[str, str]:
    """A Python name for each name of the claim and its points, which hides nothing that the script uses."""
    data = [datum for point in points for datum in point.values.values()]
    parameters = [parameter for datum in data if isinstance(datum, StandIn) for parameter in datum.parameters]
    nodes = subtrees(claim.left, claim.right, *parameters)
    used = [node.name for node in nodes if isinstance(node, n.Symbol | n.Apply)]
    reserved = {*_OWN_NAMES, *_MODULES, *helpers_in(_RUNTIME), *SYMPY_NAMES, *dir(builtins)}
    return python_names([*points[0].values, *used], reserved)


def _assignments(point: Point, claim: Claim, writer: ScriptWriter) -> list[str]:
    """A statement `name = value` for each name of the point."""
    scalars = {
        node.name for node in subtrees(claim.left, claim.right) if isinstance(node, n.Symbol) and is_scalar(node)
    }
    patterns = {name for name, variable in claim.givens.by_name.items() if variable.symbol.kind is n.Kind.PATTERN}
    must_round = _must_round(claim, point)
    lines = []
    for name, datum in point.values.items():
        value = _value_code(datum, writer, name in scalars, name in patterns)
        if must_round and isinstance(datum, Fraction) and datum.denominator > 1:
            value += ".evalf(80)"
        lines.append(f"{writer.names[name]} = {value}")
    return lines


def _must_round(claim: Claim, point: Point) -> bool:
    """Whether the fractions must become decimals: SymPy would not finish factorising a long one to take its roots."""
    long = any(isinstance(x, Fraction) and x.denominator > _LONGEST_EXACT_DENOMINATOR for x in point.values.values())
    powers = (part.exponent for part in subtrees(claim.left, claim.right) if isinstance(part, n.Pow))
    return long and any(free_names(power) for power in powers)


def _value_code(datum: Datum, writer: ScriptWriter, scalar: bool = False, pattern: bool = False) -> str:
    """The code for an exact value. A family is a dict by index, so a pattern must be immutable to be a key."""
    match datum:
        case Family(members):
            listed = (
                f"    {_key_code(key)}: {_value_code(member, writer, scalar, pattern)},\n"
                for key, member in members.items()
            )
            return "{\n" + "".join(listed) + "}"
        case Patterns(members):
            return f"[{', '.join(_key_code((member,)) for member in members)}]"
        case StandIn(parameters, body):
            return f"lambda {', '.join(writer.names[parameter.name] for parameter in parameters)}: {writer.exact(body)}"
        case tuple() if scalar:
            return _value_code(datum[0][0], writer)
        case tuple():
            rows = [
                ", ".join(number_code(x) if isinstance(x, Fraction) else writer.code(x) for x in row) for row in datum
            ]
            inside = ", ".join(rows if len(datum[0]) == 1 else (f"[{row}]" for row in rows))
            return f"{'ImmutableMatrix' if pattern else 'Matrix'}([{inside}])"
        case _:
            return writer.exact(n.as_expr(datum))


def _key_code(key: Key) -> str:
    parts = [str(index) if isinstance(index, int) else f"ImmutableMatrix({list(index)})" for index in key]
    return parts[0] if len(parts) == 1 else f"({', '.join(parts)})"


def _sides(claim: Claim, writer: ScriptWriter) -> list[str]:
    """The statements that compute `left` and `right`, with names for their long repeated parts."""
    shared: dict[n.Expr, str] = {}
    writer, lines = replace(writer, shared=shared), []
    for part in _repeated_parts(claim):
        if len(code := writer.code(part)) >= _SHORTEST_SHARED:
            shared[part] = unused_name(f"part{len(shared) + 1}", set(writer.names.values()))
            lines.append(f"{shared[part]} = {code}")
    return [*lines, f"left = {writer.exact(claim.left)}", f"right = {writer.exact(claim.right)}"]


def _repeated_parts(claim: Claim) -> Iterator[n.Expr]:
    """What stands more than once, as a definition does, and has a value on its own. Inner parts come first."""
    uses = Counter[n.Node]()
    order: list[n.Node] = []
    bound = {variable.name for node in subtrees(claim.left, claim.right) for variable in bound_by(node)}

    def visit(node: n.Node) -> None:
        uses[node] += 1
        if uses[node] == 1:
            # A branch that does not apply need not have a value.
            for child in () if isinstance(node, n.Cases) else children(node):
                visit(child)
            order.append(node)

    visit(claim.left)
    visit(claim.right)
    for node in order:
        if uses[node] > 1 and isinstance(node, n.Expr) and bound.isdisjoint(free_names(node)):
            yield node


def _tolerance(claim: Claim, point: Point) -> str:
    """The last argument of `gaps`: how much of the sides' size may be the error of a numerical method.

    The roughest method in the claim decides: an integral in several variables, a single one or a series, a numerical
    derivative, or mere rounding. It is empty if all is exact.
    """
    parts = list(subtrees(claim.left, claim.right))
    integrals = [part for part in parts if isinstance(part, n.Integral)]
    if any(not is_scalar(integral.variable) or isinstance(integral.body, n.Integral) for integral in integrals):
        return ", tolerance=1e-3"
    if integrals or any(isinstance(part, n.Fold) and is_endless(part.within) for part in parts):
        return ", tolerance=1e-8"
    if any(isinstance(part, n.Derivative) and is_numerical(part) for part in parts):
        return ", tolerance=1e-20"
    is_rounded = is_numerical(claim.left - claim.right) or _must_round(claim, point)
    return ", tolerance=1e-45" if is_rounded else ""


def _comparison(claim: Claim, point: Point) -> list[str]:
    """The statements that print the sides, and assert that the claim's relation fails between them."""
    lines = ['print("left  =", shown(left))', 'print("right =", shown(right))']
    gaps = f"gaps(left, right{_tolerance(claim, point)})"
    if claim.operator in ("<", "<=", ">", ">="):
        rows, columns = shape(claim.left)
        if rows == columns != n.ONE:
            gaps = "symmetric_eigenvalues(left - right)"
            lines.append(f'print("eigenvalues of left - right:", [shown(each) for each in {gaps}])')
        return [*lines, f'assert any(each {n.OPPOSITE[claim.operator]} 0 for each in {gaps}), "the inequality holds"']
    if claim.operator == "!=":
        return [*lines, f'assert not any({gaps}), "the sides differ"']
    lines += [f"differences = {gaps}", 'print("they differ by", decimal(max(map(abs, differences)), 6))']
    return [*lines, 'assert any(differences), "the sides agree"']


def _two_points(claim: Claim, first: Point, second: Point, writer: ScriptWriter) -> list[str]:
    """The check of a proportionality, which fails where the ratio of the sides differs between two points."""
    varied = [name for name, datum in first.values.items() if datum != second.values[name]]
    fixed = Point({name: datum for name, datum in first.values.items() if name not in varied})
    lines = [*_assignments(fixed, claim, writer), "", "", f"def sides({', '.join(writer.names[v] for v in varied)}):"]
    lines += [f"    {line}" for line in [*_sides(claim, writer), "return left, right"]] + ["", ""]
    for label, point in (("first", first), ("second", second)):
        arguments = _assignments(Point({name: point.values[name] for name in varied}), claim, writer)
        lines.append(f"{label} = sides({', '.join(argument.replace(' = ', '=', 1) for argument in arguments)})")
        lines.append(f'print("at the {label} point: left =", shown({label}[0]), " right =", shown({label}[1]))')
    return [
        *lines,
        "lefts, rights = (Matrix(entries(first[side]) + entries(second[side])) for side in (0, 1))",
        f'assert any(gaps(lefts * rights.T, rights * lefts.T{_tolerance(claim, first)})), "the ratio is the same"',
    ]


def _series_comparison(claim: Claim, point: Point, variable: n.Symbol, writer: ScriptWriter) -> list[str]:
    """The check of a claim with an O(...) term, which fails where the sides' series differ below that order."""
    x = writer.names[variable.name]
    fixed = Point({name: datum for name, datum in point.values.items() if name != variable.name})
    sides = "(1, -1)" if variable.kind is n.Kind.REAL else "(1,)"
    return [
        *_assignments(fixed, claim, writer),
        f"{x} = Symbol({x!r}, {'real' if variable.kind is n.Kind.REAL else 'positive'}=True)",
        "",
        *_sides(claim, replace(writer, point=fixed, symbolic=True)),
        "",
        f"pairs = [pair for side in {sides} for pair in expansions(left, right, {x}, side)]",
        "differing = [(a, b) for a, b in pairs if (a - b).simplify() != 0]",
        'assert differing, "the series agree"',
        'print("left  =", differing[0][0], "+ ...")',
        'print("right =", differing[0][1], "+ ...")',
    ]


def _with_helpers(body: str) -> str:
    helpers = helpers_for(names_in(body), _RUNTIME)
    used = names_in(body).union(*map(names_in, helpers))
    imports = [f"import {module}" for module in _MODULES if module in used]
    imports.append(f"from sympy import {', '.join(sorted(used & SYMPY_NAMES))}")
    return "\n\n\n".join(["\n".join(imports), *helpers, body])

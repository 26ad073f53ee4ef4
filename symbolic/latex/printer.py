"""Trees as LaTeX that the reader reads back as the same tree, in only one way."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from fractions import Fraction
from typing import assert_never

from eqcheck.symbolic.functions import FUNCTIONS
from eqcheck.symbolic.latex.names import SLOT
from eqcheck.symbolic.tree import nodes
from eqcheck.symbolic.tree.nodes import HALF, INFINITY, MINUS_ONE, ONE, Expr, Kind, Mul, Number, Pow, Range, Relation
from eqcheck.symbolic.tree.shapes import is_scalar, shape
from eqcheck.symbolic.tree.walk import substitute

SIGNS = {
    "=": "=",
    "!=": r"\ne",
    "<": "<",
    "<=": r"\le",
    ">": ">",
    ">=": r"\ge",
    "approx": r"\approx",
    "propto": r"\propto",
}
_COMMANDS = "exp log sin cos tan cot sec csc sinh cosh tanh coth arcsin arccos arctan det max min".split()
_FENCES = {"abs": ("|", "|"), "count": ("|", "|"), "floor": (r"\lfloor", r"\rfloor"), "ceil": (r"\lceil", r"\rceil")}
_NORMS = {
    "norm": "F",
    "complex_norm": "F",
    "frobenius_norm": "F",
    "nuclear_norm": "*",
    "spectral_norm": r"\mathrm{op}",
    "max_norm": r"\infty",
}
_INFIX = {"kron": r"\otimes", "hadamard": r"\odot", "cross": r"\times"}

_REACHING = (r"\lim", r"\max_", r"\min_", r"\sup", r"\inf_", r"\arg")
"""These take in the later terms that use their variable, so they need brackets before another term."""

# How tightly a piece of text holds together. An operator such as a sum reaches to the end of its term.
_SUM, _OPERATOR, _PRODUCT, _POWER, _ATOM = range(5)
_Text = tuple[str, int]


def latex(node: Expr | Relation) -> str:
    if isinstance(node, Relation):
        return f"{latex(node.left)} {SIGNS[node.operator]} {latex(node.right)}"
    return _printed(node)[0]


def _bracketed(text: str) -> str:
    is_tall = any(command in text for command in (r"\frac", r"\sum", r"\prod", r"\int", r"\begin"))
    return rf"\left({text}\right)" if is_tall else f"({text})"


def _tight(expr: Expr, level: int) -> str:
    """The text, in brackets unless it holds together at least as tightly as `level`."""
    text, tightness = _printed(expr)
    return text if tightness >= level else _bracketed(text)


def _printed(expr: Expr) -> _Text:
    """The text of a tree, and how tightly it holds together."""
    match expr:
        case Number():
            return _number(expr)
        case nodes.Constant(name):
            return {"pi": r"\pi", "i": r"\mathrm{i}", "infinity": r"\infty"}[name], _ATOM
        case nodes.Symbol(name, indices=indices):
            # A member's name has a slot for each index.
            opening, *pieces = name.split(SLOT)
            filled = opening + "".join(latex(index) + piece for index, piece in zip(indices, pieces, strict=False))
            return filled, _POWER if "^" in name or name.endswith("'") else _ATOM
        case nodes.Identity(size):
            return f"I_{{{latex(size)}}}", _ATOM
        case nodes.Filled(value, (rows, columns)):
            sizes = latex(rows) if columns == ONE and value else rf"{latex(rows)} \times {latex(columns)}"
            return rf"\mathbf{{{value}}}_{{{sizes}}}", _ATOM
        case nodes.Selection(pattern):
            return rf"({latex(pattern)} \rightarrow I)", _ATOM
        case nodes.Add(terms):
            return _sum(terms), _SUM
        case Mul(factors):
            return _product(factors)
        case Pow(base, exponent):
            if exponent == HALF and is_scalar(base):
                return rf"\sqrt{{{latex(base)}}}", _POWER
            above = str(exponent.value) if isinstance(exponent, Number) and not exponent.places else latex(exponent)
            # Alone, a T would be a transpose.
            above = f"1 {above}" if above in ("T", "t") and not is_scalar(base) else above
            return f"{_tight(base, _ATOM)}^{{{above}}}", _POWER
        case nodes.Transpose(arg):
            return rf"{_tight(arg, _ATOM)}^\top", _POWER
        case nodes.Call(name, args):
            return _call(name, args)
        case nodes.Apply(name, args, order=order):
            # An undefined density has its arguments in its name, as `p(x)` has.
            return name if name.endswith(")") else name + "'" * order + _listed(args), _POWER
        case nodes.Blocks(rows):
            cells = r" \\ ".join(" & ".join(map(latex, row)) for row in rows)
            return rf"\begin{{pmatrix}} {cells} \end{{pmatrix}}", _ATOM
        case nodes.Entry(arg, row, column):
            places = [place for place, size in zip((row, column), shape(arg), strict=True) if size != ONE]
            # A name with a script or a font is bracketed, so that the subscript is not read as a part of it.
            is_plain = isinstance(arg, nodes.Symbol) and not set(arg.name) & set("_^'") and r"\math" not in arg.name
            whole = latex(arg) if is_plain and r"\bold" not in latex(arg) else _bracketed(latex(arg))
            return f"{whole}_{{{','.join(map(latex, places or [row]))}}}", _POWER
        case nodes.Cases(branches):
            lines = (f"{latex(each.value)} & {_condition(each.conditions)}" for each in branches)
            return r"\begin{cases} " + r" \\ ".join(lines) + r" \end{cases}", _POWER
        case nodes.Derivative(body, variable):
            by = _tight(variable, _POWER)
            return rf"\frac{{\partial}}{{\partial {by}}} {_bracketed(latex(body))}", _OPERATOR
        case nodes.At(body, variable, value):
            return rf"\left. {latex(body)} \right|_{{{latex(variable)} = {latex(value)}}}", _PRODUCT
        case nodes.Expectation(body):
            return rf"\mathbb{{E}}\left[{latex(body)}\right]", _POWER
        case nodes.Density():
            return _density(expr), _POWER
        case nodes.Mean(body, measure):
            return _mean(body, measure), _POWER
        case nodes.Total(body, variable, is_sum):
            name, inside = argument_latex(variable), _tight(body, _OPERATOR)
            return (rf"\sum_{{{name}}} {inside}" if is_sum else rf"\int {inside} \, \mathrm{{d}}{name}"), _OPERATOR
        case nodes.BigO(variable, power):
            return f"O({latex(variable if power == 1 else variable**power)})", _POWER
        case nodes.Fold() | nodes.Integral() | nodes.Limit() | nodes.Optimum():
            return _binder(expr)
        case _:
            assert_never(expr)


def _number(number: Number) -> _Text:
    """A decimal with as many places as it was written with, a whole number, or a fraction."""
    value = abs(number.value)
    if number.places:
        whole, decimals = divmod(round(value * 10**number.places), 10**number.places)
        text, level = f"{whole}.{decimals:0{number.places}}", _ATOM
    elif value.denominator == 1:
        text, level = str(value), _ATOM
    else:
        text, level = rf"\frac{{{value.numerator}}}{{{value.denominator}}}", _POWER
    return (f"-{text}", _SUM) if number.value < 0 else (text, level)


def _is_negative(expr: Expr) -> bool:
    first = expr.factors[0] if isinstance(expr, Mul) and not _is_fraction(expr.factors) else expr
    return isinstance(first, Number) and first.value < 0


def _sum(terms: Sequence[Expr]) -> str:
    """The terms with their signs, so that a negative one is subtracted."""
    pieces = []
    for place, term in enumerate(terms):
        text = latex(term) if _is_negative(term) else _tight(term, _OPERATOR)
        if text.lstrip("-").startswith(_REACHING) and place < len(terms) - 1:
            sign = "-" if text.startswith("-") else ""
            text = sign + _bracketed(text.lstrip("-"))
        pieces.append(text if not place else f"- {text[1:]}" if _is_negative(term) else f"+ {text}")
    return " ".join(pieces)


def _is_reciprocal(expr: Expr) -> bool:
    return isinstance(expr, Pow) and expr.exponent == MINUS_ONE and is_scalar(expr)


def _is_fraction(factors: Sequence[Expr]) -> bool:
    return len(factors) == 2 and _is_reciprocal(factors[1]) and factors[0] != MINUS_ONE


def _product(factors: Sequence[Expr]) -> _Text:
    """A fraction, a negated product, a pattern with its operand, or the factors side by side."""
    first, last = factors[0], factors[-1]
    if len(factors) == 1:
        return _printed(first)
    if _is_fraction(factors) and isinstance(last, Pow):
        return rf"\frac{{{latex(first)}}}{{{latex(last.base)}}}", _POWER
    if isinstance(first, Number) and first.value < 0:
        rest = factors[1:] if first == MINUS_ONE else (Number(-first.value, first.places), *factors[1:])
        text, level = _product(rest)
        return "-" + (text if level > _SUM else _bracketed(text)), _SUM
    if len(factors) == 2 and (by_pattern := _by_pattern(first, last)):
        return by_pattern, _OPERATOR
    text = ""
    for place, factor in enumerate(factors):
        is_last = place == len(factors) - 1
        piece, level = _printed(factor)
        # A sum or an integral reaches to the right, so only the last factor can be one without brackets.
        is_bare = level > _PRODUCT or (is_last and level == _OPERATOR and not isinstance(factor, Mul))
        piece = piece if is_bare else _bracketed(piece)
        if place:
            text += r" \cdot " if _needs_dot(factors[place - 1], factor, piece) else " "
        text += piece
    return text, _OPERATOR if is_bare and level == _OPERATOR else _PRODUCT


def _needs_dot(before: Expr, factor: Expr, text: str) -> bool:
    """Without a dot, two numbers would run together, or a name or a function would take the factor for its argument."""
    if text[0].isdigit() or (text.startswith(("(", r"\left(")) and _takes_bracket(before)):
        return True
    return isinstance(before, nodes.Call) and _takes_bracket(before) and not is_scalar(factor)


def _takes_bracket(expr: Expr) -> bool:
    """Whether a bracket after it could be read as its argument, or as more of its argument."""
    base = expr.base if isinstance(expr, Pow) else expr
    if isinstance(base, nodes.Call):
        return base.name in ("log", "trace", "det")
    return isinstance(base, nodes.Identity) or (
        isinstance(base, nodes.Symbol) and is_scalar(base) and base.kind is Kind.REAL
    )


def _by_pattern(left: Expr, right: Expr) -> str | None:
    """A product with a selection matrix in the notation of patterns, such as `d / x`. None for any other."""
    match left, right:
        case nodes.Selection(pattern), operand:
            sign = "/" if shape(operand)[1] == ONE else r"\rightarrow"
        case nodes.Transpose(nodes.Selection(pattern)), operand:
            sign = r"\backslash" if shape(operand)[1] == ONE else r"\leftarrow"
        case operand, nodes.Transpose(nodes.Selection(pattern)):
            sign = "/"
        case operand, nodes.Selection(pattern):
            sign = r"\backslash"
        case _:
            return None
    return f"{latex(pattern)} {sign} {_tight(operand, _OPERATOR)}"


def _listed(args: Sequence[Expr]) -> str:
    return _bracketed(", ".join(map(latex, args)))


def _call(name: str, args: Sequence[Expr]) -> _Text:
    """A function of the table, in its own notation if it has one, and otherwise by its first spelling."""
    if name in _FENCES:
        opening, closing = _FENCES[name]
        # Two bars side by side could be read as a norm.
        inside = _bracketed(latex(args[0])) if latex(args[0]).startswith(r"\left|") else latex(args[0])
        return (f"|{inside}|" if name == "count" else rf"\left{opening} {inside} \right{closing}"), _ATOM
    if name in _INFIX:
        return f"{_tight(args[0], _POWER)} {_INFIX[name]} {_tight(args[1], _POWER)}", _SUM
    if name in _NORMS:
        which = "2" if _NORMS[name] == "F" and ONE in shape(args[0]) else _NORMS[name]
        return rf"\left\| {latex(args[0])} \right\|_{{{which}}}", _ATOM
    if name == "conjugate_entries":
        return rf"\overline{{{latex(args[0])}}}", _ATOM
    if name == "column":
        return rf"{_bracketed(latex(args[0]))}_{{:,{latex(args[1])}}}", _POWER
    if name == "factorial":
        return f"{_tight(args[0], _ATOM)}!", _POWER
    if name == "binomial":
        return rf"\binom{{{latex(args[0])}}}{{{latex(args[1])}}}", _ATOM
    if name == "polygamma":
        psi = r"\psi" if args[0] == Number(Fraction(0)) else rf"\psi^{{({latex(args[0])})}}"
        return psi + _listed(args[1:]), _POWER
    row = FUNCTIONS[name]
    word = row.spellings[0]
    if word in _COMMANDS:
        head = "\\" + word
    elif word.isalnum() and word not in "IJK":  # a Bessel function's letter stays italic
        head = rf"\operatorname{{{word}}}"
    else:
        head = word
    subscript = f"_{{{latex(args[0])}}}" if row.subscripts else ""
    return head + subscript + (_listed(args[row.subscripts :]) if row.arity > row.subscripts else ""), _POWER


def _condition(relations: Sequence[Relation]) -> str:
    return r"\text{if } " + r" \text{ and } ".join(map(latex, relations)) if relations else r"\text{otherwise}"


def argument_latex(argument: nodes.Argument) -> str:
    """What stands in a density's bracket: a variable, a run such as `x_{1:T}`, or an event."""
    match argument:
        case nodes.Run(member, index, within):
            ends = nodes.Symbol(f"{latex(within.lower)}:{latex(within.upper)}")
            return latex(substitute(member, {index.name: ends}))
        case nodes.Event("not", (part,)):
            return (latex(part) if isinstance(part, nodes.Symbol) else f"({argument_latex(part)})") + "^c"
        case nodes.Event(operator, ()):
            return r"\Omega" if operator == "and" else r"\emptyset"
        case nodes.Event(operator, (nodes.Run() as run,)):
            return (r"\bigcap " if operator == "and" else r"\bigcup ") + argument_latex(run)
        case nodes.Event(operator, parts):
            texts = (f"({argument_latex(p)})" if _is_compound(p) else argument_latex(p) for p in parts)
            return (r" \cap " if operator == "and" else r" \cup ").join(texts)
        case _:
            return latex(argument)


def _is_compound(part: nodes.Argument) -> bool:
    return isinstance(part, Relation) or (isinstance(part, nodes.Event) and part.operator != "not")


def _arguments(arguments: Sequence[nodes.Argument]) -> str:
    return ", ".join(map(argument_latex, arguments))


def _density(density: nodes.Density) -> str:
    parameters = ", ".join(map(latex, density.parameters))
    if not density.of:
        return f"{density.law}_{{{parameters}}}" if parameters else density.law
    given = rf" \mid {_arguments(density.given)}" if density.given else ""
    return f"{density.law}({_arguments(density.of)}{given}{'; ' if parameters else ''}{parameters})"


def _mean(body: Expr, measure: nodes.Density) -> str:
    if measure.of and not measure.is_open:
        return rf"\mathbb{{E}}_{{{_density(measure)}}}\left[{latex(body)}\right]"
    law = _density(replace(measure, of=()))
    below = rf"_{{{_arguments(measure.of)} \sim {law}}}" if measure.of else f"_{{{law}}}" if measure.is_open else ""
    given = rf" \mid {_arguments(measure.given)}" if measure.given else ""
    return rf"\mathbb{{E}}{below}\left[{latex(body)}{given}\right]"


def _binder(expr: nodes.Fold | nodes.Integral | nodes.Limit | nodes.Optimum) -> _Text:
    """A sum, product, integral, limit or optimum, with its variable and its body."""
    body = _tight(expr.body, _OPERATOR)
    match expr:
        case nodes.Fold(operator, _, variable, within):
            sign = r"\sum" if operator == "sum" else r"\prod"
            body = _tight(expr.body, _POWER) if operator == "product" else body
            if isinstance(within, Range):
                return (
                    rf"{sign}_{{{latex(variable)}={latex(within.lower)}}}^{{{latex(within.upper)}}} {body}",
                    _OPERATOR,
                )
            return rf"{sign}_{{{latex(variable)} \in {latex(within)}}} {body}", _OPERATOR
        case nodes.Integral(_, variable, within):
            has_limits = within is not None and within.lower != variable
            limits = f"_{{{latex(within.lower)}}}^{{{latex(within.upper)}}}" if within and has_limits else ""
            return rf"\int{limits} {body} \, \mathrm{{d}}{latex(variable)}", _OPERATOR
        case nodes.Limit(_, variable, point, side):
            arrow = r"\to" if point in (INFINITY, -INFINITY) else (r"\to", r"\downarrow", r"\uparrow")[side]
            return rf"\lim_{{{latex(variable)} {arrow} {latex(point)}}} {body}", _OPERATOR
        case nodes.Optimum(goal, _, variables, argument, attained):
            word = goal if attained else {"max": "sup", "min": "inf"}[goal]
            sign = rf"\arg\{word}" if argument else rf"\{word}"
            return f"{sign}_{{{', '.join(map(latex, variables))}}} {body}", _OPERATOR
        case _:
            assert_never(expr)

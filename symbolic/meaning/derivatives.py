r"""Derivatives: `\frac{d}{dx}`, `\partial f / \partial x`, `\partial_x` and `\nabla`."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import pairwise

from eqcheck.symbolic.declarations.scope import DENSITY_LETTERS
from eqcheck.symbolic.doubts import Code, Doubt, undeclared
from eqcheck.symbolic.errors import Span, Unsupported
from eqcheck.symbolic.functions import FUNCTIONS
from eqcheck.symbolic.jacobians import JACOBIAN
from eqcheck.symbolic.latex.markup import tokenize
from eqcheck.symbolic.latex.names import plain_text, spelling, whole_name
from eqcheck.symbolic.latex.printer import latex
from eqcheck.symbolic.latex.statements import TIMES
from eqcheck.symbolic.latex.surface import (
    Command,
    Fenced,
    Item,
    Items,
    Scripted,
    base_of,
    font_of,
    span_of,
    split_at,
    subscript_of,
    superscripts_of,
    text_of,
)
from eqcheck.symbolic.latex.tokens import Token
from eqcheck.symbolic.meaning import (
    callees,
    combine,
    dependents,
    integrals,
    own_functions,
    scripts,
    terms,
)
from eqcheck.symbolic.meaning.givens import doubts_about
from eqcheck.symbolic.meaning.reader import DIFFERENTIAL, Cursor, Reader
from eqcheck.symbolic.problem import Variable
from eqcheck.symbolic.tree.arrays import conjugate, imaginary_part, real_part
from eqcheck.symbolic.tree.build import transpose
from eqcheck.symbolic.tree.nodes import (
    DISCRETE,
    ONE,
    SYMMETRIC,
    TWO,
    Add,
    Apply,
    At,
    Branch,
    Call,
    Cases,
    Derivative,
    Entry,
    Expr,
    Kind,
    Pow,
    Relation,
    Symbol,
    Transpose,
    call,
)
from eqcheck.symbolic.tree.variations import by_part, wirtinger
from eqcheck.symbolic.tree.walk import depends_on, free_names, free_symbols, fresh, rewrite, subtrees, varied_symbol

HIGHEST_ORDER = 12
_PARTIAL = r"\partial"
_OPERAND_STARTS = ("(", "[", "{", "|", r"\|", "^", r"\left", r"\frac", r"\sqrt", r"\hat", r"\bar", r"\tilde")
"""The signs that may start what a differential acts on."""
_PARTS = ("re", "im", "conjugate", "conjugate_entries")
_COMMANDS = frozenset(word for row in FUNCTIONS.values() for word in row.spellings)


def _is_mark(item: Item | None) -> bool:
    r"""Whether it is the `d` or `\partial` of a derivative, perhaps with an order but without a subscript."""
    base = None if item is None or subscript_of(item) else base_of(item)
    return isinstance(base, Token) and (
        base.text == r"\partial" or (base.text == "d" and base.font not in ("bold", "cal"))
    )


def operator(reader: Reader, cursor: Cursor) -> Expr | None:
    """Read the derivative, gradient or differential at the cursor, with what it acts on.

    A quotient, with a bar or a slash, is taken apart into what stands `above` and `below`. Its body stands above, or
    else follows it. The result is None if none of them stands here.
    """
    start, item = cursor.position, cursor.items[cursor.position]
    if _is_bracketed_gradient(item, cursor.peek(1)) and isinstance(item, Fenced):
        cursor.items = (*cursor.items[:start], *item.items, *cursor.items[start + 1 :])
        item = cursor.items[start]
    base = base_of(item)
    if text_of(base) == r"\nabla" or (text_of(base) == r"\partial" and subscript_of(item)):
        return _gradient(reader, cursor)
    # `count` is the number of items that the quotient takes.
    if isinstance(base, Command) and base.name == r"\frac":
        above, below = (_without_braces(_unbraced(integrals.split_differentials(part))) for part in base.args)
        count = 1
    elif _is_mark(item):
        if text_of(base) == "d" and _is_name(reader) and not font_of(item):
            return None
        run = terms.juxtaposed(cursor)
        is_slash = text_of(cursor.peek(len(run))) == "/" and _is_mark(cursor.peek(len(run) + 1))
        above, below, count = run, cursor.rest()[len(run) + 1 : len(run) + 3] if is_slash else (), len(run) + 3
    else:
        return None
    if not _is_derivative(reader, above, below, item.span):
        return _differential(reader, cursor) if _is_mark(item) else None
    if count == 1 and not above[1:] and isinstance(item, Scripted):
        raise Unsupported(f"the script on the operator {reader.quoted(item.span)} is not understood")
    cursor.take(count)
    variables = _variables(reader, below, _order(reader, above[0]))
    if above[1:]:
        body = terms.expression(reader, _with_arguments(reader, above[1:]))
    else:
        body = _operand(reader, cursor, variables)
    mark = text_of(base_of(above[0]))
    # `\frac{df}{dx}(a)` is the derivative taken at a.
    if len(above) == 2 and isinstance(body, Apply) and (args := _arguments_after(reader, cursor, body)):
        last, span = cursor.take(), cursor.since(start)
        return scripts.with_scripts(reader, _taken_at(reader, body, variables[::-1], args, span, mark), last, span)
    body = _by_each(reader, body, variables[::-1], cursor.since(start), mark)
    # The scripts of a fraction, as in `\frac{dy}{dx}^2`, apply to the derivative.
    return scripts.with_scripts(reader, body, item, item.span) if count == 1 and above[1:] else body


def _with_arguments(reader: Reader, items: Items) -> Items:
    """The body, with its bracket put back if it is a bare p that was defined as a density.

    A bare p is mostly a number, but not where it is differentiated.
    """
    name = plain_text(items, fonts=True)
    formulas = reader.scope.formulas.get(name, ()) if name in DENSITY_LETTERS and not reader.is_declared(name) else ()
    return (*items, replace(formulas[0].arguments, span=items[0].span)) if len(formulas) == 1 else items


def _is_bracketed_gradient(item: Item, following: Item | None) -> bool:
    r"""Whether it is the `(\nabla f)` of `(\nabla f)(a)`, which is read as `\nabla f(a)`."""
    inside = item.items if isinstance(item, Fenced) and item.opening == "(" else ()
    is_gradient = len(inside) == 2 and text_of(base_of(inside[0])) == r"\nabla" and not subscript_of(inside[0])
    return is_gradient and spelling(inside[1]) is not None and callees.bracket_of(following, "(") is not None


def _differential(reader: Reader, cursor: Cursor) -> Expr | None:
    r"""Read `\mathrm{d}X`, `\partial (X Y)` or `d \log |X|`, which act on one factor. None if d is a factor."""
    start, mark = cursor.position, cursor.items[cursor.position]
    run = terms.juxtaposed(cursor)
    word = whole_name(run[:2]) if len(run) > 1 else None
    # Nothing follows, or `dx` is a declared name.
    if len(run) < 2 or (word is not None and reader.is_declared(word.name)):
        return None
    # An italic d can be a differential only if every d in the formula looks like one.
    if text_of(base_of(mark)) == "d" and not font_of(mark):
        if not _has_only_differentials(reader.source):
            if spelling(run[1]):
                reader.doubts.append(undeclared(Code.NOTATION, "d", "may be a differential"))
            return None
        if reader.choose("loose d", "d as a differential", "d as a factor", rival=True):
            return None
    order = _order(reader, cursor.take())
    value, span = reader.factor(cursor), cursor.since(start)
    options = "the differential of a square", "the square of a differential"
    is_square = isinstance(value, Pow) and isinstance(value.base, Symbol) and value.exponent == TWO
    if isinstance(value, Pow) and is_square and reader.choose("d square", *options, rival=True):
        return combine.power(reader, _varied(reader, value.base, order, span), TWO, span)
    return _varied(reader, value, order, span)


def _varied(reader: Reader, value: Expr, order: int, span: Span) -> Expr:
    """The differential of this order. `dependents.settle` later decides which names vary in it."""
    for _ in range(order):
        reader.inferred.setdefault(DIFFERENTIAL.name, []).append(value)
        value = Derivative(value, DIFFERENTIAL, span=span)
    return value


def _has_only_differentials(source: str) -> bool:
    """Whether a plain d stands at least twice, and always before something that it could act on."""
    following = [after for token, after in pairwise((*tokenize(source), None)) if token and token.text == "d"]
    acts = [
        after is not None
        and (after.kind in ("letter", "word", "soft") or after.text in _OPERAND_STARTS or after.text[1:] in _COMMANDS)
        for after in following
    ]
    return len(acts) > 1 and all(acts)


def _arguments_after(reader: Reader, cursor: Cursor, function: Apply) -> list[Expr]:
    r"""The arguments in `\frac{\partial f}{\partial x}(a, b)`. None are returned if the bracket is a factor."""
    bracket = callees.bracket_of(cursor.peek(), "(")
    parts = split_at(bracket.items, ",", ";") if bracket is not None else []
    if bracket is None or len(parts) != len(function.args) or not all(isinstance(x, Symbol) for x in function.args):
        return []
    options = "a bracket after a derivative as its argument", "a bracket after a derivative as a factor"
    if len(parts) == 1 and reader.choose("derivative at", *options, rival=True):
        return []
    args = [terms.expression(reader, part, bracket.span) for part in parts]
    return combine.fitted_arguments(reader, function.args, args, bracket.span)


def _taken_at(
    reader: Reader, function: Apply, variables: Sequence[Expr], args: Sequence[Expr], span: Span, mark: str
) -> Expr:
    """The function's derivative by the variables, at the arguments.

    The parameters are renamed first, so that an argument may hold any of them.
    """
    taken = set(reader.variables).union(*(free_names(reader.unfold(each)) for each in (function, *args)))
    stand_ins: dict[Expr, Symbol] = {}
    for parameter in function.args:
        assert isinstance(parameter, Symbol)
        stand_ins[parameter] = fresh(
            replace(parameter, name="t", indices=()), taken | {x.name for x in stand_ins.values()}
        )
    value: Expr = replace(function, args=tuple(stand_ins.values()))
    for variable in variables:
        value = _derivative(reader, value, rewrite(variable, lambda node: stand_ins.get(node, node)), span, mark)
    for stand_in, arg in zip(stand_ins.values(), args, strict=True):
        value = At(value, stand_in, arg, span=span)
    return value


def _without_braces(below: Items) -> Items:
    """`{dx}^2` as `dx^2`."""
    if len(below) == 1 and isinstance(only := below[0], Scripted) and len(inside := _unbraced((only.base,))) == 2:
        return inside[0], replace(only, base=inside[1])
    return below


def _unbraced(items: Items) -> Items:
    return items[0].items if len(items) == 1 and isinstance(items[0], Fenced) and items[0].opening == "{" else items


def _is_derivative(reader: Reader, above: Items, below: Items, span: Span) -> bool:
    r"""Whether a quotient is a derivative. `\frac{d x}{d y}` may also have a factor d, or the names dx and dy."""
    if not above or not _is_mark(above[0]):
        return False
    is_plain = text_of(base_of(above[0])) == "d" and not font_of(above[0])
    if len(below) < 2 or not _is_mark(below[0]):
        if text_of(base_of(above[0])) == r"\partial" and below:
            raise reader.unreadable(r"this derivative has no \partial below", span)
        return False
    # `\frac{d}{d + 1}` is a plain fraction.
    if not is_plain or len(above) == 1:
        return not (is_plain and text_of(below[1]) in terms.ENDS_A_RUN)
    words = [whole_name(part[:2]) for part in (above, below)]
    if any(word and reader.is_declared(word.name) for word in words) or text_of(below[1]) in terms.ENDS_A_RUN:
        return False
    return not _is_name(reader) or not reader.choose("d", "d as a differential", "d as a name", rival=True)


def _is_name(reader: Reader) -> bool:
    """Whether d is also a name or an index in this claim."""
    return reader.is_declared("d") or "d" in reader.scope.indices or reader.guess("d").kind in DISCRETE


def _order(reader: Reader, mark: Item) -> int:
    r"""The number on a mark, as in `\partial^2`, and 1 if there is none."""
    written = plain_text(mark.superscripts[0]) if isinstance(mark, Scripted) and mark.superscripts else "1"
    if not written.isdigit() or not 0 < int(written[:4]) <= HIGHEST_ORDER:
        raise Unsupported(f"the order of a derivative must be a number up to {HIGHEST_ORDER}")
    return int(written)


def _variables(reader: Reader, below: Items, order: int) -> list[Expr]:
    r"""The variables below the bar, each as often as it is differentiated by: `dx^2 dy` gives x, x, y.

    In `d\sigma^2` the square is the variable, unless the order of the derivative needs it.
    """
    marks = [
        place
        for place, item in enumerate(below)
        if _is_mark(item) and place + 1 < len(below) and not (place and _is_mark(below[place - 1]))
    ]
    parts = [below[mark + 1 : end] for mark, end in zip(marks, [*marks[1:], len(below)], strict=True)]
    variables: list[Expr] = []
    for part in parts:
        last, times = part[-1], 1
        has_count = any(plain_text(script).isdigit() for script in superscripts_of(last)[-1:])
        if len(parts) < order and isinstance(last, Scripted) and has_count:
            times = _order(reader, replace(last, superscripts=last.superscripts[-1:]))
            part = (*part[:-1], replace(last, superscripts=last.superscripts[:-1]))
        # The order may stand on the mark, as in `\partial^2 x`.
        elif len(parts) == 1 and isinstance(below[0], Scripted):
            times = _order(reader, below[0])
        variables += [terms.expression(reader, part)] * times
    if len(variables) != order:
        raise reader.unreadable("the orders above and below do not agree", span_of(below))
    return variables


def _operand(reader: Reader, cursor: Cursor, variables: Sequence[Expr]) -> Expr:
    """What an operator such as `d/dx` acts on: likeliest the rest of the term.

    Other readings take only the first factor or, if there are no brackets, the later terms with the variable too.
    """
    start = cursor.position
    options = "a derivative of the whole term", "a derivative of the first factor"
    # In `\nabla f \nabla f^\top`, the first operator likeliest ends before the second.
    repeated = _repeated_operand(terms.juxtaposed(cursor))
    if repeated and not reader.choose("reach of a repeated derivative", *reversed(options), rival=True):
        cursor.position += len(repeated)
        return terms.expression(reader, repeated)
    value = terms.signed_term(reader, cursor) if cursor.at("-", "+") else reader.factor(cursor)
    if (following := cursor.peek()) is not None and not cursor.at(*terms.SIGNS):
        # The first factor may be all if a bracket ends it, or a product sign or another operator follows.
        could_end = isinstance(base_of(cursor.items[cursor.position - 1]), Fenced) or cursor.at(*TIMES)
        could_end |= _is_operator(following)
        if could_end and not repeated and reader.choose("derivative reach", *options, rival=True):
            return value
        cursor.position = start
        value = terms.term(reader, cursor)
    if cursor.position == start + 1 and isinstance(cursor.items[start], Fenced):
        return value
    names = [symbol.name for variable in variables for symbol in free_symbols(variable)[:1]]
    later = terms.later_terms(cursor, _is_operator)
    return terms.with_later_terms(reader, cursor, start, value, later, names, "a derivative")


def _repeated_operand(run: Items) -> Items:
    r"""The start of the run, if the derivative after it is of the same thing, as in `\nabla f (\nabla f)^\top`."""
    for end, item in enumerate(run):
        later = base.items if isinstance(base := base_of(item), Fenced) else run[end:]
        if end and later and _is_operator(later[0]):
            return run[:end] if plain_text(later[1:]).startswith(plain_text(run[:end])) else ()
    return ()


def _is_operator(item: Item) -> bool:
    if isinstance(item, Command) and item.name == r"\frac":
        return all(part and _is_mark(integrals.split_differentials(part)[0]) for part in item.args)
    return text_of(base_of(item)) in (r"\nabla", r"\partial")


def _gradient(reader: Reader, cursor: Cursor) -> Expr:
    r"""Read `\nabla`, `\nabla_x`, `\nabla^2` or `\partial_x` with what it acts on."""
    start, item = cursor.position, cursor.take()
    subscript = item.subscript if isinstance(item, Scripted) else None
    if isinstance(item, Scripted) and item.superscripts and plain_text(item.superscripts[0]) in ("T", r"\top"):
        raise Unsupported("a transposed gradient operator is not known")
    order = _order(reader, item)
    function = None if subscript else own_functions.defined_call(reader, cursor)
    if function is not None:
        applied, last = function
        span = cursor.since(start)
        return scripts.with_scripts(reader, _of_defined(reader, applied, order, span), last, span)
    if text_of(base_of(item)) == r"\nabla" and (value := _of_unknown(reader, cursor, subscript or (), order, start)):
        return value
    # `\nabla_{xx}` and `\nabla^2_{xx}` are both `\nabla^2_x`.
    if subscript and len(subscript) == 2 and plain_text(subscript[:1]) == plain_text(subscript[1:]) and order <= 2:
        subscript, order = subscript[:1], 2
    # `\partial_{xy}` is by x and by y.
    if subscript and len(subscript) > 1 and text_of(base_of(item)) == r"\partial" and all(map(spelling, subscript)):
        variables = [terms.expression(reader, (part,)) for part in subscript]
    else:
        variables = [terms.expression(reader, subscript)] if subscript else []
    body = _operand(reader, cursor, variables)
    # In `\nabla \log p(x)^\top` the transpose would do nothing to the scalar, so it is the gradient's.
    is_transposed = reader.is_scalar(body) and _is_transposed_bracket(cursor.items[cursor.position - 1])
    for variable in variables or [_likely_variable(reader, body)]:
        body = _repeated(reader, body, variable, order, cursor.since(start))
    options = "the transpose of the gradient", "the gradient of the transpose"
    return transpose(body) if is_transposed and not reader.choose("transposed gradient", *options) else body


def _of_defined(reader: Reader, applied: Apply, order: int, span: Span) -> Expr:
    r"""`\nabla f(a)` for a defined f: its gradient by its parameter, taken at a."""
    parameters = reader.definitions[applied.name].parameters
    if len(parameters) != 1:
        raise Unsupported(r"a gradient of a function of several arguments needs a subscript on \nabla")
    value = _repeated(reader, replace(applied, args=parameters), parameters[0], order, span)
    if applied.args != parameters and isinstance(parameters[0], Symbol):
        return At(value, parameters[0], applied.args[0], span=span)
    return value


def _is_transposed_bracket(item: Item) -> bool:
    return isinstance(base_of(item), Fenced) and [*map(plain_text, superscripts_of(item))] in (["T"], [r"\top"])


def _of_unknown(reader: Reader, cursor: Cursor, subscript: Items, order: int, start: int) -> Expr | None:
    r"""`\nabla f(a)` for an unknown f: its gradient, taken at a. The bracket's scripts are the gradient's.

    If the subscript is a name in the arguments, the whole call is differentiated by that. Without superscripts this is
    an ordinary operand, and the result is None.
    """
    name, bracket = cursor.peek(), callees.bracket_of(cursor.peek(1), "(")
    spelled = None if name is None else spelling(name)
    if (
        spelled is None
        or bracket is None
        or spelled.superscripts
        or not own_functions.is_unknown(reader, spelled, bracket)
    ):
        return None
    last = cursor.take(2)
    span = cursor.since(start)
    args = [terms.expression(reader, part, span) for part in split_at(bracket.items, ",", ";")]
    variable = terms.expression(reader, subscript) if subscript else None
    if variable is not None and (
        depends_on(reader.unfold(Add(tuple(args))), *free_symbols(variable)[:1]) or len(args) > 1
    ):
        if not superscripts_of(last):
            cursor.position -= 2
            return None
        value = _repeated(reader, own_functions.applied(reader, spelled.name, args, span), variable, order, span)
    elif len(args) == 1:
        combine.expect_matrices(reader, args[0])
        taken = reader.variables.keys() | free_names(reader.unfold(args[0]))
        stand_in = fresh(Symbol("t", shape=reader.shape(args[0])), taken)
        function = own_functions.applied(reader, spelled.name, [stand_in], span)
        value = At(_repeated(reader, function, stand_in, order, span), stand_in, args[0], span=span)
    else:
        raise Unsupported(r"a gradient of a function of several arguments needs a subscript on \nabla")
    return scripts.with_scripts(reader, value, last, span)


def _repeated(reader: Reader, body: Expr, variable: Expr, order: int, span: Span) -> Expr:
    r"""`\nabla` applied `order` times. A complex gradient has three conventions, and `\nabla^2` two meanings."""
    if order == 1 and isinstance(variable, Symbol) and reader.is_complex(variable):
        options = "the derivative", "twice the derivative by the conjugate", "the derivative by the conjugate"
        if pick := reader.choose("gradient", *(f"a complex gradient as {each}" for each in options), rival=True):
            by_conjugate = _derivative(reader, body, conjugate(variable), span)
            return 2 * by_conjugate if pick == 1 else by_conjugate
    body = _by_each(reader, body, [variable] * order, span)
    if (
        order == 2
        and not reader.is_scalar(variable)
        and reader.choose("nabla^2", "a Hessian", "a Laplacian", rival=True)
    ):
        return call("trace", body)
    return body


def _likely_variable(reader: Reader, body: Expr) -> Expr:
    r"""What a `\nabla` without a subscript varies: the body's only name, or its only one that is a parameter."""
    names = [symbol for symbol in free_symbols(reader.unfold(body)) if symbol.kind not in DISCRETE]
    arguments = [
        name for formulas in reader.scope.formulas.values() for name in _argument_names(formulas[0].arguments.items)
    ]
    candidates = [symbol for symbol in names if symbol.name in arguments] or names
    if len(candidates) != 1:
        raise Unsupported(r"it is not clear what \nabla varies: give it a subscript")
    return candidates[0]


def _argument_names(items: Sequence[Item]) -> list[str]:
    return [spelled.name for item in items if (spelled := spelling(item))]


def _by_each(reader: Reader, body: Expr, variables: Sequence[Expr], span: Span, mark: str = _PARTIAL) -> Expr:
    r"""The body differentiated by each variable in turn.

    For a defined f, `d^2 f(\hat{x})/dx^2` is the second derivative of f by its parameter x, taken at `\hat{x}`.
    """
    points: dict[Symbol, Expr] = {}
    stand_ins: dict[Expr, Expr] = {}
    if isinstance(body, Apply) and body.name in reader.definitions:
        taken = free_names(reader.unfold(body)) | reader.variables.keys()
        for parameter, arg in zip(reader.definitions[body.name].parameters, body.args, strict=False):
            is_varied = parameter in variables or Transpose(parameter) in variables
            if isinstance(parameter, Symbol) and is_varied and not depends_on(reader.unfold(arg), parameter):
                stand_in = fresh(replace(parameter, name="t", indices=()), taken | {each.name for each in points})
                stand_ins |= {parameter: stand_in, Transpose(parameter): Transpose(stand_in)}
                points[stand_in] = arg
        pairs = zip(reader.definitions[body.name].parameters, body.args, strict=False)
        body = (
            replace(body, args=tuple(stand_ins.get(parameter, arg) for parameter, arg in pairs)) if stand_ins else body
        )
    for variable in variables:
        body = _derivative(reader, body, stand_ins.get(variable, variable), span, mark)
    for stand_in, point in points.items():
        body = At(body, stand_in, point, span=span)
    return body


def _derivative(reader: Reader, body: Expr, variable: Expr, span: Span, mark: str = _PARTIAL) -> Expr:
    r"""One derivative, in the layout and with the treatment of tied entries that this reading takes.

    `mark` is its `d` or `\partial`. Each has a treatment of its own, since some authors tie the entries under one only.
    """
    if isinstance(variable, Transpose):
        inner = _derivative(reader, body, variable.arg, span, mark)
        return Transpose(inner, span=span) if reader.is_scalar(body) else inner
    if (by_parts := _complex_derivative(reader, body, variable, span)) is not None:
        return by_parts
    _check_dependence(reader, body, variable, span)
    rows, columns = reader.shape(body)
    value = Derivative(body, variable, span=span)
    if not reader.is_scalar(body) and not reader.is_scalar(variable):
        if reader.shape(variable)[1] != ONE or ONE not in (rows, columns):
            return _matrix_jacobian(reader, body, variable, span)
        if columns != ONE:
            return Transpose(Derivative(Transpose(body), variable), span=span)
        layouts = "a Jacobian with a row for each output", "a Jacobian with a row for each input"
        if reader.choose("Jacobian", *layouts, rival=True):
            return Transpose(value, span=span)
    return _with_tied_entries(reader, value, span, mark) or _with_fixed_zeros(reader, value, span, mark)


def _matrix_jacobian(reader: Reader, body: Expr, variable: Expr, span: Span) -> Expr:
    """A derivative with more than two indices, as a placeholder of which only the determinant can be unfolded."""
    rows, columns = reader.shape(body)
    guessed = reader.guessed_in(body, variable)
    if any(not reader.guess(each.name).firm and not reader.is_scalar(each) for each in guessed):
        reader.mismatch("a derivative has at most two indices", span, body, variable)
    if not isinstance(variable, Symbol) or reader.shape(variable) != (rows, columns):
        raise Unsupported("a derivative with more than two indices cannot be checked")
    reader.doubt(Code.NOTATION, "sources differ on the sign and the free entries of a matrix's Jacobian", span)
    return Apply(JACOBIAN, (body, variable), (rows * columns,) * 2, span=span)


def _with_tied_entries(reader: Reader, free: Derivative, span: Span, mark: str) -> Expr | None:
    """The derivative by a symmetric matrix or its entry, if this reading moves `X_{ij}` and `X_{ji}` together.

    From G, the derivative with free entries, that is `G + G^T - diag(G)`, or else `(G + G^T) / 2`.
    """
    variable = free.variable
    whole = variable.arg if isinstance(variable, Entry) else variable
    if not isinstance(whole, Symbol) or whole.kind not in SYMMETRIC - {Kind.DIAGONAL} or reader.is_scalar(whole):
        return None
    ways = "free", "tied", "tied, with half the sum off the diagonal"
    options = (f"the entries of a symmetric variable as {way}" for way in ways)
    pick = reader.choose(f"symmetric {mark}", *options, rival=True)
    if pick == 0:
        return None
    is_halved = pick == 2
    if isinstance(variable, Entry):
        both = free + Derivative(free.body, Entry(whole, variable.column, variable.row))
        on_diagonal = Branch(free, (Relation("=", variable.row, variable.column),))
        return both / 2 if is_halved else Cases((on_diagonal, Branch(both, ())), span=span)
    both = free + Transpose(free)
    return both / 2 if is_halved else both - call("diag", call("diagonal", free))


def _with_fixed_zeros(reader: Reader, free: Derivative, span: Span, mark: str) -> Expr:
    """Only the diagonal of the derivative, if it is by a diagonal matrix whose zeros this reading holds fixed."""
    variable = free.variable
    if isinstance(variable, Symbol) and not reader.is_scalar(variable):
        options = "the zeros of a diagonal variable as free", "the zeros of a diagonal variable as fixed"
        if variable.kind is Kind.DIAGONAL and reader.choose(f"diagonal {mark}", *options, rival=True):
            return call("diag", call("diagonal", free))
        if variable.kind is Kind.LOWER:
            message = f"the zeros of {latex(variable)} were varied too, but may be meant to stay"
            reader.doubt(Code.NOTATION, message, span)
    return free


def _complex_derivative(reader: Reader, body: Expr, variable: Expr, span: Span) -> Expr | None:
    """The derivative by a real or imaginary part or a conjugate, or Wirtinger's by a complex name.

    None if an ordinary derivative will do, because the variable is real or the body is holomorphic.
    """
    # The z of a variable such as Re z or its conjugate, and None if the variable is z itself.
    whole = variable.args[0] if isinstance(variable, Call) and variable.name in _PARTS else None
    for symbol in free_symbols(variable)[:1]:
        whole = symbol if variable in (real_part(symbol), imaginary_part(symbol)) else whole
    if not isinstance(by := whole or variable, Symbol | Entry) or not reader.is_complex(by):
        return None
    unfolded = reader.unfold(body)
    is_holomorphic = not any(
        isinstance(node, Call) and node.name in (*_PARTS, "abs", "arg") and depends_on(node, varied_symbol(by))
        for node in subtrees(unfolded)
    )
    if whole is None and is_holomorphic:
        return None
    if varied_symbol(by).indices or reader.unfold(by) != by or not (reader.is_scalar(body) or reader.is_scalar(by)):
        raise Unsupported(f"the derivative {reader.quoted(span)} by a part of a complex quantity is not known")
    reader.doubts += doubts_about(reader, body)
    if whole is None or variable == conjugate(by):
        return replace(wirtinger(unfolded, by, conjugated=whole is not None), span=span)
    return replace(by_part(unfolded, by, "re" if variable == real_part(by) else "im"), span=span)


def _check_dependence(reader: Reader, body: Expr, variable: Expr, span: Span) -> None:
    """Keep `dy/dx` from being read as 0 where nothing ties y to x, since it speaks of an unknown function.

    A bare y then becomes a function of x, and a formula in undeclared names an obstacle. It also records what the
    derivative suggests: that x varies and is not whole, and that capitals are matrices if it is no scalar one.
    """
    unfolded, by = reader.unfold(body), reader.unfold(variable)
    if not free_symbols(by):
        raise reader.unreadable("this is not a variable", variable.span or span)
    if isinstance(by, Symbol) and by.kind in DISCRETE and reader.is_guessed(by):
        reader.suggest(by.name, kind=Kind.POSITIVE)
    # An undefined density, whose name is all of `p(x)`. It may depend on more than its arguments.
    is_phrase = any(isinstance(node, Apply) and node.name.endswith(")") for node in subtrees(unfolded))
    # Of an entry or a member x_i, only x is looked for, and not the index.
    constant = not depends_on(unfolded, *free_symbols(by)[: 1 if isinstance(by, Symbol | Entry) else None])
    is_bare_name = isinstance(body, Symbol | Entry) and unfolded == body
    name = varied_symbol(by).name
    reader.varied.add(name)
    if name == dependents.TIME and reader.is_scalar(by):
        reader.suggest(name, varies=True)
    if constant and is_bare_name and _may_depend(reader, varied_symbol(body), variable):
        dependents.infer(reader, varied_symbol(body), varied_symbol(variable))
        return
    if is_phrase or (
        constant and (is_bare_name or reader.guessed_in(body)) and not dependents.may_vary(reader, unfolded)
    ):
        reader.obstacles.append(f"nothing says how {reader.quoted(body.span)} depends on {name}: define it")
    if not reader.is_scalar(body) or not reader.is_scalar(variable):
        combine.expect_matrices(reader, body, only_capitals=True)
    reader.doubts.extend(_ties(reader, unfolded, varied_symbol(by)))


def _may_depend(reader: Reader, symbol: Symbol, variable: Expr) -> bool:
    """Whether the name may be taken for a function of the variable.

    It may not if it is whole, random or bound, or is declared to depend on something, or if the variable is a member of
    a family under a sum.
    """
    whole = varied_symbol(variable)
    is_summed = not free_names(Add(whole.indices)).isdisjoint(reader.bound)
    is_free = symbol.name not in (*reader.dependents, *reader.rates, *reader.bound) and symbol.kind not in DISCRETE
    return (
        is_free
        and not is_summed
        and isinstance(variable, Symbol | Entry)
        and not reader.variables.get(symbol.name, Variable(symbol)).law
    )


def _ties(reader: Reader, body: Expr, variable: Symbol) -> Iterator[Doubt]:
    """A doubt for each name that is held fixed, although a declared equation may make it move with the variable."""
    for relation in (each.relation for each in reader.assumptions if each.relation.operator == "="):
        sides = reader.unfold(Add((relation.left, relation.right)))
        for other in free_symbols(sides) if depends_on(sides, variable) else ():
            if other.name != variable.name and other.kind not in DISCRETE and depends_on(body, other):
                message = f"{latex(other)} was held fixed, but an equation ties it to {latex(variable)}"
                yield Doubt(Code.DEPENDENCE, message, (other.name, variable.name), remedy=f"define {latex(other)}")

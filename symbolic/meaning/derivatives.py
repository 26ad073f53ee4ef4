r"""Derivatives: `\frac{d}{dx}`, `\partial f / \partial x`, `\partial_x` and `\nabla`."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from eqcheck.symbolic.errors import Span, Unsupported
from eqcheck.symbolic.latex.names import plain_text, spelling, whole_name
from eqcheck.symbolic.latex.surface import (
    Command,
    Fenced,
    Item,
    Items,
    Scripted,
    base_of,
    font_of,
    span_of,
    subscript_of,
    text_of,
)
from eqcheck.symbolic.latex.tokens import Token
from eqcheck.symbolic.meaning import combine, factors, integrals, own_functions, scripts, terms
from eqcheck.symbolic.meaning.reader import Cursor, Reader
from eqcheck.symbolic.tree.nodes import (
    DISCRETE,
    ONE,
    SYMMETRIC,
    Apply,
    At,
    Derivative,
    Entry,
    Expr,
    Kind,
    Symbol,
    Transpose,
    call,
)
from eqcheck.symbolic.tree.walk import depends_on, free_names, free_symbols, fresh, subtrees, varied_symbol

HIGHEST_ORDER = 12


def _is_mark(item: Item | None) -> bool:
    base = None if item is None or subscript_of(item) else base_of(item)
    return isinstance(base, Token) and (
        base.text == r"\partial" or (base.text == "d" and base.font not in ("bold", "cal"))
    )


def operator(reader: Reader, cursor: Cursor) -> Expr | None:
    start, item = cursor.position, cursor.items[cursor.position]
    base = base_of(item)
    if text_of(base) == r"\nabla" or (text_of(base) == r"\partial" and subscript_of(item)):
        return _gradient(reader, cursor)
    if isinstance(base, Command) and base.name == r"\frac":
        above, below = (_unbraced(integrals.split_differentials(part)) for part in base.args)
        count = 1
    elif _is_mark(item):
        if text_of(item) == "d" and _is_name(reader) and not font_of(item):
            return None
        run = terms.juxtaposed(cursor)
        is_slash = text_of(cursor.peek(len(run))) == "/" and _is_mark(cursor.peek(len(run) + 1))
        above, below, count = run, cursor.rest()[len(run) + 1 : len(run) + 3] if is_slash else (), len(run) + 3
    else:
        return None
    if not _is_derivative(reader, above, below, item.span):
        return None
    if count == 1 and not above[1:] and isinstance(item, Scripted):
        raise Unsupported(f"the script on the operator {reader.quoted(item.span)} is not understood")
    cursor.take(count)
    variables = _variables(reader, below, _order(reader, above[0]))
    body = terms.expression(reader, above[1:]) if above[1:] else _operand(reader, cursor)
    for variable in reversed(variables):
        body = derivative(reader, body, variable, cursor.since(start))
    return scripts.with_scripts(reader, body, item, item.span) if count == 1 and above[1:] else body


def _unbraced(items: Items) -> Items:
    return items[0].items if len(items) == 1 and isinstance(items[0], Fenced) and items[0].opening == "{" else items


def _is_derivative(reader: Reader, above: Items, below: Items, span: Span) -> bool:
    if not above or not _is_mark(above[0]):
        return False
    is_plain = text_of(base_of(above[0])) == "d" and not font_of(above[0])
    if len(below) < 2 or not _is_mark(below[0]):
        if text_of(base_of(above[0])) == r"\partial":
            raise reader.unreadable(r"this derivative has no \partial below", span)
        if (
            len(above) > 1
            and spelling(above[1])
            and not below
            and not ((word := whole_name(above[:2])) and reader.is_declared(word.name))
        ):
            if not is_plain:
                raise Unsupported("a differential on its own cannot be checked: write a derivative")
            reader.doubts.append("d is not declared, and may be a differential")
        return False
    if not is_plain or len(above) == 1:
        return not (is_plain and text_of(below[1]) in terms.ENDS_A_RUN)
    words = [whole_name(part[:2]) for part in (above, below)]
    if any(word and reader.is_declared(word.name) for word in words) or text_of(below[1]) in terms.ENDS_A_RUN:
        return False
    return not _is_name(reader) or not reader.choose("d", "d as a differential", "d as a name")


def _is_name(reader: Reader) -> bool:
    return reader.is_declared("d") or "d" in reader.scope.indices or reader.guess("d").kind in DISCRETE


def _order(reader: Reader, mark: Item) -> int:
    written = plain_text(mark.superscripts[0]) if isinstance(mark, Scripted) and mark.superscripts else "1"
    if not written.isdigit() or not 0 < int(written[:4]) <= HIGHEST_ORDER:
        raise Unsupported(f"the order of a derivative must be a number up to {HIGHEST_ORDER}")
    return int(written)


def _variables(reader: Reader, below: Items, order: int) -> list[Expr]:
    r"""In `d\sigma^2` the square is the variable, unless the order of the derivative needs it."""
    marks = [
        place
        for place, item in enumerate(below)
        if _is_mark(item) and place + 1 < len(below) and not (place and _is_mark(below[place - 1]))
    ]
    parts = [below[mark + 1 : end] for mark, end in zip(marks, [*marks[1:], len(below)], strict=True)]
    variables: list[Expr] = []
    for part in parts:
        last, times = part[-1], 1
        if (
            len(parts) < order
            and isinstance(last, Scripted)
            and last.superscripts
            and plain_text(last.superscripts[-1]).isdigit()
        ):
            times = _order(reader, replace(last, superscripts=last.superscripts[-1:]))
            part = (*part[:-1], replace(last, superscripts=last.superscripts[:-1]))
        elif len(parts) == 1 and isinstance(below[0], Scripted):
            times = _order(reader, below[0])
        variables += [terms.expression(reader, part)] * times
    if len(variables) != order:
        raise reader.unreadable("the orders above and below do not agree", span_of(below))
    return variables


def _operand(reader: Reader, cursor: Cursor) -> Expr:
    """The rest of the term or, after a bracket or a function, perhaps only that."""
    start = cursor.position
    if cursor.at("-", "+"):
        return terms.signed_term(reader, cursor)
    first = factors.factor(reader, cursor)
    if cursor.peek() is None or cursor.at(*terms.SIGNS):
        return first
    closed = isinstance(base_of(cursor.items[cursor.position - 1]), Fenced)
    if closed and reader.choose(
        "derivative reach", "a derivative of the whole term", "a derivative of the first factor"
    ):
        return first
    cursor.position = start
    return terms.term(reader, cursor)


def _gradient(reader: Reader, cursor: Cursor) -> Expr:
    start, item = cursor.position, cursor.take()
    subscript = item.subscript if isinstance(item, Scripted) else None
    if isinstance(item, Scripted) and item.superscripts and plain_text(item.superscripts[0]) in ("T", r"\top"):
        raise Unsupported("a transposed gradient operator is not known")
    order = _order(reader, item)
    function = None if subscript else own_functions.defined_call(reader, cursor)
    if function is not None:
        applied, last = function
        parameter = reader.definitions[applied.name].parameters
        if len(parameter) != 1:
            raise Unsupported(r"a gradient of a function of several arguments needs a subscript on \nabla")
        value = _repeated(reader, replace(applied, args=parameter), parameter[0], order, cursor.since(start))
        if applied.args != parameter and isinstance(parameter[0], Symbol):
            value = At(value, parameter[0], applied.args[0], span=cursor.since(start))
        return scripts.with_scripts(reader, value, last, cursor.since(start))
    if subscript and len(subscript) > 1 and text_of(base_of(item)) == r"\partial" and all(map(spelling, subscript)):
        variables = [terms.expression(reader, (part,)) for part in subscript]
    else:
        variables = [terms.expression(reader, subscript)] if subscript else []
    body = _operand(reader, cursor)
    for variable in variables or [_likely_variable(reader, body)]:
        body = _repeated(reader, body, variable, order, cursor.since(start))
    return body


def _repeated(reader: Reader, body: Expr, variable: Expr, order: int, span: Span) -> Expr:
    for _ in range(order):
        body = derivative(reader, body, variable, span)
    if order == 2 and not reader.is_scalar(variable) and reader.choose("nabla^2", "a Hessian", "a Laplacian"):
        return call("trace", body)
    return body


def _likely_variable(reader: Reader, body: Expr) -> Expr:
    names = [symbol for symbol in free_symbols(reader.unfold(body)) if symbol.kind not in DISCRETE]
    arguments = [
        name for formulas in reader.scope.formulas.values() for name in _argument_names(formulas[0].arguments.items)
    ]
    found = [symbol for symbol in names if symbol.name in arguments] or names
    if len(found) != 1:
        raise Unsupported(r"it is not clear what \nabla varies: give it a subscript")
    return found[0]


def _argument_names(items: Sequence[Item]) -> list[str]:
    return [spelled.name for item in items if (spelled := spelling(item))]


def derivative(reader: Reader, body: Expr, variable: Expr, span: Span) -> Expr:
    if isinstance(variable, Transpose):
        inner = derivative(reader, body, variable.arg, span)
        return Transpose(inner, span=span) if reader.is_scalar(body) else inner
    if (at_point := _at_arguments(reader, body, variable, span)) is not None:
        return at_point
    _check_dependence(reader, body, variable, span)
    rows, columns = reader.shape(body)
    value: Expr = Derivative(body, variable, span=span)
    if not reader.is_scalar(body) and not reader.is_scalar(variable):
        if reader.shape(variable)[1] != ONE or ONE not in (rows, columns):
            raise Unsupported("a derivative with more than two indices cannot be checked")
        if columns != ONE:
            return Transpose(Derivative(Transpose(body), variable), span=span)
        if reader.choose("Jacobian", "a Jacobian with a row for each output", "a Jacobian with a row for each input"):
            return Transpose(value, span=span)
    whole = variable.arg if isinstance(variable, Entry) else variable
    if isinstance(whole, Symbol) and whole.kind in SYMMETRIC - {Kind.DIAGONAL} and not reader.is_scalar(whole):
        options = "free", "tied", "tied, with half the sum off the diagonal"
        pick = reader.choose("symmetric", *(f"the entries of a symmetric variable as {each}" for each in options))
        if pick and whole is variable:
            both = value + Transpose(value)
            return both / 2 if pick == 2 else both - call("diag", call("diagonal", value))
        if pick:
            reader.doubts.append("an entry of a symmetric matrix may be tied to its mirror image")
    return value


def _at_arguments(reader: Reader, body: Expr, variable: Expr, span: Span) -> Expr | None:
    r"""`df(\hat{x})/dx` is the derivative of f, taken at `\hat{x}`."""
    if not isinstance(body, Apply) or not isinstance(variable, Symbol) or body.name not in reader.definitions:
        return None
    parameters = reader.definitions[body.name].parameters
    if variable not in parameters or depends_on(
        reader.unfold(body.args[place := parameters.index(variable)]), variable
    ):
        return None
    own = fresh(replace(variable, name="t", span=None), free_names(reader.unfold(body)) | reader.variables.keys())
    varied = replace(body, args=(*body.args[:place], own, *body.args[place + 1 :]))
    return At(Derivative(varied, own), own, body.args[place], span=span)


def _check_dependence(reader: Reader, body: Expr, variable: Expr, span: Span) -> None:
    """`dy/dx` with nothing that ties y to x speaks of an unknown function, not of 0."""
    unfolded, by = reader.unfold(body), reader.unfold(variable)
    if not free_symbols(by):
        raise reader.unreadable("this is not a variable", variable.span or span)
    if isinstance(by, Symbol) and by.kind in DISCRETE and reader.is_guessed(by):
        reader.suggest(by.name, kind=Kind.POSITIVE)
    is_phrase = any(isinstance(node, Apply) and node.name.endswith(")") for node in subtrees(unfolded))
    constant = not depends_on(unfolded, *free_symbols(by)[: 1 if isinstance(by, Symbol | Entry) else None])
    is_bare_name = isinstance(body, Symbol | Entry) and unfolded == body
    if not reader.stale and (is_phrase or (constant and (is_bare_name or reader.guessed_in(body)))):
        name = varied_symbol(by).name
        raise Unsupported(f"nothing says how {reader.quoted(body.span)} depends on {name}: define it")
    if not reader.is_scalar(body) or not reader.is_scalar(variable):
        combine.expect_matrices(reader, body, only_capitals=True)

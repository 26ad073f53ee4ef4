"""The author's own functions: those that a declaration defines, and those that nobody does."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import replace
from functools import partial, reduce

from eqcheck.symbolic.declarations.scope import DENSITY_LETTERS, FunctionDefinition, parts_of, phrase_of
from eqcheck.symbolic.doubts import Code, Doubt, undeclared
from eqcheck.symbolic.errors import Span, Unsupported
from eqcheck.symbolic.latex.names import Spelling, plain_text, spelling, whole_name
from eqcheck.symbolic.latex.surface import (
    Fenced,
    Item,
    Items,
    Scripted,
    base_of,
    span_of,
    split_at,
    subscript_of,
    text_of,
)
from eqcheck.symbolic.latex.tokens import Token
from eqcheck.symbolic.meaning import (
    callees,
    combine,
    conditions,
    declared,
    defaults,
    dependents,
    givens,
    indices,
    laws,
    lookup,
    scripts,
    tables,
    terms,
)
from eqcheck.symbolic.meaning.reader import VALUE, Cursor, Reader
from eqcheck.symbolic.tree.nodes import (
    ONE,
    Apply,
    At,
    Derivative,
    Expr,
    Kind,
    Symbol,
)
from eqcheck.symbolic.tree.walk import free_symbols

_DOTS = re.compile(r"\\(d+)ot\{(.*)\}")
_SAMPLE = re.compile(r"[ijklmnt](?:[-+][ijklmnt\d])*|\d")
"""What stands in the square brackets of a signal, as in `x[n - k]`."""
_FUNCTION_LETTERS = ("f", "g", "h", "F", "G")


def defined_call(reader: Reader, cursor: Cursor) -> tuple[Apply, Item] | None:
    """An author's function with its arguments, and the item whose scripts are still to be applied."""
    start = cursor.position
    for count, item, written in callees.heads(cursor) if reader.scope.formulas and cursor.peek() is not None else ():
        spelled = Spelling("P") if callees.word_of(item) == "Pr" else written
        order = len(spelled.superscripts) if all(plain_text(script) == "'" for script in spelled.superscripts) else 0
        if order and spelled.with_first_superscript().name in reader.scope.formulas:
            spelled, order = spelled.with_first_superscript(), order - 1
        elif spelled.superscripts and spelled.with_first_superscript().name in reader.scope.formulas:
            spelled = spelled.with_first_superscript()  # as in `V^\pi(s)`
        if not (formulas := reader.scope.formulas.get(spelled.name)):
            continue
        bracket = callees.bracket_of(cursor.peek(count), "([")
        if (found := _formula(reader, formulas, spelled.name, bracket, bool(order))) is None:
            continue
        formula, key = found
        definition = declared.definition_of(reader, formula, key)
        last = cursor.take(count + (bracket is not None))
        args = list(definition.parameters)
        if bracket is not None and args:
            given = [terms.expression(reader, part, bracket.span) for part in split_at(bracket.items, ",", ";")]
            message = "this argument has another shape"
            args = [combine.alike(reader, pair, message, bracket.span)[1] for pair in zip(args, given, strict=True)]
            changed = (old for old, new in zip(definition.parameters, args, strict=True) if old != new)
            varied = [symbol for old in changed for symbol in free_symbols(old)]
            givens.refuse_hidden_parameters(reader, reader.unfold(definition.body), varied)
        if order and (len(args) != 1 or not reader.is_scalar(args[0])):
            raise Unsupported(f"the prime on {spelled.name} does not say which derivative is meant")
        value = Apply(key, tuple(args), reader.shape(definition.body), order, span=cursor.since(start))
        own = () if order else spelled.superscripts
        if bracket is not None and [plain_text(script) for script in own] == ["-1"]:
            raise Unsupported(f"the inverse of the function {spelled.name} is not known")
        later = last.superscripts if bracket is not None and isinstance(last, Scripted) else ()
        subscript = last.subscript if bracket is not None and isinstance(last, Scripted) else None
        return value, Scripted(last, subscript, (*own, *later), cursor.since(start))
    return None


def _formula(
    reader: Reader, formulas: Sequence[FunctionDefinition], name: str, bracket: Fenced | None, primed: bool
) -> tuple[FunctionDefinition, str] | None:
    """A function takes any arguments. A phrase, such as `p(y|x)` or one of several `f(...)`, only its own."""
    first = formulas[0]
    is_function = len(formulas) == 1 and all(text_of(item) != r"\mid" for item in first.arguments.items)
    is_taken = name in reader.scope.named or reader.guess(name).kind is Kind.DIMENSION
    is_function = is_function and not callees.is_moment(name) and not is_taken
    if bracket is None:
        return (first, name) if is_function and name not in DENSITY_LETTERS else None
    exact = next((formula for formula in formulas if formula.phrase == phrase_of(name, bracket)), None)
    if not is_function:
        return (exact, exact.phrase) if exact is not None and not primed else None
    parts = split_at(bracket.items, ",", ";")
    fits = len(parts) == len(split_at(first.arguments.items, ",", ";")) and not conditions.is_condition(bracket.items)
    fits = fits and all(text_of(item) != r"\mid" for item in bracket.items)
    is_other_density = name in DENSITY_LETTERS and exact is None and all(map(whole_name, parts))
    return (first, name) if fits and not is_other_density else None


def is_density(reader: Reader, spelled: Spelling, bracket: Fenced) -> bool:
    """Nobody brackets a lone factor, so `p(y)` is a density even where p is also a size or a probability."""
    entry = reader.scope.named.get(spelled.name)
    is_matrix = entry is not None and (entry.typed is None or bool(entry.typed.sizes)) and spelled.name.isupper()
    only_names = bracket.opening == "(" and all(map(whole_name, split_at(bracket.items, ",")))
    is_lone = only_names and all(len(part) == 1 for part in split_at(bracket.items, ","))
    return (
        spelled.name in DENSITY_LETTERS and is_lone and not is_matrix and (spelled.name != r"\pi" or entry is not None)
    )


def unknown_call(reader: Reader, cursor: Cursor, spelled: Spelling, bracket: Fenced, start: int) -> Expr | None:
    """`f(x)` is a function and `a(b + c)` a product. The other uses of the name decide, or else both are read."""
    name, texts = spelled.name, [text_of(item) for item in bracket.items]
    parts = split_at(bracket.items, ",", ";")
    is_phrase = r"\mid" in texts or conditions.is_condition(bracket.items)
    is_plain = all(whole_name(part) or plain_text(part).isdigit() for part in parts) and bracket.opening == "("
    is_plain = is_plain or (bracket.opening == "[" and bool(_SAMPLE.fullmatch(plain_text(bracket.items))))
    is_word = name.startswith((r"\mathrm", r"\text", r"\mathcal", r"\mathbb"))
    is_usual = (spelled.base in _FUNCTION_LETTERS or name in reader.scope.signatures) and bracket.opening == "("
    is_usual = is_usual or (
        name == r"\delta" and bool(reader.integrated) and terms.mentions(bracket.items, reader.bound)
    )
    order, superscripts = callees.primes(spelled.superscripts)
    if is_plain and not order and (dots := _DOTS.fullmatch(spelled.base)):
        name, order = replace(spelled, base=dots[2]).name, len(dots[1])
    if is_phrase or len(parts) > 1 or ((is_plain or is_usual) and name not in (r"\pi", "e", "i", "I")):
        reader.suggest(name, called=True)
    guess = reader.guess(name)
    reader.if_not_bare.add(name)
    if subscript_of(cursor.peek()) and not (is_usual or is_phrase) and len(parts) == 1 and not defaults.is_bold(name):
        cursor.position = start
        return None  # `\delta_{ij} (A)_{kl}`
    is_function = name in reader.scope.signatures or (is_plain and (guess.varies or _has_one_argument(reader, name)))
    could_be_factor = not (is_phrase or is_function) and len(parts) == 1 and not is_density(reader, spelled, bracket)
    if could_be_factor and (
        guess.bare or guess.form != "scalar" or guess.kind is Kind.DIMENSION or not (guess.called or is_word or order)
    ):
        if guess.called or not guess.bare:
            is_constant = name in (r"\pi", "e", "i") or name.rstrip("}").endswith("I")
            if not is_constant and (is_plain or not (guess.bare or _looks_like_a_factor(reader, spelled, bracket))):
                remark = "was read as a factor although it may be a function"
                reader.doubts.append(undeclared(Code.NOTATION, name, remark, bracket.span))
        cursor.position = start
        return None
    last = cursor.take()
    span = cursor.since(start)
    if [plain_text(script) for script in superscripts[:1]] == ["-1"]:
        name, superscripts = f"{name}^{{-1}}", superscripts[1:]
    if is_phrase or name in reader.scope.formulas or (spelled.base in DENSITY_LETTERS and is_plain and not order):
        value = _phrase(reader, "P" if name == r"\mathrm{Pr}" else name, bracket, span)
    else:
        args = _arguments(reader, parts, span)
        if order and (len(args) > 1 or not reader.is_scalar(args[0])):
            if order > 1 or not combine.is_capital(name):
                raise Unsupported(f"the prime on {name} does not say which derivative is meant")
            reader.doubts.append(undeclared(Code.NOTATION, name, "its prime was read as a transpose", span))
            order, superscripts = 0, [*superscripts, (Token(r"\top", "sign", span),)]
        is_any = name in (*_FUNCTION_LETTERS, *reader.scope.signatures) or (len(name) == 1 and name.islower())
        if not is_any or (name in ("f", "F") and laws.random_in(reader, *args)):
            reader.doubts.append(Doubt(Code.UNDEFINED, f"the function {name} is not known", (name,), span, "define it"))
        value = _member_applied(reader, spelled, args, span, order) or applied(reader, name, args, span, order)
    return scripts.with_scripts(reader, scripts.raised(reader, value, superscripts, span), last, span)


def _looks_like_a_factor(reader: Reader, spelled: Spelling, bracket: Fenced) -> bool:
    r"""As in `\sigma^2 (n - 1)`, `a [b + c]` and `\Sigma^{-1} (x - \mu)`, where a function would be rare."""
    is_sum = any(text_of(item) in terms.SIGNS for item in bracket.items[1:])
    script = plain_text(spelled.superscripts[0]) if spelled.superscripts else ""
    is_matrix = reader.guess(spelled.name).form == "matrix"
    is_variance = script == "2" and "sigma" in spelled.base and all(map(_is_count, bracket.items))
    is_operator = combine.is_capital(spelled.name) and not is_matrix
    return is_sum and (is_variance or (is_matrix and bool(script)) or (bracket.opening == "[" and not is_operator))


def _is_count(item: Item) -> bool:
    return text_of(item).isdigit() or text_of(item) in (*terms.SIGNS, *indices.SIZE_LETTERS)


def _arguments(reader: Reader, parts: Sequence[Items], span: Span) -> tuple[Expr, ...]:
    r"""A run such as `x_1, \dots, x_n` is one argument: the vector of them all."""
    texts = [plain_text(part) for part in parts]
    if r"\dots" not in texts[1:-1]:
        return tuple(terms.expression(reader, part, span) for part in parts)
    last = texts.index(r"\dots") + 1
    letter = text_of(base_of(parts[last][0])) if parts[last] else ""
    first = last - 2
    while first > 0 and parts[first - 1] and text_of(base_of(parts[first - 1][0])) == letter:
        first -= 1
    run = tables.listed(reader, parts[first : last + 1], span_of([*parts[first], *parts[last]]), as_row=False)
    return (*_arguments(reader, parts[:first], span), run, *_arguments(reader, parts[last + 1 :], span))


def _member_applied(reader: Reader, spelled: Spelling, args: Sequence[Expr], span: Span, order: int) -> Expr | None:
    """A family of functions is one function that also takes the index."""
    name = spelled.named(",".join([r"\cdot"] * len(spelled.parts)), "")
    is_summed = any(indices.is_bound(reader, part) for part in parts_of(spelled))
    if is_summed:
        reader.suggest(name, called=True)
    is_plain = not (spelled.label or _DOTS.fullmatch(spelled.base) or "-1" in map(plain_text, spelled.superscripts))
    is_member = is_plain and spelled.parts and reader.guess(name).called
    if not is_member or not all(indices.could_index(reader, part, None) for part in spelled.parts):
        if is_summed:
            raise Unsupported(f"the family of functions {spelled.name} is not known")
        return None
    places = [indices.index(reader, part, None) for part in spelled.parts]
    for place in places:
        defaults.give_a_range(reader, place)
    if not order:
        return applied(reader, name, [*places, *args], span)
    own = Symbol("t''")
    return At(reduce(Derivative, [own] * order, applied(reader, name, [*places, own], span)), own, args[0], span=span)


def _has_one_argument(reader: Reader, name: str) -> bool:
    """A name with a shape, but never without a bracket, is a function with such values."""
    guess = reader.guess(name)
    return guess.called and guess.form != "scalar" and not guess.bare


def is_unknown(reader: Reader, spelled: Spelling, bracket: Fenced) -> bool:
    """Whether the name before this bracket can only be a function that nobody defines."""
    is_taken = lookup.is_known(reader, spelled) or spelled.name in reader.scope.formulas or callees.is_tabled(spelled)
    is_phrase = conditions.is_condition(bracket.items) or any(text_of(item) == r"\mid" for item in bracket.items)
    is_summed = any(indices.is_bound(reader, part) for part in spelled.parts)
    return not (
        is_taken or is_phrase or is_summed or spelled.base in DENSITY_LETTERS or callees.is_moment(spelled.name)
    )


def applied(reader: Reader, name: str, args: Sequence[Expr], span: Span, order: int = 0) -> Expr:
    """An unknown function's value, whose shape is declared or follows from use, as a name's does."""
    signature = reader.scope.signatures.get(name)
    if all(isinstance(arg, Symbol) and arg.name in reader.variables for arg in args):
        reader.called.setdefault(name, tuple(args))
    reader.moved.add(name)
    traits = signature.traits if signature else frozenset[str]()
    apply = partial(Apply, name, order=order, traits=traits - {"analytic"}, span=span)
    if signature is not None and signature.value is not None:
        if len(args) != len(signature.arguments):
            raise reader.unreadable(f"{name} takes {len(signature.arguments)} arguments", span)
        with reader.in_declaration(signature.source, name):
            wanted = [
                declared.typed_variable(reader, replace(signature.value, kind=Kind.REAL, sizes=sizes), name, ()).symbol
                for sizes in signature.arguments
            ]
            value = declared.typed_variable(reader, signature.value, name, ()).symbol
        args = [
            combine.alike(reader, pair, "this argument has another shape", span)[1]
            for pair in zip(wanted, args, strict=True)
        ]
        function = apply(tuple(args), value.shape)
        if order and value.kind is not Kind.REAL:
            own = Symbol("t''")
            slope = dependents.of_kind(Apply(name, (own,), value.shape), value.kind)
            return At(reduce(Derivative, [own] * order, slope), own, args[0], span=span)
        return dependents.of_kind(function, value.kind)
    if len(args) == 1 and reader.is_scalar(args[0]):
        reader.suggest(name, of_scalars=True)
    rows, columns = reader.shape(args[0])
    guess = reader.guess(name)
    if len(args) == 1 and rows == columns != ONE and (guess.of_scalars or "analytic" in traits):
        return apply(tuple(args), (rows, columns), traits=traits)
    if guess.form != "scalar":
        reader.suggest(name + VALUE, form=guess.form, firm=True)
    elif defaults.is_bold(name):
        reader.suggest(name + VALUE, form="matrix" if combine.is_capital(name) else "vector", firm=True)
    return apply(tuple(args), defaults.guessed_shape(reader, name + VALUE))


def _phrase(reader: Reader, name: str, bracket: Fenced, span: Span) -> Expr:
    """A density or probability that nobody defines. `p(x)` and `p(y)` are different functions."""
    text = phrase_of(name, bracket)
    reader.doubts.append(Doubt(Code.UNDEFINED, f"{text} is not defined", (text,), span, f"define {text}"))
    args = []
    for part in split_at(bracket.items, ",", ";", r"\mid", "=", "<", ">", r"\le", r"\ge"):
        if part and spelling(part[0]) is not None and (len(part) == 1 or indices.is_bound(reader, part)):
            args.append(terms.expression(reader, part))
        elif indices.is_bound(reader, part) or any(
            spelled.name in reader.bound for item in part if (spelled := spelling(item))
        ):
            raise Unsupported(f"{text} is not defined")
    return Apply(text, tuple(args), span=span)

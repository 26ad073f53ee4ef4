"""The author's own functions: those that a declaration defines, and those that nobody does."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import replace
from functools import partial, reduce

from eqcheck.symbolic.declarations.scope import DENSITY_LETTERS, FunctionDefinition, parts_of, phrase_of
from eqcheck.symbolic.declarations.syntax import Related, Typed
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
    """Read the call of a function that the author defines, if one stands at the cursor.

    Returns it with an item whose scripts are still to be applied. Primes are derivatives, and a function without a
    bracket is taken at its own parameters.
    """
    start = cursor.position
    for count, item, written in callees.heads(cursor) if reader.scope.formulas and cursor.peek() is not None else ():
        spelled = Spelling("P") if callees.word_of(item) == "Pr" else written
        order = len(spelled.superscripts) if all(plain_text(script) == "'" for script in spelled.superscripts) else 0
        if spelled.superscripts and spelled.with_first_superscript().name in reader.scope.formulas:
            spelled, order = spelled.with_first_superscript(), max(0, order - 1)  # a defined `f'` or `V^\pi`
        if not (formulas := reader.scope.formulas.get(spelled.name)):
            continue
        bracket = callees.bracket_of(cursor.peek(count), "([")
        if (match := _formula(reader, formulas, spelled.name, bracket, bool(order))) is None:
            continue
        formula, key = match
        definition = declared.definition_of(reader, formula, key)
        last = cursor.take(count if bracket is None else count + 1)
        args = list(definition.parameters)
        if bracket is not None and args:
            given = [terms.expression(reader, part, bracket.span) for part in split_at(bracket.items, ",", ";")]
            args = combine.fitted_arguments(reader, args, given, bracket.span)
            if _may_leave_its_support(reader, formula, bracket):
                message = f"{formula.phrase} is defined under a condition, but was integrated without it"
                reader.doubt(Code.CONDITION, message, bracket.span, "define it by cases")
            # A parameter that gets another value must not hide in the law of a mean, where it could not be replaced.
            changed = (old for old, new in zip(definition.parameters, args, strict=True) if old != new)
            varied = [symbol for old in changed for symbol in free_symbols(old)]
            givens.refuse_hidden_parameters(reader, reader.unfold(definition.body), varied)
        if order and (len(args) != 1 or not reader.is_scalar(args[0])):
            raise Unsupported(f"the prime on {spelled.name} does not say which derivative is meant")
        value = Apply(key, tuple(args), reader.shape(definition.body), order, span=cursor.since(start))
        # In `f^2(x)` the superscript acts on the value, before those on the bracket.
        on_the_name = () if order else spelled.superscripts
        if bracket is not None and [plain_text(script) for script in on_the_name] == ["-1"]:
            raise Unsupported(f"the inverse of the function {spelled.name} is not known")
        on_the_bracket = last.superscripts if bracket is not None and isinstance(last, Scripted) else ()
        subscript = last.subscript if bracket is not None and isinstance(last, Scripted) else None
        return value, Scripted(last, subscript, (*on_the_name, *on_the_bracket), cursor.since(start))
    return None


def _may_leave_its_support(reader: Reader, formula: FunctionDefinition, bracket: Fenced) -> bool:
    """Whether a call is under an integral, and the line of its definition has a support: `f(x) = e^{-x}, x > 0`."""
    parameters = [head.name for part in split_at(formula.arguments.items, ",", ";") if (head := whole_name(part))]
    beside = (each for each in reader.scope.declarations if each.source == formula.definition.source)
    return terms.mentions(bracket.items, reader.bound.keys() & reader.integrated) and any(
        (isinstance(each, Typed) and each.head.name in parameters)
        or (isinstance(each, Related) and each.sign != "=" and terms.mentions((*each.left, *each.right), parameters))
        for each in beside
    )


def _formula(
    reader: Reader, formulas: Sequence[FunctionDefinition], name: str, bracket: Fenced | None, primed: bool
) -> tuple[FunctionDefinition, str] | None:
    """The definition that a call uses, and the key under which its tree is kept. None if none fits.

    A function takes any arguments. A phrase, such as `p(y|x)` or one of several `f(...)`, takes only its own, and no
    prime. `bracket` is None for a bare name.
    """
    first = formulas[0]
    is_function = len(formulas) == 1 and all(text_of(item) != r"\mid" for item in first.arguments.items)
    # A name that is also a variable or a size, or that spells a moment as in `E(X) = ...`, makes only a phrase.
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
    # A definition of `p(x)` says nothing of `p(y)`, which is the density of another variable.
    is_other_density = name in DENSITY_LETTERS and exact is None and all(map(whole_name, parts))
    return (first, name) if fits and not is_other_density else None


def is_density(reader: Reader, spelled: Spelling, bracket: Fenced) -> bool:
    """Whether a letter such as p stands before a bracket of lone names.

    Nobody brackets a lone factor, so `p(y)` is a density even where p is also a size or a probability.
    """
    entry = reader.scope.named.get(spelled.name)
    is_matrix = entry is not None and (entry.typed is None or bool(entry.typed.sizes)) and spelled.name.isupper()
    only_names = bracket.opening == "(" and all(map(whole_name, split_at(bracket.items, ",")))
    is_lone = only_names and all(len(part) == 1 for part in split_at(bracket.items, ","))
    return (
        spelled.name in DENSITY_LETTERS and is_lone and not is_matrix and (spelled.name != r"\pi" or entry is not None)
    )


def unknown_call(reader: Reader, cursor: Cursor, spelled: Spelling, bracket: Fenced, start: int) -> Expr | None:
    """The call of a function that nobody defines, or None if the name is a factor before the bracket.

    `f(x)` is a function and `a(b + c)` a product. The letter, what stands in the bracket and the name's other uses
    decide. The cursor stands after the name, and for None goes back to `start`, where the name began.
    """
    name, parts = spelled.name, split_at(bracket.items, ",", ";")
    is_phrase, is_plain = _is_phrase(bracket), _has_plain_arguments(bracket)
    is_usual = _is_usual_function(reader, spelled, bracket)
    order, superscripts = callees.primes(spelled.superscripts)
    # `\ddot{x}(t)` is the second derivative of x.
    if is_plain and not order and (dots := _DOTS.fullmatch(spelled.base)):
        name, order = replace(spelled, base=dots[2]).name, len(dots[1])
    if is_phrase or len(parts) > 1 or ((is_plain or is_usual) and name not in (r"\pi", "e", "i", "I")):
        reader.suggest(name, called=True)
    reader.guess(name)  # what follows relies on it
    reader.if_not_bare.add(name)
    if len(parts) == 1 and not is_phrase:
        picks_entry = subscript_of(cursor.peek()) and not is_usual and not defaults.is_bold(name)  # `c (A)_{kl}`
        if picks_entry or _is_factor(reader, name, spelled, bracket, order):
            cursor.position = start
            return None
    last = cursor.take()
    span = cursor.since(start)
    # `f^{-1}(x)` is no reciprocal, but an unknown function of its own.
    if [plain_text(script) for script in superscripts[:1]] == ["-1"]:
        name, superscripts = f"{name}^{{-1}}", superscripts[1:]
    # A name in `formulas` gets here only with a bracket that none of its definitions takes.
    if is_phrase or name in reader.scope.formulas or (spelled.base in DENSITY_LETTERS and is_plain and not order):
        value = _phrase(reader, "P" if name == r"\mathrm{Pr}" else name, bracket, span)
    else:
        args = _arguments(reader, parts, span)
        if order and (len(args) > 1 or not reader.is_scalar(args[0])):
            if order > 1 or not combine.is_capital(name):
                raise Unsupported(f"the prime on {name} does not say which derivative is meant")
            reader.doubts.append(undeclared(Code.NOTATION, name, "its prime was read as a transpose", span))
            order, superscripts = 0, [*superscripts, (Token(r"\top", "sign", span),)]
        if not _means_any_function(reader, name, args):
            reader.doubts.append(Doubt(Code.UNDEFINED, f"the function {name} is not known", (name,), span, "define it"))
        value = _member_applied(reader, spelled, args, span, order) or applied(reader, name, args, span, order)
    return scripts.with_scripts(reader, scripts.raised(reader, value, superscripts, span), last, span)


def _is_phrase(bracket: Fenced) -> bool:
    """Whether a bar or a relation stands in it, as in `p(y | x)` and `P(X > 0)`."""
    return any(text_of(item) == r"\mid" for item in bracket.items) or conditions.is_condition(bracket.items)


def _has_plain_arguments(bracket: Fenced) -> bool:
    """Whether it is a round bracket of names and numbers, or the square bracket of a signal."""
    if bracket.opening == "[":
        return bool(_SAMPLE.fullmatch(plain_text(bracket.items)))
    parts = split_at(bracket.items, ",", ";")
    return bracket.opening == "(" and all(whole_name(part) or plain_text(part).isdigit() for part in parts)


def _is_usual_function(reader: Reader, spelled: Spelling, bracket: Fenced) -> bool:
    """Whether it is a letter such as f or a declared function before a round bracket, or Dirac's delta."""
    if (spelled.base in _FUNCTION_LETTERS or spelled.name in reader.scope.signatures) and bracket.opening == "(":
        return True
    return spelled.name == r"\delta" and bool(reader.integrated) and terms.mentions(bracket.items, reader.bound)


def _is_factor(reader: Reader, name: str, spelled: Spelling, bracket: Fenced, order: int) -> bool:
    """Whether a name before a bracket with one part multiplies it. If it may also be a function, that is a doubt.

    `order` counts the primes or dots on the name.
    """
    guess, is_plain = reader.guess(name), _has_plain_arguments(bracket)
    is_function = name in reader.scope.signatures or (is_plain and (guess.varies or _has_array_values(reader, name)))
    if is_function or is_density(reader, spelled, bracket):
        return False
    is_word = spelled.name.startswith((r"\mathrm", r"\text", r"\mathcal", r"\mathbb"))
    # It stands without a bracket elsewhere, or is an array or a size.
    is_quantity = guess.bare or guess.form != "scalar" or guess.kind is Kind.DIMENSION
    if not is_quantity and (guess.called or is_word or order):
        return False
    # The last test is for the identity in any font, such as `\mathbf{I}`.
    is_constant = name in (r"\pi", "e", "i") or name.rstrip("}").endswith("I")
    may_be_function = (guess.called or not guess.bare) and not is_constant
    if may_be_function and (is_plain or not (guess.bare or _looks_like_a_factor(reader, spelled, bracket))):
        remark = "was read as a factor although it may be a function"
        reader.doubts.append(undeclared(Code.NOTATION, name, remark, bracket.span))
    return True


def _means_any_function(reader: Reader, name: str, args: Sequence[Expr]) -> bool:
    """Whether the claim is meant for every function of this name. The f or F of a random variable is a special one."""
    is_generic = name in (*_FUNCTION_LETTERS, *reader.scope.signatures) or (len(name) == 1 and name.islower())
    return is_generic and not (name in ("f", "F") and laws.random_in(reader, *args))


def _looks_like_a_factor(reader: Reader, spelled: Spelling, bracket: Fenced) -> bool:
    r"""Whether it is like `\sigma^2 (n - 1)`, `a [b + c]` or `\Sigma^{-1} (x - \mu)`, and seldom a call."""
    is_sum = any(text_of(item) in terms.SIGNS for item in bracket.items[1:])
    script = plain_text(spelled.superscripts[0]) if spelled.superscripts else ""
    is_matrix = reader.guess(spelled.name).form == "matrix"
    is_variance = script == "2" and "sigma" in spelled.base and all(map(_is_count, bracket.items))
    is_operator = combine.is_capital(spelled.name) and not is_matrix
    return is_sum and (is_variance or (is_matrix and bool(script)) or (bracket.opening == "[" and not is_operator))


def _is_count(item: Item) -> bool:
    return text_of(item).isdigit() or text_of(item) in (*terms.SIGNS, *indices.SIZE_LETTERS)


def _arguments(reader: Reader, parts: Sequence[Items], span: Span) -> tuple[Expr, ...]:
    r"""Read the arguments. A run such as `x_1, \dots, x_n` is one of them: the vector of them all."""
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
    """`f_i(x)` as one unknown function of the index and x, differentiated `order` times by x.

    None unless, here or elsewhere in the claim, a sum runs over such an index.
    """
    name = spelled.named(",".join([r"\cdot"] * len(spelled.parts)), "")  # `f_{\cdot}`, for every member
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
    # An `Apply` with an order has only one argument, so differentiate by a stand-in and put x for it.
    stand_in = Symbol("t''")
    return At(
        reduce(Derivative, [stand_in] * order, applied(reader, name, [*places, stand_in], span)),
        stand_in,
        args[0],
        span=span,
    )


def _has_array_values(reader: Reader, name: str) -> bool:
    """Whether a name has a shape but never stands without a bracket, and so is a function with such values."""
    guess = reader.guess(name)
    return guess.called and guess.form != "scalar" and not guess.bare


def is_unknown(reader: Reader, spelled: Spelling, bracket: Fenced) -> bool:
    """Whether the name before this bracket can only be a function that nobody defines."""
    is_taken = lookup.is_known(reader, spelled) or spelled.name in reader.scope.formulas or callees.is_tabled(spelled)
    is_summed = any(indices.is_bound(reader, part) for part in spelled.parts)
    is_probability = _is_phrase(bracket) or spelled.base in DENSITY_LETTERS or callees.is_moment(spelled.name)
    return not (is_taken or is_summed or is_probability)


def applied(reader: Reader, name: str, args: Sequence[Expr], span: Span, order: int = 0) -> Expr:
    """An unknown function's value, or its derivative of this order.

    Its shape is declared, or follows from use as a name's does. A function of scalars, or an analytic one, takes a
    square matrix to one of the same size.
    """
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
        args = combine.fitted_arguments(reader, wanted, args, span)
        function = apply(tuple(args), value.shape)
        # `of_kind` builds the function from another, as e^F for a positive one, so differentiate that whole formula.
        if order and value.kind is not Kind.REAL:
            stand_in = Symbol("t''")
            slope = dependents.of_kind(Apply(name, (stand_in,), value.shape), value.kind)
            return At(reduce(Derivative, [stand_in] * order, slope), stand_in, args[0], span=span)
        return dependents.of_kind(function, value.kind)
    if len(args) == 1 and reader.is_scalar(args[0]):
        reader.suggest(name, of_scalars=True)
    rows, columns = reader.shape(args[0])
    guess = reader.guess(name)
    if len(args) == 1 and rows == columns != ONE and (guess.of_scalars or "analytic" in traits):
        return apply(tuple(args), (rows, columns), traits=traits)
    # The guess for the value is kept apart from that for the bare name, but follows its form or its bold type.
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

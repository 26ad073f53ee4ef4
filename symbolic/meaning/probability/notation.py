"""One factor in the notation of probability."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from eqcheck.symbolic import distributions
from eqcheck.symbolic.declarations.scope import phrase_of
from eqcheck.symbolic.errors import Unsupported
from eqcheck.symbolic.functions import FUNCTIONS
from eqcheck.symbolic.latex.names import Spelling, plain_text, spelling
from eqcheck.symbolic.latex.statements import TRANSPOSES
from eqcheck.symbolic.latex.surface import (
    Fenced,
    Item,
    Items,
    Scripted,
    base_of,
    font_of,
    split_at,
    superscripts_of,
    text_of,
)
from eqcheck.symbolic.meaning import callees, derivatives, lookup, own_functions, scripts, terms
from eqcheck.symbolic.meaning.probability import densities, information, randomness, totals
from eqcheck.symbolic.meaning.probability import survey as surveying
from eqcheck.symbolic.meaning.probability.survey import name_in, overview
from eqcheck.symbolic.meaning.reader import Cursor, Reader
from eqcheck.symbolic.problem import Assumption
from eqcheck.symbolic.tree.laws import ADDED_CONSTANT
from eqcheck.symbolic.tree.nodes import ONE, ZERO, Apply, Density, Event, Expr, Relation, Symbol, Total, Transpose

_CONSTANT_WORDS = ("const", "constant", "constants", "cst", "cte")
_KNOWN_FUNCTIONS = frozenset(
    {r"\delta", "e", "I", "O", *(word for row in FUNCTIONS.values() for word in row.spellings)}
)


def factor(reader: Reader, cursor: Cursor) -> Expr | None:
    """Read the factor at the cursor, if it is in the notation of probability and no definition takes it."""
    if (value := _added_constant(reader, cursor) or totals.total(reader, cursor)) is not None:
        return value
    if reader.scope.formulas and _is_defined(reader, cursor.rest()):
        return None
    if (value := information.operator(reader, cursor)) is not None:
        return value
    if (value := _indicator(reader, cursor) or _number_of_values(reader, cursor)) is not None:
        return value
    if not overview(reader).letters:
        return None
    return (
        _score(reader, cursor)
        or densities.density_call(reader, cursor)
        or _transition(reader, cursor)
        or _function_of_values(reader, cursor)
    )


def _is_defined(reader: Reader, items: Items) -> bool:
    """Whether a definition is to be unfolded here. That of a density is only for its own variables.

    Raises `Unsupported` if a functional such as `F[q]` is taken at another law than the one it was defined with.
    """
    written = surveying.written_at(items, 0)
    if written is not None and overview(reader).is_density(written):
        name = written.head.spelled.name
        exact = [
            each for each in reader.scope.formulas.get(name, ()) if each.phrase == phrase_of(name, written.bracket)
        ]
        # `p(x) = N(0, 1)` has no formula to unfold. `statements.assume_laws` assumes it as an equation instead.
        if any(information.is_bare_law(each.definition.right) for each in exact):
            return False
        if not exact and written.head.letter in surveying.LAW_LETTERS and not written.head.spelled.superscripts:
            return False
    if (call := own_functions.defined_call(reader, Cursor(items))) is None:
        return False
    definition = reader.definitions[call[0].name]
    changed = [old for old, new in zip(definition.parameters, call[0].args, strict=True) if old != new]
    letters = overview(reader).letters
    if any(
        isinstance(old, Density) or (isinstance(old, Symbol) and old.name.partition("_")[0] in letters)
        for old in changed
    ):
        raise Unsupported(f"{reader.quoted(call[0].span)} is defined for another law, which cannot be exchanged")
    return True


def _added_constant(reader: Reader, cursor: Cursor) -> Expr | None:
    """Read the "const" of `+ const`."""
    start = cursor.position
    if not start or text_of(cursor.items[start - 1]) not in ("+", "-"):
        return None
    for count, word in (*callees.runs(cursor), (1, cursor.items[start])):
        name = spelling(word)
        if text_of(word).lower().strip(". ") in _CONSTANT_WORDS and not (name and reader.is_declared(name.name)):
            cursor.take(count)
            return replace(ADDED_CONSTANT, span=cursor.since(start))
    return None


def _indicator(reader: Reader, cursor: Cursor) -> Expr | None:
    """Read `I_A` as the event itself, which is a variable with the values 1 and 0."""
    name = surveying.indicated_event(cursor.items, cursor.position)
    if not name or not overview(reader).has_means or reader.is_declared(plain_text(name)):
        return None
    if (spelled := spelling(cursor.items[cursor.position])) and lookup.is_known(reader, spelled):
        return None
    if reader.choose("indicators", "I_A as the indicator of an event", "I_A as an identity matrix", rival=True):
        return None
    item, event = cursor.take(), densities.variable_named(reader, name)
    randomness.take_as_random(reader, event)
    # It is always true, and tells the engines that the name is an event.
    reader.assumptions.append(Assumption(Relation(">=", Density("P", (Event("and", (event,)),)), ZERO)))
    return scripts.raised(reader, replace(event, span=item.span), superscripts_of(item), item.span)


def _number_of_values(reader: Reader, cursor: Cursor) -> Expr | None:
    r"""Read `|\mathcal{X}|` as the number of values of a random X."""
    item = cursor.items[cursor.position]
    if not isinstance(item, Fenced) or item.opening != "|" or len(item.items) != 1 or font_of(item.items[0]) != "cal":
        return None
    letter = text_of(item.items[0])
    names = [each for each in (letter, letter.lower()) if each in overview(reader).described]
    if not names or ((spelled := name_in(item.items)) and lookup.is_known(reader, spelled)):
        return None
    cursor.take()
    return Total(ONE, Symbol(names[0]), is_sum=True, span=item.span)


def _score(reader: Reader, cursor: Cursor) -> Expr | None:
    r"""Read `\nabla \log p(x)`, which ends with the density even in `\nabla \log p(x) f(x)`.

    A transpose after it is the gradient's.
    """
    start, items = cursor.position, cursor.rest()
    is_score = len(items) > 3 and text_of(base_of(items[0])) == r"\nabla" and text_of(items[1]) in (r"\log", r"\ln")
    written = surveying.written_at(items, 2) if is_score and densities.starts_density(reader, items[2:]) else None
    # Leave `\nabla \log p(x) q(x)` alone: the logarithm may be of the product.
    if written is None or densities.starts_density(reader, items[3 + written.head.count :] or items):
        return None
    *first, last = items[: 3 + written.head.count]
    marks = [plain_text(script) for script in superscripts_of(last)]
    is_transposed = len(marks) == 1 and marks[0] in TRANSPOSES
    if (is_transposed or not isinstance(last, Scripted)) and (
        value := derivatives.operator(reader, Cursor((*first, base_of(last))))
    ):
        cursor.take(len(first) + 1)
        return Transpose(value, span=cursor.since(start)) if is_transposed else value
    return None


def _transition(reader: Reader, cursor: Cursor) -> Expr | None:
    """Read `P_{ss'}^a`, the probability of s' given s and a."""
    item = cursor.items[cursor.position]
    if not isinstance(item, Scripted) or text_of(base_of(item)) not in ("P", "p", "T"):
        return None
    states: list[Item] = [each for each in item.subscript or () if text_of(each) != ","]
    if len(states) != 2 or plain_text(states[1:]) != plain_text(states[:1]) + "'":
        return None
    if not all(map(name_in, item.superscripts)):
        return None
    cursor.take()
    given = densities.arguments(reader, [tuple(states[:1]), *item.superscripts])
    return Density("T", densities.arguments(reader, [tuple(states[1:])]), given, span=item.span)


def _is_of_variables(reader: Reader, function: Spelling, arguments: Sequence[Items]) -> bool:
    """Whether each argument is a name, one at least is a density's variable, and the function itself is none."""
    names = [name.name for part in arguments if (name := name_in(part))]
    variables = overview(reader).variables
    return len(names) == len(arguments) and not variables.isdisjoint(names) and function.name not in variables


def _with_labels(spelled: Spelling) -> Spelling | None:
    r"""With the `\pi` of `Q^\pi` as a part of the name. None if it is primed or transposed."""
    while spelled.superscripts and not plain_text(spelled.superscripts[0]).lstrip("-").isdigit():
        if plain_text(spelled.superscripts[0]) in ("'", "T", r"\top"):
            return None
        spelled = spelled.with_first_superscript()
    return spelled


def _function_of_values(reader: Reader, cursor: Cursor) -> Expr | None:
    r"""Read an undefined function of the densities' variables, such as `Q_\pi(s, a)`.

    `F_X(x)` is the distribution function `P(X \le x)`.
    """
    start, written = cursor.position, surveying.written_at(cursor.items, cursor.position)
    if written is None or written.bracket.opening != "(" or written.is_conditional:
        return None
    spelled, parts = written.head.spelled, split_at(written.bracket.items, ",", ";")
    if spelled.name in reader.scope.signatures:
        return None
    if lookup.is_known(reader, spelled) or callees.is_moment(spelled.base) or spelled.base.startswith(r"\mathrm"):
        return None
    if spelled.base == "F" and len(parts) == 1 and plain_text(spelled.subscript) in tuple("XYZUVW"):
        event = densities.outcome(reader, spelled.subscript, parts[0])
        value: Expr = Density("P", (Relation("<=", event.left, event.right),))
    else:
        # A function of the table, or the density of a named law such as `N(x; m, v)`.
        is_special = spelled.base in _KNOWN_FUNCTIONS or bool(distributions.spelled(spelled.base) and written.parts[2])
        if is_special or not _is_of_variables(reader, spelled, parts) or (labelled := _with_labels(spelled)) is None:
            return None
        spelled = labelled
        if spelled.name in reader.scope.formulas or terms.mentions(spelled.subscript, reader.bound):
            return None  # It is defined, or a member of a family.
        value = Apply(spelled.name, tuple(densities.variable_named(reader, part) for part in parts))
    last = cursor.take(2)
    span = cursor.since(start)
    return scripts.with_scripts(
        reader, scripts.raised(reader, replace(value, span=span), spelled.superscripts, span), last, span
    )

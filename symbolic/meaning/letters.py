r"""Undeclared letters with a standard meaning, such as `\gamma`, `H_n` and `T_n(x)`."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence

from eqcheck.symbolic.doubts import Code, Doubt, undeclared
from eqcheck.symbolic.errors import Span
from eqcheck.symbolic.functions import FUNCTIONS, Function
from eqcheck.symbolic.latex.names import Spelling, plain_text, spelling
from eqcheck.symbolic.latex.surface import Fenced, Items, descendants, split_at, text_of
from eqcheck.symbolic.meaning import callees, functions, indices, lookup, scripts, terms
from eqcheck.symbolic.meaning.reader import Cursor, Reader
from eqcheck.symbolic.tree.nodes import DISCRETE, PI, Call, Expr
from eqcheck.symbolic.tree.walk import depends_on

_ROWS: dict[str, list[Function]] = {}
"""The functions of the table that a single letter may stand for, by that letter."""
for _row in FUNCTIONS.values():
    if _row.letter:
        _ROWS.setdefault(_row.letter, []).append(_row)

_ANALYSIS = r"\\(?:psi|zeta|Gamma|ln|log|int|lim|infty|pi)(?![a-z])|H_|\d\.\d{3}"
_SETTINGS = {
    "euler_gamma": ("Euler's constant", r"\\(?:psi|zeta)(?![a-z])|H_|\\Gamma'", _ANALYSIS + "|E"),
    "catalan": ("Catalan's constant", r"\\(?:psi|zeta)(?![a-z])", _ANALYSIS),
    "harmonic": ("a harmonic number", r"\\(?:psi|zeta|gamma)(?![a-z])", r"\\(?:frac|sum|log|ln|int)(?![a-z])|/"),
    "bernoulli": ("a Bernoulli number", r"\\zeta", r"\\(?:binom|choose|infty)|!"),
    "stieltjes_constant": ("a Stieltjes constant", r"\\zeta|\\gamma_.{1,8}\(", r"\\lim"),
}
"""For constants and sequences: the name, what beside it makes that the likeliest meaning, and what a likely one."""
_AS_A_VARIABLE = r"(?:[(\[]|\\partial|\bd)\s*"
"""What stands before a letter that is an argument or is differentiated by."""
_UNKNOWN_MEANINGS = {
    **dict.fromkeys(("C", "G", "K", r"\phi", r"\varphi", r"\gamma"), "a constant"),
    **dict.fromkeys((f"{letter}_" for letter in "BCDEFHLSTp"), "a sequence"),
}
_OF_A_PROBABILITY = (r"\mid", "=", "<", ">", r"\le", r"\ge")
_OF_ANY_ORDER = ("bessely", "hankel1", "hankel2", "incomplete_beta", "regularized_beta")
"""The functions whose subscript need be no whole number."""


def number(reader: Reader, spelled: Spelling, span: Span) -> Expr | None:
    """A standard constant such as Euler's, or a member of a standard sequence such as `H_n`.

    None unless the rest of the claim suggests that meaning, and this reading takes it.
    """
    # A constant has no argument, and a sequence has one, which is its subscript.
    rows = (row for row in _ROWS.get(spelled.base, ()) if row.arity == row.subscripts == bool(spelled.subscript))
    row = next(rows, None)
    if row is None or spelled.label or spelled.marks or spelled.name in reader.scope.hints:
        return None
    if reader.guess(spelled.name).form != "scalar" or (spelled.subscript and not _is_count(reader, spelled.subscript)):
        return None
    # Two patterns for the text around it: one makes the standard meaning the first reading, the other a second.
    meaning, likeliest, likely = _SETTINGS[row.name]
    is_varied = re.search(_AS_A_VARIABLE + re.escape(spelled.base) + "(?![_a-z])", reader.source)
    is_first = bool(re.search(likeliest, reader.source)) and not is_varied
    if not (is_first or re.search(likely, reader.source)):
        return None
    options = f"{spelled.base} as {meaning}", f"{spelled.base} as a variable"
    if not reader.reads_as(row.name, *options, is_likelier=is_first, rival=True):
        return None
    args = [indices.whole_number(reader, spelled.subscript, "an index")] if spelled.subscript else []
    return Call(row.name, tuple(args), span=span)


def _is_count(reader: Reader, items: Items) -> bool:
    """Whether a subscript is one whole number: it is no list, and its letters are usual indices or bound."""
    letters = [text_of(item) for item in descendants(items) if spelling(item)]
    is_list = any(text_of(item) == "," for item in items) or (len(items) > 1 and len(letters) == len(items))
    return not is_list and all(letter in indices.USUAL_LETTERS or letter in reader.bound for letter in letters)


def function(reader: Reader, cursor: Cursor) -> Expr | None:
    """The standard function that an undeclared letter before a bracket names, such as `T_n(x)`.

    It is the only reading where all names in the call are declared and the setting fits, and otherwise a second one.
    """
    start, bracket = cursor.position, callees.bracket_of(cursor.peek(1), "(")
    spelled = None if bracket is None else spelling(cursor.items[start])
    if bracket is None or spelled is None or any(text_of(item) in _OF_A_PROBABILITY for item in bracket.items):
        return None
    letter = spelled.base.removeprefix(r"\mathrm{").removesuffix("}") + ("^*" if spelled.marks == "*" else "")
    row, parts = _row_and_arguments(letter, spelled, bracket)
    # A row whose only argument is its subscript, such as `H_n`, is for `number`: the bracket is then a factor.
    if row is None or row.arity == row.subscripts or not all(parts) or _is_authors(reader, spelled):
        return None
    has_degree = bool(spelled.subscript) and row.name not in _OF_ANY_ORDER
    if has_degree and not _is_count(reader, spelled.subscript):
        return None
    is_evident = row.name == "sinc" or (
        _is_declared(reader, parts) and not reader.scope.hints and _has_setting(reader, row)
    )
    options = f"{spelled.base} as any function", f"{spelled.base} as the function {row.spellings[0]}"
    has_named_degree = bool(spelled.subscript) and not plain_text(spelled.subscript).isdigit()
    if not is_evident and not reader.choose(f"letter {letter}", *options, rival=has_named_degree):
        return None
    args = [terms.expression(reader, part, bracket.span) for part in parts]
    if not all(map(reader.is_scalar, args)):
        return None
    if has_degree:
        args[0] = indices.whole_number(reader, spelled.subscript, "a degree")
    if row.name == "sinc" and reader.choose("sinc", "sinc x as sin x / x", r"sinc x as sin \pi x / \pi x", rival=True):
        args = [PI * args[0]]
    last, span = cursor.take(2), cursor.since(start)
    if is_evident:
        reader.notes.append(f"{spelled.base} is the function {row.spellings[0]}")
    order, superscripts = callees.primes(spelled.superscripts)
    value = scripts.raised(reader, functions.differentiated(reader, row, args, order, span), superscripts, span)
    return scripts.with_scripts(reader, value, last, span)


def _row_and_arguments(letter: str, spelled: Spelling, bracket: Fenced) -> tuple[Function | None, list[Items]]:
    """The function that fits the call, and its arguments: the subscript, the label's parts, and the bracket's.

    The label of a Hankel function, as in `H_n^{(1)}(x)`, is a part of its name instead.
    """
    label = plain_text(spelled.label.items) if spelled.label else ""
    labelled = f"{letter}^{{({label})}}"
    is_hankel = labelled in _ROWS
    parts = [spelled.subscript] if spelled.subscript else []
    if spelled.label and not is_hankel:
        parts += split_at(spelled.label.items, ",")
    parts += split_at(bracket.items, ",", ";")
    rows = _ROWS.get(labelled if is_hankel else letter, ())
    fitting = (row for row in rows if (row.arity, row.subscripts) == (len(parts), bool(spelled.subscript)))
    return next(fitting, None), parts


def _is_authors(reader: Reader, spelled: Spelling) -> bool:
    """Whether the author gives the letter a meaning of their own, with any subscript, or uses it as an array."""
    scope = reader.scope
    is_named = any(
        name.partition("_")[0] == spelled.base for name in (*scope.formulas, *scope.signatures, *scope.named)
    )
    return is_named or lookup.is_known(reader, spelled) or reader.guess(spelled.name).form != "scalar"


def _is_declared(reader: Reader, parts: Sequence[Items]) -> bool:
    """Whether every letter is a declared scalar that is not random, or a constant."""
    for name in (text_of(item) for part in parts for item in descendants(part) if text_of(item) and spelling(item)):
        entry = reader.scope.named.get(name)
        if entry is not None and (entry.random is not None or (entry.typed is not None and entry.typed.sizes)):
            return False
        if not (reader.is_declared(name) or name in (*reader.scope.indices, r"\pi", "e", "i")):
            return False
    return True


def _has_setting(reader: Reader, row: Function) -> bool:
    """Whether the claim is a likely place for this function.

    `P(a, x)`, `W(x)` and `E_n(x)` are far more often something else, unless other special functions stand by.
    """
    is_common = not row.subscripts or row.name == "expint"
    return (
        not is_common
        or row.name == "hyperu_scaled"
        or bool(re.search(r"\\(?:Gamma|gamma|int)|e\}?\^|_\{?\d\}?F", reader.source))
    )


def doubts(reader: Reader, *sides: Expr) -> Iterator[Doubt]:
    """A doubt if one undeclared letter is all that is free in a claim, and may name a constant or a sequence."""
    guessed = [
        symbol
        for symbol in reader.guessed_in(*sides)
        if symbol.kind not in DISCRETE and symbol.name not in indices.COUNTING_LETTERS
    ]
    stems = {symbol.name[: symbol.name.index("_") + 1] if "_" in symbol.name else symbol.name for symbol in guessed}
    if (
        len(stems) == 1
        and not any(depends_on(each.relation, *guessed) for each in reader.assumptions)
        and (stem := stems.pop()) in _UNKNOWN_MEANINGS
        and all(map(reader.is_scalar, guessed))
    ):
        row = next((row for row in _ROWS.get(stem.rstrip("_"), ()) if row.name in reader.choices), None)
        if row is None:
            name = stem.rstrip("_")
            yield undeclared(Code.STANDARD_MEANING, name, f"may be {_UNKNOWN_MEANINGS[stem]} with a standard meaning")

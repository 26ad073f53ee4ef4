"""Which statements of a display claim something, and which are conditions on those."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

from eqcheck.symbolic.declarations.scope import Scope
from eqcheck.symbolic.declarations.syntax import (
    QUANTIFIERS,
    Declaration,
    Index,
    Related,
    Typed,
    declarations_of,
    parse_declaration,
)
from eqcheck.symbolic.doubts import Code, Doubt
from eqcheck.symbolic.errors import BadDeclaration, Diagnostic, Unreadable, Unsupported
from eqcheck.symbolic.latex.markup import tokenize
from eqcheck.symbolic.latex.names import plain_text, spelling, whole_name
from eqcheck.symbolic.latex.statements import BINARY, OPERATORS, Member, Statement, split
from eqcheck.symbolic.latex.surface import parse, span_of
from eqcheck.symbolic.tree.nodes import Kind

_CONDITION_WORDS = ("for", *QUANTIFIERS, "if", "when", "whenever", "where", "with", "as")
_PREDICATES = {
    "odd": r"@ / 2 \notin \mathbb{Z}",
    "even": r"(@ + 1) / 2 \notin \mathbb{Z}",
    "symmetric": r"(@)^\top = @",
    "positive definite": r"@ \succ 0",
    "positive": "@ > 0",
    "invertible": r"\det(@) \ne 0",
    "orthogonal": r"(@)^\top @ = I",
}
"""What each word says of a name, which is put for the `@`."""
_CYCLES = r"(?:[\s&]*\(\s*(?:[0-9a-z]\s*){2,}\))"
_DOUBTFUL_SPELLINGS = {
    re.compile(r"\\[bx]?cancel"): Doubt(Code.NOTATION, "what is struck out may be meant to vanish"),
    re.compile(r"\\footnote(?![a-z])"): Doubt(Code.CONDITION, "its footnote may hold a condition"),
    re.compile(rf"\A{_CYCLES}{{2,}}[\s&]*={_CYCLES}+[\s.,]*\Z"): Doubt(
        Code.NOTATION, "its brackets may be the cycles of permutations"
    ),
}


@dataclass(frozen=True)
class Clauses:
    claims: tuple[Statement, ...]
    scope: Scope
    """With what the conditions declare."""
    conditions: tuple[str, ...]
    """In LaTeX."""
    doubts: tuple[Doubt, ...]


def clauses_in(text: str, scope: Scope) -> Clauses:
    """The claims of a display, and the scope with its conditions declared. Raises `Unreadable` if there are none."""
    statements = split(text)
    if not any(statement.signs for statement in statements):
        span = statements[0].span if statements else None
        message = "there is no relation sign, so nothing is claimed" if statements else "the claim is empty"
        raise Unreadable(Diagnostic(message, span, source=text))
    premises = _count_premises(statements)
    doubts = [doubt for spelling, doubt in _DOUBTFUL_SPELLINGS.items() if spelling.search(text)]
    if said := _said_in_words(text, statements[-1]):
        scope, statements = scope.extended(parse_declaration(said)), statements[:-1]
    elif _ends_with_a_condition(text, statements[-1]):
        doubts.append(Doubt(Code.CONDITION, "the words after the claim were not understood"))
    claims, conditions, unclear = _sorted_out(statements, premises, text, scope)
    if not claims:
        raise Unreadable(Diagnostic("nothing is claimed under these conditions", statements[-1].span, source=text))
    scope, unkept = with_conditions(scope, conditions, text, _kept(statements[:premises]))
    printed = [_printed(each, text) for each in conditions] + ([said] if said else [])
    return Clauses(tuple(claims), scope, tuple(printed), (*doubts, *unclear, *unkept))


def _sorted_out(
    statements: Sequence[Statement], premises: int, text: str, scope: Scope
) -> tuple[list[Statement], list[Statement], list[Doubt]]:
    """The claims, the conditions, and doubts about the rest.

    Conditions are the first `premises` statements, a clause that starts with a word such as "for" or "where" and runs
    to the end of its row, and a simple bound after a comma.
    """
    claims: list[Statement] = []
    conditions: list[Statement] = []
    doubts: list[Doubt] = []

    def doubt(message: str, statement: Statement) -> None:
        doubts.append(Doubt(Code.CONDITION, message, span=statement.span))

    in_clause = False
    for place, statement in enumerate(statements):
        words = statement.words.lower()
        if statement.connective == "iff":
            message = "an equivalence is not a claim: check each direction"
            raise Unreadable(Diagnostic(message, statement.span, source=text))
        # An "or" right after a condition, as in "for x < 0 or x > 1".
        is_alternative = words == "or" and bool(conditions) and conditions[-1] is statements[place - 1]
        if statement.connective == "colon" and _is_operand(statements[place - 1], scope):
            raise Unsupported("a colon between declared names is not understood: write the product or the ratio out")
        if statement.connective == "colon" and claims and claims[-1] is statements[place - 1]:
            doubt("what stands before the colon may be a condition", claims[-1])
        goes_on = in_clause and words in ("", "and") and statement.connective not in ("row", "implies")
        in_clause = bool(claims) and (words in _CONDITION_WORDS or goes_on or is_alternative)
        is_understood = words in (*_CONDITION_WORDS, "", "and") or is_alternative
        if not is_understood and not (place == premises and words == "then"):
            doubt(f'the words "{statement.words}" were not understood', statement)
        # As in `\forall x > 0, f(x) > 0`, where no claim has come yet.
        quantifies_the_rest = words in QUANTIFIERS and place + 1 < len(statements)
        follows_comma = bool(claims) and statement.connective == "comma"
        if not statement.signs:
            if words not in QUANTIFIERS:
                doubt("a remark beside the claim was not understood", statement)
        elif place < premises or in_clause or quantifies_the_rest or (follows_comma and _names_eigenvalues(statement)):
            conditions.append(statement)
        elif not follows_comma or not _could_be_condition(statement):
            claims.append(statement)
        elif _bounds_one_thing(statement):
            conditions.append(statement)
        else:
            claims.append(statement)
            doubt("what follows the comma may be a condition", statement)
    return claims, conditions, doubts


def _kept(premises: Sequence[Statement]) -> list[Statement]:
    return [each for each in premises if each.signs or each.words.lower() in QUANTIFIERS]


def _ends_with_a_condition(text: str, last: Statement) -> bool:
    """Whether words such as "if A is symmetric" end the display. Without a formula they are no statement."""
    words = [token.text.lower() for token in tokenize(text) if token.span.start >= last.span.end]
    return "all" not in words and not {*_CONDITION_WORDS, "provided", "given"}.isdisjoint(words)


def _count_premises(statements: Sequence[Statement]) -> int:
    """How many statements stand before the first arrow, or between "if" and "then".

    What follows a second arrow is claimed too.
    """
    after_if = statements[0].words.lower() == "if"
    starts = (each.connective == "implies" or (after_if and each.words.lower() == "then") for each in statements)
    return next((place for place, is_start in enumerate(starts) if is_start), 0)


def _is_operand(statement: Statement, scope: Scope) -> bool:
    """Whether what stands before a colon is a declared name, as in `A : B`, and no label, as in `H_0:`."""
    name = plain_text(statement.members[0].tokens, fonts=True)
    return not statement.signs and statement.words == "" and name in scope.named


def is_condition(statement: Statement) -> bool:
    """Whether the statement can only be a condition, where it follows an expression."""
    if not statement.signs or statement.connective in ("implies", "iff"):
        return False
    words = statement.words.lower()
    return words in _CONDITION_WORDS or (words in ("", "and") and _could_be_condition(statement))


def _names_eigenvalues(statement: Statement) -> bool:
    first, last = statement.members[0].tokens, statement.members[-1].tokens
    return len(statement.signs) == 1 and [token.text for token in (*first[:1], *last[:1])] == [r"\lambda", "eig"]


def _could_be_condition(statement: Statement) -> bool:
    r"""Whether it is no equation, unless a list such as `i = 1, \dots, n`."""
    return statement.signs[0].text != "=" or any(token.text == "," for token in statement.members[-1].tokens[:2])


def _bounds_one_thing(statement: Statement) -> bool:
    """Whether it is like `x > 0` or `|a + b| < 1`. With arithmetic on both sides it is likelier a claim."""
    return statement.signs[0].text not in OPERATORS or sum(map(_is_compound, statement.members)) < 2


def _is_compound(member: Member) -> bool:
    operands = sum(token.kind in ("letter", "word") for token in member.tokens)
    return operands > 1 and any(token.text in (*BINARY, "^", "|", r"\frac", r"\sqrt") for token in member.tokens)


def with_conditions(
    scope: Scope, conditions: Sequence[Statement], text: str, premises: Sequence[Statement] = ()
) -> tuple[Scope, list[Doubt]]:
    """The scope with what the conditions declare, and doubts about what could not be kept.

    `premises` are those of them that stand before an arrow, where a "for all" reaches the others.
    """
    declared: list[Declaration] = []
    doubts: list[Doubt] = []
    # A quantifier before the premises is that of the whole implication.
    leading = next((place for place, each in enumerate(premises) if each.words.lower() not in QUANTIFIERS), 0)
    antecedent = premises[leading:]
    others = [statement for statement in conditions if statement not in antecedent and statement.signs]
    is_conditional = bool(others) and others[0].words.lower() in ("if", "when", "whenever")
    try:
        after = declarations_of(others, text, beside_a_claim=True)
        declarations = [
            *map(_as_premise, declarations_of(antecedent, text, quantifies=True, beside_a_claim=True)),
            *(_as_premise(each) if is_conditional else each for each in after),
        ]
        for each in declarations:
            # `i \in S`, where nothing declares S.
            if isinstance(each, Index) and len(each.ends) == 1 and plain_text(each.ends[0], True) not in scope.named:
                name = plain_text(each.ends[0], fonts=True)
                doubts.append(Doubt(Code.CONDITION, f"the set {name} is not known", (name,), span_of(each.ends[0])))
            elif not _repeats(scope, each):
                declared.append(each)
        return scope.extended(declared, replaces=False) if declared else scope, doubts
    except BadDeclaration as error:
        span = error.diagnostic.span or conditions[0].span
        raise Unreadable(Diagnostic("this condition is not understood", span, source=text)) from None


def _as_premise(clause: Declaration) -> Declaration:
    """The declaration, made no definition if its left side is a power or a product.

    `a^2 = 4` before an arrow or after "if" is an equation, where a definition would pick the positive root.
    """
    if not isinstance(clause, Related) or not whole_name(clause.left):
        return clause
    is_name = len(clause.left) == 1 and (spelled := spelling(clause.left[0])) is not None and not spelled.superscripts
    return replace(clause, may_define=is_name)


def _repeats(scope: Scope, clause: Declaration) -> bool:
    r"""Whether it is like `x \in \mathbb{R}^n` for a declared real x, and adds nothing but a name for the size."""
    is_plain = isinstance(clause, Typed) and clause.kind is Kind.REAL and not clause.interval
    entry = scope.named.get(clause.head.name) if isinstance(clause, Typed) and is_plain else None
    return entry is not None and (entry.typed is None or entry.typed.kind is not Kind.COMPLEX)


def _said_in_words(text: str, last: Statement) -> str:
    """The declaration for an ending such as "if n is odd"."""
    words = " ".join(
        token.text for token in tokenize(text) if token.span.start >= last.span.end and token.kind == "word"
    )
    name = text[slice(*last.span)]
    is_named = (
        not last.signs and last.words.lower() in _CONDITION_WORDS and whole_name(parse(last.members[0].tokens, text))
    )
    return _PREDICATES.get(words.removeprefix("is "), "").replace("@", name) if is_named else ""


def _printed(statement: Statement, text: str) -> str:
    first, *others = (plain_text(parse(member.tokens, text), fonts=True) for member in statement.members)
    first = rf"\text{{or }} {first}" if statement.words.lower() == "or" else first
    return first + "".join(f" {sign.text} {other}" for sign, other in zip(statement.signs, others, strict=True))

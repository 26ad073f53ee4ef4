r"""Folding the user's definitions back into a result.

A definition is solved for one of its parts, and that part is replaced. From `\bar x = \sum_i x_i / n` comes the rule
`\sum_i x_i -> n \bar x`; under that rule, the scatter matrix S gives `\sum_i x_i x_i' -> S + n \bar x \bar x'`.
"""

from __future__ import annotations

import itertools
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from eqcheck.symbolic.simplify.expansion import Expander
from eqcheck.symbolic.simplify.functions import refolded
from eqcheck.symbolic.simplify.length import length
from eqcheck.symbolic.simplify.terms import E, Summand, Terms, Word, base_and_exponent, is_form, text, tree_of, word_of
from eqcheck.symbolic.simplify.words import with_word_replaced
from eqcheck.symbolic.tree.build import div, mul, neg, power, sub, whole_number
from eqcheck.symbolic.tree.nodes import (
    MINUS_ONE,
    ONE,
    Add,
    Apply,
    Call,
    Entry,
    Expr,
    Fold,
    Identity,
    Mul,
    Relation,
    Symbol,
    call,
)
from eqcheck.symbolic.tree.shapes import is_scalar
from eqcheck.symbolic.tree.walk import depends_on, rewrite, substitute, subtrees

_MOST_VARIANTS = 6
_MOST_LEADS = 2
_MOST_INSTANCES = 6


@dataclass(frozen=True)
class Abbreviation:
    """`name` stands for `body`, at every value of the `parameters`: a family's indices, or a function's arguments."""

    name: Symbol | Apply
    body: Expr
    parameters: tuple[Symbol, ...] = ()


class _Rule(NamedTuple):
    """Replace `word` by `value`. The word is a product of matrices, or one scalar base to the power `exponent`."""

    word: Word
    value: Expr
    exponent: Expr = ONE


def abbreviated(expr: Expr, abbreviations: Sequence[Abbreviation], expander: Expander) -> list[Expr]:
    """Equal expressions that use some of the names, the last found first. `expr` is multiplied out, and so are they.

    Each variant keeps the rules that made it. A later definition is rewritten by those before it is solved, so that it
    can be found in terms of the earlier names.
    """
    variants: dict[Expr, tuple[_Rule, ...]] = {expr: ()}
    instances = [pair for abbreviation in abbreviations for pair in _instances(abbreviation, expr)]
    for name, body in (spelling for pair in instances for spelling in _spellings(*pair, expander)):
        for variant, earlier in list(variants.items())[::-1][:_MOST_VARIANTS]:
            rewritten_body = expander.multiplied_out(body)
            for rule in earlier:
                rewritten_body = _applied(rule, rewritten_body, expander)
            for rule in _rules(expander.expand(rewritten_body), name, expander):
                if name in subtrees(rewritten := _applied(rule, variant, expander)):
                    variants.setdefault(rewritten, (*earlier, rule))
    return list(variants)[:0:-1][:_MOST_VARIANTS]


def _spellings(name: Expr, body: Expr, expander: Expander) -> Iterator[tuple[Expr, Expr]]:
    """The definition as it is written, and also in canonical form if it has sums and that differs.

    A result has been through the algebra, which moves factors out of sums and cancels them.
    """
    yield name, body
    if any(isinstance(node, Fold) for node in subtrees(body)):
        canonical = refolded(expander.facts.canonical(body), expander.facts)
        if expander.multiplied_out(canonical) != expander.multiplied_out(body):
            yield name, canonical


def _instances(abbreviation: Abbreviation, expr: Expr) -> Iterator[tuple[Expr, Expr]]:
    """The name and the body at values of the parameters that are worth trying.

    For a family, these are the indices that the expression uses. For a function, such as a sigmoid, they are the
    expression's exponents, with either sign.
    """
    nodes = list(subtrees(expr))
    if isinstance(abbreviation.name, Apply):
        exponents = [node.args[0] for node in nodes if isinstance(node, Call) and node.name == "exp"]
        values = [value for exponent in exponents for value in (exponent, neg(exponent))]
    else:
        values = [index for node in nodes if isinstance(node, Symbol) for index in node.indices]
        values += [node.row for node in nodes if isinstance(node, Entry)]
        # A count, Σ_i [z_i = k], shows its index only in the comparison.
        values += [node.right for node in nodes if isinstance(node, Relation) and isinstance(node.right, Symbol)]
    choices = itertools.permutations(dict.fromkeys(values), len(abbreviation.parameters))
    for chosen in itertools.islice(choices, _MOST_INSTANCES):
        named = {parameter.name: value for parameter, value in zip(abbreviation.parameters, chosen, strict=True)}
        yield substitute(abbreviation.name, named), substitute(abbreviation.body, named)


def _rules(terms: Terms, value: Expr, expander: Expander) -> Iterator[_Rule]:
    """The ways to solve `terms = value` for a part of the left side.

    The parts tried are the longest terms, and in a scalar term the longest factor. Sums over an index go first.
    """
    leads = sorted(terms, key=lambda term: (not _has_sum(term), -length(term.tree)))
    for lead in leads[:_MOST_LEADS]:
        others = [term for term in terms if term is not lead]
        alone = sub(value, tree_of(others)) if others else value
        if lead.chain:
            if not isinstance(lead.chain[0], Identity):
                yield _Rule(lead.chain, div(alone, lead.coefficient.tree))
            base, exponent = base_and_exponent(lead.chain[0])
            if len(lead.chain) == 1 and exponent == MINUS_ONE and isinstance(base, Add):
                yield from _rules(expander.expand(base), power(div(alone, lead.coefficient.tree), -1), expander)
            continue
        parts = sorted(
            lead.powers, key=lambda pair: (not isinstance(pair[0], Fold), -length(Summand(powers=(pair,)).tree))
        )
        for base, exponent in parts[:1]:
            solved = div(alone, lead.without(base).tree)
            if isinstance(base, Add) and exponent in (ONE, MINUS_ONE):
                yield from _rules(expander.expand(base), power(solved, exponent), expander)
            yield _Rule((base,), solved, exponent)


def _has_sum(term: Summand) -> bool:
    return any(isinstance(node, Fold) for node in subtrees(term.tree))


def _applied(rule: _Rule, expr: Expr, expander: Expander) -> Expr:
    """The expression after the rule, multiplied out again. A scalar rule applies to whole powers of its left side."""
    first = rule.word[0]
    if not is_scalar(first):
        # A rule for a sum of matrices, such as Σ x_i x_i', can match Σ x_i' A x_i only once that is a trace.
        is_scatter = isinstance(first, Fold) and len(rule.word) == 1
        source = expander.multiplied_out(rewrite(expr, _as_trace)) if is_scatter else expr
        rewritten = with_word_replaced(source, rule.word, rule.value, expander)
        return expr if rewritten == source else expander.multiplied_out(rewritten)

    def swapped(node: Expr) -> Expr:
        is_exponential = isinstance(node, Call) and node.name == "exp"
        base, exponent = (E, node.args[0]) if isinstance(node, Call) and is_exponential else base_and_exponent(node)
        # A rule for the bare base b reaches b^k through the node b, which an exponential does not have.
        if not _is_same(base, first) or (rule.exponent == ONE and node != base and not is_exponential):
            return node
        times = whole_number(expander.facts.canonical(div(exponent, rule.exponent)))
        return node if times is None else power(rule.value, times)

    rewritten = rewrite(expr, swapped)
    return expr if rewritten == expr else expander.multiplied_out(rewritten)


def _is_same(first: Expr, second: Expr) -> bool:
    """Whether two trees are equal but for the order of the terms in their sums."""
    is_alike = type(first) is type(second) and length(first) == length(second)
    return first == second or (is_alike and rewrite(first, _in_order) == rewrite(second, _in_order))


def _in_order(node: Expr) -> Expr:
    return Add(tuple(sorted(node.terms, key=text))) if isinstance(node, Add) else node


def _as_trace(node: Expr) -> Expr:
    """Σ u_i' A v_i = tr(A Σ v_i u_i'), which shows the scatter matrix."""
    if not isinstance(node, Fold) or node.operator != "sum" or not is_scalar(node):
        return node
    factors = node.body.factors if isinstance(node.body, Mul) and not is_form(node.body) else (node.body,)
    forms = [factor for factor in factors if is_form(factor)]
    if len(forms) != 1:
        return node
    first, *middle, last = word_of(forms[0])
    if any(depends_on(letter, node.variable) for letter in middle):
        return node
    scatter = Fold(
        "sum", mul(*(factor for factor in factors if factor is not forms[0]), last, first), node.variable, node.within
    )
    return call("trace", Mul((*middle, scatter)))

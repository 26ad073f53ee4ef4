"""Replays a certificate: each axiom must have a known form, and each step must hold when it is multiplied out."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise

from eqcheck.symbolic.deadline import NEVER, Deadline
from eqcheck.symbolic.errors import Unsupported
from eqcheck.symbolic.problem import Claim, Givens
from eqcheck.symbolic.prover.certificate.coefficients import Coefficient
from eqcheck.symbolic.prover.certificate.expansion import Word, WordExpansion, combined, scalar_roots
from eqcheck.symbolic.prover.certificate.record import Axiom, Certificate, Citation, Inference
from eqcheck.symbolic.tree.kinds import ORTHOGONAL
from eqcheck.symbolic.tree.nodes import HALF, MINUS_ONE, Expr, Identity, Mul, Pow, Selection, Symbol, Transpose
from eqcheck.symbolic.tree.shapes import is_scalar, shape
from eqcheck.symbolic.tree.walk import subtrees


def axioms_of(letter: Expr) -> Iterator[Axiom]:
    """What a letter satisfies by its form or its kind."""
    base = letter.arg if isinstance(letter, Transpose) else letter
    rows, columns = shape(base)
    match base:
        case Pow(inverted, exponent) if exponent == MINUS_ONE and letter is base:
            yield Axiom(Mul((inverted, base)), Identity(rows), "inverse")
            yield Axiom(Mul((base, inverted)), Identity(rows), "inverse")
        case Symbol(kind=kind) if kind in ORTHOGONAL:
            yield Axiom(Mul((base, Transpose(base))), Identity(rows), "kind")
            yield Axiom(Mul((Transpose(base), base)), Identity(columns), "kind")
        case Selection():
            yield Axiom(Mul((base, Transpose(base))), Identity(rows), "kind")
        case Pow(square, exponent) if exponent == HALF and _is_symmetric(square):
            yield Axiom(Mul((base, base)), square, "kind")
            yield Axiom(Transpose(base), base, "kind")


def _is_symmetric(tree: Expr) -> bool:
    return not WordExpansion(scalar_roots(tree), NEVER).difference(tree, Transpose(tree))


def declared_axioms(givens: Givens) -> Iterator[Axiom]:
    for relation in (assumption.relation for assumption in givens.assumptions if not assumption.family):
        if relation.operator == "=" and not is_scalar(relation.left):
            yield Axiom(relation.left, relation.right, "declared")
            yield Axiom(Transpose(relation.left), Transpose(relation.right), "declared")


def replays(certificate: Certificate, claim: Claim, deadline: Deadline = NEVER) -> bool:
    """Whether every step follows from the axioms and, for a whole certificate, the last one is the claim."""
    equations: list[Axiom | Inference] = [*certificate.axioms, *certificate.steps]
    sides = [side for equation in equations for side in (equation.left, equation.right)]
    coefficients = [use.coefficient for step in certificate.steps for use in step.uses]
    expansion = WordExpansion(scalar_roots(*sides, *coefficients), deadline)
    try:
        if certificate.whole and not _proves_claim(certificate, claim, expansion):
            return False
        if not all(_is_sound(axiom, claim.givens) for axiom in certificate.axioms):
            return False
        first = len(certificate.axioms)
        return all(_follows(step, equations[:place], expansion) for place, step in enumerate(certificate.steps, first))
    except Unsupported:
        return False


def _proves_claim(certificate: Certificate, claim: Claim, expansion: WordExpansion) -> bool:
    """Whether the certificate ends with the claim, trusts nothing, and inverts only what the claim or its assumptions
    do.
    """
    last = certificate.steps[-1] if certificate.steps else None
    if last is None or (claim.operator, claim.left, claim.right) != ("=", last.left, last.right):
        return False
    sides = [side for axiom in declared_axioms(claim.givens) for side in (axiom.left, axiom.right)]
    for side in (claim.left, claim.right, *sides):
        expansion.of(side)
        expansion.of(side, transposed=True)
    known = len(expansion.letters)
    for axiom in certificate.axioms:
        if axiom.reason == "normal form" or (
            axiom.reason == "inverse" and not _within(expansion.of(axiom.left), known)
        ):
            return False
    return True


def _within(words: Iterable[Word], known: int) -> bool:
    return all(letter < known for word in words for letter in word)


def _is_sound(axiom: Axiom, givens: Givens) -> bool:
    """Whether the axiom is declared, or is one of a letter in it. One from the normal form is taken on trust."""
    if axiom.reason == "normal form":
        return True
    if axiom.reason == "declared":
        return axiom in declared_axioms(givens)
    letters = (node for node in subtrees(axiom.left) if isinstance(node, Pow | Symbol | Selection))
    return any(axiom in axioms_of(letter) for letter in letters)


def _follows(step: Inference, earlier: Sequence[Axiom | Inference], expansion: WordExpansion) -> bool:
    """Whether the step's left side less its right multiplies out to the sum of its uses of earlier equations."""
    if not all(
        0 <= use.equation < len(earlier) and _fits(use, earlier[use.equation].left, step.left) for use in step.uses
    ):
        return False
    terms: list[tuple[Word, Coefficient]] = []
    for use in step.uses:
        used = expansion.difference(earlier[use.equation].left, earlier[use.equation].right)
        factors = [*map(expansion.of, (use.coefficient, *use.before)), used, *map(expansion.of, use.after)]
        terms.extend(expansion.product(factors).items())
    return combined(terms) == expansion.difference(step.left, step.right)


def _fits(use: Citation, used: Expr, result: Expr) -> bool:
    """Whether the use is a well-formed product of the step's shape. Expanding forgets the sizes of identities."""
    shapes = [shape(factor) for factor in (*use.before, used, *use.after)]
    chained = all(first[1] == second[0] for first, second in pairwise(shapes))
    return chained and is_scalar(use.coefficient) and (shapes[0][0], shapes[-1][1]) == shape(result)

"""Deduces the sign of a scalar from the assumptions and the table of lemmas."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from eqcheck.symbolic.algebra.assumptions import domains
from eqcheck.symbolic.algebra.forms import masks, trees, written
from eqcheck.symbolic.algebra.forms.ring import Ring
from eqcheck.symbolic.algebra.forms.scalar import Atom, Scalar, of_atom
from eqcheck.symbolic.algebra.forms.terms import indices_in_scope
from eqcheck.symbolic.algebra.inequalities import arithmetic, multiples, regrouping
from eqcheck.symbolic.algebra.inequalities.instances import Instance, Instances, SignFact, leaves, relevant, sign_of
from eqcheck.symbolic.algebra.scalars import rational, solving
from eqcheck.symbolic.algebra.sums import members
from eqcheck.symbolic.tree.nodes import Call, Expr, Fold, Node, Relation, Transpose, call
from eqcheck.symbolic.tree.shapes import is_scalar
from eqcheck.symbolic.tree.walk import free_names

_ROUNDS = 4
_ROUNDS_FOR_EQUATIONS = 2
_MOST_ASSUMPTIONS = 20
_MOST_FACTS = 60
ASSUMED = "an assumption"


def by_arithmetic(ring: Ring, tree: Expr, wanted: int) -> list[Instance] | None:
    """The instances from which z3 shows that the real scalar has a wanted sign, or None.

    Round 0 has only the assumptions, and each later round adds the lemmas that the terms so far trigger. After each
    round z3 tries linear arithmetic, in which every monomial is an unknown. Nonlinear arithmetic is far slower. It is
    tried in round 0 if the scalar is a polynomial, and at the very end with what was known after round 1.
    """
    whole, expanded = written.with_whole_norms(tree), ring.scalar(tree)
    goal = SignFact(ring.scalar(whole), wanted)
    # Lemmas are triggered by how a term is written, so they are offered several spellings.
    spellings = [whole, trees.of_scalar(goal.value), written.with_whole_norms(trees.of_scalar(expanded))]
    present = {atom for part in (tree, *spellings) for atom, _ in leaves(ring.scalar(part))}
    summands = _terms_of_sums(ring, goal.value)  # Reading them brings in what is assumed of their members.
    assumed = _assumptions(ring, tree)
    given = [Instance(ASSUMED, sign_of(ring, relation)) for relation in assumed if is_scalar(relation.left)]
    present |= {atom for fact in given for atom, _ in leaves(fact.conclusion.value)}
    spellings += regrouping.regrouped(ring, [goal.value, *(fact.conclusion.value for fact in given)])
    instances = Instances(ring, [*spellings, *(root for relation in assumed for root in _roots_of(relation))])
    tried: list[Instance] | None = None
    for_last_try = None
    cleared = _without_denominators(ring, goal)
    is_polynomial = all(atom.kind == "symbol" for atom, _ in leaves(goal.value))
    for round_number in range(_ROUNDS + 1):
        if round_number > 0 and not instances.next_round():
            break
        in_summands = {atom for summand in summands for atom, _ in leaves(summand)}
        chosen = relevant(instances.found.values(), present | _under_sums(ring, present) | in_summands)
        if chosen == tried:
            continue
        tried, known = chosen, [*given, *chosen]
        # These say nothing. They only bring the summands' atoms into the background.
        of_summands = (SignFact(summand, masks.ANY) for summand in summands)
        known += _background(ring, [goal, *of_summands, *(fact.conclusion for fact in known)])
        scope = indices_in_scope(ring, goal.value.names)
        in_scope = [fact for fact in known if multiples.is_within(ring, fact, scope)]
        for products in multiples.towards(ring, goal, known):
            if (needed := arithmetic.follows_linearly(ring, goal, [*in_scope, *products])) is not None:
                return needed
        if round_number == 0 and is_polynomial:
            if (needed := arithmetic.follows(ring, cleared, in_scope)) is not None:
                return needed
        elif round_number <= 1:
            for_last_try = in_scope
    return None if for_last_try is None else arithmetic.follows(ring, cleared, for_last_try)


def is_polynomial_consequence(ring: Ring, value: Scalar, wanted: int) -> bool:
    """Whether z3 shows the sign from the known bounds alone, without lemmas."""
    goal = _without_denominators(ring, SignFact(value, wanted))
    scope = indices_in_scope(ring, value.names)
    known = [fact for fact in _background(ring, [goal]) if multiples.is_within(ring, fact, scope)]
    return arithmetic.follows(ring, goal, known) is not None


def _without_denominators(ring: Ring, goal: SignFact) -> SignFact:
    return SignFact(rational.over_positive_denominators(ring, goal.value), goal.mask)


def _terms_of_sums(ring: Ring, value: Scalar) -> list[Scalar]:
    """The general term of each sum or inner product in the value, times the factors beside it."""
    scope = frozenset(indices_in_scope(ring, value.names))
    return [opened[1] for monomial in value.terms if (opened := members.of_monomial(ring, monomial, scope))]


def _under_sums(ring: Ring, atoms: set[Atom]) -> set[Atom]:
    sums = (atom.tree for atom in atoms if atom.kind == "sum" and isinstance(atom.tree, Fold))
    return {atom for fold in sums for atom in ring.atoms_in(fold)}


def _assumptions(ring: Ring, tree: Expr) -> list[Relation]:
    """The first few assumed relations, with those that share a name with the tree ahead of the others."""
    usable = [relation for relation in ring.assumed.copy() if domains.keeps_indices(ring, relation, relation)]
    nearest = sorted(usable, key=lambda relation: free_names(relation).isdisjoint(free_names(tree)))
    return [written.with_whole_norms(relation) for relation in nearest[:_MOST_ASSUMPTIONS]]


def _roots_of(relation: Relation) -> Iterator[Node]:
    """The sides of an assumption and, for an inequality between matrices, itself as the lemmas' triggers spell it."""
    yield from (relation.left, relation.right)
    if not is_scalar(relation.left) and relation.operator in (">", ">="):
        yield Relation(">=", relation.left, relation.right)
    elif not is_scalar(relation.left) and relation.operator in ("<", "<="):
        yield Relation(">=", relation.right, relation.left)


def _background(ring: Ring, known: Sequence[SignFact]) -> list[Instance]:
    """The facts about their atoms that z3 needs beside the lemmas.

    These are |A|² = tr(A' A), the bounds and cases of each modulus, and the ring's own bounds and equations.
    """
    atoms = {atom: None for sign in known for atom in (*sign.value.atoms(), *(leaf for leaf, _ in leaves(sign.value)))}
    signs: list[SignFact] = []
    for atom in atoms:
        if isinstance(atom.tree, Call) and atom.tree.name == "frobenius_norm":
            (arg,) = atom.tree.args
            signs.append(SignFact(of_atom(atom, 2) - ring.scalar(call("trace", Transpose(arg) * arg)), masks.ZERO))
        elif atom.kind == "abs":
            signs += [SignFact(of_atom(atom) + of_atom(atom.inner) * side, masks.NONNEGATIVE) for side in (1, -1)]
    for _ in range(2):  # The bounds on these atoms, and then also those on the other atoms in such bounds.
        bounds = list(dict.fromkeys(bound for atom in atoms for bound in ring.facts.get(atom, ())))
        atoms.update(dict.fromkeys(atom for bound in bounds for atom in bound.value.atoms()))
    signs += [
        SignFact(value, masks.POSITIVE if strict else masks.NONNEGATIVE) for value, strict in bounds[:_MOST_FACTS]
    ]
    signs += [
        SignFact(zero, masks.ZERO)
        for zero in (*ring.equations, *ring.identities)
        if not atoms.keys().isdisjoint(zero.atoms())
    ]
    cases = [
        Instance(ASSUMED, SignFact(of_atom(atom) - signed, masks.ZERO), (SignFact(signed, masks.NONNEGATIVE),))
        for atom in atoms
        if atom.kind == "abs"
        for signed in (of_atom(atom.inner), -of_atom(atom.inner))
    ]
    return [*(Instance(ASSUMED, sign) for sign in signs), *cases]


def by_equations(ring: Ring, tree: Expr) -> list[Instance] | None:
    """The instances of identities under which the scalar is zero, or None. It may be complex."""
    value = rational.normal(ring, ring.scalar(tree))
    instances = Instances(ring, [tree, trees.of_scalar(value)], equations_only=True)
    present, tried = {atom for atom, _ in leaves(value)}, []
    for _ in range(_ROUNDS_FOR_EQUATIONS):
        if not instances.next_round():
            break
        scope = indices_in_scope(ring, value.names)
        chosen = [
            identity
            for identity in relevant(instances.found.values(), present)
            if multiples.is_within(ring, identity, scope)
        ]
        # One at a time first, so that the proof names only what it needs.
        for group in (
            *([identity] for identity in chosen if identity not in tried),
            *([chosen] if len(chosen) > 1 else []),
        ):
            aside = ring.fork()
            for identity in group:
                solving.assume_zero(aside, aside.scalar(trees.of_scalar(identity.conclusion.value)))
            if rational.is_zero(aside, aside.scalar(trees.of_scalar(value))):
                return group
        tried = chosen
    return None

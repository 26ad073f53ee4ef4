"""The lemmas' instances for one problem, in rounds: the terms of one round's instances may trigger the next."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from typing import NamedTuple

from eqcheck.symbolic.algebra.assumptions import comparison, domains
from eqcheck.symbolic.algebra.forms import masks, written
from eqcheck.symbolic.algebra.forms.ring import Ring
from eqcheck.symbolic.algebra.forms.scalar import Atom, Scalar
from eqcheck.symbolic.algebra.forms.terms import indices_in_scope, is_whole
from eqcheck.symbolic.algebra.inequalities import convexity, matching
from eqcheck.symbolic.algebra.inequalities.matching import Values
from eqcheck.symbolic.algebra.lemmas import LEMMAS, Lemma
from eqcheck.symbolic.algebra.lemmas.row import INDEX
from eqcheck.symbolic.algebra.matrices import structure
from eqcheck.symbolic.algebra.scalars import binders, rational, term_signs
from eqcheck.symbolic.algebra.sums import folds
from eqcheck.symbolic.errors import Unsupported
from eqcheck.symbolic.functions import FUNCTIONS
from eqcheck.symbolic.tree import build
from eqcheck.symbolic.tree import nodes as n
from eqcheck.symbolic.tree.kinds import TRAITS
from eqcheck.symbolic.tree.shapes import is_scalar
from eqcheck.symbolic.tree.walk import N, free_names, rewrite

_MOST_MATCHES = 250
_MOST_TERMS = 60
"""Of one instance, multiplied out."""
_COST_OF_A_MATCH = 300


class SignFact(NamedTuple):
    """The value has one of the signs in the mask."""

    value: Scalar
    mask: int


class Instance(NamedTuple):
    """A lemma at particular values, or an assumption: the conclusion holds if all the premises do."""

    name: str
    conclusion: SignFact
    premises: tuple[SignFact, ...] = ()


def sign_of(ring: Ring, relation: n.Relation) -> SignFact:
    """The relation as a sign of one scalar.

    `<` and `<=` are turned round, so that a coefficient's sign tells its side.
    """
    value, mask = ring.scalar(relation.left - relation.right), masks.OF_OPERATOR[relation.operator]
    return SignFact(-value, masks.negated(mask)) if relation.operator in ("<", "<=") else SignFact(value, mask)


def _head(node: n.Node) -> object:
    """What a trigger and a term must share to match."""
    if isinstance(node, n.Entry):
        return n.Entry, isinstance(node.arg, n.Call) and node.arg.name == "eigenvalues"
    return node.name if isinstance(node, n.Call) else type(node)


class Instances:
    """The instances of the lemmas that a problem's terms trigger. `found` grows with each `next_round`.

    `roots` are trees that have a value, and relations between matrices that hold. Their parts are the problem's terms.
    """

    def __init__(self, ring: Ring, roots: Iterable[n.Node], *, equations_only: bool = False) -> None:
        self._ring = ring
        self._equations_only = equations_only or not ring.real
        self._has_traits = False
        self._known: set[n.Node] = set()
        self._terms: dict[object, list[n.Node]] = defaultdict(list)
        self._tried: set[tuple[Lemma, frozenset[tuple[str, n.Expr]]]] = set()
        self.found: dict[tuple[SignFact, tuple[SignFact, ...]], Instance] = {}
        for root in roots:
            self._take_in(root)
        if self._equations_only:
            # Instances are spelled with canonical arguments, and those spellings have a value too.
            for term in (term for listed in self._terms.values() for term in listed):
                if isinstance(term, n.Call) and FUNCTIONS[term.name].takes == "scalars":
                    self._known.add(_tidy(ring, term))
        self._first_terms = {head: self._distinct(listed) for head, listed in self._terms.items()}

    def _distinct(self, listed: list[n.Node]) -> list[n.Node]:
        """The first way in which each value is written."""
        values: dict[object, n.Node] = {}
        for term in listed:
            values.setdefault(self._ring.matrix(term) if isinstance(term, n.Expr) else term, term)
        return list(values.values())

    def _take_in(self, root: n.Node) -> None:
        """Add the root's parts to the terms that can trigger a lemma, and note that they have a value.

        The general term of a finite sum is added too, and the function under a derivative.
        """
        for node in written.parts(root):
            if node not in self._known:
                self._known.add(node)
                is_whole_power = (
                    isinstance(node, n.Pow) and is_scalar(node) and build.whole_number(node.exponent) is not None
                )
                if not is_whole_power:
                    self._terms[_head(node)].append(node)
                if isinstance(node, n.Derivative | n.At) and (function := domains.underived(node)) is not None:
                    self._take_in(function)
                if isinstance(node, n.Fold) and _is_finite_sum(self._ring, node):
                    self._take_in(binders.opened(self._ring, node)[1])

    def next_round(self) -> bool:
        """Match each lemma against the terms so far, and return whether that gave a new instance."""
        before, pool = len(self.found), {head: list(listed) for head, listed in self._terms.items()}
        for lemma in LEMMAS:
            # Pairs of all the terms would soon be too many.
            is_pair = sum(not isinstance(trigger, n.Relation) for trigger in lemma.triggers) > 1
            among = self._first_terms if is_pair else pool
            if all(_head(trigger) in among for trigger in lemma.triggers) and self._wanted(lemma):
                with suppress(Unsupported):
                    for values in self._matches(lemma.triggers, among, {}, ()):
                        self._try(lemma, values)
        self._add_declared_traits(pool.get(n.Apply, []))
        return len(self.found) > before

    def _add_declared_traits(self, values: list[n.Node]) -> None:
        """Add, once, the inequalities for the unknown functions that are declared convex, concave or monotone."""
        if self._equations_only or self._has_traits:
            return
        self._has_traits = True
        with suppress(Unsupported):
            for trait, statement, provided in convexity.consequences(self._ring, self._distinct(values)):
                premises = tuple(sign_of(self._ring, condition) for condition in provided)
                self._add(f"that the function is {trait}", statement, premises, free_names(statement))

    def _wanted(self, lemma: Lemma) -> list[n.Relation]:
        return [statement for statement in lemma.statements if statement.operator == "=" or not self._equations_only]

    def _matches(
        self, triggers: Sequence[n.Node], among: dict[object, list[n.Node]], values: Values, used: tuple[n.Node, ...]
    ) -> Iterator[Values]:
        """Each extension of `values` under which every trigger is a different term that is not yet `used`."""
        if not triggers:
            yield values
            return
        for term in among[_head(triggers[0])]:
            self._ring.deadline.check()
            if term not in used and len(self._tried) < _MOST_MATCHES:
                for extended in matching.matches(self._ring, triggers[0], term, values):
                    yield from self._matches(triggers[1:], among, extended, (*used, term))

    def _try(self, lemma: Lemma, values: Values) -> None:
        """Add the statements of the lemma at these values, unless that was done before or the lemma does not apply."""
        key = (lemma, frozenset(values.items()))
        if key in self._tried or any(symbol.name not in values for symbol in lemma.variables):
            return
        with suppress(Unsupported):
            premises = self._premises(lemma, values)
            if premises is not None:
                self._tried.add(key)
                self._ring.deadline.check(_COST_OF_A_MATCH)
                used = frozenset[str]().union(*map(free_names, values.values()))
                for statement in self._wanted(lemma):
                    self._add(lemma.name, _tidy(self._ring, matching.instantiated(statement, values)), premises, used)

    def _premises(self, lemma: Lemma, values: Values) -> tuple[SignFact, ...] | None:
        """The conditions that are still open, or None if the lemma does not apply.

        They are its provisos and the signs that its variables' kinds ask for. Where only equations are sought, none may
        stay open.
        """
        ring, conditions = self._ring, [matching.instantiated(proviso, values) for proviso in lemma.provided]
        for symbol in lemma.variables:
            value, sign = values[symbol.name], TRAITS[symbol.kind].entries
            if not _is_of_kind(ring, value, symbol) or not (symbol.indices or self._exists(value)):
                return None
            if sign is not None:
                conditions.append(n.Relation(">" if sign == "positive" else ">=", value, n.ZERO))
        truths = [comparison.holds(ring, condition) for condition in conditions]
        open_ones = [condition for condition, truth in zip(conditions, truths, strict=True) if not truth]
        if False in truths or (open_ones and self._equations_only):
            return None
        return tuple(sign_of(ring, condition) for condition in open_ones)

    def _exists(self, tree: n.Expr) -> bool:
        return tree in self._known or domains.is_defined(self._ring, tree, known=self._known)

    def _add(self, name: str, statement: n.Relation, premises: tuple[SignFact, ...], used: frozenset[str]) -> None:
        """Keep the statement as an instance if both its sides have a value.

        `used` has the names in the lemma's values.
        """
        if self._exists(statement.left) and self._exists(statement.right):
            conclusion = sign_of(self._ring, statement)
            self._take_in(statement.left)
            self._take_in(statement.right)
            # What was shown for the members of a range must keep their index, since the range may be empty.
            keeps_indices = indices_in_scope(self._ring, used) <= indices_in_scope(self._ring, conclusion.value.names)
            if conclusion.value and len(conclusion.value.terms) <= _MOST_TERMS and keeps_indices:
                self.found.setdefault((conclusion, premises), Instance(name, conclusion, premises))


def _is_finite_sum(ring: Ring, node: n.Fold) -> bool:
    return (
        node.operator == "sum"
        and is_scalar(node)
        and not binders.is_infinite(node.within)
        and folds.can_open(ring, node)
    )


def _is_of_kind(ring: Ring, value: n.Expr, symbol: n.Symbol) -> bool:
    """Whether the value is known to be as whole, real, symmetric and definite as the lemma's name must be.

    The sign of a scalar is not asked here, since it may stay open as a premise.
    """
    traits = TRAITS[symbol.kind]
    if traits.complex:
        return True
    if traits.whole:
        return is_whole(ring.scalar(value))
    if not ring.real:
        return is_scalar(value) and not symbol.indices and term_signs.is_real(ring, ring.scalar(value))
    if traits.symmetric and rational.normal_matrix(ring, ring.matrix(value - n.Transpose(value))):
        return False
    return traits.definite is None or masks.within(structure.sign_of_tree(ring, value), masks.OF_WORD[traits.definite])


def _tidy(ring: Ring, statement: N) -> N:
    """With canonical arguments for the functions of scalars, so that J_{n + 1 - 1} is known as the problem's J_n."""

    def tidy(node: n.Expr) -> n.Expr:
        if not isinstance(node, n.Call) or FUNCTIONS[node.name].takes != "scalars" or node.name == "abs":
            return node
        if INDEX.name in free_names(node):
            return node
        return n.Call(node.name, tuple(rational.canonical(ring, arg) for arg in node.args))

    return rewrite(statement, tidy)


def leaves(value: Scalar, direction: int = masks.POSITIVE) -> Iterator[tuple[Atom, int]]:
    """The atoms under sums, moduli and exponents, each with the signs of the terms that it stands in."""
    for monomial, coefficient in value.terms.items():
        of_term = masks.times(direction, masks.of_number(coefficient))
        for atom, exponent in monomial:
            if isinstance(exponent, Scalar):
                yield from leaves(exponent, masks.NONZERO)
            if atom.kind == "group":
                yield from leaves(atom.inner, masks.NONZERO)
            elif atom.kind == "abs":
                yield from leaves(Scalar({((atom.inner, 1),): 1}), masks.NONZERO)
            elif atom.kind not in ("number", "e"):
                yield atom, of_term if not isinstance(exponent, Scalar) and exponent > 0 else masks.NONZERO


def relevant(instances: Iterable[Instance], present: set[Atom]) -> list[Instance]:
    """The instances without those that bring in a new atom which no other instance bounds from the other side.

    Such an atom can be made as large or as small as the instance needs, so the instance says nothing of the rest.
    Dropping one may leave another alone, so this is repeated, like the removal of pure literals in a SAT solver.
    """
    new_atoms: dict[Instance, dict[Atom, int]] = {}
    for instance in instances:
        sides = new_atoms[instance] = defaultdict(int)
        value, mask = instance.conclusion
        for atom, side in leaves(value, masks.NONZERO if mask == masks.ZERO else masks.POSITIVE):
            if atom not in present and atom.kind != "symbol":
                sides[atom] |= side
    while True:
        counts = Counter(
            (atom, side)
            for sides in new_atoms.values()
            for atom in sides
            for side in (masks.POSITIVE, masks.NEGATIVE)
            if sides[atom] & side
        )
        kept = {
            instance: sides
            for instance, sides in new_atoms.items()
            if all(_is_opposed(atom, mask, counts) for atom, mask in sides.items())
        }
        if len(kept) == len(new_atoms):
            return list(kept)
        new_atoms = kept


def _is_opposed(atom: Atom, sides: int, counts: Counter[tuple[Atom, int]]) -> bool:
    """Whether another instance has the atom with a sign opposite to one of these. `counts` includes this instance."""
    for side, opposite in ((masks.POSITIVE, masks.NEGATIVE), (masks.NEGATIVE, masks.POSITIVE)):
        by_this_instance = 1 if sides & opposite else 0
        if sides & side and counts[atom, opposite] > by_this_instance:
            return True
    return False

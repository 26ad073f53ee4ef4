"""The guard against wrong closed forms: the claim as it is written, with no rule applied before its values are put in.

The falsifier and the prover see a claim only after closed forms have replaced its integrals, means, limits and optima,
so they would repeat any mistake in those. Here the claim is tried at an inner point, and at each special place.
"""

from __future__ import annotations

from contextlib import suppress
from dataclasses import replace
from itertools import chain
from typing import NamedTuple

from eqcheck.judgement.agreement import disagreement, has_value, inner_points, some_points
from eqcheck.judgement.reduction import Reduction, has_optimum, reduce, search
from eqcheck.judgement.special_values import (
    MOST_PLACES,
    SpecialPlace,
    constant_parts,
    hidden_conditions,
    places_outside,
    special_places,
)
from eqcheck.judgement.substitution import NoValue, PlaceSubstitution
from eqcheck.numeric import evaluation
from eqcheck.numeric.falsifier import Inconclusive, Refutation, Survival
from eqcheck.numeric.falsifier.refute import says_finite
from eqcheck.numeric.precision import ball_precision
from eqcheck.numeric.witness import Witness, describe, told_apart
from eqcheck.symbolic.algebra import Algebra, NeverDefined
from eqcheck.symbolic.deadline import Deadline
from eqcheck.symbolic.distributions import needed_for_density
from eqcheck.symbolic.errors import BadDeclaration, Divergent, Error, Unsupported
from eqcheck.symbolic.integration import Condition
from eqcheck.symbolic.integration.domain import needs_of
from eqcheck.symbolic.integration.monotone import may_jump
from eqcheck.symbolic.integration.positivity import one_signed
from eqcheck.symbolic.integration.ranges import sign_of_infinity
from eqcheck.symbolic.integration.setting import Setting, negation
from eqcheck.symbolic.integration.solution import Infinite, Valueless
from eqcheck.symbolic.latex.printer import latex
from eqcheck.symbolic.problem import ANY_LAW, Assumption, Claim, Givens, Kernel, Variable
from eqcheck.symbolic.tree.analytic import binders_in, is_analytic
from eqcheck.symbolic.tree.build import sub
from eqcheck.symbolic.tree.nodes import (
    INFINITY,
    ZERO,
    Add,
    Apply,
    Expectation,
    Expr,
    Fold,
    Integral,
    Limit,
    Mul,
    Optimum,
    Range,
    Relation,
    Symbol,
)
from eqcheck.symbolic.tree.shapes import is_scalar
from eqcheck.symbolic.tree.walk import depends_on, free_names, fresh, substitute, subtrees

DEEPEST = 2
"""A closed form that is found at one place may have gaps of its own, and two boundaries meet in a corner."""
MOST_CORNERS = 2
"""Of one place. With more, only gaps are followed."""
_BITS = 192


class Objection(NamedTuple):
    """Why a claim that holds with its closed forms is not proved."""

    reason: str
    refutation: Refutation | None = None
    """It fails as written."""
    missing_condition: str = ""
    """A condition on undeclared names that would exclude the counterexample."""
    voids_trials: bool = False
    """The trials count for nothing either: they rest on a closed form that is wrong, or that leaves something out."""


def objection_to(claim: Claim, reduction: Reduction, deadline: Deadline) -> Objection | None:
    """What trying the claim as written has against confirming it, or None. A refutation comes before a mere doubt."""
    if (absent := _absent_side(claim, reduction, deadline)) is not None:
        return absent
    at_places = _at_special_places(claim, claim, reduction, deadline.share(0.7), DEEPEST)
    if at_places is not None and at_places.refutation is not None:
        return at_places
    if says_finite(claim) and reduction.conditions:
        needed = " and ".join(map(str, reduction.conditions))
        return Objection(f"it is known to be finite only if {needed}", voids_trials=True)
    if reason := disagreement(claim, reduction.reduced, None, deadline):
        return Objection(reason, voids_trials=True)
    return at_places


def objection_to_witness(claim: Claim, reduced: Claim, witness: Witness, deadline: Deadline) -> Objection | None:
    """None if a counterexample to the closed forms is one to the claim as written too.

    If a part of the claim has no value at the witness, the search is repeated where all parts have one, and the
    objection may bring that better counterexample.
    """
    if not has_value(claim, witness.point, deadline):
        needs = (need for need in needs_of(claim.left - claim.right) if not need.context)
        narrow = reduced.givens.assuming(*(Assumption(need.relation, need.indices) for need in needs))
        outcome = search(replace(reduced, givens=narrow), deadline)
        if isinstance(outcome, Refutation) and has_value(claim, outcome.witness.point, deadline):
            return Objection("", outcome)
        return Objection("it fails only where a part of it has no value", voids_trials=True)
    reason = disagreement(claim, reduced, witness.point, deadline)
    return Objection(reason, voids_trials=True) if reason else None


def _places_to_try(claim: Claim, reduction: Reduction, setting: Setting, is_deep: bool) -> list[SpecialPlace]:
    """The places where a condition of the closed forms fails, and then the boundaries and zeros of coefficients.

    `is_deep` says that the claim already has the values of another place put in.
    """
    reduced = reduction.reduced
    places: dict[Assumption, SpecialPlace] = {}
    known = Setting(reduced.givens, setting.deadline)
    hidden = hidden_conditions(reduced.left - reduced.right, claim.left - claim.right, known) if reduction.steps else []
    special = list(special_places(binders_in(claim.left, claim.right), claim.givens))
    if is_deep and len(set(special)) > MOST_CORNERS:
        special = []
    if any(not is_scalar(condition.relation.left) for condition in reduction.conditions):
        # Not every singular matrix can be tried. The integral exists at one only if a coefficient is 0 there.
        special = [replace(place, is_gap=True) for place in special]
    conditions = [*reduction.conditions, *hidden]
    if _bounds_a_mass(claim, setting):
        conditions = [replace(each, else_infinite=True) if _is_stated(each, claim) else each for each in conditions]
    for place in (*places_outside(conditions), *special):
        places.setdefault(place.assumption, place)
    return list(places.values())


def _bounds_a_mass(claim: Claim, setting: Setting) -> bool:
    """Whether the claim is an upper bound on one integral, sum or mean of something nonnegative.

    Where that diverges it is +infinity, so the bound is false there and not just meaningless.
    """
    smaller = {"<": claim.left, ">": claim.right}.get(claim.operator[0])
    if not isinstance(smaller, Integral | Fold | Expectation) or binders_in(claim.left, claim.right) != [smaller]:
        return False
    if not is_scalar(smaller) or binders_in(smaller.body):
        return False
    if isinstance(smaller, Integral) and not _runs_upwards(smaller.within, setting):
        return False
    if not isinstance(smaller, Expectation):
        setting = setting.with_variables(Variable(smaller.variable, smaller.within))
    return bool(setting.holds(Relation(">=", smaller.body, ZERO)))


def _runs_upwards(within: Range | None, setting: Setting) -> bool:
    """Whether the lower limit of an integral is known not to exceed the upper."""
    if within is None:
        return False
    ends = (within.lower, within.upper)
    if any(map(sign_of_infinity, ends)):
        return sign_of_infinity(within.lower) < sign_of_infinity(within.upper)
    return bool(setting.holds(Relation("<=", *ends)))


def _is_stated(condition: Condition, claim: Claim) -> bool:
    """Whether it is needed for convergence, and is about declared names alone."""
    guessed = (each.symbol for each in claim.givens.variables if each.guessed)
    return condition.necessary and not depends_on(condition.relation, *guessed)


def _at_special_places(
    written: Claim, claim: Claim, reduction: Reduction, deadline: Deadline, depth: int
) -> Objection | None:
    """The first refutation at a special place, or else the gravest doubt, or None.

    `claim` is `written` with the values of the enclosing places put in, which may hide a 0 / 0. So a witness counts
    only if `written` has a value there. `depth` is how many more places may be put in, one inside the other.
    """
    setting = Setting(claim.givens, deadline)
    places = _places_to_try(claim, reduction, setting, is_deep=depth < DEEPEST)
    doubt = _singular_gap(claim, reduction, deadline)
    for count, place in enumerate(places):
        if count < MOST_PLACES and depth:
            share = deadline.share(min(1, 2 / (len(places) - count)))
            objection = _objection_at(place, written, claim, setting, share, depth)
        else:
            objection = Objection(f"it was not tried where {place}", voids_trials=True) if place.is_gap else None
        if objection is not None and objection.refutation is not None:
            return _with_explanation(objection, place, claim, reduction)
        if not place.is_gap and _has_argmin(claim):
            continue  # Where an optimum is not attained at a single point, a claim about that point says nothing.
        if doubt is None or (objection is not None and objection.voids_trials):
            doubt = objection
    return doubt


def _has_argmin(claim: Claim) -> bool:
    """Whether it has an argmin or an argmax."""
    return any(isinstance(node, Optimum) and node.argument for node in subtrees(claim.left, claim.right))


def _objection_at(
    place: SpecialPlace, written: Claim, claim: Claim, setting: Setting, deadline: Deadline, depth: int
) -> Objection | None:
    """Judge the claim afresh at one place: put its values in, find new closed forms, and run the falsifier.

    None if the claim holds there, or a side has no value, or no declared values are there. If a stage fails or cannot
    tell, the objection is that the place could not be settled. A claim that a side is finite is objected to where that
    side has no value. `written` and `depth` are as in `_at_special_places`.
    """
    try:
        narrow = replace(claim, givens=claim.givens.assuming(place.assumption))
        if setting.holds(place.assumption.relation) is False:
            return None
        substitution = PlaceSubstitution(place, claim.givens, deadline)
        # With no value to put in, the place may be an equation without a solution, so the search is kept short.
        points = some_points(narrow, deadline, persist=bool(substitution.values))
        # Finding no point leaves a gap unsettled, unless it is known to be empty. A family's is tried at one member.
        if (first := next(points, None)) is None:
            if not place.is_gap or place.assumption.family or _is_empty(place.assumption.relation, claim, deadline):
                return _objection_at_one_member(place, written, claim, deadline)
            raise Unsupported("no values were found there")
        if not any(has_value(written, point, deadline) for point in chain([first], points)):
            return _objection_at_one_member(place, written, claim, deadline)
        if place.is_infinite:
            return _infinite_at(place, narrow, deadline)
        pinned = substitution.claim(claim)
        reduction = reduce(pinned, deadline.share(0.5), only_if_needed=True)
        if has_optimum(reduction.reduced):
            reduction = _off_the_boundaries(pinned, deadline.share(0.5)) or reduction
        if failures := reduction.lasting_failures:
            is_infinite = any(isinstance(error, Infinite) for _, error in failures)
            return _absent_side(pinned, reduction, deadline) if is_infinite else None
        outcome = search(reduction.reduced, deadline.share(0.7), briefly=True)
        if isinstance(outcome, Refutation):
            # Putting the values in may have hidden a 0 / 0, where a witness does not count.
            if has_value(written, outcome.witness.point, deadline):
                return Objection("", outcome)
        else:
            # The new closed forms have special places of their own.
            deeper = _at_special_places(written, pinned, reduction, deadline, depth - 1)
            if deeper is not None and deeper.refutation is not None:
                return deeper
            if _is_settled(outcome, reduction.reduced):
                mixed = _objection_at_one_member(place, written, claim, deadline)
                return mixed if mixed is not None and mixed.refutation is not None else deeper
    except (NoValue, NeverDefined):
        return Objection(f"a side has no value where {place}", voids_trials=True) if says_finite(claim) else None
    except BadDeclaration:
        return None
    except Error:
        pass
    return Objection(f"it could not be settled where {place}", voids_trials=place.is_gap)


def _objection_at_one_member(place: SpecialPlace, written: Claim, claim: Claim, deadline: Deadline) -> Objection | None:
    """For a gap in a family, the objection where just one member is in it. None for any other place.

    A closed form that needs every `a_i > 0` says nothing once one `a_i` is 0, even if they cannot all be. No value can
    be put in for a single member, so the claim is evaluated as it stands.
    """
    if not (place.is_gap and place.assumption.family):
        return None
    narrow = replace(claim, givens=_with_one_member(place.assumption, claim))
    unsettled = Objection(f"it could not be settled where {place} for some members only", voids_trials=True)
    with suppress(BadDeclaration):
        points = list(some_points(narrow, deadline))
        if not any(has_value(written, point, deadline) for point in points):
            return None
        outcome = search(narrow, deadline.share(0.7), briefly=True)
        if isinstance(outcome, Refutation):
            return Objection("", outcome) if has_value(written, outcome.witness.point, deadline) else unsettled
        return None if _is_settled(outcome, narrow) else unsettled
    return None


def _with_one_member(assumption: Assumption, claim: Claim) -> Givens:
    """The claim's givens, with a new variable for each index of the assumption, at which that is assumed."""
    taken = {node.name for node in subtrees(claim.left, claim.right) if isinstance(node, Symbol)}
    taken |= {each.symbol.name for given in claim.givens.variables for each in (given, *given.family)}
    chosen: dict[str, Expr] = {}
    variables = list(claim.givens.variables)
    for index in assumption.family:
        symbol = chosen[index.symbol.name] = fresh(index.symbol, taken)
        taken.add(symbol.name)
        variables.append(Variable(symbol, index.within and substitute(index.within, chosen)))
    at_member = Assumption(substitute(assumption.relation, chosen))
    return replace(claim.givens, variables=tuple(variables)).assuming(at_member)


def _off_the_boundaries(claim: Claim, deadline: Deadline) -> Reduction | None:
    """The reduction on the assumption that no parameter is at a special place, or None if an optimum remains even so.

    An optimum may have a closed form only where no parameter is 0. The excluded places become conditions, and so are
    tried as gaps one level deeper.
    """
    places = dict.fromkeys(special_places(binders_in(claim.left, claim.right), claim.givens))
    boundaries = [each.assumption.relation for each in places if not each.assumption.family]
    inside = [Condition(Assumption(negation(each)), of_formula=True) for each in boundaries if is_scalar(each.left)]
    reduction = reduce(replace(claim, givens=claim.givens.assuming(*(each.assumption for each in inside))), deadline)
    return None if has_optimum(reduction.reduced) else reduction._replace(conditions=(*inside, *reduction.conditions))


def _is_empty(place: Relation, claim: Claim, deadline: Deadline) -> bool:
    """For a place where no point was drawn: whether it has none at which the claim has a value, by algebra or trials.

    A place where a matrix is 0 needs no search to draw from, so it is empty.
    """
    outside = negation(place)
    if not is_scalar(outside.left) or _follows_from_sides(outside, claim, deadline):
        return True
    givens = Setting(claim.givens, deadline).without(*(v.symbol.name for v in claim.givens.variables if v.law)).givens
    parts = [gap := sub(outside.left, outside.right)]
    if outside.operator == "!=":
        # Trials see a change of sign, but not a square that touches 0.
        parts = [base for base, _ in Algebra(givens, deadline).factors(gap) if free_names(base)]
    return all(isinstance(search(Claim(outside.operator, part, ZERO, givens), deadline), Survival) for part in parts)


def _follows_from_sides(relation: Relation, claim: Claim, deadline: Deadline) -> bool:
    """Whether it holds wherever the claim's sides have values. Of a matrix, `!=` asks for an inverse."""
    algebra = Algebra(claim.givens, deadline)
    with suppress(Unsupported):
        algebra.assume_defined(*constant_parts(claim.left - claim.right))
        if relation.operator == "!=":
            return algebra.is_invertible(sub(relation.left, relation.right))
        return bool(algebra.holds(relation))
    return False


def _is_settled(outcome: Survival | Inconclusive, claim: Claim) -> bool:
    """Whether a place without a counterexample was tried, or is empty, or leaves a side undefined."""
    if isinstance(outcome, Survival) or outcome.admissible or outcome.empty:
        return True
    # A limit that has no power series may exist all the same.
    return outcome.undefined and not any(isinstance(node, Limit) for node in subtrees(claim.left, claim.right))


def _with_explanation(objection: Objection, place: SpecialPlace, claim: Claim, reduction: Reduction) -> Objection:
    """A refutation at a place, with the condition that would exclude it.

    If the place concerns an undeclared name, that is a `missing_condition`, which keeps the refutation from counting.
    """
    relation = place.assumption.relation
    needed = " and ".join(map(str, reduction.conditions)) if place.is_gap else ""
    if any(each.guessed and depends_on(relation, each.symbol) for each in claim.givens.variables):
        return objection._replace(missing_condition=needed or latex(negation(relation)))
    return (
        objection._replace(reason=f"the closed form needs {needed}") if needed and not objection.reason else objection
    )


def _singular_gap(claim: Claim, reduction: Reduction, deadline: Deadline) -> Objection | None:
    """An objection if the claim has a meaning at singular matrices that were not tried, and does not exclude them.

    A quadratic has a least value even if its matrix is singular, and a singular normal law has means but no density.
    """
    relations = [each.relation for each in reduction.conditions if not each.sharp and has_optimum(claim)]
    means = [
        node for node in subtrees(reduction.reduced.left, reduction.reduced.right) if isinstance(node, Expectation)
    ]
    for mean in (mean for mean in means if any(map(may_jump, subtrees(mean)))):
        laws = (claim.givens.by_name[x.name].law for x in mean.variables)
        relations += [need for law in laws if law and law != ANY_LAW for need in needed_for_density(law)]
    for relation in (relation for relation in relations if not is_scalar(relation.left)):
        if not _follows_from_sides(replace(relation, operator="!="), claim, deadline):
            return Objection(f"it could not be settled where {latex(relation.left)} is singular", voids_trials=True)
    return None


def _absent_side(claim: Claim, reduction: Reduction, deadline: Deadline) -> Objection | None:
    """The objection if a side has no finite value, whatever the parameters.

    It refutes an equation whose other side has one.
    """
    failures = reduction.lasting_failures
    if not failures:
        return None
    part, error = failures[0]
    reduced = reduction.reduced
    if len(failures) == 1 and claim.operator == "=" and _is_beyond_convention(part, error, reduced, deadline):
        word = "undefined" if isinstance(part, Expectation) and not isinstance(error, Infinite) else "infinite"
        if (refutation := _refutation_by_absent_value(reduced, part, word, deadline)) is not None:
            return Objection("the mean does not exist" if word == "undefined" else "", refutation)
    return Objection(f"a side has no value: {error}", voids_trials=True)


def _is_beyond_convention(part: Expr, error: Divergent, claim: Claim, deadline: Deadline) -> bool:
    """Whether nothing could give the part a value: no principal value, summation method, 0 log 0 or hidden function."""
    guessed = [each.symbol for each in claim.givens.variables if each.guessed]
    if isinstance(error, Valueless) or depends_on(part, *guessed) or any(isinstance(n, Apply) for n in subtrees(part)):
        return False
    if not isinstance(part, Integral | Fold):
        return True
    is_definite = part.within is not None and not depends_on(claim.left - claim.right, part.variable)
    kernel = Kernel(part.body, (Variable(part.variable, part.within),), claim.givens)
    return is_definite and depends_on(part.body, part.variable) and one_signed(kernel, Setting(claim.givens, deadline))


def _infinite_at(place: SpecialPlace, claim: Claim, deadline: Deadline) -> Objection | None:
    """The objection at a place where the closed form's integral or limit is infinite.

    That refutes an equation or an upper bound. None for a lower bound on an integral that is a whole side.
    """
    parts = binders_in(claim.left, claim.right)
    is_whole_side = len(parts) == 1 and not isinstance(parts[0], Limit) and parts[0] in (claim.left, claim.right)
    if is_whole_side and claim.operator in ((">", ">=", "!=") if parts[0] == claim.left else ("<", "<=", "!=")):
        return None
    can_refute = is_whole_side or claim.operator == "="
    if can_refute and (refutation := _refutation_by_absent_value(claim, parts[0], "infinite", deadline)):
        return Objection("", refutation)
    return Objection(f"a side is infinite where {place}", voids_trials=True)


def _refutation_by_absent_value(claim: Claim, part: Expr, word: str, deadline: Deadline) -> Refutation | None:
    """A witness at which one side has a value, while the other's term `part` is `word`: infinite or undefined.

    None if the infinity could be matched or cancelled, by the other side or by a second binder.
    """
    on_left = _is_term(part, claim.left)
    other = claim.right if on_left else claim.left
    if not (on_left or _is_term(part, claim.right)) or not is_scalar(other):
        return None
    may_be_infinite_too = (other == INFINITY and not says_finite(claim)) or any(map(is_analytic, subtrees(other)))
    if may_be_infinite_too or len(binders_in(claim.left, claim.right)) > 1:
        return None
    for point in inner_points(claim, deadline):
        # A coefficient that is 0 would make the part 0 after all.
        if any(point.values.get(name) == 0 for name in free_names(part)):
            continue
        with suppress(evaluation.Undefined), ball_precision(_BITS):
            shown = word
            # In a claim such as `part < infinity`, both sides are shown as `word`.
            if other != INFINITY:
                value = evaluation.Evaluator(evaluation.NUMBERS, point, deadline).value(other)
                shown, _ = told_apart(value, value)
            left, right = (word, shown) if on_left else (shown, word)
            return Refutation(Witness(describe(point, claim.givens), left, right, claim, point))
    return None


def _is_term(part: Expr, side: Expr) -> bool:
    """Whether the side is the part, up to added terms and to factors that have no names but the part's own."""
    if isinstance(side, Mul):
        return any(_is_term(part, factor) for factor in side.factors) and free_names(side) <= free_names(part)
    return any(_is_term(part, term) for term in side.terms) if isinstance(side, Add) else side == part

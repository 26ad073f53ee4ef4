"""Whether a counterexample counts against the author: only if an identity is meant, and its names are tied down."""

from __future__ import annotations

import enum
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from eqcheck.documents.context.declared import declared_name
from eqcheck.documents.context.heads import is_evaluation, is_quantity
from eqcheck.documents.context.lookup import formula_of
from eqcheck.documents.context.mentions import INDEX_LETTERS, Mention, Name, mentions, names_in
from eqcheck.documents.context.scenes import Performance
from eqcheck.documents.context.task import Left, Origin, Role, Task
from eqcheck.symbolic.meaning.givens import needs_of
from eqcheck.symbolic.problem import ANY_LAW, Claim
from eqcheck.symbolic.tree.nodes import Apply, Expectation, Expr, Symbol
from eqcheck.symbolic.tree.walk import free_symbols, subtrees
from eqcheck.verdict import Status


class Weight(enum.IntEnum):
    DOUBTFUL = 1
    """Something that the text may mean would explain the failure."""
    SUSPECT = 2
    """It is a fault if there is a sign of a slip: a small repair, or a chain that returns to its earlier value."""
    FIRM = 3


class Finding(NamedTuple):
    weight: Weight
    doubt: str = ""
    loose: tuple[Name, ...] = ()
    """The names that a declaration would tie down."""
    is_equation: bool = False
    """It relates different quantities, and so reads as an equation for one of them."""


def _doubtful(doubt: str, loose: Iterable[Name] = (), is_equation: bool = False) -> Finding:
    return Finding(Weight.DOUBTFUL, doubt, tuple(loose), is_equation)


def listing(names: Sequence[Name]) -> str:
    shown = [str(name).replace("#", "i") for name in names[:4]]
    return " and ".join(filter(None, (", ".join(shown[:-1]), shown[-1])))


def weigh(task: Task, left: Left, performance: Performance) -> Finding:
    """For a verdict of `refuted` or `ill-formed`."""
    if task.caveat:
        return _doubtful(task.caveat)
    if performance.lost:
        return _doubtful(f"not all that the text says about its names could be used ({performance.lost[0]})")
    if guess := next((each for each in performance.scene.chosen if each.origin is Origin.GUESS), None):
        return _doubtful(f"{listing([guess.name])} is not defined, and its usual meaning does not fit", [guess.name])
    witness = performance.verdict.witness
    if performance.verdict.status is Status.ILL_FORMED or witness is None:
        return _weigh_shapes(task, left, performance)
    return _weigh_values(task, left, performance, witness.claim)


def _declared_by_user(task: Task, performance: Performance) -> list[Name]:
    """With the sizes and other names that the user's declarations speak of."""
    own = [each for each in performance.used if each.origin is Origin.USER]
    lines = (*(each.line for each in own), *task.assumptions)
    return [*(each.name for each in own), *(name for line in lines for name in sorted(names_in(formula_of(line))))]


def _is_among(name: Name, names: Sequence[Name]) -> bool:
    return any(other.covers(name) or (name.is_family and name.covers(other)) for other in names)


def _weigh_shapes(task: Task, left: Left, performance: Performance) -> Finding:
    """Shapes are trusted only where they come from the user, or through definitions from what the user declared."""
    verdict = performance.verdict
    declared = _declared_by_user(task, performance)
    stated = {each.name: each for each in performance.used if each.origin is Origin.TEXT}
    diagnostic = verdict.diagnostic
    source = diagnostic.source if diagnostic and diagnostic.source else f"{left.text} {task.right}"
    spans = [note.span for note in diagnostic.notes] if diagnostic and diagnostic.source else []
    texts = [source[slice(*span)] for span in spans] or [source]
    loose: list[Name] = []
    for text in texts:
        for mention in mentions(formula_of(text)):
            defined = next((each for name, each in stated.items() if _means(mention, name)), None)
            if defined is not None and defined.distant:
                return _doubtful(
                    f"{listing([defined.name])} is defined in another section, perhaps in another sense", [defined.name]
                )
            if defined is not None:
                texts += [defined.line] if defined.line not in texts else []
            elif is_quantity(mention) and not any(_means(mention, name) for name in declared):
                loose.append(mention.name)
    if loose := list(dict.fromkeys(loose)):
        return _doubtful(f"the shape of {listing(loose)} is a guess", loose)
    return Finding(Weight.FIRM)


def _means(mention: Mention, name: Name) -> bool:
    is_entry = mention.name.bare == name and all(part in INDEX_LETTERS for part in mention.name.parts)
    return is_entry or any(name.covers(spelling) for spelling in mention.spellings)


def _name(symbol: Symbol) -> Name:
    name = declared_name(symbol.name.replace("#", "z"))
    if name is None:
        return Name(symbol.name)
    return name.as_family(["z"]) if "#" in symbol.name else name


def _side(claim: Claim, side: Expr) -> list[Symbol]:
    """The free names, with the parameters of the laws that it averages over."""
    laws = (
        claim.givens.by_name.get(each.name)
        for node in subtrees(side)
        if isinstance(node, Expectation)
        for each in node.variables
    )
    return [*free_symbols(side), *(needed for variable in laws if variable for needed in needs_of(variable))]


def _weigh_values(task: Task, left: Left, performance: Performance, claim: Claim) -> Finding:
    declared = _declared_by_user(task, performance)
    texts = (left.text, task.right, *(formula_of(each.line) for each in performance.used))
    written = [mention.name for text in texts for mention in mentions(text)]
    sides = [
        dict.fromkeys(
            name for name in map(_name, _side(claim, side)) if name.base not in INDEX_LETTERS or name in declared
        )
        for side in (claim.left, claim.right)
    ]
    names = [name for name in sides[0] | sides[1] if _is_among(name, written) or name.base.endswith(")")]
    loose = [name for name in names if not _is_among(name, declared)]
    one_sided = [name for name in names if (name in sides[0]) != (name in sides[1])]
    stands_alone = task.role is Role.EQUATION and left.source == "written"
    if claim.operator == "approx" and names:
        return _doubtful("the text does not say how close an approximation is meant")
    if unknown := _unknown_in(claim, performance, declared):
        return _doubtful(f"nothing says what {listing(unknown)} is", unknown)
    if strays := [name for name in loose if name in one_sided]:
        doubt = f"{listing(strays)} {'is' if len(strays) == 1 else 'are'} on one side only, and not tied to the rest"
        return _doubtful(doubt, strays, is_equation=stands_alone and not is_evaluation(left.text))
    if derived := [name for name in loose if _is_derived(name, names)]:
        return _doubtful(f"{listing(derived)} may depend on the other names, and is not defined", derived)
    is_worked_out = is_evaluation(left.text) or any(
        each.call and _is_among(each.name, [u.name for u in performance.used]) for each in mentions(left.text)[:1]
    )
    if stands_alone and one_sided and not (is_worked_out and all(name in sides[0] for name in one_sided) and sides[1]):
        is_nested = sides[0] and sides[1] and (sides[0].keys() <= sides[1].keys() or sides[1].keys() <= sides[0].keys())
        doubt = f"{listing(one_sided)} is on one side only, so it may be an equation rather than an identity"
        return Finding(
            Weight.SUSPECT if is_nested or is_worked_out else Weight.DOUBTFUL, doubt, is_equation=not is_worked_out
        )
    if distant := [each.name for each in performance.used if each.distant]:
        return Finding(
            Weight.SUSPECT,
            f"{listing(distant)} is defined in another section, perhaps in another sense",
            tuple(distant),
        )
    if task.restricted:
        return Finding(Weight.SUSPECT, "the words around it speak of a special case")
    if one_sided and left.source != "written" and task.role is not Role.STEP:
        return Finding(
            Weight.SUSPECT, f"its left side may have a new sense, since {listing(one_sided)} is on one side only"
        )
    if loose and len(loose) == len(names):
        return Finding(
            Weight.SUSPECT, f"{listing(loose)} is not declared, and the text may restrict it in words", tuple(loose)
        )
    return Finding(Weight.FIRM)


def _unknown_in(claim: Claim, performance: Performance, declared: Sequence[Name]) -> list[Name]:
    """Functions, densities and random variables of which the text may know more than we do."""
    functions = [Name(node.name) for node in subtrees(claim.left, claim.right) if isinstance(node, Apply)]
    variables = claim.givens.variables
    random = [_name(variable.symbol) for variable in variables if variable.law == ANY_LAW]
    densities = [Name(variable.symbol.name) for variable in variables if variable.symbol.name.endswith(")")]
    return list(dict.fromkeys(name for name in (*functions, *random, *densities) if not _is_among(name, declared)))


def _is_derived(name: Name, names: Sequence[Name]) -> bool:
    r"""As `\bar{y}`, `\hat{\beta}` and `s_{xy}` are, and `n` beside `n_i`."""
    if name.base.startswith((r"\bar", r"\hat", r"\tilde")):
        return True
    letters = {other.letter for other in names if other != name}
    is_total = not name.parts and any(other.base == name.base and other.is_family for other in names)
    return is_total or (bool(name.parts) and all(part.lstrip("\\").lower() in letters - {"n"} for part in name.parts))

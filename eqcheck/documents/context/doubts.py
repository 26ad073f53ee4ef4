"""Whether a counterexample counts against the author: only if an identity is meant, and its names are tied down."""

from __future__ import annotations

import enum
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from eqcheck.documents.context.declared import declared_name
from eqcheck.documents.context.heads import Form, head_of, is_evaluation, is_quantity
from eqcheck.documents.context.lookup import formula_of
from eqcheck.documents.context.mentions import INDEX_LETTERS, Mention, Name, mentions, names_in, plain
from eqcheck.documents.context.scenes import Trial
from eqcheck.documents.context.task import Fact, Left, Origin, Role, Standing, Task
from eqcheck.symbolic.meaning.givens import needs_of
from eqcheck.symbolic.problem import ANY_LAW, Claim
from eqcheck.symbolic.tree.nodes import Apply, Expectation, Expr, Kind, Symbol
from eqcheck.symbolic.tree.walk import free_symbols, subtrees
from eqcheck.verdict import Status

_MOST_LISTED = 4
_FEWEST_CALLS = 3
"""With two, as in `c (a + b) = c (b - a)`, a factor is as likely as a function."""


class Weight(enum.IntEnum):
    NONE = 0
    DOUBTFUL = 1
    """Something that the text may mean would explain the failure."""
    QUESTIONABLE = 2
    """It is a fault if the chain returns to the value that it had before."""
    SUSPECT = 3
    """It is a fault if the chain returns, or if a small edit repairs it."""
    FIRM = 4


class Finding(NamedTuple):
    weight: Weight
    doubt: str = ""
    loose: tuple[Name, ...] = ()
    """The names that a declaration would tie down."""
    is_equation: bool = False
    """It relates different quantities, and so reads as an equation for one of them."""


def _about(weight: Weight, names: Iterable[Name], predicate: str) -> Finding:
    """`predicate` follows "is" or "are"."""
    names = tuple(dict.fromkeys(names))
    shown = [*map(str, names[:_MOST_LISTED]), *["others"] * (len(names) > _MOST_LISTED)]
    subject = f"{', '.join(shown[:-1])} and {shown[-1]} are" if len(shown) > 1 else f"{shown[0]} is"
    return Finding(weight, f"{subject} {predicate}", names)


def weigh(task: Task, left: Left, trial: Trial) -> Finding:
    """For a verdict of `refuted` or `ill-formed`."""
    if task.caveat:
        return Finding(Weight.DOUBTFUL, task.caveat)
    if trial.lost:
        return Finding(Weight.DOUBTFUL, f"not all that is said of its names could be used ({trial.lost[0]})")
    witness = trial.verdict.witness
    if trial.verdict.status is Status.ILL_FORMED or witness is None:
        finding = _weigh_shapes(task, left, trial)
    else:
        finding = _weigh_values(task, left, trial, witness.claim)
    guessed = [each.name for each in trial.scene.chosen if each.origin is Origin.GUESS]
    if guessed and finding.weight > Weight.QUESTIONABLE:
        return _about(Weight.QUESTIONABLE, guessed, "not defined, and had to be given a usual meaning")
    return finding


def _declared_by_user(task: Task, trial: Trial) -> list[Name]:
    """With the sizes and other names that the user's declarations speak of."""
    own = [each for each in trial.used if each.origin is Origin.USER]
    lines = (*(each.line for each in own), *task.assumptions)
    return [*(each.name for each in own), *(name for line in lines for name in sorted(names_in(formula_of(line))))]


def _is_among(name: Name, names: Iterable[Name]) -> bool:
    return any(other.covers(name) or name.covers(other) for other in names)


def _weigh_shapes(task: Task, left: Left, trial: Trial) -> Finding:
    """Shapes are trusted only where they come from the user, or through definitions from what the user declared."""
    declared = _declared_by_user(task, trial)
    stated = [each for each in trial.used if each.origin is Origin.TEXT]
    diagnostic = trial.verdict.diagnostic
    offending = [diagnostic.source[slice(*note.span)] for note in diagnostic.notes] if diagnostic else []
    texts = [text for text in offending if text] or [left.text, task.right]
    loose: list[Name] = []
    is_anchored = False
    for text in texts:  # It grows by the definitions that are met.
        for mention in filter(is_quantity, mentions(formula_of(text))):
            if defined := next((each for each in stated if _means(mention, each.name)), None):
                if defined.distant:
                    return _about(Weight.DOUBTFUL, [defined.name], "defined elsewhere, perhaps in another sense")
                texts += [defined.line] * (defined.line not in texts)
            elif any(_means(mention, name) for name in declared):
                is_anchored = True
            else:
                loose.append(mention.name._replace(arguments=mention.call * mention.is_density))
    if loose:
        return _about(Weight.DOUBTFUL, loose, "of no declared shape")
    return Finding(Weight.FIRM) if is_anchored else Finding(Weight.DOUBTFUL, "none of the shapes in it is declared")


def _means(mention: Mention, name: Name) -> bool:
    is_entry = mention.name.bare == name and all(part in INDEX_LETTERS for part in mention.name.parts)
    spellings = mention.spellings[:1] if mention.is_density else mention.spellings
    return (is_entry and bool(mention.name.parts)) or any(name.covers(spelling) for spelling in spellings)


@dataclass(frozen=True)
class _Names:
    """The free names of a claim whose definitions are unfolded."""

    left: dict[Name, None]
    right: dict[Name, None]
    declared: Sequence[Name]
    bound: frozenset[Name]
    """Those that an equation of the user's ties to others, as `L L^T = B` ties `L`."""

    @property
    def all(self) -> list[Name]:
        return list(self.left | self.right)

    @property
    def loose(self) -> list[Name]:
        return [name for name in self.all if not _is_among(name, self.declared)]

    @property
    def one_sided(self) -> list[Name]:
        return [name for name in self.all if (name in self.left) != (name in self.right) and name not in self.bound]

    @property
    def is_trade(self) -> bool:
        """Each side has a name that the other lacks, or only one side has names."""
        sides = {name in self.left for name in self.one_sided}
        return len(sides) == 2 or (bool(sides) and not (self.left and self.right))


def _name(symbol: Symbol) -> Name:
    name = declared_name(symbol.name.replace("#", "z")) or Name(symbol.name)
    return name.as_family(["z"]) if "#" in symbol.name else name


def _side(claim: Claim, side: Expr, written: Sequence[Name]) -> dict[Name, None]:
    """With the parameters of the laws that it averages over, but without indices and sizes that nobody has named."""
    random = (each.name for node in subtrees(side) if isinstance(node, Expectation) for each in node.variables)
    laws = filter(None, map(claim.givens.by_name.get, random))
    symbols = (*free_symbols(side), *(needed for variable in laws for needed in needs_of(variable)))
    is_index = (symbol.name in INDEX_LETTERS and symbol.kind is not Kind.REAL for symbol in symbols)
    names = ((_name(symbol), symbol) for symbol, skipped in zip(symbols, is_index, strict=True) if not skipped)
    return dict.fromkeys(
        name for name, symbol in names if symbol.kind is not Kind.DIMENSION or _is_among(name, written)
    )


def _names(task: Task, texts: Sequence[str], trial: Trial, claim: Claim) -> _Names:
    texts = (*texts, *(formula_of(each.line) for each in trial.used))
    written = [mention.name for text in texts for mention in mentions(text)]
    bound = frozenset(name for line in task.assumptions if "=" in line for name in names_in(formula_of(line)))
    return _Names(
        _side(claim, claim.left, written), _side(claim, claim.right, written), _declared_by_user(task, trial), bound
    )


def reads_as_condition(task: Task, fact: Fact, trial: Trial) -> bool:
    """Whether a relation that fails for some values restricts them, rather than being a false identity."""
    if trial.verdict.witness is None:
        return True
    names = _names(task, fact.sides, trial, trial.verdict.witness.claim)
    if _is_worked_out(fact.left, trial, names):
        return False
    if fact.standing is Standing.DISPLAYED:
        return bool(names.one_sided)
    # `A A = A` and `A^{-1} = A^T` are what matrices are said to satisfy, unless A has a definition.
    heads = (head for head in map(head_of, fact.sides) if head.form in (Form.NAME, Form.IMPLICIT) and not head.squared)
    return names.is_trade or any(head.name and _is_among(head.name, names.all) for head in heads)


def _weigh_values(task: Task, left: Left, trial: Trial, claim: Claim) -> Finding:
    names = _names(task, (left.text, task.right), trial, claim)
    stands_alone = task.role is Role.EQUATION and left.source == "written"
    if claim.operator == "approx" and names.all:
        return Finding(Weight.DOUBTFUL, "the text does not say how close an approximation is meant")
    if mirrored := [name for name in names.loose if _has_mirror_image(name, names.all)]:
        return _about(Weight.DOUBTFUL, mirrored, "not declared, and may be each other's transpose")
    if labelled := [each.name for line in _stated(trial) for each in mentions(line) if each.power.strip("{}") == "1"]:
        return _about(Weight.DOUBTFUL, labelled, "written with the superscript 1, which may be a label")
    if lone := [
        name for name in _functions(claim.left) ^ _functions(claim.right) if not _is_among(name, names.declared)
    ]:
        return _about(Weight.DOUBTFUL, sorted(lone), "on one side only, and not defined")._replace(loose=())
    if strays := [name for name in names.loose if name in names.one_sided]:
        is_dropped = not stands_alone and all(name in names.left for name in strays)
        finding = _about(
            Weight.QUESTIONABLE if is_dropped else Weight.DOUBTFUL, strays, "on one side only, and not tied to the rest"
        )
        return finding._replace(is_equation=stands_alone and not _works_out(left.text, trial))
    findings = [Finding(Weight.FIRM)]
    if unknown := _unknown_in(claim, names.declared):
        findings.append(_about(Weight.QUESTIONABLE, unknown, "not declared"))
    if applied := _written_as_functions(f"{left.text} = {task.right}", trial):
        findings.append(_about(Weight.DOUBTFUL, applied, "read as a factor, but written like a function"))
    if derived := [name for name in names.loose if _is_derived(name, names.all)]:
        findings.append(_about(Weight.QUESTIONABLE, derived, "not defined, and may depend on the other names"))
    if kin := [name for name in names.one_sided if any(_are_kin(name, other) for other in names.all)]:
        findings.append(_about(Weight.QUESTIONABLE, kin, "on one side only, and may be tied to the rest in words"))
    if names.one_sided:
        findings.append(_weigh_equation(task, left, trial, names) if stands_alone else _weigh_step(task, names))
    if distant := [each.name for each in trial.used if each.distant]:
        findings.append(_about(Weight.SUSPECT, distant, "defined elsewhere, perhaps in another sense"))
    if names.one_sided and not (task.has_own_left and left is task.lefts[0]) and not stands_alone:
        findings.append(
            _about(Weight.SUSPECT, names.one_sided, "on one side only, so its left side may have a new sense")
        )
    if names.loose and names.loose == names.all:
        findings.append(_about(Weight.SUSPECT, names.loose, "not declared, and may be restricted in words"))
    if task.restricted:
        # A formula restated without some of its names is just what a special case looks like.
        weight = Weight.QUESTIONABLE if task.role is Role.REPEAT and names.one_sided else Weight.SUSPECT
        findings.append(Finding(weight, "the words around it speak of a special case"))
    return min(findings, key=lambda finding: finding.weight)


def _works_out(left: str, trial: Trial) -> bool:
    """Whether the left side is a derivative, an integral, a moment, or a value of a function that is defined."""
    known = [each.name for each in trial.used if any(head.call for head in mentions(each.line)[:1])]
    return is_evaluation(left) or any(each.call and each.name in known for each in mentions(left)[:1])


def _is_worked_out(left: str, trial: Trial, names: _Names) -> bool:
    """Whether the right side gives such a value, in the names of the left."""
    return _works_out(left, trial) and bool(names.right) and names.right.keys() <= names.left.keys()


def _weigh_equation(task: Task, left: Left, trial: Trial, names: _Names) -> Finding:
    """An equation that stands alone, and has different names on its two sides."""
    written = names_in(left.text) | names_in(task.right)
    unwritten = {name.bare for name in names.all if name not in written}
    if general := [name for name in names.one_sided if name in written and name in unwritten]:
        # A rule about any \mu, quoted where the laws have \mu_1 and \mu_2.
        return _about(Weight.QUESTIONABLE, general, "on one side only, and may stand for a name with a subscript")
    if _is_worked_out(left.text, trial, names):
        return Finding(Weight.FIRM)
    works_out = _works_out(left.text, trial)
    is_nested = bool(names.left and names.right) and len(names.all) == max(len(names.left), len(names.right))
    weight = Weight.SUSPECT if is_nested or works_out else Weight.DOUBTFUL
    finding = _about(weight, names.one_sided, "on one side only, so it may be an equation to solve")
    return finding._replace(loose=(), is_equation=not works_out)


def _weigh_step(task: Task, names: _Names) -> Finding:
    """A step that trades some names for others, or for a number, may use a relation that only words state."""
    if not names.is_trade:
        return Finding(Weight.FIRM)
    # Some small edit "repairs" any step that ends in one name, or in zero.
    is_bare = head_of(task.right).form is Form.NAME or plain(task.right) == "0"
    weight = Weight.QUESTIONABLE if is_bare else Weight.SUSPECT
    return _about(weight, names.one_sided, "on one side only, and may be tied to the rest in words")._replace(loose=())


def _are_kin(name: Name, other: Name) -> bool:
    r"""One letter in two fonts or cases, for a whole and its parts: `\Lambda` and `\lambda_i`, `A` and `a_{12}`."""
    part = max(name, other, key=lambda each: len(each.parts))
    is_part = part.is_family or len(part.parts) > 1
    return name.letter == other.letter and name.base != other.base and len(name.parts) != len(other.parts) and is_part


def _unknown_in(claim: Claim, declared: Sequence[Name]) -> list[Name]:
    """Functions and random variables of which the text may know more than we do."""
    functions = sorted(_functions(claim.left) | _functions(claim.right))
    random = [_name(variable.symbol) for variable in claim.givens.variables if variable.law == ANY_LAW]
    return [name for name in (*functions, *random) if not _is_among(name, declared)]


def _has_mirror_image(name: Name, names: Sequence[Name]) -> bool:
    r"""As `\Sigma_{12}` has in `\Sigma_{21}`."""
    mirrored = name._replace(parts=name.parts[::-1])
    return mirrored != name and mirrored in names


def _stated(trial: Trial) -> list[str]:
    """The text's definitions that were used."""
    return [each.line for each in trial.used if each.origin is Origin.TEXT]


def _functions(side: Expr) -> set[Name]:
    return {Name(node.name) for node in subtrees(side) if isinstance(node, Apply)}


def _written_as_functions(text: str, trial: Trial) -> list[Name]:
    """Names that the text defines without arguments, and that here always take one, and not always the same."""
    names = [head.name for line in _stated(trial) for head in mentions(line)[:1] if not head.call]
    calls = {name: {each.call for each in mentions(text) if each.name == name} for name in names}
    return [name for name in names if len(calls[name]) >= _FEWEST_CALLS and "" not in calls[name]]


def _is_derived(name: Name, names: Sequence[Name]) -> bool:
    r"""As `\bar{y}`, `\hat{\beta}` and `s_{xy}` are, and `n` beside `n_i`."""
    letters = {other.letter for other in names if other != name} - {"n"}
    is_total = not name.parts and any(other.base == name.base and other.is_family for other in names)
    is_statistic = bool(name.parts) and all(part.lstrip("\\").lower() in letters for part in name.parts)
    return name.is_accented or is_total or is_statistic

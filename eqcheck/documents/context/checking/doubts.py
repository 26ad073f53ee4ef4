"""What speaks against counting a failure as the author's, each doubt with its cost.

A failure whose doubts cost less than `REASONABLE` is refuted. So each doubt that costs that much leaves the author a
way out by itself, and no single word of the prose does.

Each rule is a function that yields its doubts. `_ABOUT_THE_READING` and `_ABOUT_WORDS` list the rules in the order in
which a report shows doubts of equal cost.
"""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import NamedTuple

from eqcheck.documents.context.checking.interpretations import NEAR
from eqcheck.documents.context.checking.lines import Lines
from eqcheck.documents.context.checking.presumptions import changed_variables, confused_derivatives, ignores_dependence
from eqcheck.documents.context.checking.trials import Trial
from eqcheck.documents.context.environment.models import has_unclear_spread
from eqcheck.documents.context.formulas.copies import only_change, printed_tokens
from eqcheck.documents.context.formulas.forms import SCALAR, sort_of
from eqcheck.documents.context.formulas.names import ANY_INDEX, INDEX_LETTERS, Name, declared_name
from eqcheck.documents.context.formulas.parser import term_of
from eqcheck.documents.context.formulas.rewriting import subject_of
from eqcheck.documents.context.formulas.terms import OPERATORS, Form, TextTerm, quantities
from eqcheck.documents.context.task import Footing, Hypothesis, Role, Task
from eqcheck.documents.context.text.cues import Cue
from eqcheck.documents.context.text.statements import INEQUALITIES, PROPORTIONAL
from eqcheck.symbolic.doubts import Code, Doubt
from eqcheck.symbolic.meaning.expansions import REMAINDER_CONSTANT
from eqcheck.symbolic.meaning.givens import needs_of
from eqcheck.symbolic.problem import Claim
from eqcheck.symbolic.tree.nodes import Apply, Expectation, Expr, Kind, Symbol
from eqcheck.symbolic.tree.walk import free_symbols, subtrees
from eqcheck.verdict import Verdict

SLIGHT, REASONABLE, GRAVE = 1, 2, 3
SEVERE = 6
"""Only the smallest edits still make the step suspect, and only if there is hardly another doubt."""
DECISIVE = 9
"""No edit makes the step suspect."""
_MOST_LISTED = 4
_NUMERAL = frozenset({Form.NUMBER, Form.FRACTION, Form.GROUP, Form.PRODUCT, Form.FENCE, Form.LIST, Form.TABLE})
_IN_A_TABLE = re.compile(r"(?:^P)?\(\\omega\)(?:_\{#\})?")
"""What the finite tables add to the name of a random variable, and their own name for its law."""
_FORGETFUL = re.compile("arg|lim")
"""In the head of an operator that gives one result for many different functions."""
_LONG = 12
"""In tokens: a formula so long is seldom repeated with one change on purpose."""


class Weighed(NamedTuple):
    doubt: Doubt
    cost: int


def weighed(code: Code, cost: int, message: str, names: Iterable[Name] = ()) -> Weighed:
    """A doubt with its cost. With names, `message` follows "x is" or "x and y are"."""
    spelled = tuple(dict.fromkeys(_IN_A_TABLE.sub("", str(name)) or "its law" for name in names))
    shown = [*spelled[:_MOST_LISTED], "others"] if len(spelled) > _MOST_LISTED else spelled
    if len(shown) == 1:
        message = f"{shown[0]} is {message}"
    elif shown:
        message = f"{', '.join(shown[:-1])} and {shown[-1]} are {message}"
    return Weighed(Doubt(code, message, spelled), cost)


def total(doubts: Sequence[Weighed]) -> int:
    """The sum, over the kinds of doubt, of the heaviest of each kind."""
    costs: dict[Code, int] = {}
    for doubt, cost in doubts:
        costs[doubt.code] = max(cost, costs.get(doubt.code, 0))
    return sum(costs.values())


@dataclass(frozen=True)
class FreeNames:
    """The names on each side of a failed claim, in order, with definitions unfolded. Sizes and indices do not count."""

    left: dict[Name, None]
    right: dict[Name, None]

    @staticmethod
    def of(claim: Claim) -> FreeNames:
        return FreeNames(_names_in(claim, claim.left), _names_in(claim, claim.right))

    @property
    def all(self) -> list[Name]:
        return list(self.left | self.right)

    @property
    def one_sided(self) -> list[Name]:
        return [name for name in self.all if (name in self.left) != (name in self.right)]

    @property
    def is_trade(self) -> bool:
        """Whether each side has a name that the other lacks, or only one side has names."""
        sides = {name in self.left for name in self.one_sided}
        return len(sides) == 2 or (bool(sides) and not (self.left and self.right))


def _names_in(claim: Claim, side: Expr) -> dict[Name, None]:
    """The side's free symbols and unknown functions, and the parameters of the laws that it averages over."""
    nodes = list(subtrees(side))
    random = (each.name for node in nodes if isinstance(node, Expectation) for each in node.variables)
    parameters = (each for law in filter(None, map(claim.givens.by_name.get, random)) for each in needs_of(law))
    symbols = (each for each in (*free_symbols(side), *parameters) if not _is_auxiliary(each))
    spelled = (*(symbol.name for symbol in symbols), *(node.name for node in nodes if isinstance(node, Apply)))
    return dict.fromkeys(map(_as_name, spelled))


def _is_auxiliary(symbol: Symbol) -> bool:
    """Whether it is a size, an index, or the constant that the reader puts for a remainder such as O(h)."""
    if symbol.name.startswith(REMAINDER_CONSTANT):
        return True
    return symbol.kind is Kind.DIMENSION or (symbol.name in INDEX_LETTERS and symbol.kind is not Kind.REAL)


def _as_name(spelled: str) -> Name:
    """The engines' name of a symbol as a `Name`. The `#` of a family is no LaTeX, so a letter stands in for it.

    A joint table calls the values of y `y[1]`, `y[2]` and so on. To the author they are all y.
    """
    spelled = re.sub(r"(?<=.)\[[\d, ]+\]$", "", spelled)
    name = declared_name(spelled.replace(ANY_INDEX, "z")) or Name(spelled)
    return name.as_family(["z"]) if ANY_INDEX in spelled else name


def doubts_about(task: Task, lines: Lines, trial: Trial, failure: Verdict) -> list[Weighed]:
    """All doubts about one failed trial: the reader's own, and those that only the document can raise."""
    doubts = [Weighed(each, SLIGHT if _is_no_function(task, each) else REASONABLE) for each in trial.verdict.doubts]
    doubts += (doubt for rule in _ABOUT_THE_READING for doubt in rule(task, trial))
    if failure.witness is None:
        return [*doubts, *_about_shapes(task, lines, trial, failure)]
    names = FreeNames.of(failure.witness.claim)
    if trial.interpretation.objective or trial.interpretation.is_model:
        source = trial.interpretation.hypotheses[0]
        doubts.append(weighed(Code.READING, REASONABLE, f"it may not be meant to follow from `{source}` alone"))
        doubts += _about_undeclared(task, [name for name in names.all if not lines.is_declared(name)], names)
    else:
        doubts += _about_names(task, lines, trial, names)
        doubts += (doubt for rule in _ABOUT_WORDS for doubt in rule(task, trial, names))
    spell = trial.query.atoms.spelled_out
    return [Weighed(replace(doubt, message=" ".join(spell(doubt.message).split())), cost) for doubt, cost in doubts]


def _is_no_function(task: Task, doubt: Doubt) -> bool:
    """Whether the reader suspects a function in `a(b + c)`, although the document does not use `a` as one."""
    names = [name for text in doubt.names if (name := declared_name(text))]
    functions = {base for hypothesis in task.rules for base in hypothesis.functions}.union(task.functions)
    return doubt.code is Code.NOTATION and bool(names) and all(name.base not in functions for name in names)


def _lost_line(task: Task, trial: Trial) -> Iterator[Weighed]:
    """A law or a definition of the text was unreadable, and the trial went without it."""
    if trial.lost:
        yield weighed(Code.CONDITION, REASONABLE, f"not all that is said of its names could be used ({trial.lost[0]})")


def _opaque_part(task: Task, trial: Trial) -> Iterator[Weighed]:
    r"""`\mystery{z}` was replaced by an atom, and the step may rest on what it means."""
    for meaning in list(trial.query.atoms.meanings.values())[:1]:
        yield weighed(Code.UNDEFINED, REASONABLE, f"`{' '.join(meaning.text.split())}` was taken for an unknown")


def _inner_part(task: Task, trial: Trial) -> Iterator[Weighed]:
    r"""Of `\int f = \int g`, only `f = g` was tried. Under `\lim` or `\arg\min`, different functions often agree."""
    if not trial.query.is_whole:
        forgets = any(_FORGETFUL.search(term.head) for term in task.sides[0].walk() if term.form is Form.OPTIMUM)
        yield weighed(Code.UNDEFINED, DECISIVE if forgets else REASONABLE, "only the part that changes could be judged")


def _weak_hypothesis(task: Task, trial: Trial) -> Iterator[Weighed]:
    r"""It took `\bar{x}` for a mean, a value from another section, or the `s` of `N(m, s)` for a variance."""
    for hypothesis in trial.interpretation.hypotheses:
        if hypothesis.footing is Footing.USUAL:
            yield weighed(Code.UNDEFINED, REASONABLE, f"`{hypothesis}` is only the usual meaning")
        elif hypothesis.is_distant:
            yield weighed(Code.STANDARD_MEANING, SLIGHT, f"`{hypothesis}` stands elsewhere, perhaps in another sense")
        if has_unclear_spread(hypothesis.sides[1].core) and not task.declarations:
            yield weighed(Code.NOTATION, DECISIVE, f"`{hypothesis}` may give a deviation or a precision")


def _function_taken_for_factor(task: Task, trial: Trial) -> Iterator[Weighed]:
    """After `f(x) = ...`, the `f` of `f (a + b)` was replaced as if it multiplied the bracket."""
    for hypothesis, rule in trial.interpretation.applied:
        if hypothesis.sides[0].form is Form.CALL and any(_is_applied(rule.pattern, side) for side in task.sides):
            yield weighed(Code.NOTATION, GRAVE, f"`{rule.pattern.text.strip()}` may be applied to the bracket after it")


def _is_applied(name: TextTerm, side: TextTerm) -> bool:
    pairs = (pair for term in side.walk() if term.form is Form.PRODUCT for pair in pairwise(term.parts))
    return any(first.key == name.key and second.form is Form.GROUP for first, second in pairs)


def _reading_lost_by_substitution(task: Task, trial: Trial) -> Iterator[Weighed]:
    r"""A value was put for the `x` that `[x^2]_0^1` may bind, or for the `c` of `\sin c a`, where it ends the sine."""
    terms = (*task.sides, *(each.value for _, each in trial.interpretation.applied))
    for _, rule in trial.interpretation.applied:
        if part := next((part for term in terms for part in term.walk() if _hangs_on(rule.pattern, part)), None):
            message = f"`{' '.join(part.text.split())}` may read otherwise with a value for {rule.pattern.text.strip()}"
            yield weighed(Code.NOTATION, DECISIVE, message)


def _hangs_on(name: TextTerm, term: TextTerm) -> bool:
    """Whether the term is an evaluation between limits that does not name its variable, or a function of a product."""
    if term.form is not Form.UNKNOWN or len(term.parts) != 1 or name.form is not Form.NAME:
        return False
    if term.head.endswith("?"):
        return term.parts[0].parts[0].key == name.key
    return term.head.startswith("_") and "^" in term.head and "=" not in term.head and name.key in term.keys


def _change_of_variables(task: Task, trial: Trial) -> Iterator[Weighed]:
    """After `u = 2 x`, a derivative or an integral by `u` took `x` for a constant."""
    for hypothesis in changed_variables(task, trial.interpretation):
        yield weighed(Code.READING, REASONABLE, f"`{hypothesis}` may be a change of variables")


def _total_taken_for_partial(task: Task, trial: Trial) -> Iterator[Weighed]:
    r"""In `dL/dt = \partial L / \partial t + ...`, the two derivatives were read alike."""
    for variable in confused_derivatives(task):
        yield weighed(Code.NOTATION, DECISIVE, f"the total derivative by {variable} was taken for the partial one")


def _delta_as_mask(task: Task, trial: Trial) -> Iterator[Weighed]:
    r"""In `\delta_{ij} A B`, where `i` and `j` index nothing else, the delta may pick out a diagonal."""
    if mask := next((name for side in task.sides for name in side.names if _is_mask(name, task)), None):
        yield weighed(Code.NOTATION, DECISIVE, f"`{mask}` may be a mask for the entries of a matrix")


def _is_mask(name: Name, task: Task) -> bool:
    others = {part for side in task.sides for other in side.names - {name} for part in (other.base, *other.parts)}
    return name.base == r"\delta" and len(name.parts) == 2 and set(name.parts) <= set(INDEX_LETTERS) - others


def _superscript_as_label(task: Task, trial: Trial) -> Iterator[Weighed]:
    """Nobody writes `x^1` for a power, or `x^{t+1} = ...` after `x = ...`. So no superscript is surely one."""
    written = (*task.sides, *(side for each in trial.interpretation.hypotheses for side in each.sides))
    first_powers = (term for side in written for term in side.walk() if _is_first_power(term))
    if label := task.sides[0] if _is_iterate(task.sides[0], trial) else next(first_powers, None):
        yield weighed(Code.NOTATION, DECISIVE, f"`{label.text.strip()}` shows that superscripts may be labels")


def _is_first_power(term: TextTerm) -> bool:
    return term.head == "^" and term.parts[0].form is Form.NAME and term.parts[1].key == "1" and bool(term.free)


def _is_iterate(left: TextTerm, trial: Trial) -> bool:
    replaced = {rule.pattern.key for _, rule in trial.interpretation.applied}
    is_power = left.head == "^" and left.parts[0].key in replaced
    return is_power and left.parts[1].core.form is Form.SUM and bool(left.parts[1].free)


def _new_model(task: Task, trial: Trial) -> Iterator[Weighed]:
    r"""`y \sim N(0, 1)` may be posited, and not derived from the laws before it."""
    if task.role is Role.LAW:
        yield weighed(Code.READING, REASONABLE, "it may state a new model")


def _assumed_independence(task: Task, trial: Trial) -> Iterator[Weighed]:
    r"""`x \sim ...` and `y \sim ...` do not say how `x` and `y` vary together."""
    if ignores_dependence(task, trial.interpretation):
        yield weighed(Code.UNDEFINED, DECISIVE, "the words speak of a dependence that the laws do not give")
    elif len(trial.interpretation.laws) > 1 and not task.declarations:
        yield weighed(Code.UNDEFINED, REASONABLE, "variables with laws of their own were taken as independent")


def _guessed_variables(task: Task, trial: Trial) -> Iterator[Weighed]:
    r"""`p(a, b | c) \propto ...` has no `over`."""
    if len(task.over) > 1:
        yield weighed(Code.RANGE, SLIGHT, "the text does not say which names are the variables")


def _in_a_sentence(task: Task, trial: Trial) -> Iterator[Weighed]:
    """As in "one might think that $(a + b)^2 = a^2 + b^2$"."""
    if task.is_inline:
        yield weighed(Code.NOTATION, REASONABLE, "it stands in a sentence, which may call it false or a condition")


_ABOUT_THE_READING = (
    _lost_line,
    _opaque_part,
    _inner_part,
    _weak_hypothesis,
    _function_taken_for_factor,
    _reading_lost_by_substitution,
    _change_of_variables,
    _total_taken_for_partial,
    _delta_as_mask,
    _superscript_as_label,
    _new_model,
    _assumed_independence,
    _guessed_variables,
    _in_a_sentence,
)


def _about_shapes(task: Task, lines: Lines, trial: Trial, failure: Verdict) -> Iterator[Weighed]:
    """Doubts about shapes that do not agree. These are trusted only where they all come from the user.

    A hypothesis from afar, or an earlier value of the step's left side, may use the same letters for other shapes.
    """
    for hypothesis in trial.interpretation.hypotheses:
        if not hypothesis.is_near or hypothesis is replaced_by(task, trial):
            yield weighed(Code.READING, SEVERE, f"`{hypothesis}` may have its names in another sense")
    notes = failure.diagnostic.notes if failure.diagnostic else ()
    # The notes point at the parts whose shapes clash.
    parts = [term_of(trial.query.text[slice(*note.span)]) for note in notes] or list(trial.query.sides)
    names = sorted({name for part in parts for name in part.free if name.base not in INDEX_LETTERS})
    if undeclared := [name for name in names if not lines.is_declared(name) and not _is_built_in(name)]:
        yield weighed(Code.UNDEFINED, REASONABLE, "of no declared shape", undeclared)
    elif not any(map(lines.is_declared, names)):
        yield weighed(Code.UNDEFINED, REASONABLE, "none of the shapes in it is declared")
    elif labels := [name for name in names if name.is_bold and name.parts and not lines.is_declared_exactly(name)]:
        yield weighed(Code.UNDEFINED, REASONABLE, "read as an entry, and may be a name of its own", labels)


def _is_built_in(name: Name) -> bool:
    return name.base in ("d", r"\Gamma", r"\mathcal{N}")


def _about_names(task: Task, lines: Lines, trial: Trial, names: FreeNames) -> Iterator[Weighed]:
    """Doubts that the counterexample gave its names values that the author has ruled out in words."""
    undeclared = [name for name in names.all if not lines.is_declared(name)]
    # Anything else, such as `a x = b`, may be an equation that ties its names together.
    is_claim = task.role is not Role.EQUATION or works_out(task.sides[0]) or task.relation == PROPORTIONAL
    has_one_stranger = len(undeclared) == 1 and undeclared[0] in task.strangers
    if is_claim and has_one_stranger and len(names.one_sided) <= NEAR < len(names.all):
        return  # Among declared names, one that nothing introduces is a misprint.
    yield from _about_undeclared(task, undeclared, names)
    # The names that a declared equation or an assumed constraint ties to others.
    tied = {name.unindexed for line in lines.equations for name in term_of(line).free}
    tied |= {name.unindexed for _, *sides in trial.interpretation.assumed for side in sides for name in side.free}
    if tied and not is_claim and quantities(task.sides[0].free) != quantities(task.sides[1].free):
        yield weighed(Code.DEPENDENCE, REASONABLE, "it may be a further condition on its names")
    if one_sided := [name for name in names.one_sided if name.unindexed not in tied]:
        # The doubt costs nothing only for a claim whose one-sided names are declared, and may simply cancel.
        is_open = any(name in undeclared or _has_members(name, names) for name in one_sided)
        cost = REASONABLE if is_open or not is_claim else 0
        if names.is_trade:
            cost += SLIGHT if is_open else REASONABLE
        yield weighed(Code.DEPENDENCE, cost, "on one side only, and may be tied to the rest in words", one_sided)


def _has_members(name: Name, names: FreeNames) -> bool:
    """Whether it is the `n` beside some `n_i`, which may be their sum or their vector."""
    return any(other != name and other.bare == name for other in names.all)


def _about_undeclared(task: Task, undeclared: Sequence[Name], names: FreeNames) -> Iterator[Weighed]:
    """The doubt that words restrict the undeclared names.

    It is slight if each is a scalar that the prose describes, or that stands on both sides among mostly declared names.
    Words seldom restrict those, but often a matrix, a function, or the names of an inequality. An equation whose left
    side calls an undeclared function, as `f(x + y) = f(x) f(y)` does, also gets a decisive doubt.
    """
    forms = dict(task.forms)
    described = {each.name.unindexed for each in task.descriptions}
    is_mostly_declared = 2 * len(undeclared) <= len(names.all)
    functions = {term.name for side in task.sides for term in side.walk() if term.form is Form.CALL}
    functions |= {Name(base) for base in task.functions}

    def is_plain(name: Name) -> bool:
        is_known = (name in described and not name.parts) or (is_mostly_declared and name not in names.one_sided)
        is_scalar = forms.get(sort_of(name), SCALAR) == SCALAR and name not in functions
        return is_known and is_scalar and task.relation not in INEQUALITIES

    if task.role is Role.EQUATION and task.sides[0].core.form is Form.CALL and task.sides[0].core.name in undeclared:
        yield weighed(Code.UNDEFINED, DECISIVE, "it may state a property of a function that is not defined")
    if unknown := [name for name in undeclared if not is_plain(name)]:
        yield weighed(Code.UNDEFINED, REASONABLE, "not declared, and may be restricted in words", unknown)
    elif undeclared:
        yield weighed(Code.UNDEFINED, SLIGHT, "not declared", undeclared)


def works_out(left: TextTerm) -> bool:
    """Whether it asks for a value: of a derivative, an integral, a limit, a moment or a function."""
    return not left.forms.isdisjoint(OPERATORS - {Form.FOLD}) or left.core.form is Form.CALL


def replaced_by(task: Task, trial: Trial) -> Hypothesis | None:
    """For a step `x = ...`, the earlier equation whose value of `x` the trial compared it with."""
    subject = subject_of(task.sides[0]) if task.role in (Role.VALUE, Role.DEFINITION) else None
    applied = trial.interpretation.applied
    return next((each for each, rule in applied if subject and subject.term.key in rule.pattern.keys), None)


def _is_variant(task: Task, earlier: Hypothesis, names: FreeNames) -> bool:
    """Whether the new value looks like that of another case: `x^4` after `x^2`, or a number after anything."""
    old, new = earlier.sides[1], task.sides[1]
    if task.is_conclusion:
        return False
    if (_is_numeral(old) and not old.free) or (_is_numeral(new) and names.all):
        return True
    if Cue.CONCLUDES in task.cues and Cue.RESTRICTS not in task.cues:
        return False
    return only_change(old.text, new.text) is not None and not is_miscopied(task, earlier)


def _is_numeral(term: TextTerm) -> bool:
    """Whether nothing is left to work out, in it or in any of its entries."""
    return all(part.form in _NUMERAL or part.head == "T" or len(part.signs) == 1 for part in term.walk())


def is_miscopied(task: Task, earlier: Hypothesis) -> bool:
    """Whether a long formula is given again, with another sign, number or transpose at one place."""
    change = earlier.footing < Footing.USUAL and only_change(earlier.right, task.right)
    if not change or len(printed_tokens(task.right)) < _LONG or task.cues & (Cue.INTRODUCES | Cue.RESTRICTS):
        return False
    return earlier.sides[0].key == task.sides[0].key and earlier.sides[1].names == task.sides[1].names


def _new_value(task: Task, trial: Trial, names: FreeNames) -> Iterator[Weighed]:
    """`f(x) = x^4` after `f(x) = x^2` may be a new definition; and an equation after "if", another case."""
    if (earlier := replaced_by(task, trial)) is not None:
        cost = _cost_of_a_new_value(task, earlier, names)
        yield weighed(Code.READING, cost, f"it may replace `{earlier}` and not follow from it")
    elif task.role is Role.EQUATION and Cue.RESTRICTS in task.cues:
        for used, _ in trial.interpretation.applied:
            if used.sides[0].key == task.sides[0].key:
                yield weighed(Code.READING, SEVERE, f"it may be another case than `{used}`")


def _cost_of_a_new_value(task: Task, earlier: Hypothesis, names: FreeNames) -> int:
    if _is_variant(task, earlier, names):
        return SEVERE
    if is_miscopied(task, earlier):
        return REASONABLE
    is_announced = Cue.INTRODUCES in task.cues or earlier.is_distant
    return SLIGHT + GRAVE if is_announced else SLIGHT


def _called_a_condition(task: Task, trial: Trial, names: FreeNames) -> Iterator[Weighed]:
    """After "solve" or "such that", a relation need not hold for all values."""
    if Cue.DEMANDS in task.cues and task.role is not Role.STEP and names.all:
        yield weighed(Code.RANGE, REASONABLE if task.is_inline else SLIGHT, "the words before it speak of a condition")


def _called_a_special_case(task: Task, trial: Trial, names: FreeNames) -> Iterator[Weighed]:
    """After "for small $x$" or "neglecting". An expansion that ends in `O(x^2)` says for itself what it neglects."""
    has_remainder = any(term.is_remainder for term in task.sides[1].walk())
    if task.cues & (Cue.RESTRICTS | Cue.DISPUTES) and names.all and not has_remainder:
        cost = REASONABLE if task.relation in INEQUALITIES else SLIGHT
        yield weighed(Code.RANDOMNESS, cost, "the words around it speak of a special case")


_ABOUT_WORDS = (_new_value, _called_a_condition, _called_a_special_case)

"""A task's setting: the declarations, descriptions, forms and hypotheses that its step may need."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

from eqcheck.documents.context.environment.assertions import constraints_in, rules_in
from eqcheck.documents.context.environment.background import with_background
from eqcheck.documents.context.environment.declared import UserDeclaration
from eqcheck.documents.context.environment.environment import Environment
from eqcheck.documents.context.environment.hypotheses import Viewpoint, variables_of_law
from eqcheck.documents.context.environment.second_moments import stand_in_law
from eqcheck.documents.context.formulas.forms import MATRIX, SCALAR, VECTOR, Sort, sort_of
from eqcheck.documents.context.formulas.lookup import formula_of, may_mean
from eqcheck.documents.context.formulas.names import ANY_RANGE, INDEX_LETTERS, Name, declared_name
from eqcheck.documents.context.formulas.parser import term_of
from eqcheck.documents.context.formulas.rewriting import applies, subject_of
from eqcheck.documents.context.formulas.terms import Form, TextTerm, folds_with_limits, index_ranges, quantities
from eqcheck.documents.context.task import DeclarationLine, Footing, Hypothesis, Objective, Role, Task
from eqcheck.documents.context.text.cues import last_sentence, speaks_of_dependence
from eqcheck.documents.context.text.statements import DISTRIBUTED, INEQUALITIES, PROPORTIONAL, DisplayedStatement
from eqcheck.symbolic.declarations import declare

_MATRICES = re.compile(r"\bmatri(?:x|ces)\b")
_NEAREST_VALUES, _MOST_INDIRECT_CONSTRAINTS = 4, 2
"""The names in the values of so many rules may bring in so many further constraints."""


def in_setting(environment: Environment, statement: DisplayedStatement, step: int, task: Task) -> Task:
    """The task with all that the user and the text say of its names, and of the names that those lead to."""
    is_claim = task.role not in (Role.DEFINITION, Role.CONDITION)
    if not (is_claim or environment.declared.declarations):
        return task  # A definition or a condition is checked only under the user's declarations.
    passage, view = statement.passage, environment.hypotheses.at(statement)
    beside = (task.before, task.after, *(variable for choice in task.over for variable in choice))
    terms = [*task.sides, *(term_of(text, task.functions) for text in beside if text)]
    hypotheses = _hypotheses(environment, view, step, task, terms, is_claim)
    premises = tuple(_premises(statement))

    terms += hypotheses.terms
    declarations = environment.declared.about([*(term.text for term in terms), *premises], passage)
    terms += [term_of(formula_of(each.line)) for each in declarations if each.form != "kind"]
    names = frozenset[Name]().union(*(term.names for term in terms))
    given_by_user = [each.name for each in declarations if each.form != "kind"]
    may_derive_density = is_claim and not declarations and not hypotheses.restates_a_density
    return replace(
        task,
        declarations=tuple(DeclarationLine(each.name, each.line, each.form) for each in declarations),
        descriptions=tuple(filter(None, (environment.descriptions.of(name, passage) for name in sorted(names)))),
        forms=tuple((environment.beliefs.about(terms, statement) | _declared_forms(declarations)).items()),
        premises=premises,
        rules=_not_overridden(hypotheses.rules, declarations),
        constraints=tuple(hypotheses.constraints),
        laws=tuple(law for law in hypotheses.laws if not _is_about(law, given_by_user)),
        bounds=tuple(hypotheses.bounds),
        objectives=tuple(hypotheses.objectives),
        densities=_densities(view, task) if may_derive_density else (),
        background=() if declarations else tuple(with_background(task.sides, environment.densities)),
        strangers=_strangers(environment, task),
        cues=statement.cues,
        is_inline=passage.is_inline,
        is_repeat=hypotheses.is_repeat,
        is_conclusion=environment.hypotheses.is_conclusion(statement),
        speaks_of_matrices=bool(_MATRICES.search(passage.before)),
        speaks_of_dependence=bool(hypotheses.laws) and _speaks_of_dependence(view, hypotheses.laws),
    )


class _StepHypotheses(NamedTuple):
    """What the text offers one step, before the user's declarations override any of it. `Task` explains the fields."""

    rules: list[Hypothesis]
    constraints: list[Hypothesis]
    laws: list[Hypothesis]
    bounds: list[Hypothesis]
    objectives: list[Objective]
    is_repeat: bool
    restates_a_density: bool

    @property
    def terms(self) -> list[TextTerm]:
        relations = (*self.rules, *self.constraints, *self.laws, *self.bounds)
        functions = (objective.function.sides[1] for objective in self.objectives)
        return [*(side for relation in relations for side in relation.sides), *functions]


def _hypotheses(
    environment: Environment, view: Viewpoint, step: int, task: Task, terms: Sequence[TextTerm], is_claim: bool
) -> _StepHypotheses:
    """What the text offers the step for these terms. Only a claim gets laws and constraints.

    Laws and objectives are gathered first, since rules are needed for their names too. Constraints come last, and bring
    in the rules for any new names.
    """
    laws = _laws(environment, view, task) if is_claim else []
    objectives = view.objectives(task.sides[0]) if task.role is Role.VALUE else []
    declarations = environment.declared.about([term.text for term in terms], view.statement.passage)
    behind = [term_of(formula_of(each.line)) for each in declarations]
    behind += [each.sides[1] for each in (*laws, *(objective.function for objective in objectives))]
    rules = _rules(environment, view, step, task, [*terms, *behind, *_first_member(task)])
    if restates_a_density := _restates_a_density(task, rules):
        laws = []  # It is held against its earlier formula, and not derived from the model.
    if task.role is Role.DENSITY:
        # A density's own variables must stay free.
        variables = list(map(declared_name, task.over[0]))
        rules = [rule for rule in rules if not _is_about(rule, variables)]

    names = frozenset[Name]().union(*(term.free for term in (*terms, *(rule.sides[1] for rule in rules))))
    constraints = _constraints(view, task, rules) if is_claim and task.role is not Role.DENSITY else []
    if with_new_names := [side for each in constraints for side in each.sides if not side.free <= names]:
        rules = list(dict.fromkeys((*rules, *_rules(environment, view, step, task, with_new_names))))
    if is_claim and not laws and (stand_in := stand_in_law(task.sides, (*rules, *constraints))):
        laws = [stand_in]

    # To have been said before is no evidence.
    repeats = [each for each in (*rules, *constraints) if task.role is not Role.STEP and _repeats(each, task)]
    return _StepHypotheses(
        rules=[rule for rule in rules if rule not in repeats],
        constraints=[constraint for constraint in constraints if constraint not in repeats],
        laws=laws,
        bounds=view.bounds_on(task.sides[0], task.relation) if task.relation in (r"\le", r"\ge") else [],
        objectives=objectives,
        is_repeat=any(each.footing is not Footing.UNSURE for each in repeats),
        restates_a_density=restates_a_density,
    )


def _not_overridden(rules: Sequence[Hypothesis], declarations: Sequence[UserDeclaration]) -> tuple[Hypothesis, ...]:
    r"""The rules but those for names that the user defines.

    A usual meaning also gives way to a law, and to a kind for a name with several subscripts, such as `\Sigma_{21}`.
    """
    defined = [each.name for each in declarations if each.form == "definition"]
    claimed = [each.name for each in declarations if each.name and (each.form != "kind" or len(each.name.parts) > 1)]
    return tuple(rule for rule in rules if not _is_about(rule, claimed if rule.footing is Footing.USUAL else defined))


def _declared_forms(declarations: Sequence[UserDeclaration]) -> dict[Sort, int]:
    """The form of each name that the user gives a kind, by the number of its sizes."""
    forms = {}
    for declaration in declarations:
        if declaration.name and declaration.form == "kind":
            entry = next(iter(declare(declaration.line).named.values()), None)
            if entry and entry.typed and not declaration.name.is_identity:
                forms[sort_of(declaration.name)] = (SCALAR, VECTOR, MATRIX)[len(entry.typed.sizes)]
    return forms


def _is_about(hypothesis: Hypothesis, names: Sequence[Name | None]) -> bool:
    """Whether it gives a value or a law to one of these names, or to a member of one."""
    subject = subject_of(term_of(formula_of(hypothesis.left)))
    if subject is None or subject.term.name is None:
        return False
    return any(name and name.covers(subject.term.name) and not name.arguments for name in names)


def _premises(statement: DisplayedStatement) -> Iterator[str]:
    r"""The statement's clauses that can serve as declarations: `x > 0`, `x \in \mathbb{R}^n`, `p \in (0, 1)`."""
    for premise in statement.premises:
        if premise.first_sign in INEQUALITIES and not premise.is_premise:
            yield from (premise.relation(step) for step in range(len(premise.signs)))
        elif premise.first_sign == r"\in" and re.search(r"mathbb|[(\[]", premise.members[1].text.string):
            yield premise.relation()


def _rules(
    environment: Environment, view: Viewpoint, step: int, task: Task, terms: Sequence[TextTerm]
) -> list[Hypothesis]:
    """The equations for the terms: from the step's premises, its chain so far, the text, and the usual meanings."""
    statement = view.statement
    local = [assertion for premise in statement.premises for assertion in rules_in(premise)]
    local += [each for each in rules_in(statement, step) if subject_of(each.left.term) and each.sign == "="]
    posited = (assertion.hypothesis(Footing.POSITED) for assertion in local)
    rules = [rule for rule in posited if _applies(rule, terms)]
    terms = [*terms, *(rule.sides[1] for rule in rules)]
    rules += view.rules(terms, task.relation == PROPORTIONAL)
    usual = _usual_meanings(environment, [*terms, *(rule.sides[1] for rule in rules)])
    rules += [meaning for meaning in usual if not any(_is_own_version(rule, meaning) for rule in rules)]
    return [_unless_outlived(rule, task) for rule in rules]


def _usual_meanings(environment: Environment, terms: Sequence[TextTerm]) -> list[Hypothesis]:
    r"""The conventions for the terms, and for their values in turn: that of `s^2` brings in that of `\bar{x}`.

    One that only renames, as `x = \mathbf{x}` does, counts only if the terms have the other name too.
    """
    terms = list(terms)
    names = frozenset[Name]().union(*(term.names for term in terms))
    bases = sorted({name.base for name in names})
    meanings = []
    for base in bases:  # It grows by the names in the usual meanings.
        for usual in environment.conventions.get(base, ()):
            value = usual.sides[1]
            if (len(value.names) > 1 or value.names <= names) and _applies(usual, terms):
                meanings.append(usual)
                terms.append(value)
                bases += sorted(value.bases.difference(bases))
    return meanings


def _is_own_version(rule: Hypothesis, usual: Hypothesis) -> bool:
    r"""Whether the text defines the name by a sum over the same sample, as with weights in `\bar{x}`."""
    (name, value), (usual_name, usual_value) = rule.sides, usual.sides
    sample = {each.base for each in usual_value.free if each.is_family}
    is_over_it = bool(sample) and sample <= {each.base for each in value.free if each.is_family}
    return rule.footing < Footing.USUAL and name.key == usual_name.key and is_over_it


def _unless_outlived(rule: Hypothesis, task: Task) -> Hypothesis:
    """The rule, made unsure if it is a `t = 0` from some way back and the step's result still has `t` in it."""
    name, value = rule.sides
    is_kept = name.key in task.sides[1].keys and name.key != task.sides[1].key
    return rule._replace(footing=Footing.UNSURE) if is_kept and not value.free and not rule.is_near else rule


def _applies(hypothesis: Hypothesis, terms: Sequence[TextTerm]) -> bool:
    sides = hypothesis.sides
    return any(applies(*sides, term) for term in terms)


def _repeats(hypothesis: Hypothesis, task: Task) -> bool:
    """Whether it has the same two sides as the step, and both are equations or both inequalities."""
    is_alike = (hypothesis.sign in INEQUALITIES) == (task.relation in INEQUALITIES)
    return is_alike and {side.key for side in hypothesis.sides} == {side.key for side in task.sides}


def _constraints(view: Viewpoint, task: Task, rules: Sequence[Hypothesis]) -> list[Hypothesis]:
    """The relations between the step's names: from its premises, from the text, and from the limits of its sums."""
    statement = view.statement
    posited = (each.hypothesis(Footing.POSITED) for premise in statement.premises for each in constraints_in(premise))
    constraints = [each for each in posited if str(each) not in _premises(statement)]
    names = task.sides[0].free | task.sides[1].free
    with_bounds = task.relation in INEQUALITIES
    constraints += [*view.constraints(names, with_bounds), *_implied_by_sums(task)]
    in_values = frozenset[Name]().union(*(rule.sides[1].free for rule in rules[:_NEAREST_VALUES]))
    if in_values - names:
        constraints += view.constraints(names | in_values, with_bounds)[:_MOST_INDIRECT_CONSTRAINTS]
    return list(dict.fromkeys(constraints))


def _implied_by_sums(task: Task) -> Iterator[Hypothesis]:
    r"""`n - m \ge 0` for a sum from 0 to `n - m`: its author takes it for granted that it has terms."""
    for fold in folds_with_limits(task.sides):
        lower, upper, _ = fold.parts
        names = lower.free | upper.free
        if len(names) > 1 and not any(name.base in ("i", "j") for name in names):
            yield Hypothesis(upper.text, r"\ge", lower.text)


def _laws(environment: Environment, view: Viewpoint, task: Task) -> list[Hypothesis]:
    r"""The laws of the step's names, if it states a law or has a moment or a density.

    The law of a member is given for its whole family, as in `x_i \sim N(0, 1) for i in 1..n`.
    """
    statement, sides = view.statement, task.sides
    is_law = statement.first_sign == DISTRIBUTED
    if not is_law and not any(_is_of_the_model(part) for side in sides for part in side.walk()):
        return []
    names = sides[0].names.union(sides[1].names, *(value.free for value in view.definitions_behind(sides[:1])))
    stated = [
        (Hypothesis(premise.members[0].text.string, DISTRIBUTED, premise.members[1].text.string), premise)
        for premise in statement.premises
        if premise.first_sign == DISTRIBUTED
    ]
    in_premises = {law.left for law, _ in stated}
    stated += [(law, source) for law, source in view.laws(names) if law.left not in in_premises]
    without_law = names - {law.sides[0].name for law, _ in stated}
    laws = []
    for law, source in stated:
        variable = law.sides[0].name
        if variable and variable not in names and (small := variable._replace(base=variable.base.lower())) in names:
            law = law._replace(left=str(small))  # After `X \sim ...`, an average over `x` is one over `X`.
        ranges = {index: within for index, within in environment.ranges.items() if index in INDEX_LETTERS}
        if variable and _has_siblings(variable, without_law):
            ranges = {variable.parts[0]: ANY_RANGE} | ranges
        # The last range wins: that beside the law, before the document's, before those of the step's sums.
        laws.append(_for_family(law, index_ranges(folds_with_limits(sides)) | ranges | source.ranges))
    return laws


def _speaks_of_dependence(view: Viewpoint, laws: Sequence[Hypothesis]) -> bool:
    """Whether the step's own sentence does, or the words from the sentence of one of its laws on."""
    sources = (source.passage for _, source in view.laws(name for law in laws for name in law.sides[0].names))
    around = (f"{last_sentence(each.before)} {each.after}" for each in sources)
    return any(map(speaks_of_dependence, (last_sentence(view.statement.passage.before), *around)))


def _for_family(law: Hypothesis, ranges: Mapping[str, str]) -> Hypothesis:
    """The law with `for i in 1..n` after it, for each subscript of its variable that has a range."""
    subscripts = [part for name in sorted(variables_of_law(law.sides[0]))[:1] for part in name.parts]
    indices = [f"{index} in {ranges[index]}" for index in subscripts if index in ranges]
    return law._replace(right=f"{law.right} for {', '.join(indices)}") if indices else law


def _is_of_the_model(term: TextTerm) -> bool:
    """Whether it is a moment, or a density other than a `q`, which only approximates the model."""
    return term.form is Form.MOMENT or (term.form is Form.DENSITY and not (term.name and term.name.base == "q"))


def _has_siblings(variable: Name, names: frozenset[Name]) -> bool:
    """Whether `e_t` comes with an `e_{t-1}`, for which its law is then meant too."""
    shifted = (name for name in names if name.bare == variable.bare and len(name.parts) == len(variable.parts) == 1)
    return any(re.fullmatch(rf"{re.escape(variable.parts[0])}[+-]\d", name.parts[0]) for name in shifted)


def _restates_a_density(task: Task, rules: Sequence[Hypothesis]) -> bool:
    """Whether the step gives a formula for a density that has one already in its section.

    Then it is held against the earlier formula, and not derived anew from the model.
    """
    left = task.sides[0].core
    earlier = (each for each in rules if each.footing < Footing.USUAL and not each.is_distant and each.sign == "=")
    values = (each.sides[1] for each in earlier if each.sides[0].key == left.key)
    is_density = task.role is Role.VALUE and left.form is Form.DENSITY
    return is_density and any(Form.DENSITY not in value.forms for value in values)


def _first_member(task: Task) -> list[TextTerm]:
    """The `x_0` that a step leaves out when it unrolls `x_t` into a sum."""
    name = task.sides[0].core.name
    is_unrolled = task.role is Role.VALUE and Form.FOLD in task.sides[1].forms
    return [term_of(str(name._replace(parts=("0",))))] if is_unrolled and name and len(name.parts) == 1 else []


def _densities(view: Viewpoint, task: Task) -> tuple[Hypothesis, ...]:
    """The stated densities from which `p(x | y) = ...` may follow, if there are at least the two that this takes."""
    left, right = task.sides
    is_formula = left.core.form is Form.DENSITY and Form.DENSITY not in right.forms
    densities = view.densities(left.core) if is_formula else []
    return tuple(densities) if len(densities) > 1 else ()


def _strangers(environment: Environment, task: Task) -> tuple[Name, ...]:
    """The names on one side only that nothing introduces. Where the user declares names, these may be misprints."""
    if not environment.declared.declarations:
        return ()
    left, right = (quantities(side.free) for side in task.sides)
    names = (name for side in task.sides for name in sorted(side.names))
    one_sided = (name for name in names if quantities(frozenset({name})) & (left ^ right))
    return tuple(name for name in one_sided if not _is_introduced(environment, name))


def _is_introduced(environment: Environment, name: Name) -> bool:
    """Whether it stands in a sentence, starts a chain, is declared, or is the `x` of some `x_i`."""
    if any(use.passage.is_inline or use.members[0].term.name == name for use in environment.uses.get(name, ())):
        return True
    if any(may_mean(each.name, name) for each in environment.declared.declarations if each.name):
        return True
    return not name.parts and any(other.parts and other.bare == name for other in environment.uses)

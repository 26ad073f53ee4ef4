"""A task's setting: the declarations, descriptions, forms and hypotheses that its step may need."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

from eqcheck.documents.context.environment import declared
from eqcheck.documents.context.environment.background import with_background
from eqcheck.documents.context.environment.entries import constraints_in, rules_in
from eqcheck.documents.context.environment.environment import Environment
from eqcheck.documents.context.environment.hypotheses import Viewpoint, variables_of_law
from eqcheck.documents.context.environment.second_moments import stand_in_law
from eqcheck.documents.context.formulas.forms import MATRIX, SCALAR, VECTOR, Sort, sort_of
from eqcheck.documents.context.formulas.lookup import formula_of, may_mean
from eqcheck.documents.context.formulas.names import ANY_RANGE, INDEX_LETTERS, Name, declared_name
from eqcheck.documents.context.formulas.parser import term_of
from eqcheck.documents.context.formulas.rewriting import applies, subject_of
from eqcheck.documents.context.formulas.terms import Form, TextTerm, quantities
from eqcheck.documents.context.task import DeclarationLine, Footing, Hypothesis, Role, Task
from eqcheck.documents.context.text.statements import DISTRIBUTED, INEQUALITIES, PROPORTIONAL, DisplayedStatement
from eqcheck.symbolic.declarations import declare

_MATRICES = re.compile(r"\bmatri(?:x|ces)\b")


def in_setting(environment: Environment, statement: DisplayedStatement, step: int, task: Task) -> Task:
    passage, users = statement.passage, environment.declared
    is_claim = task.role not in (Role.DEFINITION, Role.CONDITION)
    if not (is_claim or users.declarations):
        return task
    premises = tuple(_premises(statement))
    terms = [
        *task.sides,
        *(term_of(text, task.functions) for text in (task.before, task.after, *sum(task.over, ())) if text),
    ]
    view = environment.hypotheses.at(statement)
    laws = _laws(environment, view, statement, terms) if is_claim else []
    behind = [term_of(formula_of(each.line)) for each in users.about([term.text for term in terms], passage)]
    objectives = view.objectives(task.sides[0]) if task.role is Role.VALUE else []
    behind += [each.sides[1] for each in (*laws, *(objective.function for objective in objectives))]
    rules = _rules(environment, view, statement, step, task, [*terms, *behind, *_first_member(task)])
    if is_restated := _restates_a_density(task, rules):
        laws = []
    if task.role is Role.DENSITY:
        rules = [rule for rule in rules if not _is_about(rule, list(map(declared_name, task.over[0])))]
    names = frozenset[Name]().union(*(term.free for term in (*terms, *(rule.sides[1] for rule in rules))))
    constraints = _constraints(view, statement, task, rules) if is_claim and task.role is not Role.DENSITY else []
    if foreign := [side for each in constraints for side in each.sides if not side.free <= names]:
        rules = list(dict.fromkeys((*rules, *_rules(environment, view, statement, step, task, foreign))))
    if is_claim and not laws and (stand_in := stand_in_law(task.sides, (*rules, *constraints))):
        laws = [stand_in]
    repeats = [each for each in (*rules, *constraints) if task.role is not Role.STEP and _repeats(each, task)]
    rules, constraints = ([each for each in found if each not in repeats] for found in (rules, constraints))
    bounds = view.bounds_on(task.sides[0], task.relation) if task.relation in (r"\le", r"\ge") else []
    terms += [side for each in (*rules, *constraints, *laws, *bounds) for side in each.sides]
    terms += [objective.function.sides[1] for objective in objectives]
    declarations = users.about([*(term.text for term in terms), *premises], passage)
    named = [each.name for each in declarations if each.form != "kind" or len(each.name.parts if each.name else ()) > 1]
    defined = [each.name for each in declarations if each.name and each.form == "definition"]
    terms += [term_of(formula_of(each.line)) for each in declarations if each.form != "kind"]
    names = frozenset[Name]().union(*(term.names for term in terms))
    return replace(
        task,
        declarations=tuple(DeclarationLine(each.name, each.line, each.form) for each in declarations),
        descriptions=tuple(filter(None, (environment.descriptions.of(name, passage) for name in sorted(names)))),
        forms=tuple((environment.beliefs.about(terms, statement) | _declared_forms(declarations)).items()),
        premises=premises,
        rules=tuple(rule for rule in rules if not _is_about(rule, named if rule.footing is Footing.USUAL else defined)),
        constraints=tuple(constraints),
        laws=tuple(
            law for law in laws if not _is_about(law, [each.name for each in declarations if each.form != "kind"])
        ),
        bounds=tuple(bounds),
        objectives=tuple(objectives),
        densities=() if declarations or is_restated or not is_claim else _densities(view, task),
        background=() if declarations else tuple(with_background(task.sides, environment.densities)),
        strangers=_strangers(environment, statement, task),
        cues=statement.cues,
        is_inline=passage.is_inline,
        is_repeat=any(each.footing is not Footing.UNSURE for each in repeats),
        is_conclusion=environment.hypotheses.is_conclusion(statement),
        speaks_of_matrices=bool(_MATRICES.search(passage.before)),
    )


def _declared_forms(declarations: Sequence[declared.UserDeclaration]) -> dict[Sort, int]:
    found = {}
    for each in (each for each in declarations if each.name and each.form == "kind"):
        typed = next(iter(declare(each.line).named.values()), None)
        if each.name and typed and typed.typed and not each.name.is_identity:
            found[sort_of(each.name)] = (SCALAR, VECTOR, MATRIX)[len(typed.typed.sizes)]
    return found


def _is_about(hypothesis: Hypothesis, names: Sequence[Name | None]) -> bool:
    """What the user defines wins over the text."""
    subject = subject_of(term_of(formula_of(hypothesis.left)))
    own = subject and subject[0].name
    return bool(own) and any(name and own and name.covers(own) and not name.arguments for name in names)


def _premises(statement: DisplayedStatement) -> Iterator[str]:
    for premise in statement.premises:
        if premise.first_sign in INEQUALITIES and not premise.is_premise:
            yield from (premise.relation(step) for step in range(len(premise.signs)))
        elif premise.first_sign == r"\in" and re.search(r"mathbb|[(\[]", premise.members[1].text.string):
            yield premise.relation()


def _rules(
    environment: Environment,
    view: Viewpoint,
    statement: DisplayedStatement,
    step: int,
    task: Task,
    terms: Sequence[TextTerm],
) -> list[Hypothesis]:
    """Those of its premises, then those of its own chain so far, those of the text, and the usual meanings."""
    own = [entry for premise in statement.premises for entry in rules_in(premise)]
    own += [entry for entry in rules_in(statement, step) if subject_of(entry.left.term) and entry.sign == "="]
    near = [entry.hypothesis(Footing.POSITED) for entry in own if _applies(entry.hypothesis(Footing.POSITED), terms)]
    terms = [*terms, *(each.sides[1] for each in near)]
    found = [*near, *view.rules(terms, task.relation == PROPORTIONAL)]
    terms = [*terms, *(each.sides[1] for each in found)]
    names = frozenset[Name]().union(*(term.names for term in terms))
    bases = sorted({name.base for name in names})
    for base in bases:  # It grows by the names in the usual meanings.
        for usual in environment.conventions.get(base, ()):
            value = usual.sides[1]
            if (len(value.names) > 1 or value.names <= names) and _applies(usual, terms):
                found.append(usual)
                terms.append(value)
                bases += sorted(value.bases.difference(bases))
    return [_unless_outlived(rule, task) for rule in found]


def _unless_outlived(rule: Hypothesis, task: Task) -> Hypothesis:
    """A result that still has `t` in it is not meant for the `t = 0` of some earlier place."""
    name, value = rule.sides
    is_kept = name.key in task.sides[1].keys and name.key != task.sides[1].key
    return rule._replace(footing=Footing.UNSURE) if is_kept and not value.free and not rule.is_near else rule


def _applies(hypothesis: Hypothesis, terms: Sequence[TextTerm]) -> bool:
    sides = hypothesis.sides
    return any(applies(*sides, term) for term in terms)


def _repeats(hypothesis: Hypothesis, task: Task) -> bool:
    """To have been said before is no evidence."""
    is_alike = (hypothesis.sign in INEQUALITIES) == (task.relation in INEQUALITIES)
    return is_alike and {side.key for side in hypothesis.sides} == {side.key for side in task.sides}


def _constraints(
    view: Viewpoint, statement: DisplayedStatement, task: Task, rules: Sequence[Hypothesis]
) -> list[Hypothesis]:
    own = [entry.hypothesis(Footing.POSITED) for each in statement.premises for entry in constraints_in(each)]
    own = [each for each in own if str(each) not in _premises(statement)]
    names = task.sides[0].free | task.sides[1].free
    values = frozenset[Name]().union(*(rule.sides[1].free for rule in rules[:4]))
    with_bounds = task.relation in INEQUALITIES
    found = [*own, *view.constraints(names, with_bounds), *_implied_by_sums(task)]
    found += view.constraints(names | values, with_bounds)[:2] if values - names else []
    return list(dict.fromkeys(found))


def _implied_by_sums(task: Task) -> Iterator[Hypothesis]:
    """Whoever sums from 0 to `n - m` takes it for granted that the sum has terms."""
    for fold in (
        term for side in task.sides for term in side.walk() if term.form is Form.FOLD and len(term.parts) == 3
    ):
        lower, upper, _ = fold.parts
        names = lower.free | upper.free
        if len(names) > 1 and not any(name.base in ("i", "j") for name in names):
            yield Hypothesis(upper.text, r"\ge", lower.text)


def _laws(
    environment: Environment, view: Viewpoint, statement: DisplayedStatement, terms: Sequence[TextTerm]
) -> list[Hypothesis]:
    names = terms[0].names | terms[1].names
    is_law = statement.first_sign == DISTRIBUTED
    if not is_law and not any(map(_is_of_the_model, (part for term in terms[:2] for part in term.walk()))):
        return []
    names = names.union(*(value.free for value in view.definitions_behind(terms[:1])))
    found = [
        (Hypothesis(each.members[0].text.string, DISTRIBUTED, each.members[1].text.string), each)
        for each in statement.premises
        if each.first_sign == DISTRIBUTED
    ]
    found += [pair for pair in view.laws(names) if all(pair[0].left != other.left for other, _ in found)]
    laws = []
    for law, source in found:
        variable = law.sides[0].name
        if variable and variable not in names and (small := variable._replace(base=variable.base.lower())) in names:
            law = law._replace(left=str(small))  # After `X \sim ...`, an average over `x` is one over `X`.
        ranges = {index: within for index, within in environment.ranges.items() if index in INDEX_LETTERS}
        if variable and _has_siblings(variable, names - {other.sides[0].name for other, _ in found}):
            ranges = {variable.parts[0]: ANY_RANGE} | ranges
        ranges = _ranges_of_sums(terms[:2]) | ranges | source.ranges
        parts = [part for name in sorted(variables_of_law(law.sides[0]))[:1] for part in name.parts]
        indices = [f"{part} in {ranges[part]}" for part in parts if part in ranges]
        laws.append(law._replace(right=f"{law.right} for {', '.join(indices)}") if indices else law)
    return laws


def _is_of_the_model(term: TextTerm) -> bool:
    """A moment, or a density other than a `q`, which only approximates it."""
    return term.form is Form.MOMENT or (term.form is Form.DENSITY and not (term.name and term.name.base == "q"))


def _ranges_of_sums(sides: Sequence[TextTerm]) -> dict[str, str]:
    folds = (term for side in sides for term in side.walk() if term.form is Form.FOLD and len(term.parts) == 3)
    return {str(fold.variables[0]): f"{fold.parts[0].text}..{fold.parts[1].text}" for fold in folds}


def _has_siblings(variable: Name, names: frozenset[Name]) -> bool:
    """Whether `e_t` comes with an `e_{t-1}`, for which its law is then meant too."""
    shifted = (name for name in names if name.bare == variable.bare and len(name.parts) == len(variable.parts) == 1)
    return any(re.fullmatch(rf"{re.escape(variable.parts[0])}[+-]\d", name.parts[0]) for name in shifted)


def _restates_a_density(task: Task, rules: Sequence[Hypothesis]) -> bool:
    """Then it is held against the earlier formula, and not derived anew from the model."""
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
    """It takes two to derive a third, or to have a divergence."""
    left, right = task.sides
    is_formula = left.core.form is Form.DENSITY and Form.DENSITY not in right.forms
    found = view.densities(left.core) if is_formula else []
    return tuple(found) if len(found) > 1 else ()


def _strangers(environment: Environment, statement: DisplayedStatement, task: Task) -> tuple[Name, ...]:
    """The names of one side that no sentence mentions, and that no equation gives a value."""
    if not environment.declared.declarations:
        return ()
    left, right = (quantities(side.free) for side in task.sides)
    one_sided = [
        name for side in task.sides for name in sorted(side.names) if quantities(frozenset({name})) & (left ^ right)
    ]
    return tuple(
        name
        for name in one_sided
        if not any(
            each.passage.is_inline or each.members[0].term.name == name for each in environment.uses.get(name, ())
        )
        if not any(may_mean(each.name, name) for each in environment.declared.declarations if each.name)
        if name.parts or not any(other.bare == name != other for other in environment.uses)
    )

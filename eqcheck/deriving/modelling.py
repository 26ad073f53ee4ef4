"""`eqcheck.law`: the distribution of a quantity under a stated model."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property, partial

from eqcheck.claims.inputs import deadline_after
from eqcheck.deriving.formula import Steps
from eqcheck.deriving.identifying import as_no_closed_form, law_of_kernel
from eqcheck.deriving.law import Law
from eqcheck.deriving.naming import LawDraft, named_law, names_in_use
from eqcheck.deriving.questions import Question, read_law_question
from eqcheck.symbolic import distributions, problem
from eqcheck.symbolic.deadline import Deadline
from eqcheck.symbolic.errors import Diagnostic, InputError, NoClosedForm, OutOfTime, Unsupported
from eqcheck.symbolic.integration.ranges import range_of
from eqcheck.symbolic.integration.setting import Setting
from eqcheck.symbolic.latex.printer import latex
from eqcheck.symbolic.laws.named import NamedDensity
from eqcheck.symbolic.laws.sums import law_by_transform
from eqcheck.symbolic.laws.support import Supported
from eqcheck.symbolic.meaning import parts
from eqcheck.symbolic.meaning.givens import needs_of
from eqcheck.symbolic.probability.gaussian import NotGaussian
from eqcheck.symbolic.probability.model import Model, all_members
from eqcheck.symbolic.probability.stated import Substitution
from eqcheck.symbolic.problem import Claim, Givens, Kernel, Variable
from eqcheck.symbolic.reading import Lines
from eqcheck.symbolic.tree.build import zeros
from eqcheck.symbolic.tree.evident import is_whole
from eqcheck.symbolic.tree.members import with_own_variable
from eqcheck.symbolic.tree.nodes import ONE, Add, Density, Expr, Kind, Range, Relation, Symbol
from eqcheck.symbolic.tree.shapes import is_scalar, shape
from eqcheck.symbolic.tree.walk import depends_on, free_names, fresh, is_probabilistic, substitute, subtrees

_LETTERS = ("t", "u", "w", "v", "z")
"""For the value of a quantity that has no name. A matrix takes the capital."""


def law(quantity: object, let: Lines = (), timeout: float | None = 10) -> Law:
    r"""The distribution of a quantity such as `\log x`, `A x + b` or `\theta \mid y`, under the model in `let`.

    Raises `NoClosedForm` if it is not found, or `InputError`.
    """
    deadline = deadline_after(timeout)
    with as_no_closed_form():
        query = _query(*read_law_question(quantity, let, deadline), deadline)
        failure: Exception = Unsupported(f"no way is known to find the law of {latex(query.question.written)}")
        for attempt in _attempts(query):
            try:
                if (result := attempt(deadline.share(0.7))) is not None:
                    return replace(_checked_by_simulation(result, query, deadline), reading=query.question.text.strip())
            except (NoClosedForm, OutOfTime, Unsupported) as error:
                failure = error
        raise failure


@dataclass(frozen=True)
class _Query:
    """A quantity and what it is given, with the definitions unfolded."""

    question: Question
    model: Model
    quantity: Expr
    given: Mapping[Symbol, Expr]
    """The value of each variable that is given."""
    constraints: tuple[tuple[Expr, Expr], ...]
    """Functions of random variables that are given, each with its value."""
    event: Expr
    """The indicator of the inequalities that are given."""

    @cached_property
    def hidden(self) -> list[Variable]:
        """The random variables that are not given, parents first."""
        known = {symbol.name for symbol, value in self.given.items() if symbol == value}
        return [v for v in self.model.givens.variables if v.law is not None and v.symbol.name not in known]

    @cached_property
    def parameters(self) -> Givens:
        """The names that the result may depend on: the model's parameters and what is given, all without laws."""
        givens, hidden = self.model.givens, {each.symbol.name for each in self.hidden}
        variables = tuple(replace(v, law=None) for v in givens.variables if v.symbol.name not in hidden)
        variables = tuple(map(self.without_hidden_range, variables))
        plain = (
            each for each in givens.assumptions if free_names(each.relation) and not is_probabilistic(each.relation)
        )
        return Givens(variables, tuple(a for a in plain if not any(each.name in hidden for each in needs_of(a))))

    def without_hidden_range(self, variable: Variable) -> Variable:
        """Without a bound that depends on a hidden variable, as that of y ~ U(0, θ) does. Its density has that one."""
        within, hidden = variable.within, [each.symbol for each in self.hidden]
        if not isinstance(within, Range) or not depends_on(within, *hidden):
            return variable
        widest = range_of(Variable(variable.symbol))
        ends = ((within.lower, widest.lower), (within.upper, widest.upper))
        kept = Range(*(wide if depends_on(end, *hidden) else end for end, wide in ends))
        return replace(variable, within=None if kept == widest else kept)

    @property
    def is_forward(self) -> bool:
        """Whether the model can be run from what is given, because none of that depends on a hidden variable.

        It cannot if only some members of a family are given, as a family is hidden or known as a whole.
        """
        hidden = {each.symbol.name for each in self.hidden}
        factors = (self.model.factors[each.name] for each in self.given if each.name in self.model.factors)
        is_plain = self.event == ONE and not self.constraints and all(x == value for x, value in self.given.items())
        has_some_members = any(x.indices and all_members(x) not in self.given for x in self.given)
        return is_plain and not has_some_members and all(each.names.isdisjoint(hidden) for each in factors)

    def point(self, kind: Kind) -> Symbol:
        """The variable of the law's density: the quantity's own name, or an unused letter."""
        written, of_shape = self.question.written, shape(self.quantity)
        if isinstance(self.quantity, Symbol) and not self.quantity.indices and written == self.quantity:
            return self.quantity
        taken = names_in_use(self.question)
        letters = [each if of_shape[1] == ONE else each.upper() for each in _LETTERS]
        return fresh(Symbol(next((each for each in letters if each not in taken), letters[0]), kind, of_shape), taken)


def _query(question: Question, claim: Claim, deadline: Deadline) -> _Query:
    """The query for the claim that `read_law_question` gives. Raises `InputError` unless the quantity is random."""
    density, reading = claim.left, Substitution(claim, deadline)
    assert isinstance(density, Density) and isinstance(density.of[0], Relation)
    values, event = reading.outcomes(density.given)
    given = {quantity: value for quantity, value in values if isinstance(quantity, Symbol)}
    constraints = tuple(pair for pair in values if not isinstance(pair[0], Symbol))
    query = _Query(question, reading.model("p"), density.of[0].left, given, constraints, event)
    open_names = free_names(query.quantity) & query.model.factors.keys()
    known = {each.name for each in given if not each.indices or all_members(each) in given}
    if open_names <= known or query.quantity in given:
        message = f"nothing in {latex(question.written)} is random" + (" beside what is given" if open_names else "")
        raise InputError(Diagnostic(message, help=r"state a model in `let`, as in x \sim \mathcal{N}(0, 1)"))
    _refuse_restrictions(query, deadline)
    return query


def _refuse_restrictions(query: _Query, deadline: Deadline) -> None:
    """Raise `InputError` if a declaration restricts a random variable.

    Beside x ~ N(0, 1), x > 0 would change the law.
    """
    givens = query.model.givens
    laws = (each.law for each in query.model.factors.values() if each.law is not None)
    required = {need.relation for each in laws for need in distributions.requirements(each)}
    setting = Setting(Givens(givens.variables, query.parameters.assumptions), deadline)
    for each in givens.assumptions:
        if each in query.parameters.assumptions or each.relation in required or is_probabilistic(each.relation):
            continue
        if not setting.with_variables(*each.family).holds(each.relation):
            message = f"the declaration {latex(each.relation)} restricts a variable that has a law"
            raise InputError(Diagnostic(message, help=r"write it after \mid"))


def _attempts(query: _Query) -> Iterator[Callable[[Deadline], Law | None]]:
    """The methods that may find the law, in the order to try.

    Rules for whole laws come before densities, which cost more.
    """
    yield partial(_by_normal_rules, query)
    if query.is_forward and _has_random_sum(query):
        yield partial(_by_transform, query)
    for kernel, rule in _kernels(query):
        yield partial(law_of_kernel, query.question, kernel, rules=(rule,))


def _by_normal_rules(query: _Query, deadline: Deadline) -> Law | None:
    """The law if the quantity is linear in jointly normal variables, conditioned on what is given; or None."""
    if query.event != ONE:
        return None
    with suppress(NotGaussian):
        gaussian = query.model.gaussian(query.given)
        for constraint in query.constraints:
            gaussian.observe(*constraint)
        normal = query.model.normal_law(gaussian, query.quantity)
        return _checked_named_law(normal, query, "a linear map of normal variables", deadline)
    return None


def _has_random_sum(query: _Query) -> bool:
    """Whether it adds up several random numbers, as a product of arrays does too."""
    hidden = [each.symbol for each in query.hidden if depends_on(query.quantity, each.symbol)]
    sums = (node.terms for node in subtrees(query.quantity) if isinstance(node, Add))
    is_sum = any(sum(depends_on(term, *hidden) for term in terms) > 1 for terms in sums)
    return is_sum or any(each.indices or not is_scalar(each) for each in hidden)


def _by_transform(query: _Query, deadline: Deadline) -> Law | None:
    variables = (v if v in query.hidden else replace(v, law=None) for v in query.model.givens.variables)
    setting = Setting(Givens(tuple(variables), query.parameters.assumptions), deadline.share(0.3))
    named = law_by_transform(query.quantity, [each.symbol for each in query.hidden], setting)
    return None if named is None else _checked_named_law(named, query, "the transform of a sum", deadline)


def _checked_named_law(distribution: problem.NamedLaw, query: _Query, rule: str, deadline: Deadline) -> Law:
    """The `Law` for a distribution that a rule has named outright, with its parameters tidied and checked."""
    variable = replace(distributions.variable_of(distribution, query.point(Kind.REAL).name), law=None)
    density = NamedDensity(distribution, variable.symbol).formula
    kernel = Kernel(density, (variable,), query.parameters)
    named = named_law(
        LawDraft(query.question, kernel, Supported(density, variable), rules=(rule,)), (distribution,), deadline
    )
    # No kernel led to it, so the derivation is one line.
    line = rf"{query.question.text.strip()} &\sim {named.latex} && \text{{({rule})}}"
    chain = f"\\begin{{aligned}}\n{line}\n\\end{{aligned}}"
    return replace(named, steps=Steps((rule,), chain, (*query.question.let, *named.conditions)))


def _kernels(query: _Query) -> Iterator[tuple[Kernel, str]]:
    """Formulas for the joint density of the quantity and of what is given, each with how it was found."""
    quantity, model = query.quantity, query.model
    if not isinstance(quantity, Symbol):
        if query.constraints:
            raise Unsupported("the law of one function of random variables given another cannot be worked out")
        t = query.point(_kind_of(quantity, Setting(model.givens, model.deadline)))
        for body in model.joint(quantity, t, query.given, query.event):
            yield Kernel(body, (Variable(t),), query.parameters), "a change of variable"
        return
    variable = query.without_hidden_range(replace(model.givens.by_name[quantity.name], law=None))
    rule = "the joint density" if query.is_forward else "Bayes' rule"
    for body in _with_the_variable(query, quantity, variable):
        single = variable
        if variable.family:
            single = parts.alone(query.question.reader, quantity)
            body = with_own_variable(body, quantity, single.symbol)
        yield Kernel(body, (single,), query.parameters), rule


def _with_the_variable(query: _Query, quantity: Symbol, variable: Variable) -> Iterator[Expr]:
    """`_joint_densities` of a variable, or of a member of a family, and of what is given.

    If the other members cannot be integrated out, they are kept. They must then cancel, as a result may not name them.
    """
    try:
        yield from _joint_densities(query, {**query.given, quantity: quantity})
    except Unsupported:
        if not variable.family or any(each.name == quantity.name for each in query.given):
            raise
        family = (variable.symbol, all_members(variable.symbol))
        yield from _joint_densities(query, {**query.given, **{each: each for each in family}})


def _joint_densities(query: _Query, known: Mapping[Symbol, Expr]) -> Iterator[Expr]:
    """Formulas for the joint density of `known`, the given event, and any function that is given."""
    if not query.constraints:
        yield query.model.marginal(known, query.event)
        return
    if len(query.constraints) > 1:
        raise Unsupported("only one function of random variables can be given")
    ((function, value),) = query.constraints
    at = fresh(Symbol("t", shape=shape(value)), names_in_use(query.question))
    for body in query.model.joint(function, at, known, query.event):
        yield substitute(body, {at.name: value})


def _kind_of(quantity: Expr, setting: Setting) -> Kind:
    """The narrowest kind of variable that evidently covers the quantity's values, up to an end point."""
    if not is_scalar(quantity):
        return Kind.SPD if len(set(shape(quantity))) == 1 and setting.positive(quantity) else Kind.REAL
    is_nonnegative = setting.holds(Relation(">=", quantity, zeros(shape(quantity))))
    if is_whole(quantity):
        return Kind.NATURAL if is_nonnegative else Kind.INTEGER
    return Kind.POSITIVE if is_nonnegative else Kind.REAL


def _checked_by_simulation(derived: Law, query: _Query, deadline: Deadline) -> Law:
    """The law, once draws from the model have been seen to follow it. Raises `NoClosedForm` if they do not.

    The other checks start from the kernel, and so would miss a wrong change of variable or transform. A model that
    cannot be sampled leaves the law as it is.
    """
    if not query.is_forward or isinstance(query.quantity, Symbol):
        return derived
    from eqcheck.deriving.simulation import simulation_agrees

    try:
        agrees = simulation_agrees(derived, query.quantity, query.hidden, query.parameters, deadline)
    except Unsupported:
        return derived
    if not agrees:
        raise NoClosedForm(f"{derived.latex} was found, but draws from the model do not follow it")
    return replace(
        derived, steps=Steps((*derived.steps, "checked by simulation"), derived.steps.latex, derived.steps.directives)
    )

"""From a recognised kernel to a `Law`: its parameters tidied, and its text read back and checked against the kernel."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial

from eqcheck.deriving.formula import Formula, Steps
from eqcheck.deriving.law import Law
from eqcheck.deriving.questions import Question, read_alone
from eqcheck.deriving.writing import Line, Writer
from eqcheck.judgement.confirmation import confirms
from eqcheck.judgement.faults import guarded
from eqcheck.numeric.falsifier import Refutation, Survival, falsify
from eqcheck.symbolic import distributions, problem
from eqcheck.symbolic.deadline import Deadline
from eqcheck.symbolic.declarations.syntax import parse_declaration
from eqcheck.symbolic.errors import Divergent, Error, InputError, NoClosedForm
from eqcheck.symbolic.integration import Condition, integrate
from eqcheck.symbolic.integration.setting import Setting
from eqcheck.symbolic.latex.printer import latex
from eqcheck.symbolic.laws.named import NamedDensity, written_out
from eqcheck.symbolic.laws.parameters import needs_of_law, tidied
from eqcheck.symbolic.laws.printing import formula_latex, law_latex
from eqcheck.symbolic.laws.support import Supported, bounds_of
from eqcheck.symbolic.meaning.chains import plain_names
from eqcheck.symbolic.meaning.defaults import declaration
from eqcheck.symbolic.meaning.passes import attempt
from eqcheck.symbolic.problem import Claim, Kernel, Variable
from eqcheck.symbolic.tree.arrays import as_stack
from eqcheck.symbolic.tree.build import div, where
from eqcheck.symbolic.tree.nodes import DISCRETE, ZERO, Apply, Expr, Kind, Symbol
from eqcheck.symbolic.tree.shapes import is_scalar, shape
from eqcheck.symbolic.tree.walk import free_names, fresh, substitute

_SECONDS_FOR_THE_CONDITIONS = 2
_NORMALISED = ("Bernoulli", "categorical", "multinomial", "von Mises-Fisher")
"""Their probabilities, or their direction, are weights over a total, and so in range unless the weights change sign."""


@dataclass(frozen=True)
class LawDraft:
    """What is known of a law before it is written."""

    question: Question
    kernel: Kernel
    """What the result is checked against. It has no integrals left."""
    supported: Supported
    conditions: tuple[Condition, ...] = ()
    rules: tuple[str, ...] = ()
    heading: str = ""
    """The kernel in LaTeX, if the question does not write it."""

    @property
    def x(self) -> Symbol:
        return self.supported.variable.symbol

    @property
    def taken(self) -> frozenset[str]:
        return names_in_use(self.question) | self.kernel.givens.by_name.keys()

    def writer(self, deadline: Deadline, *more: Variable) -> Writer:
        givens = self.kernel.givens
        return Writer(self.question, deadline, self.conditions, replace(givens, variables=(*givens.variables, *more)))

    @cached_property
    def _needs(self) -> tuple[str, ...]:
        return self.writer(Deadline.after(_SECONDS_FOR_THE_CONDITIONS)).needs

    def as_written(
        self, written: Expr, text: str = "", lines: Sequence[Line] = (), new: Sequence[Variable] = ()
    ) -> Formula:
        """One of the law's formulas. They all have the same conditions, which are tidied once."""
        writer = self.writer(Deadline.after(None), *new)
        writer.needs = self._needs
        return writer.as_written(written, text, self.rules, lines)


def names_in_use(question: Question) -> frozenset[str]:
    reader = question.reader
    return frozenset((*reader.scope.named, *reader.scope.formulas, *reader.scope.sizes, *reader.variables))


def named_law(draft: LawDraft, forms: Sequence[problem.NamedLaw], deadline: Deadline) -> Law:
    """`forms` are one law, with its parameters written in several ways. The tidiest that passes the check is taken."""
    question = draft.question
    shortest = tidied(forms, draft.writer(deadline).simplifier)
    for law in dict.fromkeys((shortest, *forms)):
        plain = replace(law, args=tuple(written_out(question.reader.unfold(arg)) for arg in law.args))
        setting = Setting(draft.writer(deadline).givens, deadline)
        is_in_range = law.name in _NORMALISED and not _has_negative_mass(draft, plain, deadline)
        needs = [] if is_in_range else needs_of_law((plain, *(_written_out(each) for each in forms)), setting)
        conditioned = replace(draft, conditions=(*draft.conditions, *needs))
        if _is_proportional(conditioned, _read_back(conditioned, law, deadline), deadline):
            return _law_with_name(conditioned, law)
    raise NoClosedForm(f"the kernel looks like that of the {forms[0].name} law, but trials do not confirm it")


def _has_negative_mass(draft: LawDraft, law: problem.NamedLaw, deadline: Deadline) -> bool:
    """Whether trials find the law's formula negative. Raises `Divergent` if no parameter could mend that."""
    mass = NamedDensity(law, draft.x).formula
    claim = Claim(">=", mass, ZERO, draft.writer(deadline, draft.supported.variable).givens)
    is_negative = isinstance(guarded(falsify, claim, deadline.share(0.2)), Refutation)
    if is_negative and free_names(mass) <= {draft.x.name}:
        raise Divergent("the kernel changes sign, so it is no density")
    return is_negative


def _written_out(law: problem.NamedLaw) -> problem.NamedLaw:
    return replace(law, args=tuple(map(written_out, law.args)))


def _read_back(draft: LawDraft, law: problem.NamedLaw, deadline: Deadline) -> Expr:
    """The law's density as the user's next call would read its text, so that the check covers the printing too.

    It comes from the tree instead if that text cannot be read without defaults.
    """
    reader, x = draft.question.reader, draft.x
    point = fresh(Symbol(r"\xi", shape=x.shape), draft.taken)
    scope = reader.scope.extended(parse_declaration(declaration(Variable(point))))
    read = attempt(read_alone, law_latex(law, draft.taken, point), scope, deadline)
    if isinstance(read, Error) or any(each.guessed for each in read[2].givens.variables):
        return written_out(reader.unfold(NamedDensity(law, x).formula))
    return substitute(read[2].left, {point.name: x})


def _is_proportional(draft: LawDraft, density: Expr, deadline: Deadline) -> bool:
    """Whether `kernel ∝ density` survives the falsifier, first on the support and then on the whole declared range."""
    (declared,) = draft.kernel.over
    for variable in dict.fromkeys((draft.supported.variable, declared)):
        givens = draft.writer(deadline, variable).givens.assuming(*draft.kernel.region)
        if not free_names(density) <= givens.by_name.keys():
            return False
        claim = Claim("propto", draft.kernel.body, density, givens, (draft.x,))
        if not isinstance(guarded(falsify, claim, deadline.share(0.6)), Survival):
            return False
    return True


def _law_with_name(draft: LawDraft, law: problem.NamedLaw) -> Law:
    """The `Law` for a named distribution that has passed its check, with a `Formula` for each parameter."""
    draft = replace(draft, rules=(*draft.rules, f"the {law.name} kernel"))
    taken = draft.taken
    names = distributions.DISTRIBUTIONS[law.name].parameters.split(", ")
    # All the parameters take the same arguments, so that one set of values serves them all.
    shared = draft.as_written(Apply(law.name, tuple(map(written_out, law.args)))).meaning
    parameters = {}
    for name, arg in zip(names, law.args, strict=True):
        formula = draft.as_written(written_out(arg), formula_latex(arg, taken))
        parameters[name] = replace(formula, meaning=replace(shared, value=formula.meaning.value))
    stack = as_stack(law.args[0]) if law.name == "categorical" else None

    def density(point: Symbol) -> tuple[Expr, str]:
        if stack is None:
            return written_out(distributions.density(law, point)), law_latex(law, taken, point)
        # Probabilities that are given by a formula are plainer as that formula.
        mass = substitute(stack[0], {stack[1].name: point})
        return where(written_out(mass), *bounds_of(draft.supported.variable, point)), formula_latex(mass, taken)

    text = law_latex(law, taken) if stack is None else density(draft.x)[1]
    return _assembled_law(draft, text, density, law.name, parameters)


def unnamed_law(draft: LawDraft, deadline: Deadline) -> Law:
    """The law whose density is the kernel over its integral.

    The result is checked for its sign and against the kernel.
    """
    formula, variable = draft.supported.formula, draft.supported.variable
    kernel = Kernel(formula, (variable,), draft.writer(deadline).givens)
    try:
        mass = integrate(kernel, deadline.share(0.6), last_resort=True)
    except NoClosedForm:
        raise NoClosedForm("the kernel is that of no named law, and its integral has no known closed form") from None
    if mass.unchecked and not confirms(kernel, mass, deadline):
        raise NoClosedForm("a normalising constant was found, but quadrature does not confirm it")
    draft = replace(draft, conditions=(*draft.conditions, *mass.conditions), rules=(*draft.rules, *mass.steps))
    inner = Setting(draft.writer(deadline, variable).givens, deadline)
    normalised = div(formula, mass.value)
    if inner.weak_sign(normalised) != 1 and not _survives(Claim(">=", normalised, div(0, 1), inner.givens), deadline):
        raise Divergent("the kernel changes sign, so it is no density")
    tidy = draft.writer(deadline, variable).tidy(normalised)
    if not _is_proportional(draft, where(draft.question.reader.unfold(tidy), *bounds_of(variable)), deadline):
        raise NoClosedForm("a density was found, but trials do not confirm it")

    def density(point: Symbol) -> tuple[Expr, str]:
        value = substitute(tidy, {draft.x.name: point}) if point != draft.x else tidy
        return where(value, *bounds_of(variable, point)), formula_latex(value, draft.taken)

    return _assembled_law(draft, density(draft.x)[1], density)


def _survives(claim: Claim, deadline: Deadline) -> bool:
    return isinstance(guarded(falsify, claim, deadline.share(0.6)), Survival)


def _assembled_law(
    draft: LawDraft,
    text: str,
    density: Callable[[Symbol], tuple[Expr, str]],
    name: str | None = None,
    parameters: dict[str, Formula] | None = None,
) -> Law:
    """The `Law` with its derivation. `density` gives the density's tree and its LaTeX at a point."""
    question, x = draft.question, draft.x
    lines = [Line(draft.heading or question.text.strip()), Line(density(x)[1], "up to a factor")]
    formula = draft.as_written(x, text, lines)
    declared = () if x.name in question.reader.variables else (declaration(draft.supported.variable),)
    directives = (*formula.steps.directives, *declared, f"over {latex(x)}")
    steps = Steps(formula.steps, formula.steps.latex.replace("&= ", r"&\propto ", 1), directives)
    return Law(
        latex=text,
        name=name,
        conditions=formula.conditions,
        parameters=parameters or {},
        variable=latex(x),
        support=tuple(map(latex, bounds_of(draft.supported.variable))),
        steps=steps,
        reading=formula.reading,
        defaults=formula.defaults,
        _density=partial(_density_at, draft, density),
    )


def _density_at(draft: LawDraft, density: Callable[[Symbol], tuple[Expr, str]], name: str) -> Formula:
    variable, declarations = _density_variable(draft, name)
    new = () if variable.symbol.name in draft.kernel.givens.by_name else (variable,)
    formula = draft.as_written(*density(variable.symbol), new=new)
    return replace(formula, let=(*formula.let, *declarations))


def _density_variable(draft: LawDraft, text: str) -> tuple[Variable, tuple[str, ...]]:
    """The variable that the name in `Law.density(name)` stands for, with its declaration if it is new."""
    (original,), reader = draft.kernel.over, draft.question.reader
    names = plain_names(text)
    if names is None or len(names) != 1:
        raise InputError(f"the variable of a density is one name, which `{text}` is not")
    if names == plain_names(latex(original.symbol)) and original.symbol.name in reader.variables:
        return original, ()
    known = reader.variables.get(names[0]) if names[0] not in reader.definitions else None
    if known is not None and shape(known.symbol) == shape(original.symbol):
        return replace(known, law=None), ()
    if names[0] in draft.taken:
        raise InputError(f"{text} is declared as something that this law's variable cannot be: choose another name")
    kind = Kind.REAL if is_scalar(original.symbol) and original.symbol.kind not in DISCRETE else original.symbol.kind
    new = Variable(Symbol(names[0], kind, original.symbol.shape))
    return new, (declaration(new),)

"""The last resort for a wrong normal law: the mean or the covariance that the stated model gives."""

from __future__ import annotations

from collections.abc import Iterator

from eqcheck.judgement.tidying import tidied
from eqcheck.repairs.patches import Patch, patched
from eqcheck.repairs.steps import FalseStep
from eqcheck.symbolic.errors import Span
from eqcheck.symbolic.latex.statements import split
from eqcheck.symbolic.latex.surface import Fenced, parse, span_of, split_at
from eqcheck.symbolic.meaning.laws import is_law
from eqcheck.symbolic.probability.stated import Substitution, is_stated, under_the_model
from eqcheck.symbolic.simplify import typeset


def with_true_parameters(false: FalseStep) -> Iterator[str]:
    """The claim with one parameter of the law on its right replaced, and then with both."""
    spans = _parameter_spans(false.draft.text, false.step.sign)
    if len(spans) != 2 or not is_stated(false.claim):
        return
    deadline = false.budget.deadline.share(0.5)
    substitution = Substitution(false.claim, deadline)
    substitution.visit(false.claim.left)
    laws = [law for model in substitution.models.values() for _, law in model.normal_laws.values()]
    if len(laws) != 1:
        return
    givens = under_the_model(false.claim, deadline).givens
    values = (typeset(tidied(arg, givens, deadline)) for arg in laws[0].args)
    mean, covariance = (Patch(*span, value) for span, value in zip(spans, values, strict=True))
    for patches in ([mean], [covariance], [mean, covariance]):
        yield patched(false.draft.text, patches)


def _parameter_spans(text: str, sign: Span) -> list[Span]:
    """Where `m` and `S` stand, if the whole member after the sign is a law or a density such as `N(x; m, S)`."""
    members = (member for statement in split(text) for member in statement.members if member.tokens)
    items = parse(next(member for member in members if member.span.start >= sign.end).tokens, text)
    if not is_law(items) or not isinstance(bracket := items[-1], Fenced):
        return []
    return [span_of(part) for part in split_at(split_at(bracket.items, ";", r"\mid")[-1], ",") if part]

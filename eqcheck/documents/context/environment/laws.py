"""What a formula says about the names in it: a rate is positive, and a covariance positive definite."""

from __future__ import annotations

from collections.abc import Iterator

from eqcheck.documents.context.environment.descriptions import Trait, is_a_name
from eqcheck.documents.context.formulas.names import Name
from eqcheck.documents.context.formulas.parser import is_named_law
from eqcheck.documents.context.formulas.rewriting import arguments_of
from eqcheck.documents.context.formulas.terms import Form, TextTerm
from eqcheck.documents.context.text.statements import DISTRIBUTED, DisplayedStatement
from eqcheck.symbolic.distributions import spelled
from eqcheck.symbolic.tree.nodes import Kind

_PARAMETERS = {"probability": "interval(0, 1)", "trials": "natural"}
_SIGNED = (Kind.POSITIVE, Kind.NONNEGATIVE, Kind.SPD, Kind.PSD)
_POINTS = {"gamma": "positive", "inverse gamma": "positive", "beta": "interval(0, 1)", "Wishart": "spd"}


def traits_of_laws(statement: DisplayedStatement) -> Iterator[Trait]:
    """The kinds that the statement's distributions and quadratic forms imply for the names in them."""
    for member, sign in zip(statement.members, (None, *statement.signs), strict=False):
        is_law = sign is not None and sign.spelled == DISTRIBUTED
        for term in member.term.walk():
            if term.form is Form.CALL and term.name and (is_named_law(term.name) or term.name == Name("N")):
                kinds = _kinds(term, term.name, is_law and term is member.term)
            else:
                kinds = _metrics(term)
            for written, kind in kinds:
                if is_a_name(written.text):
                    yield Trait(written.text, statement.passage, kind, evidence=f"${' '.join(term.text.split())}$")


def _kinds(call: TextTerm, name: Name, is_law: bool) -> Iterator[tuple[TextTerm, str]]:
    r"""The arguments of a named distribution with their kinds: in `\mathrm{Gamma}(x; a, b)` all are positive.

    The point is the `x` there. A call that `is_law` stands after `\sim`, and must have none. Any other is a density,
    and must have one before a semicolon or a bar. Otherwise nothing is yielded.
    """
    has_point = call.parts[0].signs[1:2] in ((";",), (r"\mid",))
    parameters = arguments_of(call)[1:] if has_point else arguments_of(call)
    rows = spelled(name.glyph if name.is_word else name.base)
    row = next((row for row in rows if row.arity == len(parameters)), None)
    if row is None or has_point == is_law:
        return
    if has_point and row.name in _POINTS:
        yield arguments_of(call)[0], _POINTS[row.name]
    for place, (parameter, meaning) in enumerate(zip(parameters, row.parameters.split(", "), strict=True)):
        # In `N(m, \Lambda^{-1})`, the kind goes to `\Lambda`.
        written = _uninverted(parameter.core)
        may_be_matrix = "variance" in meaning or "matrix" in meaning or "Wishart" in row.name
        # A Dirichlet's concentrations are a vector, and "positive" is a scalar's kind.
        if row.kinds and row.kinds[place] in _SIGNED and meaning != "concentrations":
            yield written, "spd" if may_be_matrix and written.name and written.name.is_capital else "positive"
        elif meaning in _PARAMETERS:
            yield written, _PARAMETERS[meaning]


def _uninverted(term: TextTerm) -> TextTerm:
    return term.parts[0].core if term.head == "^" and term.parts[1].text.strip() == "-1" else term


def _metrics(term: TextTerm) -> Iterator[tuple[TextTerm, str]]:
    """The matrix of a Mahalanobis distance, `v^T S^{-1} v`, is a covariance."""
    factors = [factor.core for factor in term.factors()] if term.is_plain_product else []
    for first, middle, last in zip(factors, factors[1:], factors[2:], strict=False):
        is_square = first.form is Form.POWER and first.head in ("T", "'") and first.parts[0].key == last.key
        matrix = _uninverted(middle)
        if is_square and matrix is not middle and matrix.name and matrix.name.is_capital:
            yield matrix, "spd"

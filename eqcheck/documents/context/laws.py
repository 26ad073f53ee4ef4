"""What a named distribution says about the names in it: a rate is positive, and a covariance positive definite."""

from __future__ import annotations

import re
from collections.abc import Iterator

from eqcheck.documents.context.chains import Chain
from eqcheck.documents.context.heads import Form, head_of, word_of
from eqcheck.documents.context.mentions import Mention, items_of, mentions
from eqcheck.documents.context.prose import Trait
from eqcheck.symbolic.distributions import Distribution, spelled
from eqcheck.symbolic.latex.surface import Fenced, descendants, span_of, split_at
from eqcheck.symbolic.tree.nodes import Kind

_PARAMETERS = {"probability": "interval(0, 1)", "trials": "natural"}
_SIGNED = (Kind.POSITIVE, Kind.NONNEGATIVE, Kind.SPD, Kind.PSD)
_POINTS = {"gamma": "positive", "inverse gamma": "positive", "beta": "interval(0, 1)", "Wishart": "spd"}
_CAPITAL = re.compile(r"(?:\\(?:mathbf|boldsymbol|hat|tilde)\{)*\\?[A-Z]")
_INVERSE = re.compile(r"\^\s*\{\s*-\s*1\s*\}$")


def traits_of_laws(chain: Chain) -> Iterator[Trait]:
    for member, sign in zip(chain.members, (None, *chain.signs), strict=False):
        is_law = sign is not None and sign.string == r"\sim"
        for mention in mentions(member.string) if is_law or ";" in member.string else ():
            if mention.call and (rows := spelled(word_of(mention.name))):
                for written, kind in _kinds(member.string, mention, rows, is_law):
                    if head_of(written).form is Form.NAME:
                        yield Trait(written, chain.passage, kind, evidence=f"${mention.name}{mention.call}$")


def _kinds(text: str, mention: Mention, rows: tuple[Distribution, ...], is_law: bool) -> Iterator[tuple[str, str]]:
    following = (item for item in descendants(items_of(text) or ()) if item.span.start >= mention.span.end)
    bracket = next((item for item in following if isinstance(item, Fenced)), None)
    *points, last = split_at(bracket.items if bracket else (), ";")
    parts = split_at(last, ",")
    row = next((row for row in rows if row.arity == len(parts)), None)
    if row is None or not all((*points, *parts)) or bool(points) == is_law:
        return
    if points and row.name in _POINTS:
        yield text[slice(*span_of(points[0]))], _POINTS[row.name]
    for place, (part, meaning) in enumerate(zip(parts, row.parameters.split(", "), strict=True)):
        written = _INVERSE.sub("", text[slice(*span_of(part))])
        may_be_matrix = "variance" in meaning or "matrix" in meaning or "Wishart" in row.name
        if row.kinds and row.kinds[place] in _SIGNED and meaning != "concentrations":
            yield written, "spd" if may_be_matrix and _CAPITAL.match(written) else "positive"
        elif meaning in _PARAMETERS:
            yield written, _PARAMETERS[meaning]

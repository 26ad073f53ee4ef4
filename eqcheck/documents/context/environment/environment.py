"""All that is known at each statement of a document."""

from __future__ import annotations

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass

from eqcheck.documents.context.environment.background import Signature, densities_in, signature_of
from eqcheck.documents.context.environment.beliefs import Beliefs
from eqcheck.documents.context.environment.conventions import conventions, density_of
from eqcheck.documents.context.environment.declared import UserDeclarations
from eqcheck.documents.context.environment.descriptions import Descriptions, traits_around, traits_in
from eqcheck.documents.context.environment.hypotheses import Hypotheses
from eqcheck.documents.context.environment.laws import traits_of_laws
from eqcheck.documents.context.formulas.names import Name
from eqcheck.documents.context.formulas.parser import term_of
from eqcheck.documents.context.formulas.rewriting import subject_of
from eqcheck.documents.context.formulas.terms import folds_with_limits, index_ranges
from eqcheck.documents.context.task import Footing, Hypothesis
from eqcheck.documents.context.text.passages import passages
from eqcheck.documents.context.text.statements import DISTRIBUTED, DisplayedStatement, statements_of
from eqcheck.documents.model import Display, Document


@dataclass(frozen=True)
class Environment:
    statements: list[DisplayedStatement]
    declared: UserDeclarations
    descriptions: Descriptions
    beliefs: Beliefs
    hypotheses: Hypotheses
    conventions: dict[str, list[Hypothesis]]
    """By the base of the name that they are about."""
    ranges: dict[str, str]
    """The range that each index letter has when it is first given one."""
    uses: dict[Name, list[DisplayedStatement]]
    """The statements that mention each name, in order."""
    densities: frozenset[Signature]
    """Every one that the document writes."""

    @staticmethod
    def of(document: Document) -> Environment:
        declared = UserDeclarations(document)
        readable = [
            each for each in passages(document.blocks) if not (isinstance(each.block, Display) and each.block.fault)
        ]
        statements = statements_of(readable, declared.has_patterns)
        descriptions, uses, ranges = _descriptions(statements), _uses(statements), _first_ranges(statements)
        densities = densities_in(member.term for statement in statements for member in statement.members)
        return Environment(
            statements,
            declared,
            descriptions,
            beliefs=Beliefs(statements, descriptions.forms()),
            hypotheses=Hypotheses(statements),
            conventions=_usual_meanings(statements, uses, ranges),
            ranges=ranges,
            uses=uses,
            densities=frozenset(map(signature_of, densities)),
        )


def _descriptions(statements: Sequence[DisplayedStatement]) -> Descriptions:
    """The traits in every formula and its clauses, and in the words around those that stand in a sentence."""
    descriptions = Descriptions()
    for statement in statements:
        for source in (statement, *statement.premises):
            around = traits_around(source) if source.passage.is_inline else ()
            for trait in (*traits_in(source), *traits_of_laws(source), *around):
                descriptions.add(trait, source)
    return descriptions


def _uses(statements: Sequence[DisplayedStatement]) -> dict[Name, list[DisplayedStatement]]:
    uses: dict[Name, list[DisplayedStatement]] = {}
    for statement in statements:
        for name in sorted({name for member in statement.members for name in member.term.names}):
            uses.setdefault(name, []).append(statement)
    return uses


def _first_ranges(statements: Sequence[DisplayedStatement]) -> dict[str, str]:
    """Only a sum from 0 or 1 counts: one from `j + 1` runs over a part of its index's range."""
    ranges: dict[str, str] = {}
    for statement in statements:
        folds = folds_with_limits(member.term for member in statement.members)
        ranges = statement.ranges | index_ranges(fold for fold in folds if fold.parts[0].key in ("0", "1")) | ranges
    return ranges


def _usual_meanings(
    statements: Sequence[DisplayedStatement], names: Collection[Name], ranges: dict[str, str]
) -> dict[str, list[Hypothesis]]:
    """The conventions for the document's names and for the densities of its laws, by the base of each one's subject."""
    laws = (statement.members[:2] for statement in statements if statement.first_sign == DISTRIBUTED)
    densities = (density_of(_without_sizing(left.text.string), _without_sizing(law.text.string)) for left, law in laws)
    meanings: dict[str, list[Hypothesis]] = {}
    for left, right in dict.fromkeys((*conventions(names, {"i": "1..n"} | ranges), *filter(None, densities))):
        if (subject := subject_of(term_of(left))) and subject.term.name:
            meanings.setdefault(subject.term.name.base, []).append(Hypothesis(left, "=", right, Footing.USUAL))
    return meanings


def _without_sizing(text: str) -> str:
    return re.sub(r"\\(?:left|right)(?![a-z])", "", text).strip()

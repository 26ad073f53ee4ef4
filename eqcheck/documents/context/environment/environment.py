"""All that is known at each statement of a document."""

from __future__ import annotations

import re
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
from eqcheck.documents.context.formulas.terms import Form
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
        descriptions = Descriptions()
        uses: dict[Name, list[DisplayedStatement]] = {}
        ranges: dict[str, str] = {}
        for statement in statements:
            for source in (statement, *statement.premises):
                around = traits_around(source) if source.passage.is_inline else ()
                for trait in (*traits_in(source), *traits_of_laws(source), *around):
                    descriptions.add(trait, source)
            for name in sorted({name for member in statement.members for name in member.term.names}):
                uses.setdefault(name, []).append(statement)
            ranges = statement.ranges | _ranges_of_sums(statement) | ranges
        laws = (each for each in statements if each.first_sign == DISTRIBUTED)
        densities = (density_of(*(_without_sizing(member.text.string) for member in each.members[:2])) for each in laws)
        usual: dict[str, list[Hypothesis]] = {}
        for left, right in dict.fromkeys((*conventions(uses, {"i": "1..n"} | ranges), *filter(None, densities))):
            if (subject := subject_of(term_of(left))) and subject[0].name:
                usual.setdefault(subject[0].name.base, []).append(Hypothesis(left, "=", right, Footing.USUAL))
        beliefs = Beliefs(statements, descriptions.forms())
        written = densities_in(member.term for statement in statements for member in statement.members)
        signatures = frozenset(map(signature_of, written))
        return Environment(
            statements, declared, descriptions, beliefs, Hypotheses(statements), usual, ranges, uses, signatures
        )


def _ranges_of_sums(statement: DisplayedStatement) -> dict[str, str]:
    folds = (term for member in statement.members if Form.FOLD in member.term.forms for term in member.term.walk())
    return {
        fold.variables[0].base: f"{fold.parts[0].key}..{fold.parts[1].text.strip()}"
        for fold in folds
        if fold.form is Form.FOLD and len(fold.parts) == 3 and fold.parts[0].key in ("0", "1")
    }


def _without_sizing(text: str) -> str:
    return re.sub(r"\\(?:left|right)(?![a-z])", "", text).strip()

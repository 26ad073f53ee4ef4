"""What a chain says, entered in the ledger: definitions, laws, facts, and the values of its left side."""

from __future__ import annotations

import re
from collections import defaultdict
from typing import NamedTuple

from eqcheck.documents.context.chains import EQUALITIES, INEQUALITIES, PROPORTIONAL, Chain
from eqcheck.documents.context.cues import Cue
from eqcheck.documents.context.declared import declared_name, listed
from eqcheck.documents.context.heads import Form, Head, head_of, ignores_arguments
from eqcheck.documents.context.known import Known
from eqcheck.documents.context.laws import traits_of_laws
from eqcheck.documents.context.ledger import Entry, Use
from eqcheck.documents.context.mentions import mentions, names_in, plain
from eqcheck.documents.context.prose import traits_around, traits_in
from eqcheck.documents.context.task import Fact, Left, Role, Standing
from eqcheck.symbolic.latex.statements import OPERATORS

MOST_VALUES = 4
"""How many earlier values of a left side are kept as candidates."""
_MAPPING = re.compile(r"\s*([^:]{1,30}?)\s*(?::|\\colon).*\\(?:to|rightarrow|mapsto)\b", re.S)
_NAMING = (Form.NAME, Form.FUNCTION, Form.DENSITY, Form.IMPLICIT)


class Value(NamedTuple):
    left: Left
    part: int


class Recorder:
    def __init__(self, known: Known) -> None:
        self._known, self._ledger = known, known.ledger
        self._values: dict[str, list[Value]] = defaultdict(list)

    def values_of(self, left: str) -> list[Value]:
        """The latest first."""
        return self._values[plain(left)]

    def describe(self, chain: Chain) -> None:
        """The ranges, shapes and kinds that the chain and the words around it give."""
        passage = chain.passage
        mapping = None if chain.number else _MAPPING.match(passage.block.text.string)
        if mapping and (name := declared_name(mapping[1])):
            self._ledger.add(Entry(name, chain, Use.AFRESH))
        self._ledger.note_ranges(chain)
        for source in (chain, *chain.premises):
            around = traits_around(source) if passage.is_inline else ()
            for trait in (*traits_in(source), *traits_of_laws(source), *around):
                if name := self._ledger.traits.add(trait, source):
                    self._ledger.index.add(name)

    def note_names(self, chain: Chain) -> None:
        passage = chain.passage
        for member in chain.members:
            for name in sorted(names_in(member.string)):
                self._ledger.first_seen.setdefault(name, passage.index)
                if passage.is_inline:
                    # After $\lambda_1 = \lambda_2$, a plain \lambda needs no introduction.
                    for introduced in (name, name.bare):
                        self._ledger.first_in_prose.setdefault(introduced, passage.last_display)

    def enter(self, chain: Chain, head: Head, role: Role, is_new: bool) -> None:
        if chain.first_sign == r"\sim":
            return self._enter_law(chain)
        if chain.first_sign not in OPERATORS or (chain.is_premise and role is not Role.CONDITION):
            return None
        if not is_new or role in (Role.CONDITION, Role.CONSEQUENCE):
            self._enter_facts(chain, role)
        if role is Role.CONDITION or (chain.passage.is_inline and not is_new):
            return None
        is_number = not mentions(chain.members[1].string) and r"\begin" not in chain.members[1].string
        is_special = role is Role.MODEL or bool(chain.cues & Cue.PASSES) or (is_number and head.form is Form.NAME)
        use = Use.SPECIAL if is_special else Use.DEFINITION
        return self._keep_values(chain, head if is_new else Head(Form.EXPRESSION), role is Role.DEFINITION, use)

    def enter_continued(self, chain: Chain) -> None:
        self._keep_values(chain, head_of(chain.members[0].string), afresh=False, use=Use.DEFINITION)

    def enter_name(self, chain: Chain, named: int, value: int, sign: str = "=") -> None:
        """One member of the chain as the name of another."""
        text, passage = chain.members[value].string, chain.passage
        head = head_of(chain.members[named].string)
        assert head.name is not None
        line = head.template.replace("@", text)
        self._ledger.add(Entry(head.name, chain, Use.DEFINITION, (line,), proportional=sign == PROPORTIONAL))
        self._values[plain(chain.members[named].string)] = [Value(Left(text, sign, "earlier"), passage.part)]

    def _enter_facts(self, chain: Chain, role: Role) -> None:
        passage, last = chain.passage, chain.members[-1].string
        if passage.is_inline:
            standing = _standing_in_prose(chain)
        elif chain.is_aside:
            standing = Standing.REMARKED
        elif role in (Role.CONDITION, Role.CONSEQUENCE, Role.DEFINITION):
            standing = Standing.LAID_DOWN
        elif passage.in_theorem or self._known.evaluates(chain) or (len(chain.signs) > 1 and plain(last) != "0"):
            return
        else:
            standing = Standing.DISPLAYED
        relations = []
        if chain.first_sign in INEQUALITIES:
            relations = [chain.parts(step) for step in range(len(chain.signs))]
        elif chain.first_sign in EQUALITIES and standing is not Standing.DISPLAYED:
            relations = [chain.parts()]
        elif all(sign.is_equality for sign in chain.signs):
            relations = [(chain.members[0].string, "=", last)]
        for relation in relations:
            self._ledger.add_fact(chain, Fact(*relation, standing))

    def _enter_law(self, chain: Chain) -> None:
        names = [head_of(text) for text in listed(chain.members[0].string)]
        if len(names) != 1 or names[0].name is None or names[0].form is not Form.NAME:
            return
        index_uses = " ".join(f"x_{part}" for part in names[0].name.parts)
        name, clause = self._ledger.family(names[0].name, chain, index_uses)
        known = self._ledger.in_force(name, chain)
        # A second law in one display is an alternative, and a law does not undo a definition.
        is_second = known is not None and (known.use is Use.DEFINITION or known.chain.passage is chain.passage)
        if not chain.is_premise:
            use = Use.SPECIAL if is_second or chain.cues & Cue.PASSES else Use.LAW
            self._ledger.add(Entry(name, chain, use, (chain.relation() + clause,)))

    def _keep_values(self, chain: Chain, head: Head, afresh: bool, use: Use) -> None:
        """The chain's members are the values of its left side."""
        fresh: list[Left] = []
        sign = "="
        for link, member in zip(chain.signs, chain.members[1:], strict=True):
            if not link.is_equality and link.string != PROPORTIONAL:
                break
            sign = PROPORTIONAL if link.string == PROPORTIONAL else sign
            fresh.append(Left(member.string, sign, "theorem" if chain.passage.in_theorem else "earlier"))
        if not fresh:
            return
        key = plain(chain.members[0].string)
        values = [Value(left, chain.passage.part) for left in reversed(fresh)]
        if use is Use.DEFINITION:
            older = [value for value in self._values[key] if value.left not in fresh]
            values += [value for value in older if not afresh or value.left.source == "theorem"]
        # The oldest value is the definition itself.
        del values[MOST_VALUES - 1 : -1]
        if use is Use.DEFINITION:
            self._values[key] = values
        if head.form in _NAMING and (chain.inherited == 0 or self._known.is_new(head, chain)):
            self._define(chain, head, [value.left for value in values], use)

    def _define(self, chain: Chain, head: Head, values: list[Left], use: Use) -> None:
        assert head.name is not None
        name = head.name
        is_numbered = all(each.parts for each in names_in(", ".join(head.variables)))
        if is_numbered and all(ignores_arguments(head, value.text) for value in values):
            # `L(m_0)` and `L(m_1)` are two names.
            name = mentions(chain.members[0].string)[0].spellings[0]
        values = [value for value in values if not self._known.depends_on(name, value.text, chain)]
        proved = [value for value in values if value.source != "theorem"] or values
        # A definition in terms of densities says less than the values worked out from it.
        if proved and not any(mention.is_density for mention in mentions(proved[-1].text)):
            proved = [proved[-1], *proved[:-1]]
        for proportional in (True, False):
            texts = [value.text for value in proved if proportional or value.sign == "="]
            if texts and (not proportional or any(value.sign == PROPORTIONAL for value in proved)):
                family, clause = self._ledger.family(name, chain, texts[0])
                lines = tuple(head.template.replace("@", text) + clause for text in texts)
                self._ledger.add(Entry(family, chain, use, lines, proportional))


def _standing_in_prose(chain: Chain) -> Standing:
    if chain.cues & (Cue.RESTRICTS | Cue.ALLEGES):
        return Standing.UNSURE
    if chain.cues & Cue.ASSUMES:
        return Standing.LAID_DOWN
    return Standing.UNSURE if chain.passage.in_theorem and not chain.cues & Cue.EXPLAINS else Standing.REMARKED

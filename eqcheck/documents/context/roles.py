"""One pass through a document, which decides what each step of each chain does."""

from __future__ import annotations

import re
from dataclasses import dataclass, replace

from eqcheck.documents.context.chains import (
    EQUALITIES,
    INEQUALITIES,
    PROPORTIONAL,
    Chain,
    carries_on,
    chains_of,
    continued,
    extended,
)
from eqcheck.documents.context.cues import Cue
from eqcheck.documents.context.heads import Form, Head, head_of
from eqcheck.documents.context.known import Known
from eqcheck.documents.context.mentions import Name, mentions, names_in, plain
from eqcheck.documents.context.passages import Passage
from eqcheck.documents.context.recording import Recorder
from eqcheck.documents.context.task import Fact, Left, Role, Standing
from eqcheck.symbolic.errors import Unreadable
from eqcheck.symbolic.latex.statements import DEFINING, OPERATORS

_NOISE = re.compile(r"\+\\(?:var)?epsilon(?:_\S*)?$")


@dataclass(frozen=True)
class Cast:
    """A display's chain with the role of each step. It has no chain where the display cannot be taken apart."""

    passage: Passage
    chain: Chain | None = None
    roles: tuple[Role, ...] = ()
    earlier: tuple[Left, ...] = ()
    """The values that the text has given to its left side before."""
    is_new: bool = False
    """Its left side has no meaning but those values."""


def _is_derived(chain: Chain, head: Head) -> bool:
    """Whether a new value for a name follows from its old one. Numbers do not, and `p(x)` may be the next example."""
    is_specific = head.form is Form.DENSITY and len(mentions(chain.members[0].string)) > 2
    return bool(names_in(chain.members[1].string)) and (is_specific or bool(chain.cues & (Cue.DERIVES | Cue.EXPLAINS)))


def _demands(chain: Chain, repeats: bool) -> bool:
    """Before a derivation, or a new form of the last left side, "such that" means "so that"."""
    is_result = bool(chain.cues & Cue.DERIVES) and not chain.cues & Cue.RESTRICTS and (repeats or len(chain.signs) > 1)
    return bool(chain.cues & Cue.DEMANDS) and not is_result


class Casting:
    def __init__(self, known: Known) -> None:
        self.casts: list[Cast] = []
        self._known, self._recorder = known, Recorder(known)
        self._unknowns: set[Name] = set()
        """The names in the equations that this part of the text is solving."""
        self._part = 0
        self._last: int | None = None
        """The cast that a display which starts with a sign would continue."""

    def read(self, passage: Passage) -> None:
        if passage.part != self._part:
            self._part, self._unknowns = passage.part, set()
        try:
            chains = chains_of(passage)
        except Unreadable:
            chains = []
        if not chains and not passage.is_inline:
            self.casts.append(Cast(passage))
            self._last = None
        is_model = any(chain.first_sign == r"\sim" for chain in chains)
        for chain in chains:
            self._recorder.describe(chain)
            self._read_chain(chain, is_model)
            self._recorder.note_names(chain)

    def _read_chain(self, chain: Chain, is_model: bool) -> None:
        passage = chain.passage
        previous = None if self._last is None or passage.is_inline else self.casts[self._last]
        if previous and previous.chain and self._last is not None:
            if not chain.members[0].string:
                return self._continue(previous, continued(previous.chain, chain))
            if (
                chain.number == 0
                and previous.passage.index == passage.last_display
                and carries_on(chain, previous.chain)
            ):
                previous = self.casts[self._last] = replace(previous, chain=extended(previous.chain, chain.members[0]))
                assert previous.chain is not None
                return self._continue(previous, continued(previous.chain, chain))
        cast = self._cast(chain, is_model)
        if not passage.is_inline:
            self._keep(cast)
        return None

    def _keep(self, cast: Cast) -> None:
        if not (cast.chain and cast.chain.is_aside):
            self._last = len(self.casts)
        self.casts.append(cast)

    def _continue(self, previous: Cast, chain: Chain) -> None:
        roles = (*previous.roles, *self._later_roles(chain, len(previous.roles)))
        self._keep(replace(previous, passage=chain.passage, chain=chain, roles=roles))
        if roles and roles[0] not in (Role.MODEL, Role.EXPRESSION, Role.CONDITION):
            self._recorder.enter_continued(chain)

    def _cast(self, chain: Chain, is_model: bool) -> Cast:
        if not chain.signs or not chain.members[0].string:
            return Cast(chain.passage, chain, (Role.EXPRESSION, *self._later_roles(chain, 1))[: len(chain.signs)])
        head = head_of(chain.members[0].string)
        values = self._recorder.values_of(chain.members[0].string)
        earlier = tuple(value.left for value in values)
        is_new = self._known.is_new(head, chain)
        role = self._first_role(chain, head, is_new, bool(values) and values[0].part == chain.passage.part)
        if role is Role.DEFINITION and not earlier and (is_model or _NOISE.search(plain(chain.members[1].string))):
            role = Role.MODEL
        if not is_new:
            earlier = tuple(value.left for value in values if value.part == chain.passage.part)
        roles = (role, *self._later_roles(chain, 1, is_defining=role is Role.DEFINITION))
        self._recorder.enter(chain, head, role, is_new)
        return Cast(chain.passage, chain, roles, earlier, is_new)

    def _first_role(self, chain: Chain, head: Head, is_new: bool, repeats: bool) -> Role:
        sign, left, right = chain.first_sign, chain.members[0].string, chain.members[1].string
        if sign not in OPERATORS:
            return Role.MODEL if sign in (r"\sim", r"\in") else Role.EXPRESSION
        has_zero = "0" in (plain(left), plain(right))
        directives = self._known.declared.directives(chain.passage, chain.signs[0].span.start)
        solves = bool(chain.cues & Cue.SOLVES) or "solve for" in directives
        is_solved = solves and (has_zero or not self._known.evaluates(chain)) and (repeats or not is_new)
        is_demanded = head.form is not Form.DENSITY and (
            bool(chain.cues & Cue.REQUIRES)
            or (_demands(chain, repeats and is_new) and not self._known.evaluates(chain))
        )
        is_set_to_zero = has_zero and sign in EQUALITIES and (len(chain.signs) > 1 or (is_demanded and not is_new))
        if sign == "=!" or is_solved or is_set_to_zero:
            self._start_solving(chain)
            return Role.CONDITION
        if sign in INEQUALITIES:
            is_laid_down = is_new or is_demanded or chain.is_premise or chain.cues & Cue.DEFINES
            return Role.CONDITION if is_laid_down else Role.EQUATION
        if not is_new and self._known.names_blocks(chain):
            return Role.DEFINITION
        if self._known.names_its_right(chain, 0):
            self._recorder.enter_name(chain, 1, 0)
            if not is_new or head.form is Form.IMPLICIT:
                return Role.DEFINITION
        if chain.is_aside and not is_new and sign not in DEFINING:
            return Role.CONDITION
        if sign in DEFINING or chain.cues & Cue.DEFINES or (is_new and (not repeats or chain.passage.is_inline)):
            return Role.DEFINITION
        if self._is_consequence(chain, head):
            return Role.CONSEQUENCE
        if chain.is_premise or (is_demanded and not self._is_next_row(chain)):
            return Role.DEFINITION if is_new else Role.CONDITION
        if is_new and any(premise.first_sign != r"\in" for premise in chain.premises):
            return Role.DEFINITION
        if not is_new:
            return Role.EQUATION
        return Role.REPEAT if self._is_next_row(chain) or _is_derived(chain, head) else Role.DEFINITION

    def _start_solving(self, chain: Chain) -> None:
        """Where some names have a hat or a star, those are the unknowns."""
        names = {name for member in chain.members for name in names_in(member.string)}
        if not chain.passage.is_inline:
            self._unknowns |= {name for name in names if name.marks or name.base.startswith(r"\hat")} or names

    def _is_next_row(self, chain: Chain) -> bool:
        """Whether the row before it, in the same display, has the same left side."""
        last = None if self._last is None else self.casts[self._last].chain
        return bool(
            last and last.passage is chain.passage and plain(last.members[0].string) == plain(chain.members[0].string)
        )

    def _is_consequence(self, chain: Chain, head: Head) -> bool:
        if self._is_next_row(chain) and plain(chain.members[0].string) != "0":
            return False
        if chain.follows and not all(premise.first_sign in (r"\sim", r"\in") for premise in chain.premises or (chain,)):
            return True
        left, right = chain.members[0].string, chain.members[1].string
        if head.form in (Form.FUNCTION, Form.DENSITY) or (self._known.evaluates(chain) and plain(right) != "0"):
            return False
        if head.form is Form.EXPRESSION and len(chain.signs) > 1 and not self._follows_a_consequence(chain):
            return False
        return not self._unknowns.isdisjoint(names_in(left) | names_in(right))

    def _follows_a_consequence(self, chain: Chain) -> bool:
        last = None if self._last is None else self.casts[self._last]
        return bool(last and last.passage is chain.passage and {Role.CONDITION, Role.CONSEQUENCE} & set(last.roles))

    def _later_roles(self, chain: Chain, first: int, is_defining: bool = False) -> list[Role]:
        """What follows a `\\sim` belongs to the model. `is_defining`: the members so far only name one another."""
        end = next((step for step, sign in enumerate(chain.signs) if sign.string == r"\sim"), len(chain.signs))
        roles: list[Role] = []
        for step in range(first, len(chain.signs)):
            role = self._later_role(chain, step, is_defining and step == first) if step < end else Role.MODEL
            # "The condition $a = f = b = g$" names two quantities, and demands that they agree.
            joins_names = role is Role.STEP and roles[-1:] == [Role.DEFINITION] and chain.cues & Cue.REQUIRES
            roles.append(Role.CONDITION if joins_names else role)
        return roles

    def _later_role(self, chain: Chain, step: int, is_defining: bool) -> Role:
        sign = chain.signs[step].string
        if sign not in OPERATORS:
            return Role.MODEL
        if not chain.members[step].string:
            return Role.EXPRESSION
        if self._known.names_its_right(chain, step):
            self._recorder.enter_name(chain, step + 1, step)
            return Role.DEFINITION
        if sign in DEFINING:
            return Role.DEFINITION
        sides = plain(chain.members[step].string), plain(chain.members[step + 1].string)
        if sign == "=!" or sides[0] == "0" or (sides[1] == "0" and chain.cues & Cue.SOLVES):
            self._start_solving(chain)
            self._known.ledger.add_fact(chain, Fact(*chain.parts(step), Standing.LAID_DOWN))
            return Role.CONDITION
        if self._known.names_its_left(chain, step):
            self._recorder.enter_name(chain, step, step + 1, PROPORTIONAL if sign == PROPORTIONAL else "=")
            return Role.DEFINITION if is_defining else Role.STEP
        return Role.STEP

"""One pass through a document, which decides what each chain does and enters what it says in the ledger."""

from __future__ import annotations

import re
from collections import defaultdict
from dataclasses import dataclass, replace
from typing import NamedTuple

from eqcheck.documents.context.chains import EQUALITIES, INEQUALITIES, Chain, carries_on, chains_of, continued, extended
from eqcheck.documents.context.cues import Cue
from eqcheck.documents.context.declared import Declared, declared_name, listed
from eqcheck.documents.context.heads import Form, Head, head_of, is_evaluation
from eqcheck.documents.context.laws import traits_of_laws
from eqcheck.documents.context.ledger import Entry, Ledger, Use
from eqcheck.documents.context.lookup import formula_of
from eqcheck.documents.context.mentions import Name, mentions, names_in, plain
from eqcheck.documents.context.passages import Passage
from eqcheck.documents.context.prose import traits_around, traits_in
from eqcheck.documents.context.task import Fact, Left, Role
from eqcheck.symbolic.errors import Unreadable
from eqcheck.symbolic.latex.statements import DEFINING, OPERATORS

MOST_VALUES = 4
"""How many earlier values of a left side are kept as candidates."""
PROPORTIONAL = r"\propto"
_NOISE = re.compile(r"\+\\(?:var)?epsilon(?:_\S*)?$")
_MAPPING = re.compile(r"\s*([^:]{1,30}?)\s*(?::|\\colon).*\\(?:to|rightarrow|mapsto)\b", re.S)
_NAMING = (Form.NAME, Form.FUNCTION, Form.DENSITY, Form.IMPLICIT)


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


class _Value(NamedTuple):
    left: Left
    part: int


def _is_derived(chain: Chain, head: Head) -> bool:
    """Whether a new value for a name follows from its old one. Numbers do not, and `p(x)` may be the next example."""
    is_specific = head.form is Form.DENSITY and len(mentions(chain.members[0].string)) > 2
    return bool(names_in(chain.members[1].string)) and (is_specific or bool(chain.cues & (Cue.DERIVES | Cue.EXPLAINS)))


class Casting:
    def __init__(self, declared: Declared) -> None:
        self.ledger = Ledger(declared.names)
        self.casts: list[Cast] = []
        self._declared = declared
        self._values: dict[str, list[_Value]] = defaultdict(list)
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
        if (mapping := _MAPPING.match(passage.block.text.string)) and chains and (name := declared_name(mapping[1])):
            self.ledger.add(Entry(name, chains[0], Use.AFRESH))
        is_model = any(chain.first_sign == r"\sim" for chain in chains)
        for chain in chains:
            self._read_chain(chain, is_model)
            for name in (
                names_in(str(chain)) if passage.is_inline else (n for m in chain.members for n in names_in(m.string))
            ):
                self.ledger.first_seen.setdefault(name, passage.index)
                if passage.is_inline:
                    self.ledger.first_in_prose.setdefault(name, passage.last_display)

    def _read_chain(self, chain: Chain, is_model: bool) -> None:
        passage = chain.passage
        self.ledger.note_ranges(chain)
        for source in (chain, *chain.premises):
            for trait in (
                *traits_in(source),
                *traits_of_laws(source),
                *(traits_around(source) if passage.is_inline else ()),
            ):
                if name := self.ledger.traits.add(trait, source):
                    self.ledger.index.add(name)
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
        self._last = len(self.casts)
        self.casts.append(cast)

    def _continue(self, previous: Cast, chain: Chain) -> None:
        roles = (
            *previous.roles,
            *(self._later_role(chain, step) for step in range(len(previous.roles), len(chain.signs))),
        )
        self._keep(replace(previous, passage=chain.passage, chain=chain, roles=roles))
        if roles and roles[0] not in (Role.MODEL, Role.EXPRESSION, Role.CONDITION):
            self._record(chain, head_of(chain.members[0].string), afresh=False, use=Use.DEFINITION)

    def _cast(self, chain: Chain, is_model: bool) -> Cast:
        if not chain.signs or not chain.members[0].string:
            later = tuple(self._later_role(chain, step) for step in range(1, len(chain.signs)))
            return Cast(chain.passage, chain, (Role.EXPRESSION, *later)[: len(chain.signs)])
        head = head_of(chain.members[0].string)
        values = self._values[plain(chain.members[0].string)]
        earlier = tuple(value.left for value in values)
        is_new = self._is_new(head, chain)
        role = self._first_role(chain, head, is_new, bool(values) and values[0].part == chain.passage.part)
        if role is Role.DEFINITION and not earlier and (is_model or _NOISE.search(plain(chain.members[1].string))):
            role = Role.MODEL
        if not is_new:
            earlier = tuple(value.left for value in values if value.part == chain.passage.part)
        roles = (role, *(self._later_role(chain, step) for step in range(1, len(chain.signs))))
        self._enter(chain, head, role, is_new)
        return Cast(chain.passage, chain, roles, earlier, is_new)

    def _user_form(self, name: Name | None, chain: Chain) -> str:
        """How the user has declared the name, if at all."""
        declaration = name and self._declared.covering(name, chain.passage)
        return declaration.form if declaration else ""

    def _is_new(self, head: Head, chain: Chain) -> bool:
        """Whether the left side is a name that takes its value from chains like this one."""
        if head.form is Form.BLOCKS:
            return not any(self._is_defined(name, chain) for name in names_in(chain.members[0].string))
        if head.name is None or self._user_form(head.name, chain) == "definition":
            return False
        if head.form is Form.FUNCTION and (self._user_form(head.name, chain) or self._is_value(head.name, chain)):
            return False
        if head.form is Form.IMPLICIT or head.squared:
            entry = self.ledger.in_force(head.name, chain)
            if (
                entry
                and entry.use is Use.DEFINITION
                and plain(entry.chain.members[0].string) != plain(chain.members[0].string)
            ):
                return False
        return not self._depends_on(head.name, chain.members[1].string, chain)

    def _is_value(self, function: Name, chain: Chain) -> bool:
        r"""Whether a function of the text is taken at a point of its own, as in `Q(\hat{\beta}) = ...`."""
        entry, left = self.ledger.in_force(function, chain), chain.members[0].string
        if entry is None or not entry.chain.passage.speaks_to(chain.passage):
            return False
        points = names_in(left) - names_in(entry.chain.members[0].string)
        return any(point.is_accented or point.marks or self._is_defined(point, chain) for point in points)

    def _is_defined(self, name: Name, chain: Chain) -> bool:
        return self._user_form(name, chain) == "definition" or self.ledger.in_force(name, chain) is not None

    def _depends_on(self, name: Name, value: str, chain: Chain) -> bool:
        """Whether the value rests on the name, which then cannot be defined by it."""

        def lines_of(other: Name) -> tuple[str, ...] | None:
            if declaration := self._declared.find(other, chain.passage):
                return (declaration.line,) if declaration.form == "definition" else ()
            entry = self.ledger.in_force(other, chain)
            return entry.lines[:1] if entry and entry.use is Use.DEFINITION and other != name else None

        texts = [
            value,
            *(line for other in self.ledger.index.closure([value], lines_of) for line in lines_of(other) or ()),
        ]
        return any(
            name in mention.spellings[: 1 if mention.is_density else None]
            for text in texts
            for mention in mentions(formula_of(text))
            if not mention.is_index
        )

    def _first_role(self, chain: Chain, head: Head, is_new: bool, repeats: bool) -> Role:
        sign, left, right = chain.first_sign, chain.members[0].string, chain.members[1].string
        if sign not in OPERATORS:
            return Role.MODEL if sign in (r"\sim", r"\in") else Role.EXPRESSION
        has_zero = "0" in (plain(left), plain(right))
        directives = self._declared.directives(chain.passage, chain.signs[0].span.start)
        solves = bool(chain.cues & Cue.SOLVES) or "solve for" in directives
        is_solved = solves and (has_zero or not self._evaluates(chain)) and (repeats or not is_new)
        demands = Cue.REQUIRES if self._evaluates(chain) else Cue.REQUIRES | Cue.DEMANDS
        is_demanded = bool(chain.cues & demands) and head.form is not Form.DENSITY
        is_set_to_zero = has_zero and sign in EQUALITIES and (len(chain.signs) > 1 or (is_demanded and not is_new))
        if sign == "=!" or is_solved or is_set_to_zero:
            self._start_solving(chain)
            return Role.CONDITION
        if sign in INEQUALITIES:
            is_laid_down = is_new or is_demanded or chain.is_premise or chain.cues & Cue.DEFINES
            return Role.CONDITION if is_laid_down else Role.EQUATION
        if not is_new and self._names_blocks(chain):
            return Role.DEFINITION
        if self._names_its_right(chain, 0) and not (is_new and head.form is not Form.IMPLICIT):
            return Role.DEFINITION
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

    def _names_blocks(self, chain: Chain) -> bool:
        """Whether the right side is a matrix of names that mean nothing yet."""
        blocks = [mention.spellings[0] for mention in mentions(chain.members[1].string) if not mention.is_index]
        is_known = (self._user_form(name, chain) or self._is_defined(name, chain) for name in blocks)
        return head_of(chain.members[1].string).form is Form.BLOCKS and not any(is_known)

    def _evaluates(self, chain: Chain) -> bool:
        """Whether the left side asks for a value: of a derivative, an integral, a moment or a function of the text."""
        left = chain.members[0].string
        called = next((mention.name for mention in mentions(left)[:1] if mention.call), None)
        return is_evaluation(left) or (called is not None and self._is_function(called, chain))

    def _is_function(self, name: Name, chain: Chain) -> bool:
        entry, declaration = self.ledger.in_force(name, chain), self._declared.covering(name, chain.passage)
        line = declaration.line if declaration else entry.lines[0] if entry else ""
        return any(mention.call for mention in mentions(line)[:1])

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
        if head.form in (Form.FUNCTION, Form.DENSITY) or (self._evaluates(chain) and plain(right) != "0"):
            return False
        if head.form is Form.EXPRESSION and len(chain.signs) > 1 and not self._follows_a_consequence(chain):
            return False
        return not self._unknowns.isdisjoint(names_in(left) | names_in(right))

    def _follows_a_consequence(self, chain: Chain) -> bool:
        last = None if self._last is None else self.casts[self._last]
        return bool(last and last.passage is chain.passage and {Role.CONDITION, Role.CONSEQUENCE} & set(last.roles))

    def _names_its_right(self, chain: Chain, step: int) -> bool:
        """Whether the step ends in a new name, as in `... = Z`. If so, the name is entered."""
        sign, value, head = (
            chain.signs[step].string,
            chain.members[step].string,
            head_of(chain.members[step + 1].string),
        )
        if sign not in EQUALITIES or head.name is None or head.form not in (Form.NAME, Form.DENSITY):
            return False
        if head_of(value).form in (Form.NAME, Form.DENSITY) or self._is_defined(head.name, chain):
            return False
        is_unseen = head.name not in self.ledger.first_seen and not self._user_form(head.name, chain)
        if (sign not in DEFINING and not is_unseen) or any(
            head.name in names_in(m.string) for m in chain.members[: step + 1]
        ):
            return False
        self.ledger.add(Entry(head.name, chain, Use.DEFINITION, (head.template.replace("@", value),)))
        self._values[plain(chain.members[step + 1].string)] = [_Value(Left(value, "=", "earlier"), chain.passage.part)]
        return True

    def _later_role(self, chain: Chain, step: int) -> Role:
        signs = [sign.string for sign in chain.signs[: step + 1]]
        if r"\sim" in signs or signs[-1] not in OPERATORS:
            return Role.MODEL
        if not chain.members[step].string:
            return Role.EXPRESSION
        if self._names_its_right(chain, step) or signs[-1] in DEFINING:
            return Role.DEFINITION
        sides = plain(chain.members[step].string), plain(chain.members[step + 1].string)
        if signs[-1] == "=!" or sides[0] == "0" or (sides[1] == "0" and chain.cues & Cue.SOLVES):
            self._start_solving(chain)
            self.ledger.add_fact(chain, Fact(chain.relation(step), given=True))
            return Role.CONDITION
        return Role.STEP

    def _enter(self, chain: Chain, head: Head, role: Role, is_new: bool) -> None:
        if chain.first_sign == r"\sim":
            return self._enter_law(chain)
        if chain.first_sign not in OPERATORS or (chain.is_premise and role is not Role.CONDITION):
            return None
        is_given = role in (Role.CONDITION, Role.CONSEQUENCE, Role.DEFINITION) or chain.passage.is_inline
        may_be_given = len(chain.signs) == 1 and not chain.passage.in_theorem and not self._evaluates(chain)
        is_fact = not is_new or role in (Role.CONDITION, Role.CONSEQUENCE)
        if is_fact and (is_given or may_be_given) and chain.first_sign in EQUALITIES | INEQUALITIES:
            for step in range(len(chain.signs) if chain.first_sign in INEQUALITIES else 1):
                is_qualified = chain.passage.is_inline and bool(chain.cues & Cue.RESTRICTS)
                self.ledger.add_fact(chain, Fact(chain.relation(step), is_given, is_qualified))
        if role is Role.CONDITION or (chain.passage.is_inline and not is_new):
            return None
        is_number = not mentions(chain.members[1].string) and r"\begin" not in chain.members[1].string
        is_special = role is Role.MODEL or bool(chain.cues & Cue.PASSES) or (is_number and head.form is Form.NAME)
        use = Use.SPECIAL if is_special else Use.DEFINITION
        return self._record(chain, head if is_new else Head(Form.EXPRESSION), role is Role.DEFINITION, use)

    def _enter_law(self, chain: Chain) -> None:
        names = [head_of(text) for text in listed(chain.members[0].string)]
        if len(names) != 1 or names[0].name is None or names[0].form is not Form.NAME:
            return
        index_uses = " ".join(f"x_{part}" for part in names[0].name.parts)
        name, clause = self.ledger.family(names[0].name, chain, index_uses)
        known = self.ledger.in_force(name, chain)
        # A second law in one display is an alternative, and a law does not undo a definition.
        is_second = known is not None and (known.use is Use.DEFINITION or known.chain.passage is chain.passage)
        if not chain.is_premise:
            use = Use.SPECIAL if is_second or chain.cues & Cue.PASSES else Use.LAW
            self.ledger.add(Entry(name, chain, use, (chain.relation() + clause,)))

    def _record(self, chain: Chain, head: Head, afresh: bool, use: Use) -> None:
        """Keep the chain's members as the values of its left side."""
        fresh: list[Left] = []
        sign = "="
        for link, member in zip(chain.signs, chain.members[1:], strict=True):
            if link.string not in EQUALITIES and link.string != PROPORTIONAL:
                break
            sign = PROPORTIONAL if link.string == PROPORTIONAL else sign
            fresh.insert(0, Left(member.string, sign, "theorem" if chain.passage.in_theorem else "earlier"))
        if not fresh:
            return
        key = plain(chain.members[0].string)
        values = [_Value(left, chain.passage.part) for left in fresh]
        if use is Use.DEFINITION:
            older = [value for value in self._values[key] if value.left not in fresh]
            older = [value for value in older if not afresh or value.left.source == "theorem"]
            values += older
            values = self._values[key] = (
                values if len(values) <= MOST_VALUES else [*values[: MOST_VALUES - 1], values[-1]]
            )
        if head.name is not None and head.form in _NAMING and (chain.inherited == 0 or self._is_new(head, chain)):
            self._define(chain, head, head.name, [value.left for value in values], use)

    def _define(self, chain: Chain, head: Head, name: Name, values: list[Left], use: Use) -> None:
        values = [value for value in values if not self._depends_on(name, value.text, chain)]
        proved = [value for value in values if value.source != "theorem"] or values
        # The oldest value is the definition itself. One in terms of densities says less than those worked out from it.
        if proved and not any(mention.is_density for mention in mentions(proved[-1].text)):
            proved = [proved[-1], *proved[:-1]]
        for proportional in (True, False):
            texts = [value.text for value in proved if proportional or value.sign == "="]
            if texts and (not proportional or any(value.sign == PROPORTIONAL for value in proved)):
                family, clause = self.ledger.family(name, chain, texts[0])
                lines = tuple(head.template.replace("@", text) + clause for text in texts)
                self.ledger.add(Entry(family, chain, use, lines, proportional))

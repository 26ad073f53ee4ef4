"""What a name already means where a chain stands, by the user's word or the text's."""

from __future__ import annotations

from dataclasses import dataclass

from eqcheck.documents.context.chains import PROPORTIONAL, Chain
from eqcheck.documents.context.declared import Declared
from eqcheck.documents.context.heads import Form, Head, head_of, is_constant, is_evaluation
from eqcheck.documents.context.ledger import Ledger, Use
from eqcheck.documents.context.lookup import formula_of
from eqcheck.documents.context.mentions import Name, mentions, names_in, plain
from eqcheck.symbolic.latex.statements import DEFINING


@dataclass(frozen=True)
class Known:
    declared: Declared
    ledger: Ledger

    def user_form(self, name: Name | None, chain: Chain) -> str:
        """How the user has declared the name, if at all."""
        declaration = name and self.declared.covering(name, chain.passage)
        return declaration.form if declaration else ""

    def is_defined(self, name: Name, chain: Chain) -> bool:
        return self.user_form(name, chain) == "definition" or self.ledger.in_force(name, chain) is not None

    def is_new(self, head: Head, chain: Chain) -> bool:
        """Whether the left side is a name that takes its value from chains like this one."""
        if head.form is Form.BLOCKS:
            return not any(self.is_defined(name, chain) for name in names_in(chain.members[0].string))
        if head.name is None or self.user_form(head.name, chain) == "definition":
            return False
        if head.form is Form.FUNCTION and (self.user_form(head.name, chain) or self._is_value(head.name, chain)):
            return False
        if head.form is Form.IMPLICIT or head.squared:
            entry = self.ledger.in_force(head.name, chain)
            if (
                entry
                and entry.use is Use.DEFINITION
                and plain(entry.chain.members[0].string) != plain(chain.members[0].string)
            ):
                return False
        return not self.depends_on(head.name, chain.members[1].string, chain)

    def _is_value(self, function: Name, chain: Chain) -> bool:
        r"""Whether a function of the text is taken at a point of its own, as in `Q(\hat{\beta}) = ...`."""
        entry, left = self.ledger.in_force(function, chain), chain.members[0].string
        if entry is None or not entry.chain.passage.speaks_to(chain.passage):
            return False
        points = names_in(left) - names_in(entry.chain.members[0].string)
        return any(point.is_accented or point.marks or self.is_defined(point, chain) for point in points)

    def depends_on(self, name: Name, value: str, chain: Chain) -> bool:
        """Whether the value rests on the name, which then cannot be defined by it."""

        def lines_of(other: Name) -> tuple[str, ...] | None:
            if declaration := self.declared.find(other, chain.passage):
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

    def names_blocks(self, chain: Chain) -> bool:
        """Whether the right side is a matrix of names that mean nothing yet."""
        right = chain.members[1].string
        if r"\begin" not in right or head_of(right).form is not Form.BLOCKS:
            return False
        blocks = (mention.spellings[0] for mention in mentions(right) if not mention.is_index)
        return not any(self.user_form(name, chain) or self.is_defined(name, chain) for name in blocks)

    def names_its_right(self, chain: Chain, step: int) -> bool:
        """Whether the step ends in a new name, as in `... = Z`."""
        sign, head = chain.signs[step].string, head_of(chain.members[step + 1].string)
        if not chain.signs[step].is_equality or head.name is None or head.form not in (Form.NAME, Form.DENSITY):
            return False
        if is_constant(head.name):
            return False
        if head_of(chain.members[step].string).form in (Form.NAME, Form.DENSITY) or self.is_defined(head.name, chain):
            return False
        is_unseen = head.name not in self.ledger.first_seen and not self.user_form(head.name, chain)
        return (sign in DEFINING or is_unseen) and not any(
            head.name in names_in(member.string) for member in chain.members[: step + 1]
        )

    def names_its_left(self, chain: Chain, step: int) -> bool:
        r"""Whether a later step gives its first value to a density or function, as in `L = p(y|\theta) = ...`."""
        head, sign = head_of(chain.members[step].string), chain.signs[step]
        if head.name is None or head.form not in (Form.FUNCTION, Form.DENSITY, Form.IMPLICIT):
            return False
        if not (sign.is_equality or sign.string == PROPORTIONAL) or (head.form is Form.IMPLICIT and not head.variables):
            return False
        # `a (b)` may be a product.
        is_taken = head.form is Form.FUNCTION and head.name in self.ledger.first_seen
        return not (
            is_taken
            or self.user_form(head.name, chain)
            or self.is_defined(head.name, chain)
            or self.depends_on(head.name, chain.members[step + 1].string, chain)
        )

    def evaluates(self, chain: Chain) -> bool:
        """Whether the left side asks for a value: of a derivative, an integral, a moment or a function of the text."""
        left = chain.members[0].string
        called = next((mention.name for mention in mentions(left)[:1] if mention.call), None)
        return is_evaluation(left) or (called is not None and self._is_function(called, chain))

    def _is_function(self, name: Name, chain: Chain) -> bool:
        entry, declaration = self.ledger.in_force(name, chain), self.declared.covering(name, chain.passage)
        line = declaration.line if declaration else entry.lines[0] if entry else ""
        return any(mention.call for mention in mentions(line)[:1])

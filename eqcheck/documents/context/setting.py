"""The declarations that one step needs, chosen from the user's, the text's and the guesses, in that order of rank."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import lru_cache

from eqcheck.documents.context.chains import EQUALITIES, INEQUALITIES, Chain
from eqcheck.documents.context.cues import Cue
from eqcheck.documents.context.declared import Declared
from eqcheck.documents.context.heads import Form, head_of, ignores_arguments, is_quantity
from eqcheck.documents.context.ledger import Entry, Ledger, Use
from eqcheck.documents.context.lookup import formula_of
from eqcheck.documents.context.mentions import (
    Mention,
    Name,
    mentions,
    names_in,
    sums_in,
    takes_expectation,
)
from eqcheck.documents.context.prose import SQUARE_KINDS
from eqcheck.documents.context.task import Binding, Fact, Origin, Standing
from eqcheck.symbolic.latex.names import BOLD

MOST_FACTS = 4
_RUNNING = frozenset("ij")
"""The index letters that are never a size."""
_BINDS = re.compile(r"\\(?:sum|prod|max|min)")


@dataclass(frozen=True)
class Sources:
    """All that is known of a document's names."""

    declared: Declared
    ledger: Ledger
    conventions: dict[Name, tuple[str, ...]]


@dataclass
class Setting:
    """Looks names up for one step, and remembers what it found."""

    sources: Sources
    chain: Chain
    proportional: bool
    averages: bool
    """The step takes an expectation, for which a name's law says more than its kind."""
    options: list[Binding] = field(default_factory=list)
    premises: list[str] = field(default_factory=list)
    _bindings: dict[Name, Binding | None] = field(default_factory=dict)
    _local: dict[Name, Binding] = field(default_factory=dict)
    _defined_later: set[Name] = field(default_factory=set)

    def __post_init__(self) -> None:
        for premise in self.chain.premises:
            head = head_of(premise.members[0].string)
            if premise.first_sign == r"\sim" and head.name and head.form is Form.NAME:
                self._distribute(head.name, premise)
            elif premise.first_sign in INEQUALITIES:
                self.premises += [premise.relation(step) for step in range(len(premise.signs))]
            elif premise.first_sign in EQUALITIES and not premise.is_premise:
                self.premises.append(premise.relation())

    def _distribute(self, name: Name, premise: Chain) -> None:
        r"""After `X \sim ...`, an average over `x` is one over `X`."""
        is_capital = len(name.base) == 1 and name.base.isupper() and self.averages
        is_absent = not any(name in names_in(member.string) for member in self.chain.members)
        name = name._replace(base=name.base.lower()) if is_capital and is_absent else name
        self._local[name] = Binding(name, (rf"{name} \sim {premise.members[1].string}",), Origin.TEXT)
        self.sources.ledger.index.add(name)

    def gather(self, texts: Sequence[str]) -> tuple[Binding, ...]:
        """The bindings that the texts need under any option, each after those that it needs."""
        names = self.sources.ledger.index.closure(texts, self._lines_of)
        return tuple(binding for name in names if (binding := self._bindings[name]))

    def _lines_of(self, name: Name) -> list[str] | None:
        if name not in self._bindings:
            self._bindings[name] = self._look_up(name)
        found = [binding for binding in (self._bindings[name], *self.options) if binding and binding.name == name]
        return (
            [line for binding in found for line in (*binding.lines, *(binding.shape.lines if binding.shape else ()))]
            if found
            else None
        )

    def _look_up(self, name: Name) -> Binding | None:
        ledger, passage = self.sources.ledger, self.chain.passage
        declaration = self.sources.declared.find(name, passage)
        if declaration is None and self.sources.declared.covering(name, passage):
            return None
        entry = ledger.in_force(name, self.chain, self.proportional)
        if entry and entry.use is Use.LAW and name.is_family and self.sources.declared.find(name.bare, passage):
            # The members are the entries of a declared vector.
            entry = entry if self.averages else None
        stated = self._local.get(name) or (entry and self._from_text(entry))
        if declaration and declaration.form == "definition":
            return Binding(name, (declaration.line,), Origin.USER)
        looks_ahead = declaration is None or passage.in_theorem
        others = list(ledger.others(name, self.chain, self.proportional, looks_ahead))
        self.options += map(self._from_text, others)
        if not (declaration or stated) and any(map(self._is_later_function, others)):
            self._defined_later.add(name)
        guess = ledger.traits.guess(name, passage)
        is_law = name in self._local or (entry is not None and entry.use is Use.LAW)
        if declaration:
            if stated and is_law and self.averages and (declaration.form == "kind" or name in self._local):
                return stated._replace(shape=Binding(name, (declaration.line,), Origin.USER))
            is_near = entry is not None and entry.chain.passage.section == passage.section
            self.options += [stated] if stated and is_near and not is_law else []
            self.options += _narrowed(name, declaration.line, guess or "")
            return Binding(name, (declaration.line,), Origin.USER)
        guessed = Binding(name, (guess,), Origin.GUESS) if guess else None
        if stated:
            return stated._replace(shape=guessed)
        usual = self.sources.conventions.get(name, ())
        if usual and (self.averages or r"\sim" not in usual[0]):
            self.options.append(Binding(name, usual, Origin.GUESS))
        return guessed

    def _is_later_function(self, entry: Entry) -> bool:
        """Whether it defines a function further on in a proof or section, where the letter may be used anew."""
        is_later = entry.chain.position > self.chain.position and not self.chain.passage.in_theorem
        return is_later and head_of(entry.chain.members[0].string).form is Form.FUNCTION

    def _from_text(self, entry: Entry) -> Binding:
        there, here = entry.chain.passage, self.chain.passage
        is_function = head_of(entry.chain.members[0].string).form is Form.FUNCTION
        distant = not there.speaks_to(here) if is_function else there.section != here.section
        is_number = entry.use is Use.SPECIAL and there.is_inline and not names_in(entry.chain.members[1].string)
        is_near = there.last_display in (here.last_display, here.index)
        in_passing = is_number and not is_near and Cue.ASSUMES not in entry.chain.cues
        return Binding(entry.name, entry.lines, Origin.TEXT, distant=distant, in_passing=in_passing)

    def assumptions(self, names: frozenset[Name]) -> tuple[str, ...]:
        """The user's assumptions about any of the names."""
        bases = {name.base for name in names}
        found = self.sources.declared.assumptions(self.chain.passage)
        return tuple(each.line for each in found if any(name.base in bases for name in names_in(formula_of(each.line))))

    def facts(self, names: frozenset[Name], loosely: bool) -> tuple[Fact, ...]:
        """What the text states between these names or, `loosely`, about any of them."""
        bases = {name.unindexed for name in names}
        arrows = [
            Fact(*each.parts(), Standing.LAID_DOWN)
            for each in self.chain.premises
            if each.is_premise and each.first_sign in EQUALITIES
        ]
        found = []
        for fact in self.sources.ledger.facts_near(self.chain):
            own, is_claim = _quantities(fact.text), fact.standing is Standing.DISPLAYED
            is_earlier_value = is_claim and (fact.left, fact.sign) == (self.chain.members[0].string, "=")
            if own and not is_earlier_value and (own <= bases or (loosely and not is_claim and own & bases)):
                found.append(fact)
        found.sort(key=lambda fact: fact.standing is Standing.DISPLAYED)
        return tuple(dict.fromkeys(arrows + found))[:MOST_FACTS]

    def caveat(self, texts: Sequence[str]) -> str:
        """Why some name may not mean what its binding makes of it."""
        for mention in (mention for text in texts for mention in mentions(text)):
            meant = filter(None, map(self._bindings.get, self.sources.ledger.index.meant_by(mention)))
            binding = next(meant, None)
            if mention.name in self._defined_later:
                return f"{mention.name} is defined only further on, perhaps in another sense"
            if binding and _is_hardly_an_entry(mention.name, binding):
                return f"{mention.name} is read as an entry of {binding.name} and may be a name of its own"
            if binding and _leaves_an_index_free(binding):
                return f"the value that the text gives to {binding.name} has a free index"
            if _is_another_case(mention, binding) if binding else self._has_other_cases(mention):
                return f"{mention.name} is defined without using its arguments, which may only label a case"
        return ""

    def _has_other_cases(self, mention: Mention) -> bool:
        """Whether `L(m_0)` stands beside an `L(m_1)` that has a value."""
        others = (name for name, binding in self._bindings.items() if binding and name.arguments)
        return bool(mention.call) and not mention.is_density and any(name.base == mention.name.base for name in others)


@lru_cache(maxsize=1024)
def _quantities(text: str) -> frozenset[Name]:
    return frozenset(mention.name.unindexed for mention in mentions(text) if is_quantity(mention))


def implied_by_sums(texts: Sequence[str]) -> tuple[Fact, ...]:
    """Whoever sums from 0 to `n - m` takes it for granted that the sum has terms."""
    found = []
    for _, lower, upper in (limits for text in texts for limits in sums_in(text)):
        names = names_in(f"{lower}, {upper}")
        if len(names) > 1 and not any(name.base in _RUNNING for name in names):
            found.append(Fact(upper, r"\ge", lower, Standing.LAID_DOWN))
    return tuple(dict.fromkeys(found))


def _narrowed(name: Name, declared: str, guess: str) -> list[Binding]:
    """A square matrix of the user's, with the kind that the prose gives it."""
    kind = guess.partition(": ")[2].partition("(")[0]
    square = re.fullmatch(r"(.*): matrix\((.+), *\2\)", declared)
    return (
        [Binding(name, (f"{square[1]}: {kind}({square[2]})",), Origin.TEXT)] if square and kind in SQUARE_KINDS else []
    )


def _is_hardly_an_entry(name: Name, whole: Binding) -> bool:
    r"""`\mathbf{u}_n` and `\mu_0` would be read as entries of a declared vector."""
    is_label = name.base.startswith(BOLD) or "0" in name.parts
    has_entries = name.base.startswith(BOLD) or re.search(r": .*(?<!interval)\(", (whole.shape or whole).lines[0])
    return is_label and len(whole.name.parts) < len(name.parts) and bool(has_entries)


def _leaves_an_index_free(binding: Binding) -> bool:
    """`y = a_i + b_i` says that the sum is the same for every `i`, which a definition does not express."""
    left, _, value = formula_of(binding.lines[0]).partition(" = ")
    own, used = ({each.name.base for each in mentions(text) if each.is_index} for text in (left, value))
    return binding.origin is Origin.TEXT and not _BINDS.search(value) and bool(used.difference(own) & _RUNNING)


def _is_another_case(mention: Mention, function: Binding) -> bool:
    """`L(m) = a + b` need not give `L(m_1)` the same value."""
    left, _, value = function.lines[0].partition(" = ")
    head = head_of(left) if mention.call and function.origin is Origin.TEXT else None
    return bool(head and ignores_arguments(head, value) and mentions(left)[0].call != mention.call)


def setting_for(sources: Sources, chain: Chain, texts: Sequence[str], proportional: bool) -> Setting:
    return Setting(sources, chain, proportional, any(map(takes_expectation, texts)))

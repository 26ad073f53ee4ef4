"""One step of a formula with all that is needed to judge it: plain data, with no place in it."""

from __future__ import annotations

import enum
from dataclasses import dataclass
from typing import NamedTuple

from eqcheck.documents.context.formulas.constants import constant_in
from eqcheck.documents.context.formulas.forms import Sort
from eqcheck.documents.context.formulas.names import Name
from eqcheck.documents.context.formulas.parser import term_of
from eqcheck.documents.context.formulas.rewriting import subject_of
from eqcheck.documents.context.formulas.terms import TextTerm
from eqcheck.documents.context.text.cues import Cue
from eqcheck.symbolic.errors import Span


class Role(enum.Enum):
    """What a step is by its form. The value says it to a reader."""

    IGNORED = "ignored on request"
    EXPRESSION = "no claim"
    MODEL = "states a model"
    DEFINITION = "defines a name"
    CONDITION = "a condition, or an equation to be solved"
    VALUE = "gives a value to a name that is in use"
    EQUATION = "a relation with a left side of its own"
    STEP = "a later step of a chain"
    DENSITY = "a density"
    LAW = "a law that the stated model may imply"


class Footing(enum.IntEnum):
    """How firmly a hypothesis stands at a step, the firmest first."""

    POSITED = enum.auto()
    """It is a definition, a premise or an assumption."""
    STATED = enum.auto()
    """It is said to be true. If it has the same names on both sides, it may be a false identity."""
    USUAL = enum.auto()
    """Authors take it for granted."""
    UNSURE = enum.auto()
    """It is disputed, yet to be shown, or meant for something else: it may excuse a step, but cannot confirm one."""


class Hypothesis(NamedTuple):
    """A relation from the text."""

    left: str
    sign: str
    right: str
    footing: Footing = Footing.POSITED
    is_distant: bool = False
    """It comes from another section, theorem or item, where its names may have had another sense."""
    is_near: bool = True
    """It is cited, or no more than two displays away."""
    is_reversed: bool = False
    """Its left side stands later in the chain than its right, and so is not what the chain defines."""
    functions: tuple[str, ...] = ()
    """The letters in it that are applied to the bracket after them."""

    @property
    def is_local_value(self) -> bool:
        """Whether this section gives its left side this value, as written and not turned round."""
        return not (self.is_distant or self.is_reversed)

    @property
    def sides(self) -> tuple[TextTerm, TextTerm]:
        return term_of(self.left, self.functions), term_of(self.right, self.functions)

    def __str__(self) -> str:
        return " ".join(f"{self.left} {self.sign} {self.right}".split())


class Objective(NamedTuple):
    """A function that the text optimises in one variable. The right side of `function` is its formula."""

    variable: Name
    function: Hypothesis
    is_minimised: bool | None
    """None if the text does not say which way."""


class DeclarationLine(NamedTuple):
    """One of the user's lines. An assumption has no name."""

    name: Name | None
    line: str
    form: str


class Description(NamedTuple):
    """What the prose says of a name."""

    name: Name
    kind: str
    line: str
    """As a declaration, unless it is said of another member of the name's family."""


@dataclass(frozen=True)
class Task:
    role: Role
    claim: str = ""
    sign: Span | None = None
    relation: str = ""
    """The sign in its one spelling."""
    functions: tuple[str, ...] = ()
    """The letters in it, and in the members beside it, that are applied to the bracket after them."""
    before: str = ""
    """The member before the left side, if it is said to be equal to it."""
    after: str = ""
    """Likewise the member after the right side."""
    over: tuple[tuple[str, ...], ...] = ()
    """The variables of a density, a proportionality or an equation up to a constant. Several choices are guesses."""
    declarations: tuple[DeclarationLine, ...] = ()
    descriptions: tuple[Description, ...] = ()
    forms: tuple[tuple[Sort, int], ...] = ()
    """What the whole document suggests."""
    premises: tuple[str, ...] = ()
    """The bounds and sets that the formula itself attaches to the step."""
    rules: tuple[Hypothesis, ...] = ()
    """Equations whose left side can be replaced in the step or in another's value, the nearest first."""
    constraints: tuple[Hypothesis, ...] = ()
    """Other relations between its names."""
    laws: tuple[Hypothesis, ...] = ()
    bounds: tuple[Hypothesis, ...] = ()
    """On the functions in its left side, and stated for all arguments."""
    objectives: tuple[Objective, ...] = ()
    """The functions that its left side may optimise."""
    densities: tuple[Hypothesis, ...] = ()
    """The formulas for the densities of the variables in its left side, if that is a density or a divergence."""
    background: tuple[Hypothesis, ...] = ()
    """Its densities with the conditions that they leave out, which are put in all at once or not at all."""
    strangers: tuple[Name, ...] = ()
    """Its names that stand in no sentence and get no value."""
    cues: Cue = Cue.NONE
    is_inline: bool = False
    is_repeat: bool = False
    """The text has said it before in the same words, which is no evidence and so is not among the hypotheses."""
    is_conclusion: bool = False
    """It ends a theorem, and its hypotheses are those at the end of the proof."""
    speaks_of_matrices: bool = False
    speaks_of_dependence: bool = False
    """The words around it, or around one of its laws, say that variables are not independent."""
    explained: Task | None = None
    """For a definition after "where": the step that needs it to be right."""
    proof: tuple[Task, ...] = ()
    """For a conclusion: the steps of its proof that give its hypotheses, and its last step."""

    @property
    def defined(self) -> list[TextTerm]:
        """The names and functions that the text defines."""
        firm = (each for each in self.rules if not each.is_reversed and each.footing is not Footing.UNSURE)
        return [subject.term for each in firm if (subject := subject_of(each.sides[0]))]

    @property
    def constant(self) -> tuple[int, TextTerm] | None:
        """For an equation that ends in `+ C`: which side has it, 0 or 1, and that summand.

        None if there is no such summand, or if it has a value or a declaration.
        """
        sides = self.sides
        for place in (1, 0) if self.relation == "=" else ():
            term = constant_in(sides[place], sides[1 - place])
            known = (*(each.name for each in self.declarations), *(each.name for each in self.defined))
            if term is not None and term.name not in known and not self._is_a_parameter(term):
                return place, term
        return None

    def _is_a_parameter(self, letter: TextTerm) -> bool:
        """Whether it is a small `c` that an earlier equation has too, which makes it an intercept."""
        return letter.key == "c" and any(letter.key in each.sides[1].keys for each in self.rules)

    @property
    def spans(self) -> tuple[Span, Span]:
        """Where the sides stand in the claim, one space away from the sign. A density has only a right side."""
        if self.sign is None:
            return Span(0, 0), Span(0, len(self.claim))
        return Span(0, self.sign.start - 1), Span(self.sign.end + 1, len(self.claim))

    @property
    def right(self) -> str:
        return self.claim[slice(*self.spans[1])]

    @property
    def sides(self) -> tuple[TextTerm, TextTerm]:
        left, right = self.spans
        return term_of(self.claim[slice(*left)], self.functions), term_of(self.claim[slice(*right)], self.functions)

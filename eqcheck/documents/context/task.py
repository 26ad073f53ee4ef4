"""One step of a display with all that is needed to judge it: plain data, with no place in it."""

from __future__ import annotations

import enum
from dataclasses import dataclass
from typing import Literal, NamedTuple

from eqcheck.documents.context.mentions import Name
from eqcheck.symbolic.errors import Span


class Role(enum.Enum):
    """What the text does with a step. The value says it to a reader."""

    IGNORED = "ignored on request"
    EXPRESSION = "no claim"
    MODEL = "states a model"
    DEFINITION = "defines a name"
    CONDITION = "a condition, or an equation to be solved"
    CONSEQUENCE = "a consequence of an equation to be solved"
    EQUATION = "an equation with a left side of its own"
    REPEAT = "a new value for an earlier left side"
    STEP = "a later step of a chain"
    DENSITY = "a density"


UNJUDGED = (Role.IGNORED, Role.EXPRESSION, Role.MODEL)


class Origin(enum.Enum):
    USER = "declared"
    TEXT = "stated in the text"
    GUESS = "guessed from the text"


class Binding(NamedTuple):
    """What a name means at one place."""

    name: Name
    lines: tuple[str, ...]
    """Declarations that the text holds to be equal, the likeliest first."""
    origin: Origin
    shape: Binding | None = None
    """What takes over if none of `lines` can be used."""
    distant: bool = False
    """It comes from another section, where the name may have had another sense."""
    in_passing: bool = False
    """It was said for the sake of another display: it may excuse a step, but cannot confirm one."""


class Left(NamedTuple):
    """Something that the step's right side should equal."""

    text: str
    sign: str
    source: Literal["written", "chain", "earlier", "theorem"]
    """The step's own left side, a member further up in its display, one of an earlier display, or one yet unproved."""


class Standing(enum.IntEnum):
    """How firmly the text lays a relation down, the firmest first."""

    LAID_DOWN = enum.auto()
    REMARKED = enum.auto()
    """It stands in the prose, where it may be a condition or be meant as an identity."""
    UNSURE = enum.auto()
    """It is qualified in words, or is yet to be shown: it may excuse a step, but cannot confirm one."""
    DISPLAYED = enum.auto()
    """It is a claim of its own, and is reported if it is a false identity."""


class Fact(NamedTuple):
    """An equation or inequality that the text states."""

    left: str
    sign: str
    right: str
    standing: Standing

    @property
    def sides(self) -> tuple[str, str]:
        return self.left, self.right

    @property
    def text(self) -> str:
        return f"{self.left} {self.sign} {self.right}"


@dataclass(frozen=True)
class Task:
    role: Role
    claim: str = ""
    sign: Span | None = None
    right_start: int = 0
    lefts: tuple[Left, ...] = ()
    has_own_left: bool = False
    """The first of `lefts` is the one in `claim`, and not a value that takes the place of a name."""
    following: str = ""
    """The member after the right side, if it is said to be equal to it."""
    over: tuple[tuple[str, ...], ...] = ()
    """The variables of a density or a proportionality. Several choices are guesses."""
    bindings: tuple[Binding, ...] = ()
    options: tuple[Binding, ...] = ()
    """Other meanings that the text gives to names. They are tried if the step fails without them."""
    assumptions: tuple[str, ...] = ()
    """The user's."""
    premises: tuple[str, ...] = ()
    """Conditions that the display itself attaches to the step."""
    facts: tuple[Fact, ...] = ()
    """Those between the step's names, the nearest first."""
    strangers: tuple[Name, ...] = ()
    """Names on the right side that the text never introduces."""
    caveat: str = ""
    """Why a failure here would be no fault of the text."""
    restricted: bool = False
    """The words around it speak of a special case."""

    @property
    def is_claim(self) -> bool:
        return self.role not in (Role.DEFINITION, Role.CONDITION)

    @property
    def right(self) -> str:
        return self.claim[self.right_start :]

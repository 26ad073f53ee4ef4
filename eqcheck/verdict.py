"""The answer to a claim."""

from __future__ import annotations

import enum
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from eqcheck.symbolic.doubts import Doubt
from eqcheck.symbolic.errors import Diagnostic, InputError, Span

if TYPE_CHECKING:
    from eqcheck.numeric.witness import Witness


class Status(enum.StrEnum):
    """The kinds of verdict, from best to worst."""

    SKIPPED = "skipped"
    DEFINITION = "definition"
    PROVED = "proved"
    TESTED = "tested"
    UNDECIDED = "undecided"
    UNREADABLE = "unreadable"
    SUSPECT = "suspect"
    """In documents only: the step fails as printed, one small edit makes it hold, and its reading is in some doubt."""
    REFUTED = "refuted"
    ILL_FORMED = "ill-formed"

    def __repr__(self) -> str:
        return repr(self.value)

    @property
    def holds(self) -> bool:
        return self in (Status.PROVED, Status.TESTED)

    @property
    def fails(self) -> bool:
        return self in (Status.REFUTED, Status.ILL_FORMED)

    @property
    def is_finding(self) -> bool:
        return self.fails or self is Status.SUSPECT

    @property
    def severity(self) -> int:
        return list(Status).index(self)


class Cause(enum.Enum):
    """Why a claim is `undecided`, where a caller can do something about it."""

    TIME = "the time limit was reached"
    CONDITION = "it holds under a condition that is not declared"


@dataclass(frozen=True)
class Verdict:
    """It is true when the claim is `proved` or `tested`. A chain's verdict is that of its worst step."""

    status: Status
    reading: str = ""
    """The claim as understood, in LaTeX."""
    method: str = ""
    reason: str = ""
    conditions: tuple[str, ...] = ()
    """What had to exist or be invertible, in LaTeX."""
    witness: Witness | None = None
    fixes: tuple[str, ...] = ()
    """Corrected claims in the author's spelling, likeliest first, each one checked."""
    defaults: tuple[str, ...] = ()
    """The declarations that were assumed for undeclared names."""
    doubts: tuple[Doubt, ...] = field(default=(), kw_only=True)
    """What is uncertain about the reading."""
    withheld: Verdict | None = field(default=None, repr=False, kw_only=True)
    """For `undecided`: the failure, with its witness, that the doubts keep from counting."""
    hypotheses: tuple[str, ...] = field(default=(), kw_only=True)
    """The equations or conditions from the text on which a confirmation rests, in LaTeX."""
    explanation: tuple[str, ...] = field(default=(), repr=False)
    """The proof's steps, for a person."""
    diagnostic: Diagnostic | None = field(default=None, repr=False)
    """For `ill-formed` and `unreadable`: the offending span, and notes on its parts."""
    sign: Span | None = field(default=None, repr=False)
    """Where the step's relation sign stands in the claim."""
    steps: tuple[Verdict, ...] = field(default=(), repr=False)
    """The verdict on each step of a chain, in order."""
    cause: Cause | None = field(default=None, repr=False)
    interruption: str = field(default="", repr=False, kw_only=True)
    """What cut the work short, if the clock or a crash did. Only such a verdict can differ in another run."""

    def __bool__(self) -> bool:
        return self.status.holds

    def script(self) -> str:
        """A program without eqcheck that shows the witness's two sides, and asserts that they differ."""
        from eqcheck.numeric.script import witness_script

        if self.witness is None:
            raise InputError(f"only a refutation has a script, and this verdict is {self.status}")
        return witness_script(self.witness)

    def __str__(self) -> str:
        from eqcheck.reports.text import verdict_text

        return verdict_text(self)

    def _repr_markdown_(self) -> str:
        from eqcheck.reports.notebook import verdict_markdown

        return verdict_markdown(self)

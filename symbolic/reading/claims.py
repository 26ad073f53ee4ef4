"""A written claim into its steps, in each plausible reading."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from eqcheck.symbolic.deadline import NEVER, Deadline
from eqcheck.symbolic.declarations.scope import Lines, Scope, declare, lines_of
from eqcheck.symbolic.declarations.sequences import with_sequences
from eqcheck.symbolic.doubts import Doubt
from eqcheck.symbolic.errors import Error, Span
from eqcheck.symbolic.latex.printer import SIGNS, latex
from eqcheck.symbolic.latex.statements import OPERATORS
from eqcheck.symbolic.meaning import chains
from eqcheck.symbolic.meaning.clauses import Clauses, clauses_in
from eqcheck.symbolic.meaning.givens import doubts_about, notes_on_zero
from eqcheck.symbolic.meaning.passes import MOST_READINGS, TOO_MANY_READINGS, all_readings, attempt, reading_like
from eqcheck.symbolic.meaning.reader import Reader
from eqcheck.symbolic.problem import Claim
from eqcheck.symbolic.tree.nodes import Expr, Operator


@dataclass(frozen=True)
class Step:
    """One relation sign and the members beside it. These are folded: they keep their names and their spans.

    A node's span leaves out its own brackets. `claim` is the unfolded problem, or why there is none.
    """

    operator: Operator
    sign: Span
    left: Expr | None
    right: Expr | None
    claim: Claim | Error
    doubts: tuple[Doubt, ...] = ()
    """Why a counterexample would not count against the author."""
    loose: tuple[str, ...] = ()
    """The undeclared names that were taken for matrices, but could be scalars."""
    conditions: tuple[str, ...] = ()
    """The premises and clauses written beside the claim, in LaTeX."""

    @property
    def latex(self) -> str:
        return _chain_in_latex([self])


def _chain_in_latex(steps: Sequence[Step]) -> str:
    """The steps with their conditions. Those that share a member make one chain."""
    text = _shown(steps[0].left)
    for before, step in zip((None, *steps), steps, strict=False):
        if before is not None and before.right is not step.left:
            text += rf" \quad \text{{and}} \quad {_shown(step.left)}"
        text += f" {SIGNS[step.operator]} {_shown(step.right)}"
    conditions = r" \text{ and } ".join(steps[0].conditions).replace(r"\text{ and } \text{or }", r"\text{ or }")
    return rf"{text} \quad \text{{where }} {conditions}" if conditions else text


def _shown(member: Expr | None) -> str:
    return r"\dots" if member is None else latex(member)


@dataclass(frozen=True)
class Reading:
    """All the steps of a claim, under one way to resolve its ambiguities."""

    steps: tuple[Step, ...]
    conventions: tuple[str, ...] = ()
    """Where it departs from the likeliest reading."""
    notes: tuple[str, ...] = ()
    """What was assumed besides the variables' defaults."""
    reader: Reader | None = field(default=None, repr=False, compare=False)
    """It can unfold an edited member, and knows every name in scope."""
    cost: int = 0
    """0 for the likeliest readings, and one more for each less likely choice."""

    @property
    def latex(self) -> str:
        return _chain_in_latex(self.steps)


def readings(
    text: str, scope: Scope, over: Lines = (), deadline: Deadline = NEVER, like: Reader | None = None
) -> Iterator[Reading]:
    """Every plausible reading of a claim, likeliest first. Raises `Unreadable` if there is no claim to read.

    With `like`, which has read nearly the same text, there is only one, and it costs less. A reading that fails is
    still yielded, with its error in every step. So is a last one if there are too many.
    """
    clauses = clauses_in(text, scope)
    parsed = [(statement, chains.parsed(statement, text)) for statement in clauses.claims]
    scope, varied = chains.varied_names(lines_of(over), clauses.scope)
    written = [item for _, members in parsed for items in members if not isinstance(items, Error) for item in items]
    scope = with_sequences(scope, tuple(written))

    def read(reader: Reader) -> tuple[list[chains.Link], list[Error]]:
        links = [link for each, members in parsed for link in chains.links(reader, each, members, varied)]
        return links, [link.sides for link in links if isinstance(link.sides, Error)]

    signs = [sign for statement in clauses.claims for sign in statement.signs]
    for settled in [reading_like(like, text, read, deadline)] if like else all_readings(scope, text, read, deadline):
        if settled is None or settled.result is None:
            error = settled.errors[0] if settled else TOO_MANY_READINGS
            steps = tuple(Step(OPERATORS.get(sign.text, "="), sign.span, None, None, error) for sign in signs)
            yield Reading(steps, cost=settled.cost if settled else MOST_READINGS)
            continue
        reader = settled.reader
        # An error that belongs to no link is in the declarations.
        shared = [error for error in settled.errors if all(error is not link.sides for link in settled.result)]
        steps = tuple(_step(reader, link, shared, clauses) for link in settled.result)
        givens = [step.claim.givens for step in steps if isinstance(step.claim, Claim)]
        notes = (*reader.notes, *(note for each in givens for note in notes_on_zero(reader, each)))
        yield Reading(steps, reader.conventions, tuple(dict.fromkeys(notes)), reader, settled.cost)


def _step(reader: Reader, link: chains.Link, shared: Sequence[Error], clauses: Clauses) -> Step:
    """The step of a link, with all its doubts. `shared` has the errors in the declarations, which cost every step."""
    is_blocked = shared and not isinstance(link.sides, Error)
    claim = shared[0] if is_blocked else attempt(chains.claim_of, reader, link)
    inherited = doubts_about(reader, *filter(None, (link.left, link.right)))
    doubts = tuple(dict.fromkeys((*link.doubts, *inherited, *clauses.doubts)))
    loose = tuple(name for name, guess in reader.guesses.names.items() if not guess.firm)
    return Step(link.operator, link.sign, link.left, link.right, claim, doubts, loose, clauses.conditions)


def read_claims(text: str, let: Lines = (), over: Lines = ()) -> tuple[Claim, ...]:
    """The steps of the likeliest reading that is well-formed. If none is, it raises the first error."""
    errors: list[Error] = []
    for reading in readings(text, declare(let), over):
        claims = tuple(step.claim for step in reading.steps if isinstance(step.claim, Claim))
        if len(claims) == len(reading.steps):
            return claims
        errors += [step.claim for step in reading.steps if isinstance(step.claim, Error)]
    raise errors[0]

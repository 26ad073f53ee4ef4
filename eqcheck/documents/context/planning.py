"""A document into jobs: one for each step of each display."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import groupby, islice

from eqcheck.documents.context.chains import EQUALITIES, PROPORTIONAL, Chain
from eqcheck.documents.context.conventions import conventions
from eqcheck.documents.context.cues import Cue
from eqcheck.documents.context.declared import Declared, listed
from eqcheck.documents.context.heads import head_of
from eqcheck.documents.context.known import Known
from eqcheck.documents.context.ledger import Ledger
from eqcheck.documents.context.lookup import formula_of
from eqcheck.documents.context.mentions import Name, mentions, names_in, plain
from eqcheck.documents.context.passages import passages
from eqcheck.documents.context.recording import MOST_VALUES
from eqcheck.documents.context.roles import Cast, Casting
from eqcheck.documents.context.setting import Sources, implied_by_sums, setting_for
from eqcheck.documents.context.task import UNJUDGED, Left, Origin, Role, Task
from eqcheck.documents.model import Display, Document, Notice
from eqcheck.documents.text import Text
from eqcheck.symbolic.errors import BadDeclaration, Error, Span
from eqcheck.verdict import Status

_DATA_LETTERS = ("x", "y", "d")
_LAYOUT = re.compile(r"(?:[\s&.,~]|\\[^a-zA-Z]|\\(?!text|mbox)[a-zA-Z]+|\[\w+\])*+")


@dataclass(frozen=True)
class Job:
    display: Display
    claim: Text
    """The task's claim with its places. It may begin in an earlier display."""
    task: Task
    expected: Status | None = None


@dataclass(frozen=True)
class Plan:
    jobs: tuple[Job, ...]
    errors: tuple[Notice, ...] = ()
    """Declarations and directives that cannot be used. The jobs do without them."""
    warnings: tuple[Notice, ...] = ()


def survey(document: Document) -> tuple[Sources, list[Cast]]:
    """What the document and its user say about its names, and what each chain does."""
    declared = Declared(document)
    ledger = Ledger(declared.names)
    casting = Casting(Known(declared, ledger))
    for passage in passages(document.blocks):
        if not (isinstance(passage.block, Display) and passage.block.fault):
            casting.read(passage)
    usual = conventions(ledger)
    for name in usual:
        ledger.index.add(name)
    return Sources(declared, ledger, usual), casting.casts


def plan(document: Document) -> Plan:
    sources, casts = survey(document)
    jobs = tuple(jobs_of(sources, casts))
    warnings = (Notice("this section covers no formula", each.place) for each in sources.declared.unused_sections())
    return Plan(jobs, (*sources.declared.errors, *_senseless(sources.declared, jobs)), tuple(warnings))


def _senseless(declared: Declared, jobs: Sequence[Job]) -> Iterator[Notice]:
    """The user's lines whose mathematics cannot be read, each tried among the others where it is first used."""
    waiting = {each.line: each.place for each in declared.declarations if each.form != "kind"}
    for task in (job.task for job in jobs):
        lines = [*(each.lines[0] for each in task.bindings if each.origin is Origin.USER), *task.assumptions]
        while any(line in waiting for line in lines):
            error = _first_fault(lines)
            culprit = error.diagnostic.source if error else ""
            if culprit not in lines:
                waiting = {line: place for line, place in waiting.items() if line not in lines}
            elif lines.pop(lines.index(culprit)) in waiting:
                yield Notice(str(error), waiting.pop(culprit))


def _first_fault(lines: Sequence[str]) -> BadDeclaration | None:
    from eqcheck.symbolic.reading import read_expression

    try:
        read_expression("0", lines)
    except Error as error:
        return error if isinstance(error, BadDeclaration) else None
    return None


def jobs_of(sources: Sources, casts: list[Cast]) -> Iterator[Job]:
    for _, group in groupby(casts, key=lambda cast: cast.passage.index):
        yield from _display_jobs(sources, list(group))


def _display_jobs(sources: Sources, casts: list[Cast]) -> list[Job]:
    passage = casts[0].passage
    display = passage.block
    assert isinstance(display, Display)
    jobs: list[Job] = []
    densities: dict[tuple[str, ...], Job] = {}
    for cast in casts:
        if (chain := cast.chain) is None:
            continue
        for step in range(max(0, chain.inherited - 1), len(chain.signs)):
            directives = sources.declared.directives(passage, chain.signs[step].span.start)
            claim, task = _step(sources, cast, chain, step, directives)
            jobs.append(Job(display, claim, task, _expected(directives)))
        last = chain.members[-1]
        directives = sources.declared.directives(passage, last.span.start)
        if "density over" in directives and "ignore" not in directives and not chain.is_aside:
            task = Task(Role.DENSITY, last.text.string, over=(listed(directives["density over"]),))
            job = Job(display, last.text, _in_setting(sources, chain, task), _expected(directives))
            densities[display.names_at(last.span.start)] = job
    if jobs or densities:
        return [*jobs, *densities.values()]
    role = Role.IGNORED if "ignore" in sources.declared.directives(passage, 0) else Role.EXPRESSION
    return [Job(display, display.text, Task(role, display.text.string))]


def _expected(directives: dict[str, str]) -> Status | None:
    return Status(directives["expect"]) if "expect" in directives else None


def _step(sources: Sources, cast: Cast, chain: Chain, step: int, directives: dict[str, str]) -> tuple[Text, Task]:
    left, sign, right = chain.members[step], chain.signs[step], chain.members[step + 1]
    # A remark may stand between a row and the sign that continues it.
    if left.whole is sign.whole is right.whole and _LAYOUT.fullmatch(left.whole.string, left.span.end, sign.span.start):
        claim = left.whole[left.span.start : right.span.end]
        start, right_start = sign.span.start - left.span.start, right.span.start - left.span.start
    else:
        claim = left.text + " " + sign.text + " " + right.text
        start, right_start = len(left.text) + 1, len(claim) - len(right.text)
    role = Role.IGNORED if "ignore" in directives else cast.roles[step]
    if "solve for" in directives and role in (Role.EQUATION, Role.REPEAT):
        role = Role.CONDITION
    task = Task(role, claim.string, Span(start, start + len(sign.text)), right_start)
    if role in UNJUDGED:
        return claim, task
    lefts = tuple(islice(_lefts(cast, chain, step), MOST_VALUES + 1))
    goes_on = step + 1 < len(chain.signs) and chain.signs[step + 1].is_equality
    task = replace(
        task,
        lefts=lefts,
        has_own_left=bool(lefts and left.string) and (step > 0 or not cast.is_new),
        following=chain.members[step + 2].string if goes_on else "",
        over=_over(chain, directives) if any(each.sign == PROPORTIONAL for each in lefts) else (),
        restricted=bool(chain.cues & Cue.RESTRICTS),
    )
    return claim, _in_setting(sources, chain, task)


def _lefts(cast: Cast, chain: Chain, step: int) -> Iterator[Left]:
    """The step's own left side, and then whatever the text has said to be equal or proportional to that."""
    sign = "=" if chain.signs[step].is_equality else chain.signs[step].string
    if cast.roles[step] is Role.DEFINITION and step:
        return
    for number in range(step, -1, -1):
        member = chain.members[number]
        if member.string and (number or not cast.is_new):
            is_here = member.block == chain.passage.index
            yield Left(member.string, sign, "earlier" if not is_here else "written" if number == step else "chain")
        link = chain.signs[number - 1].string if number else "="
        if cast.roles[number - 1] is Role.CONDITION and number:
            return
        if link == PROPORTIONAL and sign in ("=", PROPORTIONAL):
            sign = PROPORTIONAL
        elif link not in EQUALITIES:
            return
    for left in cast.earlier if sign in ("=", PROPORTIONAL) else ():
        # To have been said before is no evidence for an equation that can be judged by itself, or is being proved.
        is_no_evidence = not (cast.is_new or step) or (left.source == "theorem" and (step or len(cast.earlier) > 1))
        if not is_no_evidence or plain(left.text) != plain(chain.members[step + 1].string):
            yield left._replace(sign=PROPORTIONAL) if sign == PROPORTIONAL else left


def _over(chain: Chain, directives: dict[str, str]) -> tuple[tuple[str, ...], ...]:
    """A density is proportional to something as a function of the variables before its bar, or of any one in it."""
    if given := directives.get("over") or directives.get("density over"):
        return (listed(given),)
    variables = head_of(chain.members[0].string).variables
    others = [str(each.name) for each in mentions(chain.members[0].string)[1:] if not each.is_index]
    if variables and not any(map(_is_data, variables)):
        # As a function of the data, a posterior would be proportional to its likelihood times any prior.
        others = [other for other in others if not _is_data(other)]
    choices = (variables, variables[1:], *((variable,) for variable in (*reversed(variables), *others)))
    return tuple(choice for choice in dict.fromkeys(choices) if choice)


def _is_data(variable: str) -> bool:
    return any(name.letter in _DATA_LETTERS for name in names_in(variable))


def _in_setting(sources: Sources, chain: Chain, task: Task) -> Task:
    own = [chain.members[-1].string if task.role is Role.DENSITY else " ".join(task.right.split())]
    own += [left.text for left in task.lefts[:1]]
    texts = [
        *own,
        *(left.text for left in task.lefts[1:]),
        task.following,
        *(name for over in task.over for name in over),
    ]
    setting = setting_for(sources, chain, own, any(left.sign == PROPORTIONAL for left in task.lefts))
    texts += setting.premises
    bindings = setting.gather(texts)
    lines = [formula_of(line) for binding in (*bindings, *setting.options) for line in binding.lines[:1]]
    names = frozenset().union(*map(names_in, (*own, *lines)))
    assumptions = setting.assumptions(names)
    facts = (
        (*setting.facts(names, loosely=task.role is Role.CONSEQUENCE), *implied_by_sums(own))
        if task.lefts and task.role is not Role.DEFINITION
        else ()
    )
    if assumptions or facts:
        bindings = setting.gather([*texts, *map(formula_of, assumptions), *(fact.text for fact in facts)])
    return replace(
        task,
        bindings=bindings,
        options=tuple(setting.options),
        assumptions=assumptions,
        premises=tuple(setting.premises),
        facts=facts,
        strangers=_strangers(sources, chain, own) if task.role in (Role.STEP, Role.REPEAT) else (),
        caveat=setting.caveat(own),
    )


def _strangers(sources: Sources, chain: Chain, sides: list[str]) -> tuple[Name, ...]:
    """The names of the right side alone that no sentence up to the next display has mentioned."""
    on_left = frozenset().union(*map(names_in, sides[1:]))
    in_prose, here = sources.ledger.first_in_prose, chain.passage.index
    names = dict.fromkeys(mention.name for mention in mentions(sides[0]) if not mention.is_density)
    return tuple(name for name in names if name not in on_left and in_prose.get(name, here + 1) > here)

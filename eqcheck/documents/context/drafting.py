"""The first draft of a side file: what the prose declares and what the formulas suggest, each with its evidence."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import PurePath

from eqcheck.documents.context.declared import declared_name
from eqcheck.documents.context.lookup import KIND, formula_of
from eqcheck.documents.context.mentions import Name, mentions
from eqcheck.documents.context.planning import Job, jobs_of, survey
from eqcheck.documents.context.scenes import Scene, Stage
from eqcheck.documents.context.task import Origin, Task
from eqcheck.documents.model import Document
from eqcheck.documents.text import Place
from eqcheck.symbolic.declarations import Scope
from eqcheck.symbolic.errors import BadDeclaration, Error
from eqcheck.symbolic.problem import Claim
from eqcheck.symbolic.reading import defaults_of, readings
from eqcheck.verdict import Status, Verdict

_PREFACE = """\
# Declarations for {file}, drafted by `eqcheck declare`.
# Every line is a guess. Check it against its evidence: eqcheck trusts this file, and reports what fails under it.
"""
_LONGEST_EVIDENCE = 90
_MOST_USES = 8
"""How many steps are read for the shape of one name."""


@dataclass
class _Suggestion:
    line: str
    evidence: str
    places: list[Place] = field(default_factory=list)
    """The displays that use it."""


_Suggestions = dict[Name, dict[str, _Suggestion]]


def draft(document: Document) -> str:
    """What the text states is declared. What only the formulas suggest is commented out, for the user to decide."""
    sources, casts = survey(document)
    stated: _Suggestions = {}
    usual: _Suggestions = {}
    inferred: _Suggestions = {}
    uses: Counter[Name] = Counter()
    for job in (job for job in jobs_of(sources, casts) if job.task.lefts):
        place = job.display.place
        guesses = [each for each in job.task.bindings if each.origin is Origin.GUESS]
        for binding in guesses:
            words, there = sources.ledger.traits.evidence[binding.lines[0]]
            _note(stated, binding.name, binding.lines[0], f'{_where(there, document)} says "{_short(words)}"', place)
        for binding in (each for each in job.task.options if each.origin is Origin.GUESS):
            _note(usual, binding.name, binding.lines[0], f"the usual meaning; used at {_where(place, document)}", place)
        undeclared = _undeclared(job.task)
        uses.update(undeclared)
        for line in _defaults(job) if any(uses[name] <= _MOST_USES for name in undeclared) else ():
            name = declared_name(line.partition(":")[0])
            if name and not any(each.name == name and each.origin is Origin.TEXT for each in job.task.options):
                _note(inferred, name.unindexed, line, f"from its use at {_where(place, document)}", place)
    known = {name.unindexed for name in (*stated, *usual)}
    inferred = {name: inferred[name] for name in sorted(inferred, key=lambda name: -uses[name]) if name not in known}
    parts = [
        _PREFACE.format(file=PurePath(document.source.name).name),
        _group("From the prose.", [*map(_commonest, stated.values())]),
        _group("Not defined in the text. Remove the # where this is meant.", [*map(_commonest, usual.values())], "# "),
        _group(
            "Not described in the text. Correct the kind and remove the #.", [*map(_commonest, inferred.values())], "# "
        ),
        *_local_sections(stated, document),
    ]
    return "\n".join(filter(None, parts))


def _note(suggestions: _Suggestions, name: Name, line: str, evidence: str, place: Place) -> None:
    places = suggestions.setdefault(name, {}).setdefault(line, _Suggestion(line, evidence)).places
    if place not in places[-1:]:
        places.append(place)


def _undeclared(task: Task) -> set[Name]:
    lines = (formula_of(each.lines[0]) for each in task.bindings)
    found = (mention for text in (task.lefts[0].text, task.right, *lines) for mention in mentions(text))
    bound = {each.name.unindexed for each in task.bindings}
    return {mention.name.unindexed for mention in found} - bound


def _defaults(job: Job) -> list[str]:
    """What the reader assumes of the step's undeclared names."""
    left = job.task.lefts[0]
    text = f"{left.text} {left.sign} {job.task.right}"

    def read(scope: Scope) -> Verdict:
        try:
            claim = next(readings(text, scope, job.task.over[0] if job.task.over else ())).steps[0].claim
        except (Error, StopIteration) as error:
            claim = error if isinstance(error, Error) else Error()
        if isinstance(claim, BadDeclaration):
            raise claim
        return Verdict(Status.UNDECIDED, defaults=defaults_of(claim.givens) if isinstance(claim, Claim) else ())

    lines = (line.partition(" #")[0] for line in Stage(job.task).run([text], Scene(), read).verdict.defaults)
    return [
        line for line in lines if KIND.search(line) and not any(each.call for each in mentions(line.partition(":")[0]))
    ]


def _commonest(found: dict[str, _Suggestion]) -> _Suggestion:
    """A size or kind that some display calls for says more than the default."""
    return max(found.values(), key=lambda each: (not each.line.endswith(": real"), len(each.places)))


def _group(title: str, suggestions: list[_Suggestion], prefix: str = "") -> str:
    lines = (f"{prefix}{each.line}    # guess: {each.evidence}\n" for each in suggestions)
    return f"# {title}\n{''.join(lines)}" if suggestions else ""


def _local_sections(stated: _Suggestions, document: Document) -> Iterator[str]:
    """A section for each stretch in which the prose gives a name another sense."""
    for found in stated.values():
        commonest = _commonest(found)
        for each in (each for each in found.values() if each is not commonest):
            first = each.places[0]
            last = [place for place in each.places if place.source is first.source][-1]
            header = f"[{_file(first, document)}lines {first.line}-{last.last_line}]"
            yield f"{header}\n{each.line}    # guess: {each.evidence}\n"


def _file(place: Place, document: Document) -> str:
    """As a side file names it: not at all for the main file."""
    if place.source is document.source:
        return ""
    path, folder = PurePath(place.file), PurePath(document.source.name).parent
    return f"{(path.relative_to(folder) if path.is_relative_to(folder) else path).as_posix()} "


def _where(place: Place, document: Document) -> str:
    return f"{_file(place, document)}line {place.line}"


def _short(words: str) -> str:
    words = " ".join(words.split())
    return words if len(words) <= _LONGEST_EVIDENCE else words[: _LONGEST_EVIDENCE - 3] + "..."

"""The first draft of a side file: what the prose declares and what the formulas suggest, each with its evidence."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import PurePath

from eqcheck.documents.context.checking.hints import guesses_for
from eqcheck.documents.context.checking.interpretations import Interpretation
from eqcheck.documents.context.checking.lines import Lines
from eqcheck.documents.context.formulas.lookup import KIND
from eqcheck.documents.context.formulas.names import Name, declared_name
from eqcheck.documents.context.formulas.parser import term_of
from eqcheck.documents.context.formulas.rewriting import subject_of
from eqcheck.documents.context.formulas.terms import Form
from eqcheck.documents.context.planning import Planner
from eqcheck.documents.context.task import Footing, Role, Task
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
"""For each name, its suggestions by their lines."""


def draft(document: Document) -> str:
    """What the text states is declared. What only the formulas suggest is commented out, for the user to decide."""
    stated, usual, inferred = _suggestions(document)
    parts = [
        _PREFACE.format(file=PurePath(document.source.name).name),
        _group("From the prose.", stated),
        _group("Not defined in the text. Remove the # where this is meant.", usual, "# "),
        _group("Not described in the text. Correct the kind and remove the #.", inferred, "# "),
        *_local_sections(stated, document),
    ]
    return "\n".join(filter(None, parts))


def _suggestions(document: Document) -> tuple[_Suggestions, _Suggestions, _Suggestions]:
    """Three groups of declarations: from the prose, from usual meanings, and from the way in which names are used.

    The last has only names that the others lack and that no equation gives a value, the most used first.
    """
    planner = Planner(document)
    stated: _Suggestions = {}
    usual: _Suggestions = {}
    inferred: _Suggestions = {}
    uses: Counter[Name] = Counter()
    for job in (job for job in planner.jobs() if job.task.role in (Role.VALUE, Role.EQUATION, Role.STEP)):
        place, task, lines = job.display.place, job.task, Lines(job.task)
        for described in (each for each in task.descriptions if each.line and not lines.is_declared(each.name)):
            words, there = planner.environment.descriptions.evidence[described.line]
            _note(stated, described.name, described.line, f'{_where(there, document)} says "{_short(words)}"', place)
        subjects = {rule: subject.term.name for rule in task.rules if (subject := subject_of(rule.sides[0]))}
        for rule, name in subjects.items():
            if name and rule.footing is Footing.USUAL:
                _note(usual, name, str(rule), f"the usual meaning; used at {_where(place, document)}", place)
        names = {_family(name) for side in task.sides for name in side.free}
        uses.update(names)
        for line in _defaults(task, lines) if any(uses[name] <= _MOST_USES for name in names) else ():
            name = declared_name(line.partition(":")[0])
            if name and not name.is_word and name not in subjects.values():
                _note(inferred, _family(name), line, f"from its use at {_where(place, document)}", place)
    known = {_family(name) for name in (*stated, *usual)}
    most_used = sorted(inferred, key=lambda name: -uses[name])
    return stated, usual, {name: inferred[name] for name in most_used if name not in known}


def _family(name: Name) -> Name:
    """The name without indices and offsets, so that one line serves `x_t` and `x_{t-1}`."""
    return name._replace(parts=tuple(part[0] if part[1:2] in ("+", "-") else part for part in name.parts)).unindexed


def _note(suggestions: _Suggestions, name: Name, line: str, evidence: str, place: Place) -> None:
    places = suggestions.setdefault(name, {}).setdefault(line, _Suggestion(line, evidence)).places
    if place not in places[-1:]:
        places.append(place)


def _defaults(task: Task, lines: Lines) -> list[str]:
    """What the reader assumes of the step's undeclared names, given what the whole document suggests."""

    def read(scope: Scope) -> Verdict:
        try:
            claim = next(readings(task.claim, scope, task.over[0] if task.over else ())).steps[0].claim
        except (Error, StopIteration) as error:
            claim = error if isinstance(error, Error) else Error()
        if isinstance(claim, BadDeclaration):
            raise claim
        return Verdict(Status.UNDECIDED, defaults=defaults_of(claim.givens) if isinstance(claim, Claim) else ())

    as_written = Interpretation(task.sides)
    *_, guess = guesses_for(task, [task.sides], as_written, {})
    defaults = (line.partition(" #")[0] for line in lines.judged([task.claim], as_written, (), guess, read)[1].defaults)
    return [line for line in defaults if KIND.search(line) and Form.CALL not in term_of(line.partition(":")[0]).forms]


def _commonest(by_line: dict[str, _Suggestion]) -> _Suggestion:
    """The line that most displays use. Any size or kind says more than `real`, and so wins over it."""
    return max(by_line.values(), key=lambda each: (not each.line.endswith(": real"), len(each.places)))


def _group(title: str, suggestions: _Suggestions, prefix: str = "") -> str:
    lines = (f"{prefix}{each.line}    # guess: {each.evidence}\n" for each in map(_commonest, suggestions.values()))
    return f"# {title}\n{''.join(lines)}" if suggestions else ""


def _local_sections(stated: _Suggestions, document: Document) -> Iterator[str]:
    """A section for each stretch in which the prose gives a name another sense."""
    for by_line in stated.values():
        commonest = _commonest(by_line)
        for other in (other for other in by_line.values() if other is not commonest):
            first = other.places[0]
            last = [place for place in other.places if place.source is first.source][-1]
            header = f"[{_file(first, document)}lines {first.line}-{last.last_line}]"
            yield f"{header}\n{other.line}    # guess: {other.evidence}\n"


def _file(place: Place, document: Document) -> str:
    """The place's file as a side file names it, with a space after it; or nothing for the main file."""
    if place.source is document.source:
        return ""
    path, folder = PurePath(place.file), PurePath(document.source.name).parent
    return f"{(path.relative_to(folder) if path.is_relative_to(folder) else path).as_posix()} "


def _where(place: Place, document: Document) -> str:
    return f"{_file(place, document)}line {place.line}"


def _short(words: str) -> str:
    words = " ".join(words.split())
    return words if len(words) <= _LONGEST_EVIDENCE else words[: _LONGEST_EVIDENCE - 3] + "..."

"""A fix as the smallest changes to the claim, and those as changes to the file, in the author's own macros."""

from __future__ import annotations

import json
import re
from collections import Counter
from difflib import SequenceMatcher
from itertools import pairwise
from typing import NamedTuple

from eqcheck.documents.escapes import as_typed, is_notebook
from eqcheck.documents.text import Piece, Place, Text
from eqcheck.reports.wording import one_line
from eqcheck.symbolic.errors import Span

_TOKEN = re.compile(r"\\[A-Za-z]+|\\.|\S", re.DOTALL)
_ENDS_IN_COMMAND = re.compile(r"\\[A-Za-z]+\Z")
_LAYOUT = ("&", "\\\\")


class TokenChange(NamedTuple):
    old: Span
    new: Span


class FileEdit(NamedTuple):
    place: Place
    replacement: str


def changes(claim: str, fix: str) -> list[TokenChange]:
    """The runs of tokens that differ between a claim and its fix. Blanks, and dropped alignment marks, do not count."""
    old, new = (list(_TOKEN.finditer(text)) for text in (claim, fix))
    matcher = SequenceMatcher(None, [token[0] for token in old], [token[0] for token in new], autojunk=len(old) > 2000)
    differences = []
    for kind, first, last, new_first, new_last in matcher.get_opcodes():
        touched = [*old[first:last], *new[new_first:new_last]]
        is_outer_layout = kind == "delete" and all(token[0] in _LAYOUT for token in touched) and "\\begin" not in claim
        if kind != "equal" and not is_outer_layout:
            differences.append(
                TokenChange(_span_of_tokens(old, first, last), _span_of_tokens(new, new_first, new_last))
            )
    return differences


def _span_of_tokens(tokens: list[re.Match[str]], first: int, last: int) -> Span:
    """The span of `tokens[first:last]`. If that is empty, it is the empty span after the token before."""
    if first < last:
        return Span(tokens[first].start(), tokens[last - 1].end())
    return Span(*[tokens[first - 1].end() if first else 0] * 2)


def edits(claim: Text, fix: str) -> list[FileEdit] | None:
    """The changes to the file that turn the claim into the fix.

    None if the file does not hold the changed text as such. The claim has its macros expanded. So each change is
    widened to whole macro calls, traced to its place in the file, and written with the author's macros again.
    """
    calls = _macro_calls(claim)
    bare_macros = [
        (Span(piece.at, piece.at + piece.length), piece.place)
        for piece in claim.pieces
        if _is_from_macro(piece) and _ENDS_IN_COMMAND.fullmatch(_unescaped(piece.place))
    ]
    spellings = {
        claim.string[span.start : span.end].strip(): _unescaped(place) for span, place in (*bare_macros, *calls)
    }
    file_edits = []
    for span, parts in _widened(claim, changes(claim.string, fix), [span for span, _ in calls]):
        place = _place_of(claim, span)
        if place is None:
            return None
        replacement = _with_macros(_rewritten(claim.string, fix, span, parts), spellings)
        file_edits.append(_as_file_edit(place, replacement))
    return file_edits


def before_and_after(claim: Text, fix: str) -> tuple[str, str]:
    """The lines that the fix changes, as the file has them. Failing that, the claim and the fix."""
    made = edits(claim, fix)
    if not made or len({edit.place.source for edit in made}) > 1:
        return one_line(claim.string), one_line(fix)
    source = made[0].place.source
    start = source.line_starts[min(edit.place.line for edit in made) - 1]
    last = source.line_of(max(edit.place.end for edit in made))
    written = source.content[start : source.line_starts[last - 1] + len(source.line_text(last))]
    return one_line(as_typed(source.name, written)), one_line(as_typed(source.name, edited(written, made, start)))


def _rewritten(claim: str, fix: str, span: Span, parts: list[TokenChange]) -> str:
    """The span of the claim with these changes made."""
    text, done = "", span.start
    for old, new in parts:
        is_spaced_insertion = old.start == old.end and fix[: new.start][-1:].isspace()
        inserted = (" " if is_spaced_insertion else "") + fix[new.start : new.end]
        text = _joined(_joined(text, claim[done : old.start]), inserted)
        done = old.end
    return _joined(text, claim[done : span.end])


def _joined(left: str, right: str) -> str:
    """A blank keeps a letter from running into the command before it."""
    return f"{left} {right}" if right[:1].isalpha() and _ENDS_IN_COMMAND.search(left) else left + right


def _macro_calls(claim: Text) -> list[tuple[Span, Place]]:
    """Each call of a macro: what it became in the claim, and where it is written."""
    calls: list[tuple[Span, Place]] = []
    for index, piece in enumerate(claim.pieces):
        if calls and _contains(calls[-1][1], piece):
            calls[-1] = (Span(calls[-1][0].start, piece.at + piece.length), calls[-1][1])
        elif _is_from_macro(piece):
            first = index
            while first and _contains(piece.place, claim.pieces[first - 1]):
                first -= 1
            calls = [call for call in calls if call[0].end <= claim.pieces[first].at]
            calls.append((Span(claim.pieces[first].at, piece.at + piece.length), piece.place))
    return calls


def _is_from_macro(piece: Piece) -> bool:
    r"""Whether the piece is a macro's expansion.

    The other pieces that are not literal are escapes, such as a notebook's `\n`.
    """
    is_escape = is_notebook(piece.place.file) and not piece.place.written.startswith("\\\\")
    return not piece.literal and not is_escape and bool(re.match(r"\\[A-Za-z]", _unescaped(piece.place)))


def _contains(place: Place, piece: Piece) -> bool:
    return place.source is piece.place.source and place.start <= piece.place.start and piece.place.end <= place.end


def _widened(claim: Text, token_changes: list[TokenChange], calls: list[Span]) -> list[tuple[Span, list[TokenChange]]]:
    """The changes grouped by the span of the claim that must be rewritten for them.

    A change inside a macro's body takes in the whole call. One inside an argument that is used once need not.

    `calls` has the spans of the macro calls. The changes must be in order, and those whose spans overlap form one
    group.
    """
    uses = Counter(piece.place for piece in claim.pieces)
    arguments = [Span(p.at, p.at + p.length) for p in claim.pieces if p.literal and uses[p.place] == 1]
    groups: list[tuple[Span, list[TokenChange]]] = []
    for change in token_changes:
        start, end = change.old
        if not any(argument.start <= start and end <= argument.end and end > argument.start for argument in arguments):
            for call in calls:
                if call.start < end and start < call.end:
                    start, end = min(start, call.start), max(end, call.end)
        parts = [change]
        while groups and start < groups[-1][0].end:
            earlier, before = groups.pop()
            start, end, parts = min(start, earlier.start), max(end, earlier.end), before + parts
        groups.append((Span(start, end), parts))
    return groups


def _place_of(claim: Text, span: Span) -> Place | None:
    """The stretch of the file that holds the span of the claim and nothing else, or None if there is none."""
    if span.start == span.end:
        return _insertion_point(claim, span.start)
    part = claim[span.start : span.end]
    if (place := part.place()) is None:
        return None
    from_file = sum(_length_without_blanks(part.string[piece.at : piece.at + piece.length]) for piece in part.pieces)
    outside = [*claim[: span.start].pieces, *claim[span.end :].pieces]
    if from_file < _length_without_blanks(part.string) or any(_contains(place, piece) for piece in outside):
        return None
    # What the reader skipped between the pieces, such as a comment or a label, must not be overwritten.
    gaps = (place.source.content[one.place.end : other.place.start] for one, other in pairwise(part.pieces))
    return None if any(re.search(r"[A-Za-z0-9%$]", gap) for gap in gaps) else place


def _insertion_point(claim: Text, offset: int) -> Place | None:
    """The empty place just after the claim's character before `offset`, or else just before its next one."""
    if offset and (before := claim.place(Span(offset - 1, offset))):
        return Place(before.source, before.end, before.end)
    after = claim[offset:].strip()[:1].place()
    return Place(after.source, after.start, after.start) if after else None


def _length_without_blanks(text: str) -> int:
    return len("".join(text.split()))


def _with_macros(replacement: str, spellings: dict[str, str]) -> str:
    r"""The replacement with each expansion in `spellings` turned back into the author's macro, such as `\A`."""
    expansions = sorted(filter(None, spellings), key=len, reverse=True)
    patterns = [re.escape(one) + ("(?![A-Za-z])" if _ENDS_IN_COMMAND.search(one) else "") for one in expansions]
    result = ""
    for match in re.finditer("|".join([*patterns, r"\\[A-Za-z]+", r"\\.", "."]), replacement, re.DOTALL):
        result = _joined(result, spellings.get(match[0], match[0]))
    return result


def _doubles_backslashes(place: Place) -> bool:
    """Whether the place is in a notebook, or in a Python docstring that is not raw."""
    name, content = place.file.lower(), place.source.content
    if name.endswith(".py"):
        opening = max(content.rfind(quote * 3, 0, place.start) for quote in "'\"")
        return content[opening - 1 : opening].lower() != "r"
    return is_notebook(name)


def _unescaped(place: Place) -> str:
    return place.written.replace("\\\\", "\\") if _doubles_backslashes(place) else place.written


def _as_file_edit(place: Place, replacement: str) -> FileEdit:
    """The replacement as the file must hold it: escaped, on one line, and apart from a command next to it."""
    content = place.source.content
    before, after = content[max(0, place.start - 50) : place.start], content[place.end : place.end + 1]
    whole = _joined(_joined(before, re.sub(r"\s*\n\s*", " ", replacement)), after)
    replacement = whole[len(before) : len(whole) - len(after)]
    if not replacement and before.endswith(" ") and after == " ":
        place = Place(place.source, place.start, place.end + 1)
    return FileEdit(
        place, json.dumps(replacement, ensure_ascii=False)[1:-1] if _doubles_backslashes(place) else replacement
    )


def edited(content: str, made: list[FileEdit], offset: int = 0) -> str:
    """The content with the edits made. It is the part of the file that starts at `offset`."""
    parts, done = [], 0
    for place, replacement in sorted(made, key=lambda edit: edit.place[1:]):
        parts += [content[done : place.start - offset], replacement]
        done = place.end - offset
    return "".join([*parts, content[done:]])

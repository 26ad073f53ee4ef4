"""Side files: declarations and directives in sections, kept apart from the manuscript."""

from __future__ import annotations

import difflib
import re
from dataclasses import replace
from pathlib import PurePath

from eqcheck.documents.formats.builder import Builder
from eqcheck.documents.formats.files import tidy
from eqcheck.documents.model import Comment, Display, Section
from eqcheck.documents.text import Place, Source, Text
from eqcheck.symbolic.errors import InputError

_REMARK = re.compile(r"(?:^|(?<=\s))#.*|(?<!\\)%.*")
_HEADER = re.compile(r"\[([^\[\]=\\]*)\]")
_LINES = re.compile(r"(?:(?P<file>.*\S)\s+)?lines?\s+(?P<first>[0-9]{1,9})(?:\s*(?:-+|–|\.\.)\s*(?P<last>[0-9]{1,9}))?")
_LONGEST_LABEL = 100
"""How much of a label is compared with the others, which takes quadratic time."""


def read_side_file(source: Source, builder: Builder) -> list[Section]:
    """The sections of a side file. The lines before its first header hold for the whole document."""
    groups: list[tuple[Comment | None, list[Comment]]] = [(None, [])]
    for line in tidy(Text.of(source)).lines():
        line = line.sub(_REMARK, "").strip()
        if place := line.place():
            if _HEADER.fullmatch(line.string):
                groups.append((Comment(line[1:-1].strip(), place), []))
            else:
                groups[-1][1].append(builder.declaration(Comment(line, place)))
    displays = [block for block in builder.blocks if isinstance(block, Display)]
    names = dict.fromkeys(name for display in displays for label in display.labels for name in label.names)
    sections = []
    for header, entries in groups:
        section = Section(tuple(entries), header.place if header else Place(source, 0, 0))
        if header is None:
            sections += [section] if entries else []
        elif line_range := _LINES.fullmatch(header.text.string):
            sections += _for_lines(section, line_range, builder)
        else:
            sections += _for_labels(section, header.text.string, names, builder)
    return sections


def given_declarations(lines: tuple[str, ...], builder: Builder) -> list[Section]:
    """Those of `--let`, as a side file of their own."""
    return read_side_file(Source("--let", "\n".join(lines)), builder)


def _for_lines(section: Section, header: re.Match[str], builder: Builder) -> list[Section]:
    """The section under `[intro.tex lines 10-40]`; none, and a warning, if the document has no such file."""
    first, last = int(header["first"]), int(header["last"] or header["first"])
    if first > last:
        raise InputError(f"{section.place}: the range of lines ends before it starts")
    sources = list(builder.project.sources.values())
    if header["file"]:
        wanted = PurePath(header["file"].replace("\\", "/")).parts
        sources = [source for source in sources if _ends_with(PurePath(source.name), wanted)]
        if not sources:
            builder.warn(f"the document does not include {header['file']}, so this section is not used", section.place)
    return [replace(section, lines=(first, last), source=source) for source in sources[:1]]


def _ends_with(path: PurePath, parts: tuple[str, ...]) -> bool:
    return parts in (path.parts[-len(parts) :], (*path.parent.parts, path.stem)[-len(parts) :])


def _for_labels(section: Section, header: str, names: dict[str, None], builder: Builder) -> list[Section]:
    """A section for each label of `[eq:loss, 3.2]`, with a warning for each that is not among the `names`."""
    if re.search(r"\blines?\b", header) and header not in names:
        raise InputError(f"{section.place}: a range of lines is written `[lines 10-40]` or `[intro.tex lines 10-40]`")
    labels = [header] if header in names else [label.strip(" ()") for label in header.split(",")]
    for label in labels:
        if label not in names:
            similar = difflib.get_close_matches(label[:_LONGEST_LABEL], names, n=1, cutoff=0.8)
            hint = f"; did you mean [{similar[0]}]?" if similar else ""
            builder.warn(f"no equation is numbered or labelled `{label}`{hint}", section.place)
    return [replace(section, label=label) for label in labels]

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


def read_side_file(source: Source, builder: Builder) -> list[Section]:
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
        elif found := _LINES.fullmatch(header.text.string):
            sections += _for_lines(section, found, builder)
        else:
            sections += _for_labels(section, header.text.string, names, builder)
    return sections


def given_declarations(lines: tuple[str, ...], builder: Builder) -> list[Section]:
    """Those of `--let`, as a side file of their own."""
    return read_side_file(Source("--let", "\n".join(lines)), builder)


def _for_lines(section: Section, found: re.Match[str], builder: Builder) -> list[Section]:
    first, last = int(found["first"]), int(found["last"] or found["first"])
    if first > last:
        raise InputError(f"{section.place}: the range of lines ends before it starts")
    sources = list(builder.project.sources.values())
    if found["file"]:
        wanted = PurePath(found["file"].replace("\\", "/")).parts
        sources = [source for source in sources if _ends_with(PurePath(source.name), wanted)]
        if not sources:
            builder.warn(f"the document does not include {found['file']}, so this section is not used", section.place)
    return [replace(section, lines=(first, last), source=source) for source in sources[:1]]


def _ends_with(path: PurePath, parts: tuple[str, ...]) -> bool:
    return parts in (path.parts[-len(parts) :], (*path.parent.parts, path.stem)[-len(parts) :])


def _for_labels(section: Section, header: str, names: dict[str, None], builder: Builder) -> list[Section]:
    if re.search(r"\blines?\b", header) and header not in names:
        raise InputError(f"{section.place}: a range of lines is written `[lines 10-40]` or `[intro.tex lines 10-40]`")
    labels = [header] if header in names else [label.strip(" ()") for label in header.split(",")]
    for label in labels:
        if label not in names:
            near = "".join(
                f"; did you mean [{name}]?" for name in difflib.get_close_matches(label[:100], names, 1, 0.8)
            )
            builder.warn(f"no equation is numbered or labelled `{label}`{near}", section.place)
    return [replace(section, label=label) for label in labels]

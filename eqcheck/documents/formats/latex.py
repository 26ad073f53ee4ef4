"""LaTeX documents: the preamble's definitions, included files, headings, prose and formulas."""

from __future__ import annotations

import re
from collections.abc import Callable
from functools import partial
from pathlib import Path

from eqcheck.documents.formats.builder import Builder
from eqcheck.documents.formats.files import PACKAGE_SUFFIXES, inputenc_encoding
from eqcheck.documents.formats.latex_text import FOOTNOTES, RunningText
from eqcheck.documents.formats.main_files import including_document
from eqcheck.documents.formats.numbering import Numbering
from eqcheck.documents.formats.rows import DISPLAY_ENVIRONMENTS, DISPLAY_OPENING
from eqcheck.documents.formats.tex.expander import Runaway
from eqcheck.documents.formats.tex.tokens import (
    ACTIVE,
    Stream,
    TexError,
    TexToken,
    as_text,
    environment_name,
    has_command,
    spelling,
)
from eqcheck.documents.text import Place, Text

_HEADINGS = {"part": 1, "chapter": 1, "section": 2, "subsection": 3, "subsubsection": 4, "paragraph": 5}
_CLASSES_WITH_CHAPTERS = ("book", "report", "memoir", "scrbook", "scrreprt")
_PICTURES = ("tikzpicture", "tikzcd", "pgfpicture", "picture", "pspicture", "thebibliography")
_CLOSERS = {r"\(": r"\)", r"\[": r"\]", r"\begin{math}": r"\end{math}"}
# What an author's own environment may use in place of `\begin{align}` and `\end{align}`.
_BARE_FORMS = {
    f"\\{prefix}{name}{star}": rf"\{command}{{{name}{star}}}"
    for name in DISPLAY_ENVIRONMENTS
    for star in ("", "*")
    for prefix, command in (("", "begin"), ("end", "end"))
}
_TEXT_COMMAND = re.compile(r"\\(?:\w*text(?!style|color)|\w*box|tag)")
# Many groups keep these in a package of their own, which may not lie beside the manuscript.
_USUAL_ABBREVIATIONS = {rf"\b{name}": rf"\e{name}" for name in "e eq eqn eqs ea eas eqa eqar a al".split()}
_PICTURE_FILES = (".pgf", ".tikz", ".pdf_tex", ".pdf_t", ".eps_tex", ".pstex_t", ".pdftex_t")
_FILES_OF_TEX_ITSELF = ("glyphtounicode", "epsf", "xy", "xypic", "amssym", "pictex", "insbox", "colordvi")
_MAIN_FILE = re.compile(
    r"^%+ *!\s*TeX root *= *(.+?) *$|^\\documentclass\[([^\]\n]+)\]\{subfiles\}", re.IGNORECASE | re.MULTILINE
)
_LONGEST_HEADER = 2000
"""How many characters at the start of a file may name its main file."""


def read_latex(text: Text, builder: Builder) -> None:
    """Read a LaTeX file. A chapter first gets the macros of the main file that it names, or that includes it."""
    reader = _Reader(builder)
    if named := _MAIN_FILE.search(text.string, 0, _LONGEST_HEADER):
        reader.read_preamble_of(builder.project.folder / (named[1] or named[2]), text[: named.end()].place())
    elif main := including_document(builder.project):
        # The author did not ask for this file, so its faults are not reported.
        reader.read_preamble_of(main, None)
        reader.numbering = Numbering()
        builder.warnings.clear()
    reader.read(text)


class _Reader:
    """Goes through the expanded tokens of running text. `commands` has a method for each one that it acts on."""

    def __init__(self, builder: Builder) -> None:
        self.builder = builder
        self.expander = builder.expander
        self.numbering = Numbering()
        self.folders = [builder.project.folder]
        self.prose = RunningText(builder)
        self.in_preamble = False
        self.wants_preamble_only = False
        self.packages: set[str] = set()
        self.commands: dict[str, Callable[[TexToken, Stream], None]] = {
            "$": self._dollar,
            **dict.fromkeys((r"\(", r"\begin{math}"), self._inline),
            **dict.fromkeys((r"\input", r"\include", r"\subfile", r"\subfileinclude"), self._input),
            **dict.fromkeys((r"\InputIfFileExists", r"\IfFileExists"), self._if_file_exists),
            **dict.fromkeys((r"\includefrom", r"\subincludefrom"), self._import),
            **dict.fromkeys((r"\includepdf", r"\ExecuteMetaData"), self._other_inclusion),
            **dict.fromkeys((r"\import", r"\subimport", r"\inputfrom", r"\subinputfrom"), self._import),
            **dict.fromkeys((r"\usepackage", r"\RequirePackage", r"\documentclass", r"\LoadClass"), self._package),
            **dict.fromkeys((r"\numberwithin", r"\counterwithin", r"\setcounter", r"\addtocounter"), self._counter),
            **dict.fromkeys(("\\" + name for name in _HEADINGS), self._heading),
            **dict.fromkeys((rf"\begin{{{name}}}" for name in _PICTURES), self._skip_environment),
            r"\ensuremath": self._ensure_math,
            r"\begin{document}": self._begin_document,
            r"\end{document}": lambda _, stream: stream.close(),
            r"\endinput": lambda _, stream: stream.close(),
            r"\appendix": lambda *_: self.numbering.start_appendix(),
            r"\begin{subequations}": lambda *_: self.numbering.start_subequations(),
            r"\end{subequations}": lambda *_: setattr(self.numbering, "letter", None),
        }

    def read_preamble_of(self, main: Path, place: Place | None) -> None:
        """Take the definitions of a chapter's main file. The chapter's equation numbers are then not known."""
        self.folders.append(main.parent)
        self.in_preamble = self.wants_preamble_only = True
        self.builder.include([main, Path(f"{main}.tex")], place, self.read)
        self.in_preamble = self.wants_preamble_only = self.numbering.is_known = False

    def read(self, text: Text, in_package: bool = False) -> None:
        self._read_stream(self.expander.stream(text, in_package), in_package)
        self.prose.flush()

    def _read_stream(self, stream: Stream, in_package: bool = False) -> None:
        """Read to the end, with a warning for each macro that fails. Of a preamble's, only runaways are reported."""
        while stream:
            words = stream.plain_text()
            if not self.in_preamble:
                self.prose.words += words
            start = stream.upcoming()
            try:
                if token := self.expander.next(stream, in_math=False):
                    self._handle(token, stream)
            except TexError as error:
                if start and not in_package and (isinstance(error, Runaway) or not self.in_preamble):
                    self.builder.warn(str(error), start.place)

    def _handle(self, token: TexToken, stream: Stream) -> None:
        """Act on one token that does not expand. In the preamble, only directives and `commands` count."""
        name = token.string
        if name[0] not in ACTIVE:  # Plain text.
            if not self.in_preamble:
                self.prose.words.append(token)
            return
        if name in _BARE_FORMS:  # `\align` stands for `\begin{align}`.
            token = token.spelled(name := _BARE_FORMS[name])
        if name[0] == "%":
            self.prose.flush()
            self.builder.directive(token)
        elif name in self.commands:
            self.commands[name](token, stream)
        elif self.in_preamble:
            return
        elif _opens_display(token):
            self._display(token, stream, _CLOSERS.get(name) or name.replace(r"\begin", r"\end"))
        elif name in _USUAL_ABBREVIATIONS and has_command(token.text.string, _USUAL_ABBREVIATIONS[name]):
            # `\be ... \ee` without a definition is a display, but nothing says whether it has a number.
            self.numbering.is_known = False
            self._display(token, stream, _USUAL_ABBREVIATIONS[name])
        else:
            if name == "{" or name.startswith(r"\begin{"):
                self.expander.macros.enter_group()
            elif name == "}" or name.startswith(r"\end{"):
                self.expander.macros.leave_group()
            if token.is_command:
                self.prose.command(token, stream)
            else:
                self.prose.words.append(token)

    def _dollar(self, token: TexToken, stream: Stream) -> None:
        """A display after `$$`, and an inline formula after a single `$`."""
        if self.in_preamble:
            return
        following = stream.pop()
        if following is not None and following.string == "$":
            self._display(token, stream, "$$")
        else:
            stream.push([following] if following else [])
            self._inline(token, stream)

    def _inline(self, opening: TexToken, stream: Stream) -> None:
        tokens, place, fault = self._formula(opening, stream, _CLOSERS.get(opening.string, "$"))
        if fault:
            self.builder.not_read(fault, place)
        elif not self.in_preamble:
            self.builder.expanded_inline(tokens, place)

    def _ensure_math(self, token: TexToken, stream: Stream) -> None:
        stream.push([token.spelled(r"\("), *stream.argument(), token.spelled(r"\)")])

    def _display(self, opening: TexToken, stream: Stream, closer: str) -> None:
        """Read a display up to `closer`, with equation numbers unless it is starred or no environment."""
        self.expander.macros.enter_group()
        tokens, place, fault = self._formula(opening, stream, closer)
        self.expander.macros.leave_group()
        name = environment_name(opening.string, r"\begin")
        if r"\theequation" in self.expander.macros:
            self.numbering.is_known = False
        number = self.numbering.draw if name not in ("", "displaymath") and "*" not in opening.string else None
        tokens = [self._own_number(token) if token.string == r"\theequation" else token for token in tokens]
        if name:
            tokens = [opening, *tokens, opening.spelled(closer)]
        for intertext in self.builder.expanded_display(tokens, place, fault, (), number):
            self.read(as_text(intertext))

    def _own_number(self, token: TexToken) -> TexToken:
        """For a row that the author numbers by hand, as in `\\stepcounter{equation}\\tag{\\theequation}`."""
        return token.spelled(next(iter(self.numbering.draw()), " "))

    def _formula(self, opening: TexToken, stream: Stream, closer: str) -> tuple[list[TexToken], Place | None, str]:
        """The expanded tokens up to the closing delimiter, the formula's place, and its first fault.

        The fault is "" if there is none. If the formula is closed, its footnotes go back on the stream, to be read
        after it. One that is not closed ends before the first token that cannot be in a formula.
        """
        self.prose.flush()
        tokens: list[TexToken] = []
        fault = ""
        # For each open group, whether it lies in `\text` or its like, where `$` starts a formula anew.
        in_text = [False]
        stream.awaited = [0]  # No `\frac` of an earlier formula still waits for an argument.
        footnotes: list[TexToken] = []
        while stream:
            try:
                token = self.expander.next(stream, in_math=True)
                if token is not None and token.string in FOOTNOTES:
                    stream.optional()
                    footnotes += [token, token.spelled("{"), *stream.argument(), token.spelled("}")]
                    # The mark stays, since the note may put a condition on the formula.
                    tokens += map(token.spelled, (r"\footnote", "{", "}"))
                    continue
            except TexError as error:
                fault = fault or str(error)
                continue
            if token is None:
                break
            name = _BARE_FORMS.get(token.string, token.string)
            is_inner = name == "$" and in_text[-1]
            if not is_inner and (name == closer or (closer == "$$" and name == "$" and stream.accept("$"))):
                stream.push(footnotes)
                return tokens, _between(opening, stream.last or token), fault
            if _cannot_be_in_formula(token, closer):
                stream.push([token])
                break
            if name == "{":
                in_text.append(in_text[-1] or any(_TEXT_COMMAND.match(before.string) for before in tokens[-2:]))
            elif name == "}" and len(in_text) > 1:
                in_text.pop()
            tokens.append(token)
        last = next((token for token in reversed(tokens) if not token.is_blank), opening)
        return tokens, _between(opening, last), fault or f"the formula has no closing `{closer}`"

    def _heading(self, token: TexToken, stream: Stream) -> None:
        if self.in_preamble:
            return
        if not stream.accept("*"):
            self.numbering.start(token.string[1:])
        stream.optional()
        title = as_text(stream.argument())
        self.prose.flush()
        self.builder.heading(title, _HEADINGS[token.string[1:]])

    def _skip_environment(self, token: TexToken, stream: Stream) -> None:
        inside = stream.until((token.string.replace(r"\begin", r"\end"),))
        if not self.in_preamble and DISPLAY_OPENING.search(spelling(inside)):
            self.builder.not_read(f"the display inside `{token.string}`", token.place)

    def _begin_document(self, _: TexToken, stream: Stream) -> None:
        self.in_preamble = False
        if self.wants_preamble_only:
            stream.close()

    def _counter(self, token: TexToken, stream: Stream) -> None:
        r"""Follow `\numberwithin`, `\setcounter` and their kin, or else give up on equation numbers."""
        stream.accept("*")
        counter, value = spelling(stream.argument()), spelling(stream.argument())
        counters = self.numbering.counters
        if token.string.endswith("within"):
            if counter == "equation":
                self.numbering.within = value
                self.numbering.is_known &= value in counters
        elif counter in counters and re.fullmatch("-?[0-9]{1,6}", value):
            counters[counter] = int(value) + (counters[counter] if token.string == r"\addtocounter" else 0)
        elif counter in counters:
            self.numbering.is_known = False

    def _file_name(self, stream: Stream) -> str:
        r"""The name in `\input{name}` or `\input name`, with its macros expanded."""
        if (following := stream.upcoming()) and following.string == "{":
            written = stream.argument()
        else:
            written = [stream.single()]
            while (token := stream.pop()) and not token.is_blank:
                written.append(token)
        return spelling(self.expander.expand(self.expander.stream(as_text(written)))[0]).strip('"')

    def _candidates(self, name: str) -> list[Path]:
        """The paths that an included name may mean. Overleaf runs TeX in the top folder, wherever the main file is."""
        project = self.builder.project
        folders = [*reversed(self.folders), Path(project.open_files[-1].name).parent, project.top_folder]
        names = [name] if name.endswith(".tex") else [f"{name}.tex", name]
        return list(dict.fromkeys(folder / name for folder in folders for name in names))

    def _if_file_exists(self, token: TexToken, stream: Stream) -> None:
        r"""`\IfFileExists{name}{yes}{no}`, and `\InputIfFileExists`, which also reads the file."""
        name = self._file_name(stream)
        present, absent = stream.argument(), stream.argument()
        if not self.builder.project.find(self._candidates(name)):
            stream.push(absent)
        elif token.string == r"\IfFileExists":
            stream.push(present)
        else:
            stream.push([*present, *map(token.spelled, (r"\input", "{", name, "}"))])

    def _other_inclusion(self, token: TexToken, stream: Stream) -> None:
        self.builder.not_read(f"what `{token.string}` includes", token.place)

    def _input(self, token: TexToken, stream: Stream) -> None:
        """Read an included file. A missing one is reported, unless it is a picture, a package's or TeX's own."""
        name = self._file_name(stream)
        candidates = self._candidates(name)
        self.prose.flush()
        in_package = self.builder.project.open_files[-1].name.endswith(PACKAGE_SUFFIXES)
        is_dispensable = in_package or name.endswith(_PICTURE_FILES) or Path(name).stem in _FILES_OF_TEX_ITSELF
        if is_dispensable and not self.builder.project.find(candidates):
            return
        read = partial(self.read, in_package=name.endswith(PACKAGE_SUFFIXES))
        if not self.builder.include(candidates, _between(token, stream.last or token), read):
            self.numbering.is_known &= self.in_preamble

    def _import(self, token: TexToken, stream: Stream) -> None:
        r"""`\import{folder}{file}`: while that file is read, its includes are looked for in that folder first."""
        stream.accept("*")
        base = self.folders[-1] if token.string.startswith(r"\sub") else self.folders[0]
        self.folders.append(base / self._file_name(stream))
        try:
            self._input(token, stream)
        finally:
            self.folders.pop()

    def _package(self, token: TexToken, stream: Stream) -> None:
        """Only a package or class that lies beside the manuscript is read, and only for its definitions."""
        options = spelling(stream.optional() or [])
        is_class = "class" in token.string.lower()
        opens_preamble = token.string == r"\documentclass" and r"\begin{document}" in token.text.string
        was_in_preamble, self.in_preamble = self.in_preamble or opens_preamble, True
        try:
            for name in map(str.strip, spelling(stream.argument()).split(",")):
                if is_class and name in _CLASSES_WITH_CHAPTERS:
                    self.numbering.within = "chapter"
                if name == "inputenc":
                    self.builder.project.declared_encoding = inputenc_encoding(options)
                file = name + (".cls" if is_class else ".sty")
                path = self.builder.project.find([folder / file for folder in self.folders])
                if name not in self.packages:
                    self.packages.add(name)
                    self.expander.use_package(name)
                    if path is not None:
                        self.builder.include([path], token.place, partial(self.read, in_package=True))
        finally:
            self.in_preamble = was_in_preamble


def _opens_display(token: TexToken) -> bool:
    return token.string == r"\[" or environment_name(token.string, r"\begin") in DISPLAY_ENVIRONMENTS


def _cannot_be_in_formula(token: TexToken, closer: str) -> bool:
    """Whether the token shows that the formula was never closed: a new paragraph, item, heading or display."""
    if token.ends_paragraph:
        return not closer.startswith(r"\end")
    if not token.is_command:
        return False
    if token.string in (r"\end{document}", r"\item") or token.string[1:] in _HEADINGS:
        return True
    return _opens_display(token) and closer not in ("$$", r"\]")


def _between(first: TexToken, last: TexToken) -> Place | None:
    return first._replace(end=max(first.end, last.end)).place if first.text is last.text else first.place

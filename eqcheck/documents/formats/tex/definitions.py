"""The commands that define macros. Each takes its arguments from the stream and changes the table."""

from __future__ import annotations

import re
from collections.abc import Callable
from itertools import dropwhile

from eqcheck.documents.formats.rows import DISPLAY_ENVIRONMENTS
from eqcheck.documents.formats.scopes import kind_of, kind_of_title
from eqcheck.documents.formats.tex.macros import CLOSES, NO_VALUE, OPENS, REQUIRED, Macro, Macros, Parameter, strings
from eqcheck.documents.formats.tex.tokens import Allowance, Stream, TexError, TexToken, environment_name, spelling

MAX_PARAMETER_TOKENS = 100

_ALPHABETS = {r"\mathbb": "bb", r"\mathcal": "cal|scr|pzc", r"\boldsymbol": "bf|bold", r"\mathsf": "sf|cmss"}

Definer = Callable[[TexToken, Stream, Macros], None]


def _name(stream: Stream) -> str:
    stream.accept("*")
    return spelling(stream.argument())


def _counted_parameters(stream: Stream) -> tuple[Parameter, ...]:
    """The parameters that LaTeX's `[2][default]` declares."""
    parameters = _required_parameters(stream)
    if parameters and (default := stream.optional()) is not None:
        parameters[0] = Parameter("optional", ("[", "]"), strings(default))
    return tuple(parameters)


def _required_parameters(stream: Stream) -> list[Parameter]:
    """As many as the `[2]` says that comes next, if one does."""
    count = spelling(stream.optional() or [])
    return [REQUIRED] * int(count) if re.fullmatch("[0-9]", count) else []


def _keyed_parameters(stream: Stream) -> tuple[Parameter, ...]:
    """The parameters that xargs' `[2][usedefault, 1=default]` declares, as LyX writes it."""
    parameters = _required_parameters(stream)
    options = stream.optional() or []
    # A last comma lets every key end alike.
    keys = Stream([*options, *(token.spelled(",") for token in options[:1])], Allowance())
    while keys:
        entry = list(dropwhile(lambda token: token.is_blank, keys.until((",",))))
        if len(entry) > 1 and entry[1].string == "=" and entry[0].string in map(str, range(1, len(parameters) + 1)):
            default = strings(entry[3:-1] if len(entry) > 3 and entry[2].string == "{" else entry[2:])
            uses_default = "usedefault" in strings(options)
            parameters[int(entry[0].string) - 1] = Parameter("optional", ("[", "]"), default, uses_default)
    return tuple(parameters)


def _parameters(command: TexToken, stream: Stream, name: str) -> tuple[Parameter, ...]:
    if "Document" in command.string:
        return _specified_parameters(stream, name)
    return _keyed_parameters(stream) if command.string.endswith("x") else _counted_parameters(stream)


def _specified_parameters(stream: Stream, name: str) -> tuple[Parameter, ...]:
    """The parameters that xparse's `{s O{default} m}` declares, for the command or environment of this name.

    `s` and `t` are flags; `o`, `g`, `d` and `r` stand in brackets; `m` and `v` are required; `b` is an environment's
    body; and `e` has scripts. A capital is followed by the default. `+` and `!` are ignored. Any other letter raises
    `TexError`, after the rest of the list and the definition's body have been taken from the stream.
    """
    stream.accept("{")
    parameters = []
    while (letter := stream.single().string) != "}":
        if letter in "+!":
            continue
        if letter in ("s", "t"):
            parameters.append(Parameter("flag", ("*" if letter == "s" else stream.single().string,)))
        elif letter.lower() in ("o", "g", "d", "r"):
            brackets = {"o": ("[", "]"), "g": ("{", "}")}.get(letter.lower())
            marks = brackets or (stream.single().string, stream.single().string)
            default = strings(stream.argument()) if letter.isupper() else (NO_VALUE,)
            parameters.append(Parameter("optional", marks, default))
        elif letter in "mv":
            parameters.append(REQUIRED)
        elif letter == "b":
            parameters.append(Parameter("delimited", (rf"\end{{{name}}}",)))
        elif letter in "eE":
            scripts = tuple(spelling(stream.argument()).replace(" ", ""))
            defaults = Stream(stream.argument() if letter == "E" else [], Allowance())
            for index in range(len(scripts)):
                default = strings(defaults.argument()) if defaults.upcoming() else (NO_VALUE,)
                parameters.append(Parameter("scripts", scripts[index:], default))
        else:
            stream.until(("}",))
            stream.argument()
            raise TexError(f"arguments of type `{letter}` are not supported")
    return tuple(parameters)


def _command(command: TexToken, stream: Stream, macros: Macros) -> None:
    name = _name(stream)
    parameters = _parameters(command, stream, name)
    macro = Macro(strings(stream.argument()), parameters)
    if not (command.string.lower().startswith(r"\provide") and name in macros):
        macros.define(name, macro)


def _environment(command: TexToken, stream: Stream, macros: Macros) -> None:
    r"""`\newenvironment` and its kin, as one macro for `\begin{name}` and one for `\end{name}`.

    If it is a theorem or the like, the two also get tokens that mark its scope.
    """
    name = _name(stream)
    parameters = _parameters(command, stream, name)
    begin, end = rf"\begin{{{name}}}", rf"\end{{{name}}}"
    opening, closing = strings(stream.argument()), strings(stream.argument())
    if command.string.lower().startswith(r"\renew") and begin not in macros:
        return
    if kind := _kind_of_environment(name, opening, macros):
        macros.theorems[name] = kind
        title = ("#1",) if parameters and parameters[0].kind != "delimited" else ()
        opening, closing = (OPENS + name, "{", *title, "}", *opening), (*closing, CLOSES + name)
    if parameters and parameters[-1].kind == "delimited":
        opening += closing
    macros.define(begin, Macro(opening, parameters))
    macros.define(end, Macro(closing))


def _kind_of_environment(name: str, opening: tuple[str, ...], macros: Macros) -> str:
    """The kind of scope that an author's environment makes: by the title that it prints, or else by its name.

    It is "" for one that only wraps a display or another scope.
    """
    inner = [environment_name(string, r"\begin") for string in opening]
    if any(
        wrapped in DISPLAY_ENVIRONMENTS or wrapped in macros.theorems or kind_of(wrapped)
        for wrapped in inner
        if wrapped
    ):
        return ""
    printed = " ".join(string for string in opening if string.isalpha())
    return kind_of_title(printed) or kind_of(name)


def _theorem(_: TexToken, stream: Stream, macros: Macros) -> None:
    """`\\newtheorem{thm}[counter]{Theorem}` and its kin."""
    stream.optional()
    name = _name(stream)
    stream.optional()
    title = spelling(stream.argument())
    macros.theorems[name] = kind_of_title(title) or kind_of(name) or "theorem"


def _declared_theorem(_: TexToken, stream: Stream, macros: Macros) -> None:
    """thmtools: the options stand before or after the name."""
    before, name, after = stream.optional(), _name(stream), stream.optional()
    title = re.search(r"\b(?:name|title|heading)\s*=([^,]*)", spelling(before or after or []))
    macros.theorems[name] = kind_of_title(title[1] if title else "") or kind_of(name) or "theorem"


def _def(command: TexToken, stream: Stream, macros: Macros) -> None:
    r"""`\def\f(#1,#2){...}` and its kin. `\edef` expands its body only one level deep."""
    name = stream.single().string
    prefix, *delimiters = _parameter_text(stream)
    parameters = tuple(Parameter("delimited", tuple(marks)) if marks else REQUIRED for marks in delimiters)
    body = strings(stream.until(("}",)))
    if command.string in (r"\edef", r"\xdef"):
        body = tuple(part for string in body for part in _current_value(string, macros))
    macros.define(name, Macro(body, parameters, tuple(prefix)), everywhere=command.string in (r"\gdef", r"\xdef"))


def _parameter_text(stream: Stream) -> list[list[str]]:
    """Read up to a body's opening brace. For `(#1,#2)` the result is `(`, and then each parameter's delimiter."""
    delimiters: list[list[str]] = [[]]
    for _ in range(MAX_PARAMETER_TOKENS):
        token, current = stream.pop(), delimiters[-1]
        if token is None or token.string == "{":
            break
        if token.string[0] == "#":
            delimiters.append([])
        elif not token.is_blank:
            current.append(token.string)
        elif len(delimiters) > 1 and not (current and current[-1].startswith("\\")):
            current.append(" ")  # TeX drops a blank after a command, but any other is part of a delimiter.
    return delimiters


def _current_value(name: str, macros: Macros) -> tuple[str, ...]:
    macro = macros.get(name)
    return macro.body if macro and not macro.parameters and len(macro.body) < MAX_PARAMETER_TOKENS else (name,)


def _let(command: TexToken, stream: Stream, macros: Macros) -> None:
    r"""`\let\a\b`: `\a` gets the present meaning of `\b`, or is forgotten if that is `\relax`."""
    name = _name(stream)
    stream.accept("=")
    meaning = stream.single().string if command.string == r"\let" else spelling(stream.argument())
    if meaning in (r"\relax", r"\undefined", r"\@undefined", ""):
        macros.forget(name)
    else:
        macros.define(name, macros.get(meaning) or Macro((meaning,), is_alias=True))


def _operator(_: TexToken, stream: Stream, macros: Macros) -> None:
    name = _name(stream)
    macros.define(name, Macro((r"\operatorname", "{", *strings(stream.argument()), "}")))


def _paired_delimiter(command: TexToken, stream: Stream, macros: Macros) -> None:
    r"""mathtools' `\DeclarePairedDelimiter\abs{|}{|}`. Its `X` form has a body too, and `XPP` code before and after.

    The macro takes a star and a size before its own arguments, whose numbers therefore go up by 2.
    """
    name = _name(stream)
    has_body, has_ends = "X" in command.string, command.string.endswith("PP")
    parameters = _counted_parameters(stream) if has_body else (REQUIRED,)
    before = strings(stream.argument()) if has_ends else ()
    opening, closing = strings(stream.argument()), strings(stream.argument())
    after = strings(stream.argument()) if has_ends else ()
    inside = strings(stream.argument()) if has_body else ("#1",)
    body = (*before, r"\left", *(opening or "."), *inside, r"\right", *(closing or "."), *after)
    body = tuple(string for string in body if string != r"\delimsize")
    shifted = tuple(f"#{int(string[1]) + 2}" if re.fullmatch("#[1-9]", string) else string for string in body)
    macros.define(name, Macro(shifted, (Parameter("flag", ("*",)), Parameter("optional", ("[", "]")), *parameters)))


def _alphabet(_: TexToken, stream: Stream, macros: Macros) -> None:
    """A font of the author's own is read as the usual one that its name or family resembles."""
    name = _name(stream)
    described = name + "".join(spelling(stream.argument()) for _ in range(4))
    font = next((font for font, signs in _ALPHABETS.items() if re.search(signs, described)), name)
    if font != name:
        macros.define(name, Macro((font,)))


def _bold_symbol(_: TexToken, stream: Stream, macros: Macros) -> None:
    name = _name(stream)
    macros.define(name, Macro((r"\boldsymbol", "{", *strings(stream.argument()), "}")))


def _set_switch(name: str, value: bool, macros: Macros) -> None:
    macros.define(rf"\if{name}", Macro((r"\iftrue" if value else r"\iffalse",), is_alias=True), everywhere=True)


def _new_switch(command: TexToken, stream: Stream, macros: Macros) -> None:
    name = _name(stream).removeprefix(r"\if")
    _set_switch(name, False, macros)
    for value in ("true", "false"):
        macros.define(f"\\{name}{value}", Macro((r"\setboolean", "{", name or "?", "}", "{", value, "}")))


def _switch(command: TexToken, stream: Stream, macros: Macros) -> None:
    name = _name(stream)
    value = spelling(stream.argument()) if command.string.startswith(r"\set") else command.string
    _set_switch(name, value.lower().endswith("true"), macros)


def _collecting_environment(command: TexToken, stream: Stream, macros: Macros) -> None:
    """`\\NewEnviron` collects the environment's body as `\\BODY`."""
    name = _name(stream)
    parameters = (*_counted_parameters(stream), Parameter("delimited", (rf"\end{{{name}}}",)))
    body = tuple(f"#{len(parameters)}" if string == r"\BODY" else string for string in strings(stream.argument()))
    macros.define(rf"\begin{{{name}}}", Macro(body, parameters))


def _hidden_environment(command: TexToken, stream: Stream, macros: Macros) -> None:
    """An environment for code, or one that is left out."""
    name = _name(stream)
    macros.define(rf"\begin{{{name}}}", Macro((), (Parameter("delimited", (rf"\end{{{name}}}",)),)))


def _each(names: str, definer: Definer) -> dict[str, Definer]:
    return {"\\" + name: definer for name in names.split()}


DEFINERS: dict[str, Definer] = {
    **_each("newcommand renewcommand providecommand DeclareRobustCommand newrobustcmd renewrobustcmd", _command),
    **_each("NewDocumentCommand RenewDocumentCommand ProvideDocumentCommand DeclareDocumentCommand", _command),
    **_each("NewExpandableDocumentCommand DeclareExpandableDocumentCommand", _command),
    **_each("newcommandx renewcommandx providecommandx", _command),
    **_each("DeclareDocumentEnvironment ProvideDocumentEnvironment newenvironmentx", _environment),
    **_each("DeclareMathAlphabet", _alphabet),
    **_each("newenvironment renewenvironment NewDocumentEnvironment RenewDocumentEnvironment", _environment),
    **_each("newtheorem spnewtheorem newmdtheoremenv newtcbtheorem newsiamthm newsiamremark newproof", _theorem),
    **_each("declaretheorem", _declared_theorem),
    **_each("NewEnviron RenewEnviron", _collecting_environment),
    **_each("excludecomment lstnewenvironment DefineVerbatimEnvironment", _hidden_environment),
    **_each("def gdef edef xdef", _def),
    **_each("let NewCommandCopy LetLtxMacro", _let),
    **_each("DeclareMathOperator", _operator),
    **_each("DeclarePairedDelimiter DeclarePairedDelimiterX DeclarePairedDelimiterXPP", _paired_delimiter),
    **_each("bmdefine", _bold_symbol),
    **_each("newif newboolean provideboolean newbool newtoggle providetoggle", _new_switch),
    **_each("setboolean setbool settoggle booltrue boolfalse toggletrue togglefalse", _switch),
}

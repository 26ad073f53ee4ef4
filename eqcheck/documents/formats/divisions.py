"""The scopes that Markdown's directives and fenced divisions make, in their MyST, Quarto and bookdown forms."""

from __future__ import annotations

import re

from eqcheck.documents.formats.builder import Builder
from eqcheck.documents.formats.scopes import kind_of, kind_of_title
from eqcheck.documents.text import Text

_DIRECTIVE = re.compile(r"\{?(?P<name>[A-Za-z][\w:]*)(?:-start)?(?:[ ,]+(?P<label>[\w:-]+)(?=[ ,]*[,}]))?[^{}]*\}?")
_TITLE = re.compile(r"""\b(?:name|title) *= *(?P<quote>["'])(?P<title>.*?)(?P=quote)""")
_OPTIONS = re.compile(r"(?:[ \t]*(?::[\w-]+:|---|(?:label|name|class):).*\n)*")
_LABEL = re.compile(r"^[ \t]*:?(?:label|name):[ \t]*(\S+)", re.MULTILINE)
_TITLED_BOXES = ("admonition", "dropdown", "topic", "card")


def option_label(body: str) -> str:
    """The `:label:` among the options with which a directive's body begins."""
    options = _OPTIONS.match(body)
    label = _LABEL.search(options[0]) if options else None
    return label[1] if label else ""


def open_division(header: Text, body: str, builder: Builder) -> None:
    """Open a scope if the header names one: `{prf:lemma} Title`, `{.lemma #key name="Title"}` or `{#lem-key}`."""
    named = _TITLE.search(header.string)
    title = header[named.start("title") : named.end("title")] if named else Text()
    if directive := _DIRECTIVE.match(header.string):
        title = title or header[directive.end() :]
        is_box = directive["name"] in _TITLED_BOXES
        kind = kind_of_title(title.string.strip().partition(" ")[0]) if is_box else kind_of(directive["name"])
        label = directive["label"] or option_label(body)
    else:
        attributes = _TITLE.sub("", header.string)
        label = next(iter(re.findall(r"#([\w:.-]+)", attributes)), "")
        names = [*re.findall(r"(?<![\w-])\.([\w-]+)", attributes), label.partition("-")[0]]
        kind = next(filter(None, map(kind_of, names)), "")
    if kind:
        builder.open(kind, title, header.place(), label)

"""What a Unicode character would be in LaTeX: its plain text, its font and its accents."""

from __future__ import annotations

import re
import unicodedata

INVISIBLE = re.compile("[\u00ad\u200b-\u200f\u2060-\u2064\ufe00-\ufe0f\ufeff]")
"""Soft hyphens, zero-width spaces and joiners, direction marks, invisible operators and variation selectors."""
COMBINING = "[\u0300-\u036f\u20d0-\u20ff]"

_ACCENTS = {
    "\u0302": r"\hat",
    "\u0303": r"\tilde",
    "\u0304": r"\bar",
    "\u0305": r"\bar",
    "\u0306": r"\breve",
    "\u0307": r"\dot",
    "\u0308": r"\ddot",
    "\u030a": r"\mathring",
    "\u030c": r"\check",
    "\u0332": r"\underline",
    "\u20d7": r"\vec",
}
_FONTS = {
    "DOUBLE-STRUCK": "bb",
    "BOLD": "bold",
    "SCRIPT": "cal",
    "FRAKTUR": "frak",
    "BLACK-LETTER": "frak",
    "SANS-SERIF": "sans",
}
_AS_LATIN = dict(zip("ΑΒΕΖΗΙΚΜΝΟΡΤΧο", "ABEZHIKMNOPTXo", strict=True))
"""LaTeX has no commands for the Greek letters that look like Latin ones."""


def unstyled(character: str) -> tuple[str, str]:
    """The character without its font, width or height, and that font. One step only: NFKC would make ϕ into φ."""
    style, *codes = unicodedata.decomposition(character).split() or [""]
    if not style.startswith("<"):
        return character, ""
    words = unicodedata.name(character).split()
    font = next((font for word, font in _FONTS.items() if word in words), "")
    return "".join(chr(int(code, 16)) for code in codes), font


def script_sign(character: str) -> str:
    """`^` for a raised character, `_` for a lowered one, and otherwise nothing."""
    return {"<super>": "^", "<sub>": "_"}.get(unicodedata.decomposition(character).partition(" ")[0], "")


def greek_command(character: str) -> str:
    """The command for a Greek letter, or the Latin letter that it looks like. Any other character stays."""
    match = re.fullmatch(r"GREEK (SMALL|CAPITAL) LETTER (\w+)", unicodedata.name(character, ""))
    if match is None or character in _AS_LATIN:
        return _AS_LATIN.get(character, character)
    name = match[2].lower().replace("lamda", "lambda")
    return "\\" + (name if match[1] == "SMALL" else name.capitalize())


def accents_of(letter: str) -> tuple[str, list[str]]:
    """The letter without its accents, and their commands from the innermost. One with another mark stays whole."""
    decomposed = unicodedata.normalize("NFD", letter)
    marks = re.findall(COMBINING, decomposed)
    if not marks or any(mark not in _ACCENTS for mark in marks):
        return letter, []
    return decomposed[: -len(marks)], [_ACCENTS[mark] for mark in marks]


def described(text: str) -> str:
    """The code and the name of each character outside ASCII, since many look like others."""
    return ", ".join(f"U+{ord(each):04X} {unicodedata.name(each, '')}".strip() for each in text if not each.isascii())

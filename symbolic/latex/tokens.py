"""Characters into tokens, with one spelling for each sign, whether it was typed as LaTeX or as Unicode."""

from __future__ import annotations

import re
import unicodedata
from typing import Literal, NamedTuple

from eqcheck.symbolic.errors import Diagnostic, Span, Unreadable
from eqcheck.symbolic.latex import unicode
from eqcheck.symbolic.latex.escapes import swallowed_command

LONGEST_FORMULA = 200_000

GREEK = frozenset(
    "\\" + name
    for name in """alpha beta gamma delta epsilon varepsilon zeta eta theta vartheta iota kappa varkappa lambda mu nu xi
    pi varpi rho varrho sigma varsigma tau upsilon phi varphi chi psi omega Gamma Delta Theta Lambda Xi Pi Sigma Upsilon
    Phi Psi Omega varGamma varDelta varTheta varLambda varSigma varPhi varPsi varOmega ell hbar""".split()
)

_SYNONYMS = {
    r"\le": r"\leq \leqslant \leqq ≤ ⩽ ≦ <=",
    r"\ge": r"\geq \geqslant \geqq ≥ ⩾ ≧ >=",
    r"\ne": r"\neq ≠",
    r"\Pr": r"\Prob \prob",
    r"\Var": r"\VAR",
    r"\Cov": r"\COV",
    "<": r"\lt",
    ">": r"\gt",
    "=": "==",
    ":=": r"\coloneqq \coloneq \triangleq \defeq \doteq \eqdef ≔ ≜",
    "=:": r"\eqqcolon",
    r"\equiv": "≡",
    r"\approx": r"\simeq \approxeq \cong \thickapprox ≈ ≃ ≅",
    r"\propto": r"\varpropto ∝",
    r"\sim": "∼",
    r"\in": "∈ ∊",
    r"\notin": "∉",
    r"\prec": "≺",
    r"\preceq": "⪯ ≼",
    r"\succ": "≻",
    r"\succeq": "⪰ ≽",
    r"\ll": "≪",
    r"\gg": "≫",
    r"\{": r"\lbrace",
    r"\}": r"\rbrace",
    "[": r"\lbrack",
    "]": r"\rbrack",
    "|": r"\vert \lvert \rvert ∣",
    r"\|": r"\Vert \lVert \rVert \parallel ‖ ∥",
    r"\langle": "⟨",
    r"\rangle": "⟩",
    r"\frac": r"\dfrac \tfrac \cfrac \nicefrac \sfrac",
    r"\binom": r"\dbinom \tbinom",
    r"\sqrt": "√",
    "-": "− – — ‐ ‑ ‒",
    "*": r"\ast ∗",
    "/": r"\div \slash ÷ ∕ ⁄",
    "'": r"\prime ′ ’ ‘ ʹ ʼ ´",
    ":": r"\colon",
    r"\cdot": r"\cdotp \centerdot · ⋅ ∙ •",
    r"\times": "× ✕ ⨯",
    r"\otimes": "⊗",
    r"\odot": "⊙",
    r"\top": r"\intercal ⊤",
    r"\dots": r"\ldots \cdots \dotsb \dotsc \dotsm \hdots \vdots \ddots ... … ⋯ ⋮ ⋱",
    r"\backslash": r"\setminus \smallsetminus ∖",
    r"\rightarrow": r"\to \longrightarrow → ⟶",
    r"\rightsquigarrow": r"\leadsto ⇝",
    r"\leftarrow": r"\gets ←",
    r"\implies": r"\Rightarrow \Longrightarrow \therefore ⇒ ⟹ ∴",
    r"\iff": r"\Leftrightarrow \Longleftrightarrow \leftrightarrow \longleftrightarrow ⇔ ⟺",
    r"\forall": "∀",
    r"\cup": "∪",
    r"\cap": "∩",
    r"\perp": r"\bot \indep \independent \Perp \upmodels \Vbar ⊥ ⟂ ⫫",
    r"\hat": r"\widehat",
    r"\tilde": r"\widetilde",
    r"\bar": r"\overline \widebar",
    r"\quad": r"\qquad",
    r"\\": r"\cr \newline",
    r"\infty": "∞",
    r"\partial": "∂",
    r"\nabla": "∇",
    r"\sum": "∑",
    r"\prod": "∏",
    r"\int": "∫",
    r"\iint": "∬",
    r"\iiint": "∭",
    r"\pm": "±",
    r"\mp": "∓",
    r"\circ": "∘",
    r"\lfloor": "⌊",
    r"\rfloor": "⌋",
    r"\lceil": "⌈",
    r"\rceil": "⌉",
    r"\downarrow": "↓",
    r"\uparrow": "↑",
    r"\dagger": "†",
    r"\star": "⋆",
    r"\varepsilon": "ε",
    r"\epsilon": "ϵ",
    r"\varphi": "φ",
    r"\phi": "ϕ",
    r"\vartheta": "ϑ",
    r"\varrho": "ϱ",
    r"\varsigma": "ς",
    r"\varpi": "ϖ",
    r"\varkappa": "ϰ",
    r"\mu": "µ",
    r"\Delta": "∆",
    r"\hbar": "ℏ",
    "e": "ⅇ ℯ",
    "i": "ⅈ",
    "d": "ⅆ",
    r"\ell": "ℓ",
}
_CANONICAL = {other: text for text, others in _SYNONYMS.items() for other in others.split()}
_SPACES = frozenset(r"\, \; \: \! \> \/ ~ \thinspace \medspace \thickspace \enspace \space \negthinspace".split())
_PIECE = re.compile(
    rf"(?P<space>\s+|%[^\n]*|\\\s)|(?P<invisible>{unicode.INVISIBLE.pattern})|\\[A-Za-z]+|\\.|\.\.\.|[<>=:]=|=:"
    rf"|(?<=\s)!=|.{unicode.COMBINING}*",
    re.S,
)
_ANGLES = {"<": r"\langle", ">": r"\rangle"}
_SIZED = re.compile(r"\\(?:left|right|[bB]igg?[lr]?)")
_SPELLED_OUT = {"″": "''", "”": "''", "‴": "'''", "∛": r"\sqrt[3]", "∜": r"\sqrt[4]", "°": r"^\circ"}
"""Characters that are several tokens."""


class Token(NamedTuple):
    text: str
    kind: Literal["letter", "word", "digit", "sign", "soft"]
    """A `word` is an upright name of several letters. `soft` braces group only where an argument is expected."""
    span: Span
    font: str = ""
    spaced: bool = False
    """Whether any space stands before it."""


def characters(text: str) -> list[Token]:
    """The tokens as typed, with fonts and decoration still among them."""
    if len(text) > LONGEST_FORMULA:
        raise Unreadable(Diagnostic(f"the formula is longer than the limit of {LONGEST_FORMULA:,} characters"))
    if (swallowed := swallowed_command(text)) is not None:
        raise Unreadable(swallowed)
    tokens: list[Token] = []
    spaced = False
    for match in _PIECE.finditer(text):
        piece = _CANONICAL.get(match[0], match[0])
        if match["space"] or piece in _SPACES:
            spaced = True
            continue
        if match["invisible"]:
            continue
        span = Span(*match.span())
        # `\left<` is an angle bracket.
        if piece in _ANGLES and tokens and _SIZED.fullmatch(tokens[-1].text):
            piece = _ANGLES[piece]
        if piece == r"\perp" and tokens and tokens[-1].text == piece:
            tokens[-1] = tokens[-1]._replace(span=tokens[-1].span._replace(end=span.end))  # one sign, built from two
            continue
        # It is one piece only after a space: `n!=1` is a factorial, and `n != 1` may be either.
        if piece == "!=":
            advice = r"write \ne, or no space before a factorial's mark"
            raise Unreadable(Diagnostic("!= has two meanings", span, help=advice, source=text))
        if piece.isascii() or piece.startswith("\\"):
            tokens.append(_token(piece, span, spaced))
        else:
            _add_unicode(tokens, unicodedata.normalize("NFC", piece), span, spaced)
        spaced = False
    return tokens


def _token(text: str, span: Span, spaced: bool = False, font: str = "") -> Token:
    if text in GREEK or text[0].isalpha():
        return Token(text, "letter", span, font, spaced)
    return Token(text, "digit" if text.isascii() and text.isdigit() else "sign", span, font, spaced)


def canonical(character: str) -> str:
    """The LaTeX for a character, or the character itself."""
    return _CANONICAL.get(character) or (unicode.greek_command(character) if len(character) == 1 else character)


def _add_unicode(tokens: list[Token], cluster: str, span: Span, spaced: bool) -> None:
    """Append the tokens for one character outside ASCII, with its combining marks.

    A letter keeps its accents for now, because in prose they are part of a word.
    """
    first, marks = cluster[0], cluster[1:]
    plain, font = (first, "") if first in _CANONICAL or first in _SPELLED_OUT else unicode.unstyled(first)
    written = _SPELLED_OUT.get(plain) or re.sub(r"(\d+)⁄(\d+)", r"\\frac{\1}{\2}", plain)
    if len(written) > 1 and written.isascii():
        added = [token._replace(span=span) for token in characters(written)]
    else:
        added = [_token(canonical(plain + marks), span, font=font)]
    if sign := unicode.script_sign(first):
        # Raised characters in a row, as in A⁻¹, make one script. Its closing brace has the sign for a font.
        goes_on = tokens and tokens[-1].font == sign and not spaced
        added = [*(() if goes_on else (_token(sign, span), _token("{", span))), *added, _token("}", span, font=sign)]
        if goes_on:
            tokens.pop()
    tokens += [added[0]._replace(spaced=spaced), *added[1:]]

"""The parts of a text that make a scope, by the names that authors give them."""

from __future__ import annotations

import re
import unicodedata

_NAMES = {
    "theorem": "thm theo theor teo teorema theoreme satz mainthm maintheorem",
    "lemma": "lem lemm lmm lema lemme lemmma sublemma",
    "proposition": "prop propo prp pro claim clm fact observation obs property result conjecture conj cnj criterion",
    "corollary": "cor coro corol corr corollaire corolario korollar",
    "definition": "def defn defi defin dfn deff definicion notation convention",
    "assumption": "ass assum assump asm asmp assn hypothesis hyp condition cond axiom postulate",
    "example": "ex exa exam exm exmp exmpl eg exemple ejemplo beispiel counterexample",
    "exercise": "exer exr exo exercice ejercicio aufgabe problem prob question homework",
    "solution": "sol soln answer ans losung",
    "remark": "rem rmk rmq rema remarque bemerkung note aside",
    "proof": "pf prf proofof proofsketch sketch ieeeproof preuve beweis demonstration demostracion",
    "algorithm": "alg algo algorithme procedure",
    "figure": "fig wrapfigure marginfigure sidewaysfigure scfigure",
    "table": "tbl wraptable margintable sidewaystable",
    "footnote": "sidenote marginnote margin sidebar",
}
_KINDS = {name: kind for kind, names in _NAMES.items() for name in (kind, *names.split())}
_FULL_NAME = re.compile("|".join(kind for kind in _NAMES if kind not in ("table", "figure", "algorithm")))


def kind_of(name: str) -> str:
    """The kind of scope that an environment or directive of this name makes, or "" if it makes none.

    `thm*`, `Lemma`, `prf:theorem` and `mytheorem` all have one.
    """
    plain = unicodedata.normalize("NFKD", name.rpartition(":")[2].lower())
    letters = re.sub("[^a-z]", "", plain)
    if kind := _KINDS.get(letters) or _KINDS.get(letters.removeprefix("my").removesuffix("s")):
        return kind
    full_name = _FULL_NAME.search(letters)
    return full_name[0] if full_name else ""


def kind_of_title(title: str) -> str:
    """The kind that a printed title names, as in `\\textbf{Proof of the lemma.}` or `Main Theorem`."""
    words = re.findall(r"[^\W\d_]{4,}", re.sub(r"\\[A-Za-z@]+|\\.|[{}]", "", title))
    return next(filter(None, map(kind_of, words)), "")

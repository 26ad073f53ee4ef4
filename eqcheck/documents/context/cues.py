"""What the words around a formula say about it: that it defines, demands, or holds only in some case."""

from __future__ import annotations

import enum
import re


class Cue(enum.Flag):
    NONE = 0
    DEFINES = enum.auto()
    """ "Let", "define", "consider"."""
    SOLVES = enum.auto()
    """ "Solve", "setting to zero": what follows are its consequences."""
    DEMANDS = enum.auto()
    """ "Such that", "if": unless it works something out, it may be a condition."""
    REQUIRES = enum.auto()
    """ "Satisfies", "assume": it is one."""
    RESTRICTS = enum.auto()
    """ "If", "in the case", "under": it may rest on something said in words."""
    DERIVES = enum.auto()
    """ "Hence", "we can rewrite": it follows from what went before."""
    PASSES = enum.auto()
    """ "For example, if": it holds for this sentence only."""
    EXPLAINS = enum.auto()
    """ "Where": it speaks of the display before it."""
    ASSUMES = enum.auto()
    """ "Suppose", "let", "satisfies": an inline formula is laid down, and need not hold for all values."""
    ALLEGES = enum.auto()
    """ "Show that", "wrongly": an inline formula is not established."""
    JUSTIFIES = enum.auto()
    """ "Because", "using": an inline formula is a reason, not a conclusion."""


def _words(pattern: str) -> re.Pattern[str]:
    return re.compile(rf"\b(?:{pattern})(?![a-z])", re.I)


_LEADING = {
    Cue.DEFINES: _words(
        r"let(?! us|'s)|(?:re)?defin(?:e[sd]?|ing)|denot(?:e[sd]?|ing)|consider(?:ing)?"
        r"|introduc(?:e|ing)|put|choos(?:e|ing)"
        r"|(?:we|now|and) (?:set|take|use)|re-?paramet\w+|instead"
    ),
    Cue.SOLVES: _words(
        r"(?<!re)solv(?:e[sd]?|ing)|solutions? (?:of|to|for)|equat(?:e|ing)|first[- ]order conditions?|roots? of"
        r"|(?:set|sets|setting|put|putting)\b.{0,120}\b(?:to|equal) \$?(?:zero|0|one|1)|vanish(?:es)?"
        r"|(?:fixed|stationary|critical) points?|normal equations|system of equations|equation system"
    ),
    Cue.DEMANDS: _words(
        r"such that|s\.t\.|if|when(?:ever)?|provided|equal to zero|equations|ha(?:s|ve) to|need(?:s|ed)?"
    ),
    Cue.REQUIRES: _words(
        r"satisf\w+|conditions?|requir\w+|constrain\w+|subject to|must|assum\w+|suppos\w+|hypothes[ie]s|impos\w+"
        r"|obey\w*|want|seek|iff|only if|whether|not(?! depend)|wrong(?:ly)?|incorrect(?:ly)?|false|mistake\w*"
        r"|tempting|naive(?:ly)?"
    ),
    Cue.DERIVES: _words(
        r"hence|thus|then|therefore|so|such that|ergo|now|finally|i\.e\.|that is|or"
        r"|equal\w*|equivalent\w*|becomes?|gives?|giving"
        r"|yield\w*|have|gets?|obtain\w*|arriv\w+|finds?|found|see|leads?|result\w*|follow\w*|impl\w+|\w*writ\w+"
        r"|express\w*|simplif\w+|reduc\w+|expand\w*|substitut\w+|plug\w*|insert\w*|using|appl\w+|calculat\w+"
        r"|comput\w+|evaluat\w+|deriv\w+|develop\w*|rearrang\w+|combin\w+|collect\w*|complet\w+|recall\w*|reads?"
        r"|show\w*|proportional|because|since|and"
    ),
    Cue.RESTRICTS: _words(
        r"if|when(?:ever)?|not|hypothes[ie]s|constrain\w+|cases?|under|assum\w+|suppos\w+|provided|approximately|neglect\w*|ignor\w+|dropp?\w*"
        r"|up to|omit\w*|limit|large|small|orthogonal\w*|orthonormal|uncorrelated|eigen\w+|without loss|constants?"
        r"|(?:unit|zero)[- ](?:variance|mean|scale|norm|length)"
    ),
}
_REASON = re.compile(r"[\s,]*(?:because|since|where we (?:have )?used)\b")
_INLINE = {
    Cue.PASSES: _words(r"for (?:example|instance)|e\.g\.|say|if|when(?:ever)?|unless|whether|either|or|at|than"),
    Cue.ASSUMES: _words(
        r"(?:(?:assum|suppos|requir)\w+(?:[\w ]{0,30} that)?|let|satisf\w+|conditions?|constrain\w+|subject to|impos\w+"
        r"|hypothes[ie]s|if|when(?:ever)?|provided|given|such|set(?:ting)?|choos\w+|fix|take|the case(?: of| where)?)"
        r"(?:[\s,:$]|\b(?:that|and|both|also|now)\b)*$"
    ),
    Cue.ALLEGES: _words(
        r"(?:to|will|shall|now|^\s*) ?(?:show|prove|verify)|show that|prove that|claim|conjecture|whether"
        r"|wrong(?:ly)?|incorrect(?:ly)?|false|mistake\w*|tempt\w+|naive(?:ly)?"
    ),
    Cue.JUSTIFIES: _words(r"because|since|as|us(?:e[sd]?|ing)|with|by|due|fact|recall\w*|not(?:e|ing)|follows from"),
}
_TRAILING = re.compile(
    r"[\s,]*(?:which |this |that )?(?:holds |is true |is valid )?"
    r"(?:only|if|iff|when(?:ever)?|provided|as long as|unless|assuming|in case|under|up to|for (?!all|any|every|each))"
)
_CONCLUDING = _words(r"then|hence|thus|therefore|so|we (?:have|get|obtain|find|see)|it follows")
_EXPLAINING = re.compile(r"[\s,.]*(?:[Ww]here|with|using|because|since|in which|[Hh]ere|and)\b")
_SENTENCE_END = re.compile(r"[.?!](?<!\be\.g\.)(?<!\bi\.e\.)(?<!\beq\.)(?<!\bcf\.)\s+(?=[A-Z*\\])|\n\s*\n(?=\s*\S)")
_FORMULA = re.compile(r"\$[^$]*\$")
_RELATION = re.compile(r"\$[^$]*(?:=|\\sim\b|\\triangleq)[^$]*\$")
_LONGEST_SENTENCE = 600


def last_sentence(words: str) -> str:
    return _SENTENCE_END.split(words[-_LONGEST_SENTENCE:])[-1]


def ends_sentence(words: str) -> bool:
    return bool(_SENTENCE_END.search(words.rstrip()))


def display_cues(before: str, after: str) -> Cue:
    """From the words before a display and after it, in which formulas stand between dollars."""
    sentence = " ".join(last_sentence(before).split())
    found = Cue.NONE if sentence.strip(".,: ") else Cue.DERIVES
    for cue, pattern in _LEADING.items():
        # "Let $a = b$, then ...": an inline equation uses up the "let".
        words = _RELATION.sub("\n", sentence).rpartition("\n")[2] if cue is Cue.DEFINES else sentence
        if cue in Cue.DEMANDS | Cue.REQUIRES:
            words = _FORMULA.sub("$", words).rstrip(",: ").rpartition(", ")[2]
        if pattern.search(words if cue is Cue.SOLVES else _FORMULA.sub("$", words)):
            found |= cue
    if _TRAILING.match(after):
        found |= Cue.RESTRICTS | Cue.REQUIRES
    elif _REASON.match(after):
        found |= Cue.RESTRICTS
    return found | (Cue.EXPLAINS if explains(before) else Cue.NONE)


def explains(since_display: str) -> bool:
    """Whether these words, from the end of a display on, are all one "where ..." about it."""
    words = since_display.strip(". \n")
    return len(words) < _LONGEST_SENTENCE and bool(_EXPLAINING.match(words)) and not ends_sentence(words)


def inline_cues(before: str, after: str) -> Cue:
    """From the words since the last display, and those that follow."""
    sentence = _FORMULA.sub("$", last_sentence(before))
    found = Cue.EXPLAINS if explains(before) else Cue.NONE
    found |= Cue.RESTRICTS if _TRAILING.match(after) else Cue.NONE
    # "Suppose $x > 0$, then $a = b$" does not suppose the second.
    clause = _CONCLUDING.split(sentence)[-1]
    for cue, pattern in _INLINE.items():
        found |= cue if pattern.search(sentence if cue is Cue.PASSES else clause) else Cue.NONE
    return found

"""What the words that lead to a formula suggest. A cue only changes a cost: it decides no verdict."""

from __future__ import annotations

import enum
import re


class Cue(enum.Flag):
    NONE = 0
    INTRODUCES = enum.auto()
    """ "Let", "define": a name may get a new meaning."""
    DEMANDS = enum.auto()
    """ "Solve", "such that", "suppose": it may be a condition, which holds only for some values."""
    RESTRICTS = enum.auto()
    """ "In the case", "approximately": it may rest on something said in words."""
    AFFIRMS = enum.auto()
    """ "Since", "where": an inline formula is stated as true."""
    PASSES = enum.auto()
    """ "For example", "if": an inline formula is meant for its sentence only."""
    DISPUTES = enum.auto()
    """ "Unless", "show that", "wrongly": it is not stated as true."""
    CONCLUDES = enum.auto()
    """ "Hence", "substituting": it is meant to follow from what went before."""
    OPTIMISES = enum.auto()
    """ "Minimising": it may solve a first-order condition."""


def _words(pattern: str) -> re.Pattern[str]:
    return re.compile(rf"\b(?:{pattern})(?![a-z])", re.I)


_INTRODUCES = r"let(?! us|'s)|(?:re)?defin(?:e[sd]?|ing)|denot\w+|consider\w*|introduc\w+|put|choos\w+|take|instead"
_DEMANDS = (
    r"(?<!re)solv(?:e[sd]?|ing)|equat(?:e|ing)|conditions?|satisf\w+|requir\w+|constrain\w+|subject to|must"
    r"|assum\w+|suppos\w+|impos\w+|such that|iff?|whenever|provided|(?:to|equal) \$?(?:zero|0)|fixed points?"
)
_DISPUTES = (
    r"not(?! (?:hard|difficult|depend))|no longer|never|unless|except|whether|wrong\w*|incorrect\w*|false|mistake\w*"
    r"|tempt\w+|naive\w*|(?:to|will|shall) (?:show|prove)|(?:show|prove) that|hypothes[ie]s|conjecture"
)
_SENTENCE_CUES = {
    Cue.RESTRICTS: _words(
        r"if|when(?:ever)?|cases?|under|assum\w+|suppos\w+|provided|approximat\w+|neglect\w*|ignor\w+|dropp?\w*"
        r"|up to|omit\w*|limit|large|small|orthogonal\w*|orthonormal|uncorrelated|eigen\w+|without loss|constants?"
        r"|(?:unit|zero)[- ](?:variance|mean|scale|norm|length)"
    ),
    Cue.CONCLUDES: _words(
        r"hence|thus|therefore|so|consequently|it follows|that is|i\.e\.|in other words|equivalently|(?:re)?writ\w+ as"
        r"|(?:substitut|plugg|insert|expand|simplif|rearrang|combin|multipl|divid|collect|factor|cancel|becom|reduc)\w+"
    ),
    Cue.OPTIMISES: _words(
        r"m(?:ini|axi)m\w+|optim\w+|MLE|MAP|M-step|least[- ]squares|(?:derivatives?|gradient)\b.*\b(?:zero|0)"
    ),
}
"""These count anywhere in the sentence, and the next three only in its last clause."""
_CLAUSE_CUES = {Cue.INTRODUCES: _words(_INTRODUCES), Cue.DEMANDS: _words(_DEMANDS), Cue.DISPUTES: _words(_DISPUTES)}
_AFFIRMS = _words(
    r"where|with|by|since|because|as|us(?:e[sd]?|ing)|given|fact|recall\w*|not(?:e|ing)|set(?:ting)?|fix|have"
)
_PASSES = _words(r"e\.g\.|example|instance|say|if|when(?:ever)?|either|or|than|case|(?:for|at)(?=\s*$)")
_QUALIFIES = re.compile(
    r"[\s,]*(?:which |this |that )?(?:holds |is true |is valid )?"
    r"(?:only|if|iff|when(?:ever)?|provided|as long as|unless|assuming|in case|under|up to"
    r"|for (?!all|any|every|each|\$[i-nt] ?= ?[01] ?,))"
)
"""After a formula: "which holds only if ...", "for small $x$". But "for all $x$" restricts nothing."""
_EXPLAINS = re.compile(r"[\s,.]*(?:[Ww]here|with|using|because|since|in which|[Hh]ere)\b")
"""After a display: "where $m = ...$"."""
_MAIN_VERB = re.compile(
    r"\b(?:ha(?:s|ve)|gives?|yields?|get|obtain|becomes?|implies|follows|satisfies|so|then)(?: that)?[:,]?$"
)
"""It ends a "where" or a "with", and leads to a result."""
_HAS_A_VALUE = re.compile(
    r"(?:(?:\s*,|\s*,? and)\s*\$[^$=]*\$)*\s+(?:(?P<set>to|at)|(?:is|are|be)(?: both| all)?(?: set to| equal to)?"
    r"|equals?(?: to)?)\s+(?P<value>zero|unity|(?:one|\$?[01]\$?)(?=\s*(?:[,;:]|\.(?!\d)|$|and\b)))(?![-a-z])"
)
"""After a formula: "and $b$ to zero", "is equal to one"."""
_IDEMPOTENT_BEFORE = re.compile(r"\b(?:idempoten(?:t|c[ey] of)|projection matrix)(?: matrix)?\s+$")
_IDEMPOTENT_AFTER = re.compile(
    r"\s+is\s+(?:(?:an?|the|both|also|symmetric,?|and|orthogonal)\s+)*(?:idempotent|projection matrix)"
)
_HAS_A_MOMENT = re.compile(
    r"\$(?P<variable>[^$=]+)\$,? (?:ha(?:s|ve)|(?:is|be) a random [a-z]+ with) "
    r"(?:(?:zero mean|mean (?:zero|\$[^$]+\$)) and )?(?:(?P<mean>mean|expectation)|variance|covariance(?: matrix)?)$"
)
"""Before a formula: "$r$ has zero mean and covariance matrix"."""
_DEPENDENT = _words(
    r"(?<!not )(?<!no )(?<!zero )(?<!non-)(?:(?:auto)?correlat(?:ed|ion(?! matri))|dependent(?! variable| on))"
    r"|(?:not|no longer) (?:be |necessarily |assumed )*(?:independent|uncorrelated)"
)
_INDEPENDENT = _words(r"independent(?:ly)?|uncorrelated|iid|i\.i\.d")
_SETS = _words(r"set(?:s|ting)?|fix\w*")
_GOES_ON = re.compile(r"[\s,]*(?:and\b|$)")
_CLAUSE_END = re.compile(
    r"[,;:](?=.*[a-z]{2})(?! and\b)|\b(?:then|hence|thus|therefore|so|it follows|(?=note|observe|recall))\b", re.I
)
"""A comma or a word such as "then". The "and" of "let $a = 1$, and $b = 2$" starts no new clause."""
SENTENCE_END = re.compile(r"[.?!](?<!\be\.g\.)(?<!\bi\.e\.)(?<!\b[Ee]q\.)(?<!\bcf\.)\s+(?=[A-Z*\\])|\n\s*\n(?=\s*\S)")
_FORMULA = re.compile(r"\$[^$]*\$")
_LONGEST_IDEMPOTENT_PHRASE, _LONGEST_MOMENT_PHRASE = 60, 120
_LONGEST_SENTENCE = 600


def last_sentence(words: str) -> str:
    return SENTENCE_END.split(words[-_LONGEST_SENTENCE:])[-1]


def cues_of(before: str, after: str, is_inline: bool) -> Cue:
    """The cues of a formula, from the words before and after it, in which other formulas stand between dollars."""
    sentence = " ".join(last_sentence(before).split())
    words = _FORMULA.sub("$", sentence)
    # "Let $a = b$, then ..." does not lay down what follows.
    clause = _CLAUSE_END.split(words)[-1]
    if not is_inline and "=" in "".join(_FORMULA.findall(sentence)) and "$" in clause:
        clause = clause.rpartition("$")[2]
    cues = Cue.NONE
    for patterns, text in ((_SENTENCE_CUES, words), (_CLAUSE_CUES, clause)):
        for cue, pattern in patterns.items():
            if pattern.search(text):
                cues |= cue
    if _QUALIFIES.match(after):
        cues |= Cue.DISPUTES if is_inline else Cue.RESTRICTS
    if is_inline and _AFFIRMS.search(clause):
        cues |= Cue.AFFIRMS
    if is_inline and _PASSES.search(words.rstrip("$, ").removesuffix("$ and")):
        cues |= Cue.PASSES
    return cues


def speaks_of_dependence(words: str) -> bool:
    """Whether the words call something correlated or not independent, and nothing independent."""
    rest, count = _DEPENDENT.subn("", " ".join(words.split()))
    return bool(count) and not _INDEPENDENT.search(rest)


def is_called_idempotent(before: str, after: str) -> bool:
    """Whether the words around a formula say that it is its own square."""
    return bool(_IDEMPOTENT_BEFORE.search(before[-_LONGEST_IDEMPOTENT_PHRASE:]) or _IDEMPOTENT_AFTER.match(after))


def moment_in_words(before: str) -> tuple[str, str] | None:
    """The operator and the variable of "$x$ has mean $m$ and variance", for the formula after these words."""
    match = _HAS_A_MOMENT.search(" ".join(before[-_LONGEST_MOMENT_PHRASE:].split()))
    return match and ("E" if match["mean"] else r"\operatorname{Var}", match["variable"])


def value_in_words(before: str, after: str) -> str:
    """The "0" or "1" of "setting $a$ and $b$ to zero" or "$a$ is one", for a formula between these words; or ""."""
    # The `x` stands for the formula, so that a space after it is kept.
    match = _HAS_A_VALUE.match(" ".join(("x" + after).split())[1:])
    if match is None or (match["set"] and not _SETS.search(last_sentence(before))):
        return ""
    lead = last_sentence(before).rstrip()
    if lead.endswith(" of"):
        return ""  # As in "the mean of $x$ is zero".
    return "0" if match["value"].strip("$") in ("zero", "0") else "1"


def explains(since_display: str, is_going_on: bool) -> bool:
    """Whether the words since the last display are all one "where ...", so that the next formula explains a display.

    `is_going_on` says that the last display was itself part of such a clause, which an "and" then continues.
    """
    words = since_display.strip(". \n")
    opens = _EXPLAINS.match(words) or (is_going_on and _GOES_ON.match(words))
    concludes = "$" in words and _MAIN_VERB.search(words.rpartition("$")[2])
    return len(words) < _LONGEST_SENTENCE and bool(opens) and not SENTENCE_END.search(words) and not concludes

"""The scripts of a sum or a product: its indices, their ranges, and conditions on them."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

from eqcheck.symbolic.declarations.sets import enumerated, leaves_zero_open, number_set
from eqcheck.symbolic.doubts import Code
from eqcheck.symbolic.errors import Diagnostic, IllFormed, Span, Unsupported
from eqcheck.symbolic.latex.names import plain_text, whole_name
from eqcheck.symbolic.latex.statements import OPERATORS
from eqcheck.symbolic.latex.surface import (
    Items,
    span_of,
    split_at,
    text_of,
)
from eqcheck.symbolic.meaning import conditions, indices, terms
from eqcheck.symbolic.meaning.reader import Binding, Reader
from eqcheck.symbolic.tree import build
from eqcheck.symbolic.tree.evident import is_whole
from eqcheck.symbolic.tree.nodes import (
    DISCRETE,
    INFINITY,
    ONE,
    ZERO,
    Expr,
    Kind,
    Range,
    Symbol,
    call,
)

_INDEX_LETTERS = ("i", "j", "k", "l", r"\ell")
_RISING = ("<", r"\le")
_FALLING = {">": "<", r"\ge": r"\le"}
"""Each with its mirror image."""


@dataclass
class WrittenIndex:
    """An index as the scripts give it. An end that they leave out comes from the family that it indexes."""

    binding: Binding
    lower: Expr | None = None
    upper: Expr | None = None


def written_indices(reader: Reader, below: Items, above: Items, body: Items) -> tuple[list[WrittenIndex], list[Items]]:
    r"""Read the scripts of a sum: its indices, outermost first, and the conditions that filter its terms.

    The subscript is a list of clauses. A bare name waits for the next clause, so that `i, j = 1` starts both. A clause
    about an index that is already there, such as `j \ne i`, is a filter. The superscript is the upper limit of each
    index without one. `body` is what follows the sign, whose subscripts tell indices from limits.
    """
    written: list[WrittenIndex] = []
    filters: list[Items] = []
    waiting: list[Items] = []
    for clause in _with_shared_limits(_clauses(below)):
        signs = [text_of(item) for item in clause if conditions.is_condition([item])]
        members = split_at(clause, *signs)
        if not all(members):
            raise reader.unreadable("these limits are not understood", span_of(below))
        # Such as `\sum_{i + j = n}`.
        if not written and signs[:1] == ["="] and not _name_of(members[0]):
            raise Unsupported(f"the terms with {reader.quoted(span_of(clause))} cannot be listed: write the limits")
        names = [_name_of(member) for member in members]
        is_old = [any(name == each.binding.symbol.name for each in written) for name in names]
        with reader.binding(*(each.binding for each in written)):
            if not signs:
                waiting.append(clause)
            elif is_old[0] or (len(signs) == 1 and any(is_old) and signs[0] == r"\ne"):
                filters.append(clause)
            elif signs[0] in (r"\in", r"\notin") and _is_any_set(reader, members, body):
                # `i, j \in S`: each runs over its whole family, with `i \in S` and `j \in S` as filters.
                written += [WrittenIndex(_open_index(reader, each, below)) for each in (*waiting, members[0])]
                filters += [(*each, *clause[len(members[0]) :]) for each in (*waiting, members[0])]
                waiting = []
            elif signs[0] in ("=", r"\in") and names[0]:
                written += [_ranged(reader, each, signs[0], members[1], below) for each in (*waiting, members[0])]
                waiting = []
                if len(signs) > 1:  # `j = 1 \ne i` also says `j \ne i`
                    filters.append((*members[0], *clause[len(members[0]) + 1 + len(members[1]) :]))
            else:  # a chain, such as `1 \le i < j \le n`
                written += [WrittenIndex(_open_index(reader, each, below)) for each in waiting]
                waiting = []
                known = [each.binding.symbol.name for each in written]
                fresh, needs_filter = _ordered(reader, members, signs, known, body)
                written += fresh
                if needs_filter:
                    filters.append(clause)
    written += [WrittenIndex(_open_index(reader, each, below)) for each in waiting]
    if not written:
        raise reader.unreadable("there is no index in these limits", span_of(below))
    _complete_ranges(reader, written, above, body)
    return written, filters


def _clauses(below: Items) -> list[Items]:
    r"""The clauses of a subscript. `ij` is two of them, and `i = 1, \dots, n` only one."""
    if len(below) > 1 and all(text_of(item) in indices.USUAL_LETTERS for item in below):
        return [(item,) for item in below]
    return [below] if any(text_of(item) == r"\dots" for item in below) else split_at(below, ",", ":", ";")


def _complete_ranges(reader: Reader, written: Sequence[WrittenIndex], above: Items, body: Items) -> None:
    """Put in the superscript as the upper limit, and give each index that has an upper limit its range."""
    if above:
        top = indices.whole_number(reader, split_at(above, "=")[-1], "a limit")
        for each in written:
            each.upper = top if each.upper is None else each.upper
    for each in written:
        if each.upper is not None:
            each.binding.within = Range(each.lower or _first_value(reader, each.binding.symbol.name, body), each.upper)


def _is_any_set(reader: Reader, members: Sequence[Items], body: Items) -> bool:
    r"""Whether `i \in S` only filters the members of a family, since S is no range and no set of patterns."""
    name, within = members[:2]
    is_range = enumerated(within) or number_set(within) or indices.pattern_set(reader, within)
    return len(members) == 2 and not is_range and _name_of(name) in indices.mentioned(body)


def _with_shared_limits(clauses: Sequence[Items]) -> Sequence[Items]:
    r"""The clauses, with the limits of `1 \le i, j \le n` or `i, j \ge 0` repeated for every index."""
    pieces = [split_at(clause, *_RISING, *_FALLING) for clause in clauses]
    if len(clauses) < 2:
        return clauses
    first, *middle, last = pieces
    # Only the first clause may have a limit before its name, and the last must have one after it.
    if len(first) > 2 or any(len(each) != 1 for each in middle) or len(last) != 2:
        return clauses
    names = [pieces[0][-1], *(each[0] for each in pieces[1:])]
    before, after = clauses[0][: len(clauses[0]) - len(names[0])], clauses[-1][len(names[-1]) :]
    letters = [text_of(name[0]) if len(name) == 1 else "" for name in names]
    is_list = len(set(letters)) == len(letters) and all(letter in indices.USUAL_LETTERS for letter in letters)
    # `i < j, k \le n` is two conditions, and no list with the lower limit i.
    if not is_list or terms.mentions((*before, *after), letters) or (before and text_of(before[0]) in _INDEX_LETTERS):
        return clauses
    return [(*before, *name, *after) for name in names]


def _first_value(reader: Reader, name: str, body: Items) -> Expr:
    """The lower limit where none is written: that of the index's family. A mere counter may start at 0."""
    if name not in indices.mentioned(body):
        return (ONE, ZERO)[reader.choose("lower limit", "a sum starting at 1", "a sum starting at 0", rival=True)]
    ends = reader.scope.indices[name].ends if name in reader.scope.indices else ()
    return ZERO if len(ends) == 2 and plain_text(ends[0]) == "0" else ONE


def _open_index(reader: Reader, items: Items, below: Items) -> Binding:
    """The binding of an index whose range is still to come, unless it is declared to run over patterns."""
    if (head := whole_name(items)) is None:
        raise reader.unreadable("this is not an index", span_of(items or below))
    if head.name in reader.scope.indices and len(reader.scope.indices[head.name].ends) == 1:
        within = indices.free_index(reader, head.name).within
        return Binding(indices.index_symbol(head.name, within), within)
    return Binding(Symbol(head.name, Kind.INTEGER))


def _ranged(reader: Reader, name: Items, sign: str, value: Items, below: Items) -> WrittenIndex:
    r"""The index of `i = a`, `i = 1, \dots, n`, `d \in D` or `k \in \mathbb{N}`, with the ends that this gives."""
    binding = _open_index(reader, name, below)
    if ends := enumerated(value):
        return WrittenIndex(binding, *(indices.whole_number(reader, end, "a limit") for end in ends))
    if sign == "=":
        return WrittenIndex(
            Binding(Symbol(binding.symbol.name, Kind.INTEGER)), indices.whole_number(reader, value, "a limit")
        )
    if (patterns := indices.pattern_set(reader, value)) is not None:
        return WrittenIndex(Binding(indices.index_symbol(binding.symbol.name, patterns), patterns))
    if (numbers := number_set(value)) and not numbers[1] and numbers[0] in DISCRETE:
        kind = numbers[0]
        has_zero = indices.starts_at_zero(reader, kind) if leaves_zero_open(value) else kind is Kind.NATURAL
        return WrittenIndex(binding, -INFINITY if kind is Kind.INTEGER else ZERO if has_zero else ONE, INFINITY)
    raise Unsupported(f"the set {reader.quoted(span_of(value))} is not known: write the limits")


def _ordered(
    reader: Reader, members: Sequence[Items], signs: Sequence[str], known: Sequence[str], body: Items
) -> tuple[list[WrittenIndex], bool]:
    r"""The new indices of `1 \le i < j \le K`, `k \ge 0` or `j \ne i`, and whether the chain must also filter.

    It must if the limits cannot say it all: its signs do not all point one way, or an inner member is no new index.
    `known` names the indices that earlier clauses have introduced.
    """
    is_new = _which_are_new(reader, members, known, body)
    if all(sign in _FALLING for sign in signs):
        members, is_new, signs = members[::-1], is_new[::-1], [_FALLING[sign] for sign in reversed(signs)]
    chain = [
        WrittenIndex(_open_index(reader, member, member)) if new else None
        for member, new in zip(members, is_new, strict=True)
    ]
    fresh = [each for each in chain if each is not None]
    if any(sign not in OPERATORS for sign in signs):
        raise Unsupported("these limits are not understood")
    if not all(sign in _RISING for sign in signs):
        return fresh, True
    with reader.binding(*(each.binding for each in fresh)):
        values = [indices.whole_number(reader, member, "a limit") for member in members]
    _set_ends(chain, values, signs)
    return fresh, not all(is_new[1:-1])


def _which_are_new(reader: Reader, members: Sequence[Items], known: Sequence[str], body: Items) -> list[bool]:
    """For each member of a chain of relations, whether it is an index that the chain introduces, and no limit."""
    names = [_name_of(member) for member in members]
    subscripts = (name for name in indices.mentioned(body) if name.islower() and name not in indices.SIZE_LETTERS)
    usual = (*_INDEX_LETTERS, *reader.scope.indices, *(subscripts if len(members) == 2 else ()))
    is_new = [bool(name) and name not in reader.bound and name not in known for name in names]
    # In `0 \le k`, or in `j < i` with a bound i, only one member can be the index.
    if len(members) == 2 and not all(is_new):
        return is_new
    # The ends of a chain are limits, unless they look like indices: `i < j` may run over both, `i \le n` over i.
    last, starts_with_index = names[-1], is_new[0] and (len(members) == 2 or names[0] in usual)
    is_size = reader.guess(last).kind is Kind.DIMENSION or last in reader.scope.named
    could_run = starts_with_index and is_new[-1] and last in usual and not is_size
    options = f"the sum running over {last} too", f"{last} as fixed"
    return [starts_with_index, *is_new[1:-1], could_run and not reader.choose(f"free {last}", *options, rival=True)]


def _set_ends(chain: Sequence[WrittenIndex | None], values: Sequence[Expr], signs: Sequence[str]) -> None:
    """In a rising chain, each index starts at the member before it, and ends at the last unless that is an index."""
    for place, each in enumerate(chain):
        if each is not None and place:
            each.lower = _nearest(values[place - 1], 1, signs[place - 1] == "<")
        if each is not None and chain[-1] is None:
            each.upper = _nearest(values[-1], -1, signs[-1] == "<")


def _nearest(bound: Expr, side: int, is_strict: bool) -> Expr:
    """The nearest whole number above the bound (for `side` 1) or below it (for -1)."""
    if bound in (INFINITY, -INFINITY):
        return bound
    whole = bound if is_whole(bound) else call("floor" if (side > 0) == is_strict else "ceil", bound)
    return build.add(whole, side if is_strict else 0)


def _name_of(items: Items) -> str:
    return head.name if (head := whole_name(items)) else ""


def range_of(reader: Reader, written: WrittenIndex, span: Span, is_filtered: bool = False) -> Range | Symbol:
    """The range of an index, or its set of patterns, once the body has been read.

    An end that is not written comes from the family that it indexes, from the index's own declaration, or from its
    declared kind. A lower limit alone, unless it is a name, makes the sum infinite and leaves a doubt.
    """
    name, within = written.binding.symbol.name, written.binding.within
    if within is None and name in reader.scope.indices:
        within = indices.free_index(reader, name).within
    if within is None and name in reader.scope.named and (variable := reader.variable_of(name)).symbol.kind in DISCRETE:
        within = variable.within or Range(
            {Kind.NATURAL: ZERO, Kind.DIMENSION: ONE}.get(variable.symbol.kind, -INFINITY), INFINITY
        )
    if within is None and written.lower is not None and not isinstance(written.lower, Symbol):
        reader.doubt(Code.RANGE, f"the sum over {name} has no upper limit, and was read as infinite", span, "write it")
        within = Range(written.lower, INFINITY)
    if within is None and not reader.stale:
        # Not surely the author's fault: a filter such as `k \ne 0` may be meant as the range, or a guess be wrong.
        if is_filtered or any(each.guessed for each in reader.variables.values()) or reader.doubts:
            raise Unsupported(f"the index {name} has no range: write its limits, or declare the family that it indexes")
        advice = "write its limits, or declare the family that it indexes"
        raise IllFormed(Diagnostic(f"the index {name} has no range", span, help=advice, source=reader.source))
    if isinstance(within, Symbol):
        return within
    within = within or Range(ONE, ONE)  # a placeholder on a stale pass
    return Range(written.lower or within.lower, written.upper or within.upper)

r"""Meanings that authors take for granted, such as `\bar{x}` for a mean. They can confirm a step, but refute none."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator

from eqcheck.documents.context.ledger import Entry, Ledger, Use
from eqcheck.documents.context.mentions import Name, items_of
from eqcheck.symbolic.latex.names import in_bold
from eqcheck.symbolic.latex.surface import Fenced

_BAR = r"\bar{"
_DOTS = (r"\bullet", r"\cdot", ".")


def conventions(ledger: Ledger) -> dict[Name, tuple[str, ...]]:
    """Declarations for names that the document uses, the likeliest first."""
    samples: dict[str, list[Name]] = defaultdict(list)
    for name in ledger.first_seen:
        if name.parts and not name.marks and all(part in ledger.ranges for part in name.parts):
            samples[name.base].append(name)
    found: dict[Name, tuple[str, ...]] = {}
    for name in ledger.first_seen:
        if name.base.startswith(_BAR) and not name.marks:
            found.update(_mean(name, samples.get(name.base[len(_BAR) : -1], []), ledger.ranges))
        elif name.base == "s" and not name.marks:
            found.update(_covariance(name, samples, ledger.ranges))
        elif (bold := _in_bold(name)) in ledger.first_seen and ledger.first_seen[bold] <= ledger.first_seen[name]:
            found[name] = (f"{name} = {bold}",)
        if name not in found and (mirrored := name._replace(parts=name.parts[::-1])) in ledger.first_seen:
            found.update(_transposed(name, mirrored))
    for entry in ledger.entries():
        for name, lines in _of_random_variable(entry) if entry.use is Use.LAW else ():
            found.setdefault(name, lines)
    return found


def _in_bold(name: Name) -> Name:
    """Authors forget the bold now and then."""
    return name._replace(base=in_bold(name.base))


def _transposed(name: Name, mirrored: Name) -> Iterator[tuple[Name, tuple[str, ...]]]:
    r"""`\Sigma_{21}` beside `\Sigma_{12}`, as blocks of a symmetric matrix."""
    if len(name.parts) == 2 and name > mirrored and name.unindexed == name:
        yield name, (rf"{name} = {{{mirrored}}}^\top",)


def _mean(name: Name, samples: list[Name], ranges: dict[str, str]) -> Iterator[tuple[Name, tuple[str, ...]]]:
    kept = [part for part in name.parts if part not in _DOTS]
    sample = max(
        (each for each in samples if set(kept) < set(each.parts)), key=lambda each: len(each.parts), default=None
    )
    if sample is not None:
        sums = "".join(_sum(index, ranges) for index in sample.parts if index not in kept)
        clause = " for " + ", ".join(f"{index} in {ranges[index]}" for index in kept) if kept else ""
        count = ranges[sample.parts[0]].removeprefix("1..") if len(sample.parts) == 1 else f"{sums} 1"
        if ".." not in count:
            yield name.as_family(kept), (rf"{name} = \frac{{1}}{{{count}}} {sums} {sample}{clause}",)


def _sum(index: str, ranges: dict[str, str]) -> str:
    lower, _, upper = ranges[index].partition("..")
    return rf"\sum_{{{index}={lower}}}^{{{upper}}}"


def _covariance(
    name: Name, samples: dict[str, list[Name]], ranges: dict[str, str]
) -> Iterator[tuple[Name, tuple[str, ...]]]:
    """`s^2`, `s_x^2` and `s_{xy}`, with either denominator."""
    letters = name.parts or [letter for letter in "yxYX" if letter in samples][:1]
    members = [next((each for each in samples.get(letter, ()) if len(each.parts) == 1), None) for letter in letters]
    if (
        not 0 < len(members) <= 2
        or members[0] is None
        or any(each is None or each.parts != members[0].parts for each in members)
    ):
        return
    index = members[0].parts[0]
    count = ranges[index].removeprefix("1..")
    deviations = " ".join(rf"({member} - \bar{{{letter}}})" for member, letter in zip(members, letters, strict=True))
    square = "^2" if len(members) == 1 else ""
    if ".." not in count:
        lines = (
            rf"{name}{square} = \frac{{1}}{{{below}}} {_sum(index, ranges)} {deviations}{square}"
            for below in (f"{count}-1", count)
        )
        yield name, tuple(lines)


def _of_random_variable(entry: Entry) -> Iterator[tuple[Name, tuple[str, ...]]]:
    """`f_X` is the density of `X`, and in an average `x` is distributed as `X` is."""
    variable, law = (member.string for member in entry.chain.members[:2])
    items = items_of(law)
    if len(variable) != 1 or not variable.isupper() or not items:
        return
    if isinstance(parameters := items[-1], Fenced) and parameters.items:
        point, start = variable.lower(), parameters.items[0].span.start
        yield Name("f", (variable,)), (f"f_{variable}({point}) = {law[:start]}{point}; {law[start:]}",)
        yield Name(point), (rf"{point} \sim {law}",)

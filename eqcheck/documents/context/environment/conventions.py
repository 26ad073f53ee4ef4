r"""Meanings that authors take for granted, such as `\bar{x}` for a mean. They can confirm a step, but refute none."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping

from eqcheck.documents.context.formulas.names import Name
from eqcheck.symbolic.latex.names import in_bold

Equation = tuple[str, str]

_BAR = r"\bar{"
_DOTS = (r"\bullet", r"\cdot", ".")


def conventions(names: Collection[Name], ranges: Mapping[str, str]) -> Iterator[Equation]:
    """The usual meanings of a document's names, as equations, the likeliest first. `ranges` has `1..n` for `i`."""
    samples: dict[str, list[Name]] = defaultdict(list)  # For `x`, members such as `x_i` whose indices have ranges.
    for name in names:
        if name.parts and not name.marks and all(part in ranges for part in name.parts):
            samples[name.base].append(name)
    for name in names:
        if name.base.startswith(_BAR) and not name.marks:
            yield from _mean(name, samples.get(name.base[len(_BAR) : -1], []), ranges)
        elif name.base == "s" and not name.marks:
            yield from _covariance(name, samples, ranges)
        elif name.parts and not name.marks and all(part.isupper() and Name(part) in names for part in name.parts):
            yield from _moment(name)
        elif "{" not in name.base and (bold := name._replace(base=in_bold(name.base))) in names:
            # Authors forget the bold now and then.
            yield str(name), str(bold)
        mirrored = name._replace(parts=name.parts[::-1])
        if len(name.parts) == 2 and name > mirrored and name.unindexed == name and mirrored in names:
            # `S_{21}` is the transpose of `S_{12}`, as in a symmetric matrix. The order gives one equation per pair.
            yield str(name), rf"{{{mirrored}}}^\top" if name.is_capital else str(mirrored)


def _mean(name: Name, samples: list[Name], ranges: Mapping[str, str]) -> Iterator[Equation]:
    r"""`\bar{x}` as the mean of `x_i`, and `\bar{y}_{i \cdot}` as that of `y_{ij}` over `j`.

    `samples` are the names under the bar whose subscripts all have a range.
    """
    kept = [part for part in name.parts if part not in _DOTS]
    sample = max(
        (each for each in samples if set(kept) < set(each.parts)), key=lambda each: len(each.parts), default=None
    )
    if sample is not None:
        sums = "".join(_sum(index, ranges) for index in sample.parts if index not in kept)
        count = ranges[sample.parts[0]].removeprefix("1..") if len(sample.parts) == 1 else f"{sums} 1"
        if ".." not in count:
            yield str(name), rf"\frac{{1}}{{{count}}} {sums} {sample}"


def _moment(name: Name) -> Iterator[Equation]:
    r"""`\mu_X`, `\sigma_X^2` and `\sigma_{XY}` as a mean, a variance and a covariance."""
    variables = ", ".join(name.parts)
    if name.base == r"\mu" and len(name.parts) == 1:
        yield str(name), f"E[{variables}]"
    elif name.base == r"\sigma" and len(name.parts) == 1:
        yield f"{name}^2", rf"\operatorname{{Var}}({variables})"
    elif name.base == r"\sigma" and len(name.parts) == 2:
        yield str(name), rf"\operatorname{{Cov}}({variables})"


def _sum(index: str, ranges: Mapping[str, str]) -> str:
    lower, _, upper = ranges[index].partition("..")
    return rf"\sum_{{{index}={lower}}}^{{{upper}}}"


def _covariance(name: Name, samples: dict[str, list[Name]], ranges: Mapping[str, str]) -> Iterator[Equation]:
    """`s^2`, `s_x^2` and `s_{xy}` as a sample variance or covariance, first with `n - 1` below it and then with `n`."""
    # A bare `s` is of the sample `y` if there is one, and else of `x`, `Y` or `X`.
    letters = name.parts or [letter for letter in "yxYX" if letter in samples][:1]
    members = [next((each for each in samples.get(letter, ()) if len(each.parts) == 1), None) for letter in letters]
    if not 0 < len(members) <= 2 or members[0] is None:
        return
    if any(each is None or each.parts != members[0].parts for each in members):
        return
    index = members[0].parts[0]
    count = ranges[index].removeprefix("1..")
    deviations = " ".join(rf"({member} - \bar{{{letter}}})" for member, letter in zip(members, letters, strict=True))
    square = "^2" if len(members) == 1 else ""
    # Only a range that starts at 1 has its upper end as its count.
    for below in (f"{count}-1", count) if ".." not in count else ():
        yield f"{name}{square}", rf"\frac{{1}}{{{below}}} {_sum(index, ranges)} {deviations}{square}"


def density_of(variable: str, law: str) -> Equation | None:
    r"""After `X \sim \mathcal{N}(0, 1)`, `f_X` is the density of `X`."""
    name, bracket, parameters = law.partition("(")
    if len(variable) != 1 or not variable.isupper() or not bracket:
        return None
    return f"f_{variable}({variable.lower()})", f"{name}({variable.lower()}; {parameters}"

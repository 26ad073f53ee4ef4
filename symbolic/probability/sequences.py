"""Families of random variables written out: `x_{1:T}` at T = 3 is three variables."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from itertools import product
from operator import eq, ge, gt, le, lt, ne

from eqcheck.symbolic.errors import Unsupported
from eqcheck.symbolic.integration.ranges import range_of
from eqcheck.symbolic.latex.names import in_bold
from eqcheck.symbolic.latex.printer import latex
from eqcheck.symbolic.probability.segments import RUNNING_LETTERS, segments_of
from eqcheck.symbolic.problem import ANY_LAW, Assumption, Claim, Givens, NamedLaw, Variable
from eqcheck.symbolic.tree import build
from eqcheck.symbolic.tree.nodes import (
    INFINITY,
    Add,
    Argument,
    Density,
    Event,
    Expectation,
    Expr,
    Fold,
    Mul,
    Node,
    Number,
    Range,
    Relation,
    Run,
    Symbol,
    Total,
    as_expr,
)
from eqcheck.symbolic.tree.shapes import shape
from eqcheck.symbolic.tree.sizes import canonical_size
from eqcheck.symbolic.tree.walk import depends_on, free_names, free_symbols, map_children, rewrite, substitute, subtrees

LARGEST_INDEX = 4
_MOST_SIZES = 3
_MOST_TERMS = 12
_COMPARISONS = {"=": eq, "!=": ne, "<": lt, "<=": le, ">": gt, ">=": ge}


@dataclass(frozen=True)
class Unrolled:
    """A claim whose families are written out at these `sizes`."""

    claim: Claim
    sizes: Mapping[str, int] = field(default_factory=dict)
    listed: frozenset[str] = frozenset()
    """The random variables whose values a sum lists, and which therefore take no others."""
    members: Mapping[str, Mapping[int, str]] = field(default_factory=dict)
    """For each family, the name of its member at each index."""
    written_out: Callable[[Expr], Expr] = lambda expr: expr
    """Writes out another expression, such as a repaired side, at the same sizes."""

    def __str__(self) -> str:
        return ", ".join(f"{name} = {size}" for name, size in self.sizes.items())


def _random_families(claim: Claim) -> frozenset[str]:
    return frozenset(
        variable.symbol.name for variable in claim.givens.variables if variable.law and variable.symbol.indices
    )


def _trees(claim: Claim) -> list[Node]:
    return [claim.left, claim.right, *(assumption.relation for assumption in claim.givens.assumptions)]


def listed_by(fold: Fold) -> list[Relation]:
    """The events `X = k` whose value the fold's index picks."""
    densities = (node for node in subtrees(fold.body) if isinstance(node, Density))
    events = (argument for node in densities for argument in (*node.of, *node.given) if isinstance(argument, Relation))
    return [
        event
        for event in events
        if event.operator == "=" and isinstance(event.left, Symbol) and depends_on(event.right, fold.variable)
    ]


def check_listing(fold: Fold, claim: Claim) -> None:
    """Raises `Unsupported` if a sum over values may miss some that its variable takes.

    Of an unknown law, a sum such as Σ_k P(X = k) is taken to list them all, unless it skips some as Σ_k P(X = 2k) does.
    """
    for event in listed_by(fold) if fold.operator == "sum" else ():
        variable = claim.givens.by_name.get(event.left.name) if isinstance(event.left, Symbol) else None
        if variable is None or variable.law in (None, ANY_LAW):
            lists_all = _skips_none(event.right, fold.variable)
        else:
            lists_all = event.right == fold.variable and fold.within == range_of(variable)
        if not lists_all:
            raise Unsupported(f"the sum may not list all values of {latex(event.left)}")


def _skips_none(value: Expr, index: Symbol) -> bool:
    """Whether the value moves in steps of 1 with the index, or through the members of a family."""
    if isinstance(value, Symbol):
        return all(_skips_none(place, index) for place in value.indices if depends_on(place, index))
    return _number(substitute(value, {index.name: index + 1}) - value) in (1, -1)


def _runs_over(node: Node, families: frozenset[str]) -> bool:
    """Whether it is a run, or a fold through the members of a random family."""
    if not isinstance(node, Fold):
        return isinstance(node, Run)
    return any(
        part.name in families and depends_on(part, node.variable)
        for part in subtrees(node.body)
        if isinstance(part, Symbol)
    )


def with_plain_members(claim: Claim) -> Claim:
    """For a proof at all lengths: x_t and x_{1:t-1} as names of their own, in the families that no fold runs through.

    An assumption with such a fold is left out, unless the claim has one too.
    """
    families = _random_families(claim)

    def folded(*trees: Node) -> set[str]:
        folds = (node for node in subtrees(*trees) if isinstance(node, Fold) and _runs_over(node, families))
        return {part.name for part in subtrees(*folds) if isinstance(part, Symbol)} & families

    plain = families - folded(claim.left, claim.right)
    kept = tuple(assumption for assumption in claim.givens.assumptions if plain.isdisjoint(folded(assumption.relation)))
    claim = replace(claim, givens=replace(claim.givens, assumptions=kept))
    segments = {name: cut for name in plain if (cut := _segments(claim, name)) is not None}
    return _Unroller(claim, {}, frozenset(segments), segments).unrolled().claim if segments else claim


def _segments(claim: Claim, family: str) -> dict[Range, list[Range]] | None:
    """How the runs of the family are cut up; None if they cannot be."""
    runs = [node for node in subtrees(*_trees(claim)) if isinstance(node, Run) and node.body.name == family]
    if not runs:
        return {}
    generic = {run.body for run in runs}
    members = [node for node in subtrees(*_trees(claim)) if isinstance(node, Symbol) and node.name == family]
    singles = [Range(symbol.indices[0], symbol.indices[0]) for symbol in members if symbol not in generic]
    return segments_of([*(run.within for run in runs), *singles])


def unrollings(claim: Claim) -> Iterator[Unrolled]:
    """The claim at small values of its lengths and indices, shortest first. Distinct members stay distinct."""
    families = _random_families(claim)
    sizes = _sizes(claim, families)
    if len(sizes) > _MOST_SIZES:
        raise Unsupported(f"the random families have more than {_MOST_SIZES} lengths and free indices")
    choices = [range(2 if _is_length(name) else 1, LARGEST_INDEX + 1) for name in sizes]
    for values in sorted(product(*choices), key=sum):
        with suppress(_Degenerate):
            yield _Unroller(claim, dict(zip(sizes, values, strict=True)), families).unrolled()


def _is_length(name: str) -> bool:
    return name not in RUNNING_LETTERS


def _sizes(claim: Claim, families: frozenset[str]) -> list[str]:
    """The lengths and free indices of the families. In an assumption, a running index takes every value."""
    sizes: list[str] = []
    for tree in _trees(claim):
        indices = (index for node in subtrees(tree) for index in _indices_of(node, claim, families))
        names = [symbol.name for index in indices for symbol in free_symbols(index) if symbol.name in free_names(tree)]
        sizes += filter(_is_length, names) if isinstance(tree, Relation) else names
    return list(dict.fromkeys(sizes))


def _indices_of(node: Node, claim: Claim, families: frozenset[str]) -> Sequence[Node]:
    """What must be a number before the node can be written out."""
    match node:
        case Symbol(name) if name in families:
            return node.indices
        case Run(within=within):
            return [within]
        case Fold(within=within) if _runs_over(node, families) or listed_by(node):
            return [within]
        case Relation(_, Symbol(name, indices=()), Symbol() as value) if name in claim.givens.by_name:
            return value.indices
        case _:
            return ()


class _Degenerate(Unsupported):
    """At these sizes the claim says less than it does in general, or nothing."""


def _number(expr: Expr) -> int | None:
    return build.whole_number(canonical_size(expr))


class _Unroller:
    """Gives each member of the random families a plain name.

    Runs and folds are written out at `sizes`. Or else runs are cut into `segments`, and folds are left alone.
    """

    def __init__(
        self,
        claim: Claim,
        sizes: Mapping[str, int],
        families: frozenset[str],
        segments: Mapping[str, Mapping[Range, list[Range]]] | None = None,
    ) -> None:
        self.claim, self.sizes, self.families, self.segments = claim, sizes, families, segments
        self.values = {name: as_expr(value) for name, value in sizes.items()}
        self.members: dict[Symbol, Symbol] = {}
        """The plain name of each member met."""
        self.listed: set[str] = set()

    def unrolled(self) -> Unrolled:
        """The claim in plain names. The sides go first, as their members decide which others are needed."""
        claim = self.claim
        for fold in (node for node in subtrees(*_trees(claim)) if isinstance(node, Fold)):
            check_listing(fold, claim)
        left, right = (self._visit(substitute(side, self.values)) for side in (claim.left, claim.right))
        self._check_members()
        self._note_parents()
        assumptions = [instance for assumption in claim.givens.assumptions for instance in self._instances(assumption)]
        left, right = (self._with_wholes(side) for side in (left, right))
        assumptions = [
            replace(assumption, relation=map_children(assumption.relation, self._with_wholes))
            for assumption in assumptions
        ]
        varied = tuple(member for symbol in claim.over for member in self._members_of(symbol.name) or [symbol])
        givens = Givens(tuple(self._variables()), tuple(assumptions))
        return Unrolled(
            Claim(claim.operator, left, right, givens, varied),
            self.sizes,
            frozenset(self.listed),
            {name: self._names_by_index(name) for name in sorted(self.families)},
            lambda side: self._with_wholes(self._visit(substitute(side, self.values))),
        )

    def _names_by_index(self, family: str) -> dict[int, str]:
        members = (symbol for symbol in self.members if symbol.name == family)
        return {
            index: self.members[symbol].name for symbol in members if (index := _number(symbol.indices[0])) is not None
        }

    def _members_of(self, name: str) -> list[Symbol]:
        members = sorted((symbol for symbol in self.members if symbol.name == name), key=_by_indices)
        return [self.members[symbol] for symbol in members]

    def _with_wholes(self, tree: Expr) -> Expr:
        """Spread a name for a whole family into its members: beside x_1 and x_2, p(x) and p(X) are p(x_1, x_2)."""
        wholes = {
            whole: self._members_of(name)
            for name in self.families
            for stem in [name.partition("_")[0].partition("^")[0]]
            for whole in (stem, in_bold(stem), stem.upper(), in_bold(stem.upper()))
        }

        def spread(arguments: Sequence[Argument]) -> tuple[Argument, ...]:
            listed: list[Argument] = []
            for argument in arguments:
                listed += (
                    wholes[argument.name] if isinstance(argument, Symbol) and wholes.get(argument.name) else [argument]
                )
            return tuple(listed)

        def rule(node: Expr) -> Expr:
            if isinstance(node, Density):
                return replace(node, of=spread(node.of), given=spread(node.given))
            return _totals(node.body, spread([node.variable]), node.is_sum) if isinstance(node, Total) else node

        return rewrite(tree, rule) if self.members else tree

    def _check_members(self) -> None:
        """Raises `_Degenerate` if two members that are written apart coincide, or an index exceeds every length."""
        free = (symbol for side in (self.claim.left, self.claim.right) for symbol in free_symbols(side))
        written = {
            replace(symbol, indices=tuple(map(canonical_size, symbol.indices)))
            for symbol in free
            if symbol.name in self.families and all(free_names(index) <= self.sizes.keys() for index in symbol.indices)
        }
        named = {self._member(map_children(member, lambda part: substitute(part, self.values))) for member in written}
        longest = max((value for name, value in self.sizes.items() if _is_length(name)), default=LARGEST_INDEX)
        if self.sizes and (len(named) < len(written) or max(self.sizes.values()) > longest):
            raise _Degenerate

    def _instances(self, assumption: Assumption) -> Iterator[Assumption]:
        """The assumption at these sizes. One about a family holds at every value of its running indices."""
        relation = substitute(assumption.relation, self.values)
        has_members = any(isinstance(part, Symbol) and part.name in self.families for part in subtrees(relation))
        left, right = _number(relation.left), _number(relation.right)
        if left is not None and right is not None:
            if not _COMPARISONS[relation.operator](left, right):
                raise _Degenerate
        elif has_members and self.segments is None:
            yield from self._at_every_index(assumption)
        else:
            yield Assumption(map_children(relation, self._visit), self._at_sizes(assumption.family))

    def _at_every_index(self, assumption: Assumption) -> Iterator[Assumption]:
        """The assumption at each value of its running indices, unless that brings in members beyond the claim's."""
        relation, declared = assumption.relation, {index.symbol.name for index in assumption.family}
        indices = (index for node in subtrees(relation) for index in _indices_of(node, self.claim, self.families))
        names = {name for index in indices for name in free_names(index)} & free_names(relation)
        running = sorted(name for name in names if name in declared or not _is_length(name))
        general = substitute(relation, {name: value for name, value in self.values.items() if name not in running})
        if not running:
            yield Assumption(map_children(general, self._visit))
            return
        present = [_number(symbol.indices[0]) or 0 for symbol in self.members]
        lowest, highest = min([1, *present]), max([0, *self.sizes.values(), *present])
        for values in product(range(highest + 1), repeat=len(running)):
            # `_visit` records each member that it meets, which is undone if the instance is dropped.
            members_before = dict(self.members)
            with suppress(_Degenerate):
                numbers = dict(zip(running, map(as_expr, values), strict=True))
                instance = map_children(substitute(general, numbers), self._visit)
                if all(
                    lowest <= (_number(symbol.indices[0]) or 0) <= highest
                    for symbol in self.members.keys() - members_before
                ):
                    yield Assumption(instance)
                    continue
            self.members = members_before

    def _at_sizes(self, family: Sequence[Variable]) -> tuple[Variable, ...]:
        return tuple(replace(index, within=index.within and substitute(index.within, self.values)) for index in family)

    def _variables(self) -> Iterator[Variable]:
        """The declared variables at these sizes, with one for each member met. May raise `_Degenerate`."""
        for variable in self.claim.givens.variables:
            name = variable.symbol.name
            within = variable.within and substitute(variable.within, self.values)
            if name in self.families:
                members = sorted((symbol for symbol in self.members if symbol.name == name), key=_by_indices)
                yield from (self._as_variable(symbol, replace(variable, within=within)) for symbol in members)
            elif name not in self.sizes:
                symbol = substitute(variable.symbol, self.values)
                law = self._law_at(variable.law, {})
                yield replace(variable, symbol=symbol, within=within, law=law, family=self._at_sizes(variable.family))
            elif isinstance(within, Range) and not _may_lie_in(self.sizes[name], within):
                raise _Degenerate

    def _as_variable(self, member: Symbol, family: Variable) -> Variable:
        indices = {index.symbol.name: value for index, value in zip(family.family, member.indices, strict=False)}
        within = family.within and substitute(family.within, indices)
        return replace(
            family, symbol=self.members[member], within=within, law=self._law_at(family.law, indices), family=()
        )

    def _law_at(self, law: NamedLaw | None, indices: Mapping[str, Expr]) -> NamedLaw | None:
        if law is None or self.segments is not None:
            return law
        return replace(law, args=tuple(self._visit(substitute(arg, {**self.values, **indices})) for arg in law.args))

    def _note_parents(self) -> None:
        """Add to `members` those that the laws of the others name, by visiting each law.

        A variable is declared after its parents, so the last goes first.
        """
        for variable in reversed(self.claim.givens.variables):
            for member in [symbol for symbol in self.members if symbol.name == variable.symbol.name]:
                self._as_variable(member, variable)
            if not variable.family:
                self._law_at(variable.law, {})

    def _member(self, member: Symbol) -> Symbol:
        """The plain symbol for a member, or for a segment, which has two indices. It is recorded in `members`."""
        member = replace(member, indices=tuple(map(canonical_size, member.indices)))
        if any((_number(index) or 0) < 0 for index in member.indices):
            raise _Degenerate
        is_segment = len(member.indices) > member.name.count("#")
        name = member.name.replace("#", ":".join(map(latex, member.indices))) if is_segment else latex(member)
        return self.members.setdefault(member, Symbol(name, member.kind, member.shape))

    def _visit(self, node: Expr) -> Expr:
        """The expression with plain names for members, and with the runs and the folds through them written out.

        The members are recorded in `members`, and the X of a sum over P(X = k) in `listed`.
        """
        match node:
            case Symbol(name) if name in self.families:
                return self._member(node)
            case Symbol(indices=(_, *_)):
                return replace(node, indices=tuple(map(canonical_size, node.indices)))
            case Fold(operator, body, index, Range() as within) if self.segments is None and (
                _runs_over(node, self.families) or listed_by(node)
            ):
                self.listed |= {latex(event.left) for event in listed_by(node) if operator == "sum"}
                parts = [self._visit(substitute(body, {index.name: k})) for k in self._range(within)]
                if not parts:
                    return build.zeros(shape(node)) if operator == "sum" else build.identity(shape(node)[0])
                return Add(tuple(parts)) if operator == "sum" else Mul(tuple(parts))
            case Density(_, of, given):
                of, given = self._arguments(of), self._arguments(given)
                # Sizes can cause this: at t = 1, p(x_t | x_1) is given its own variable, and p(x_{2:t}) has none.
                if not set(of).isdisjoint(given) or (node.of and not of):
                    raise _Degenerate if self.sizes else Unsupported("a density is conditioned on its own variable")
                return replace(node, of=of, given=given, parameters=tuple(map(self._visit, node.parameters)))
            case Total(body, variable, is_sum):
                return _totals(self._visit(body), self._arguments((variable,)), is_sum)
            case Expectation(body, variables):
                body = self._visit(body)
                averaged = (
                    member
                    for symbol in variables
                    for member in (self._members_of(symbol.name) if symbol.name in self.families else [symbol])
                )
                return Expectation(body, tuple(symbol for symbol in averaged if depends_on(body, symbol)))
            case _:
                return map_children(node, self._visit)

    def _range(self, within: Range) -> list[Expr]:
        """The values of an index. An endless range stops at the largest length, or without one after three values."""
        lower, upper = _number(within.lower), _number(within.upper)
        if within.upper == INFINITY and lower is not None:
            upper = max((value for name, value in self.sizes.items() if _is_length(name)), default=lower + 2)
        if lower is None or upper is None or upper - lower >= _MOST_TERMS:
            raise Unsupported("a sum or product over random variables cannot be written out")
        return [as_expr(k) for k in range(lower, upper + 1)]

    def _run(self, run: Run) -> list[Symbol]:
        if self.segments is None:
            return [self._member(substitute(run.body, {run.variable.name: k})) for k in self._range(run.within)]
        # A longer segment is known by its two ends.
        ends = (dict.fromkeys((segment.lower, segment.upper)) for segment in self.segments[run.body.name][run.within])
        return [self._member(replace(run.body, indices=tuple(indices))) for indices in ends]

    def _arguments(self, arguments: Sequence[Argument]) -> tuple[Argument, ...]:
        """A density's arguments, with each run as its members or its segments, and without repeats."""
        plain: list[Argument] = []
        for argument in arguments:
            match argument:
                case Run(member) if member.name in self.families:
                    plain += self._run(argument)
                case Event(operator, parts):
                    plain.append(Event(operator, self._arguments(parts)))
                case Symbol(name):
                    plain.append(self._member(argument) if name in self.families else argument)
                case _:
                    plain.append(map_children(argument, self._visit))
        return tuple(dict.fromkeys(plain))


def _by_indices(member: Symbol) -> str:
    return repr(member.indices)


def _may_lie_in(value: int, within: Range) -> bool:
    lower, upper = (canonical_size(end) for end in (within.lower, within.upper))
    is_below = isinstance(lower, Number) and value < lower.value
    is_above = isinstance(upper, Number) and value > upper.value
    return not (is_below or is_above)


def _totals(body: Expr, variables: Sequence[Argument], is_sum: bool) -> Expr:
    for variable in variables:
        assert isinstance(variable, Symbol | Run)
        body = Total(body, variable, is_sum)
    return body

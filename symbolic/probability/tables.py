"""A claim about unknown laws as an ordinary one about finite tables.

Each random variable gets a few states, and each law a table of their probabilities: one for all its variables, or one
for each variable of a graph that has the declared independences. Sums are written out. The entries of the tables, the
numbers that the states stand for, and the values of unknown functions are then free names like any others.
"""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from fractions import Fraction
from functools import partial
from itertools import combinations, product

from eqcheck.symbolic.deadline import Deadline
from eqcheck.symbolic.errors import Unsupported
from eqcheck.symbolic.latex.printer import latex
from eqcheck.symbolic.probability.expansion import Expansion
from eqcheck.symbolic.probability.independence import Independence, graph_for
from eqcheck.symbolic.problem import Assumption, Claim, Givens, Variable
from eqcheck.symbolic.tree import build
from eqcheck.symbolic.tree.laws import EVERY_LAW
from eqcheck.symbolic.tree.nodes import (
    DISCRETE,
    ONE,
    ZERO,
    Add,
    Apply,
    Call,
    Cases,
    Derivative,
    Entry,
    Expr,
    Kind,
    Mul,
    Number,
    Range,
    Relation,
    Symbol,
    Total,
    Transpose,
    as_expr,
    call,
)
from eqcheck.symbolic.tree.shapes import is_scalar, shape
from eqcheck.symbolic.tree.walk import (
    bound_by,
    depends_on,
    free_names,
    free_symbols,
    map_children,
    substitute,
    subtrees,
    varied_symbol,
)

MOST_CELLS = 300
"""The most joint states that one law may have."""
_MOST_TERMS = 6000
_MOST_LISTED_VALUES = 6
_WIDTHS = (Fraction(1, 3), Fraction(1, 8), Fraction(2, 5), Fraction(1, 2))
"""The widths of a continuous variable's cells. They are unequal and below 1, so that a density differs from a mass."""
_COST_OF_A_NODE, _COST_OF_A_JOINT_STATE = 25, 20
"""In microseconds."""


@dataclass(frozen=True)
class Design:
    """Which finite model to build."""

    states: int = 2
    is_weighted: bool = False
    """The states of a variable that may be continuous are cells of unequal widths, and a density is not a mass."""
    only_named_values: bool = False
    """A variable takes no values but the numbers that the claim gives it."""
    without_ties: bool = False
    """The two sides of an event's inequality are never equal."""
    listed: frozenset[str] = frozenset()
    """The variables whose values a sum lists, and which therefore take no others."""
    independences: tuple[Independence, ...] = ()
    """They hold under every law, beside those that are declared."""
    coinciding: tuple[Expr, Expr] | None = None
    """A free name and another value of its variable, whose state it shares."""
    states_of: tuple[tuple[str, int], ...] = ()
    """The spaces that have a number of states of their own."""


@dataclass(frozen=True)
class Block:
    """One table: the law of some variables given others."""

    law: str
    """Its letter, and a semicolon for each parameter: `p;` for p(x; θ)."""
    variables: tuple[str, ...]
    parents: tuple[str, ...]


@dataclass
class ConditionalTable:
    """For a witness: a block's cells at each state of its parents."""

    label: str
    sizes: tuple[int, ...]
    rows: dict[tuple[int, ...], list[Expr]] = field(default_factory=dict)


States = Mapping[Expr, int]
"""The state, counted from 0, that each value stands for."""


class Tables:
    """One finite model of an expanded claim. `claim` is the ordinary claim about it.

    A space is a set of variables that have the same states, and is named by one of them.
    """

    def __init__(self, expansion: Expansion, design: Design, deadline: Deadline) -> None:
        self.expansion, self.design, self.deadline = expansion, design, deadline
        self.givens = expansion.claim.givens
        self.is_general = True
        """Whether the tables have no independence that was not declared."""
        self.made: dict[str, Variable] = {}
        """The new free names: rows of tables, values of states, and values of unknown functions."""
        self.coefficients: set[str] = set()
        """Those of the new names that say how a table varies with its parameters."""
        self.tables: dict[tuple[Block, tuple[Expr, ...]], ConditionalTable] = {}
        self.functions: dict[str, dict[tuple[int, ...], Symbol]] = {}
        self._nodes = list(
            subtrees(expansion.left, expansion.right, *(assumption.relation for assumption in expansion.assumptions))
        )
        self.is_general &= not any(map(self._is_on_a_diagonal, expansion.assumptions))
        self._smooth = {varied_symbol(node.variable).name for node in self._nodes if isinstance(node, Derivative)}
        """The names that are differentiated by. They stay names, and the tables vary smoothly with them."""
        self._space: dict[str, str] = {}
        """A union-find forest of the variables."""
        self.values: dict[str, list[Expr]] = {}
        """For each space, the number, vector or matrix that each state stands for."""
        self.free: dict[Expr, int] = {}
        """The state of each value that no sum binds."""
        self._lay_out_states()
        if design.coinciding:
            name, other = design.coinciding
            self.free[name] = self._state_of(name, other)
        self._blocks = {
            law: self._blocks_of(law) for law in {marginal.law for marginal in expansion.marginals.values()}
        }
        self._tabulated = self._functions_of_states()
        self._known: dict[tuple[object, ...], Expr] = {}
        self._others: dict[str, Symbol] = {}
        """For a proportionality, a second value of each parameter that varies."""
        self._terms = 0
        self.claim = self._claim()

    def space(self, variable: str) -> str:
        """The variable's space. Variables that share a value, as X and Y do in P(X = k, Y = k), have the same one."""
        while self._space.get(variable, variable) != variable:
            variable = self._space[variable]
        return variable

    def _is_on_a_diagonal(self, assumption: Assumption) -> bool:
        """Whether it gives two variables one value. With two states, P(X = k, Y = k) decides the whole table."""
        marginals = (node for node in subtrees(assumption.relation) if isinstance(node, Apply))
        outcomes = (self.expansion.taken_apart(node)[1] for node in marginals if self.expansion.is_marginal(node))
        named = ([value for value in each.values() if isinstance(value, Symbol)] for each in outcomes)
        return any(len(set(values)) < len(values) for values in named)

    def _space_of(self, value: Expr) -> str | None:
        """The space of a value that is a plain name."""
        if not isinstance(value, Symbol) or value.indices or value.name not in self.expansion.variable_of:
            return None
        return self.space(self.expansion.variable_of[value.name])

    def values_kept_apart(self) -> list[tuple[Expr, Expr]]:
        """The pairs of a free name and another value that have two states here, but might be one, as a and b might."""
        pairs: list[tuple[Expr, Expr]] = []
        for space, values in self.values.items():
            names = [value for value in self.free if self._space_of(value) == space]
            pairs += combinations(names, 2)
            pairs += product(names, (value for value in values if isinstance(value, Number)))
        return [(name, other) for name, other in pairs if self.free[name] != self._state_of(name, other)]

    def _state_of(self, name: Expr, value: Expr) -> int:
        """The state of a free value of the same variable as the name."""
        return self._state(self._space_of(name) or "", value, self.free)

    def _lay_out_states(self) -> None:
        """Fill `values` and `free`: find each variable's values in the claim, join the spaces, and lay each one out."""
        expansion = self.expansion
        outcomes = [
            pair
            for node in self._nodes
            if expansion.is_marginal(node) and isinstance(node, Apply)
            for pair in expansion.taken_apart(node)[1].items()
        ]
        symbols = {node.name: node for node in self._nodes if isinstance(node, Symbol)}
        outcomes += [(variable, symbols[name]) for name, variable in expansion.variable_of.items() if name in symbols]
        declared = (
            name
            for statements in expansion.independences.values()
            for statement in statements
            for name in sorted(statement.variables)
        )
        variables = list(dict.fromkeys((*(variable for variable, _ in outcomes), *declared)))
        # Two variables share a space if they share a value that is not a number, or are X and X'.
        owner: dict[Expr, str] = {}
        for variable, value in outcomes:
            if not isinstance(value, Number):
                self._space[self.space(variable)] = self.space(owner.setdefault(value, variable))
        for variable in variables:
            if (plain := variable.rstrip("'")) in variables:
                self._space[self.space(variable)] = self.space(plain)
        bound = {symbol.name for node in self._nodes for symbol in bound_by(node)}
        bound -= free_names(expansion.left + expansion.right)
        claimed = set(subtrees(expansion.left, expansion.right))
        for space in dict.fromkeys(map(self.space, variables)):
            values = [value for variable, value in outcomes if self.space(variable) == space]
            if any(not isinstance(value, Symbol) and not free_names(value).isdisjoint(bound) for value in values):
                raise Unsupported(f"a value of {space} is computed from a variable that is summed over")
            # A name that only the assumptions use gets no state of its own: `_instances` gives it each in turn.
            free = [
                value
                for value in dict.fromkeys(values)
                if free_names(value).isdisjoint(bound) and (value in claimed or not self._is_any_value(value))
            ]
            self._lay_out(space, [variable for variable in variables if self.space(variable) == space], free, values)

    def _is_any_value(self, value: Expr) -> bool:
        """Whether it is a name for whichever value its variable has, and no number or parameter in its own right."""
        if not isinstance(value, Symbol) or value.indices or value.name in self._smooth:
            return False
        known = self.givens.by_name.get(value.name)
        return known is None or known.law is not None or (known.guessed and value.kind is Kind.REAL)

    def _lay_out(self, space: str, variables: Sequence[str], free: Sequence[Expr], written: Sequence[Expr]) -> None:
        """Fill `values` and `free` for one space, from the values `written` for it and those of them that are `free`.

        A closed space has only the states that are known: 1 and 0 for an event, a short declared range, or the listed
        values. Its free values take these in turn. In an open space each free value gets a state of its own, and more
        are added up to the design's number, with at least one that is not among the numbers written.
        """
        declared = self.givens.by_name.get(space)
        # The symbol whose kind and shape the new values get.
        like = (
            declared.symbol
            if declared
            else next((value for value in written if isinstance(value, Symbol)), Symbol(space))
        )
        values: list[Expr] = [
            value for value in free if isinstance(value, Number) or (isinstance(value, Symbol) and value.indices)
        ]
        is_listed = not self.design.listed.isdisjoint(variables)
        if is_listed and not self.expansion.compared.isdisjoint(variables):
            raise Unsupported(f"it is not clear whether the sum lists all values of {space}")
        is_closed = bool(values) and (is_listed or self.design.only_named_values)
        if not self.expansion.events.isdisjoint(variables):
            values, is_closed = [ONE, ZERO], True
        elif declared is not None and (numbers := _whole_numbers(declared)):
            values, is_closed = numbers, True
        for place, value in enumerate(other for other in free if other not in values):
            if is_closed and isinstance(value, Number):
                raise Unsupported(f"{latex(value)} is not among the values of {space}")
            self.free[value] = place % len(values) if is_closed else len(values)
            if not is_closed:
                values.append(self._new_value(space, like, len(values)) if self._is_any_value(value) else value)
        numbered_states = len([value for value in values if isinstance(value, Number)])
        wanted = dict(self.design.states_of).get(space, self.design.states)
        while not is_closed and len(values) < max(wanted, numbered_states + 1):
            values.append(self._new_value(space, like, len(values)))
        self.values[space] = values
        self.free |= {
            value: place for place, value in enumerate(values) if value in free and not isinstance(value, Number)
        }

    def _new_value(self, space: str, like: Symbol, state: int) -> Expr:
        """What a state stands for. In `states_of` these are one vector, so that equations can move them together."""
        known, count = self.givens.by_name.get(space), dict(self.design.states_of).get(space, 0)
        if state < count and is_scalar(like) and like.kind is Kind.REAL and not (known and known.within):
            return Entry(self._new(Symbol(f"{space}[:]", shape=(as_expr(count), ONE))), as_expr(state + 1))
        return self._new(Symbol(f"{space}[{state + 1}]", like.kind, like.shape), known.within if known else None)

    def _new(self, symbol: Symbol, within: Range | Symbol | None = None) -> Symbol:
        return self.made.setdefault(symbol.name, Variable(symbol, within)).symbol

    def size(self, variable: str) -> int:
        return len(self.values[self.space(variable)])

    def _blocks_of(self, law: str) -> list[Block]:
        """The tables of one law, parents first. Raises Unsupported if they would be too large.

        Each variable of an independence gets a table of its own, by `graph_for`, and the others share one. A variable
        that conditions every use of the law is its `context`, and needs none, unless it may tie independent ones.
        `is_general` is cleared if the graph has more independences than it was asked for.
        """
        expansion = self.expansion
        variables = list(
            dict.fromkeys(
                name for marginal in expansion.marginals.values() if marginal.law == law for name in marginal.variables
            )
        )
        uses = [(of, given) for used_law, of, given in expansion.uses if used_law == law]
        statements = expansion.independences_of(law)
        # The declared independences are about the main law. This one gets them too, and so is only a special case.
        if not expansion.is_main(law):
            shared = [
                statement for statement in expansion.independences[EVERY_LAW] if statement.variables <= set(variables)
            ]
            statements, self.is_general = statements + shared, self.is_general and not shared
        context = [name for name in variables if all(name in given for _, given in uses) and not statements]
        for each in self.design.independences:
            first, second = each.first & set(variables), each.second & set(variables)
            if first and second and each.given <= set(variables) and not first | second <= set(context):
                statements.append(Independence(first, second, each.given))
        blocks = []
        if statements:
            mentioned = {name for statement in statements for name in statement.variables}
            graph, is_exact = graph_for(statements, [name for name in context if name in mentioned], self.deadline)
            self.is_general &= is_exact
            unmentioned = tuple(name for name in context if name not in mentioned)
            blocks = [
                Block(law, (name,), (*parents, *unmentioned)) for name, parents in graph.items() if name not in context
            ]
        earlier = [*(block.variables[0] for block in blocks), *context]
        if ungraphed := tuple(name for name in variables if name not in earlier):
            blocks.append(Block(law, ungraphed, tuple(earlier)))
        if math.prod(self.size(name) for block in blocks for name in block.variables) > MOST_CELLS:
            raise Unsupported(f"a table of {law.rstrip(';')} would have more than {MOST_CELLS} cells")
        return blocks

    def _functions_of_states(self) -> set[str]:
        """The unknown functions of nothing but states, which are tables too."""
        uses = [node for node in self._nodes if isinstance(node, Apply) and not self.expansion.is_marginal(node)]

        def is_of_states(use: Apply) -> bool:
            are_states = all(
                isinstance(arg, Symbol) and arg.name in self.expansion.variable_of and arg.name not in self._smooth
                for arg in use.args
            )
            return are_states and not use.order and not use.traits

        def spaces(use: Apply) -> list[str]:
            names = (arg.name for arg in use.args if isinstance(arg, Symbol))
            return [self.space(self.expansion.variable_of.get(name, name)) for name in names]

        # The first states of two variables are not one value, so f(x) and f(z) cannot share a table.
        first = {use.name: use for use in reversed(uses)}
        mixed = {use.name for use in uses if spaces(use) != spaces(first[use.name])}
        return {use.name for use in uses} - {use.name for use in uses if not is_of_states(use)} - mixed

    def _claim(self) -> Claim:
        """The ordinary claim, with the assumptions in every state, and over only the new names that it uses."""
        claim, expansion = self.expansion.claim, self.expansion
        if claim.operator == "propto":
            left, right = self._ratios()
        else:
            left, right = self.lowered(expansion.left), self.lowered(expansion.right)
        operator = "=" if claim.operator == "propto" else claim.operator
        # In a proportionality, the assumptions also hold at the parameters' second values.
        at_others = (
            replace(assumption, relation=substitute(assumption.relation, self._others))
            for assumption in expansion.assumptions
        )
        general = dict.fromkeys((*expansion.assumptions, *at_others))
        assumptions = [instance for assumption in general for instance in self._instances(assumption)]
        if self.design.without_ties or expansion.continuous:
            assumptions += self._no_ties(left, right)
        used = frozenset[str]().union(
            *map(free_names, (left, right, *(assumption.relation for assumption in assumptions)))
        )
        has_events = any(isinstance(node, Cases) for node in self._nodes)
        for values in self.values.values():
            # Events and outcomes such as X = 1 are about numbers, so two states must not stand for one number.
            if has_events or any(isinstance(value, Number) for value in values):
                numbers = [value for value in values if is_scalar(value) and free_names(value) <= used]
                assumptions += [
                    Assumption(Relation("!=", a, b)) for a, b in combinations(numbers, 2) if free_names(a + b)
                ]
        plain = [
            replace(variable, law=None)
            for variable in self.givens.variables
            if variable.law is None or variable.symbol.name in used
        ]
        # These names were replaced by their states, and so are no longer variables of the claim.
        states_only = {value.name for value in self.free if isinstance(value, Symbol) and not value.indices} - used
        variables = [variable for variable in plain if variable.symbol.name not in states_only]
        variables += [variable for name, variable in self.made.items() if name in used]
        return Claim(operator, left, right, Givens(tuple(variables), tuple(dict.fromkeys(assumptions))))

    def _no_ties(self, *sides: Expr) -> list[Assumption]:
        """The assumptions that no inequality of an event holds with equality."""
        events = (
            event for node in subtrees(*sides) if isinstance(node, Cases) for event in node.branches[0].conditions
        )
        names = self.made.keys() | self.givens.by_name.keys()
        return [
            Assumption(replace(event, operator="!="))
            for event in events
            if event.operator not in ("=", "!=") and event.left != event.right and free_names(event) <= names
        ]

    def _ratios(self) -> tuple[Expr, Expr]:
        """A proportionality as an equation: the ratio of its sides, and that ratio at other values of its variables.

        Each random variable moves on to its next state, and each parameter gets a second name. Between exponentials,
        the ratio's logarithm is taken.
        """
        left, right, over = self.expansion.left, self.expansion.right, self.expansion.claim.over
        if not is_scalar(left):
            raise Unsupported("a proportionality between vectors of unknown law cannot be checked")
        match left, right:
            case Call("exp", (above,)), Call("exp", (below,)):
                ratio = above - below
            case _:
                ratio = left / right
        names = {symbol.name for symbol in over}
        # A proportionality in X is also one in each name for a value of X.
        names |= {
            value.name
            for value in self.free
            if isinstance(value, Symbol) and self.expansion.variable_of.get(value.name) in names
        }
        moved: States = {
            value: (state + 1) % self.size(self.expansion.variable_of[value.name])
            for value, state in self.free.items()
            if isinstance(value, Symbol) and value.name in names and value.name in self.expansion.variable_of
        }
        parameters = [
            variable
            for variable in over
            if variable.name not in self.expansion.variable_of and depends_on(ratio, variable)
        ]
        if not (moved or parameters) or any(parameter.indices for parameter in parameters):
            raise Unsupported("a proportionality between abstract densities must be in their variables or parameters")
        for each in parameters:
            within = self.givens.by_name[each.name].within if each.name in self.givens.by_name else None
            self._others[each.name] = self._new(replace(each, name=f"another {each.name}"), within)
        return self.lowered(ratio), self.lowered(substitute(ratio, self._others), {**self.free, **moved})

    def _instances(self, assumption: Assumption) -> list[Assumption]:
        """The assumption on the tables, once for each state of the random variables and the values that it mentions."""
        variable_of, relation = self.expansion.variable_of, assumption.relation
        if relation.operator == "!=" and all(self._is_named_value(side) for side in (relation.left, relation.right)):
            return [replace(assumption, relation=map_children(relation, self.lowered))]
        names = [
            symbol
            for symbol in free_symbols(assumption.relation)
            if symbol.name in self.expansion.roles.random or (symbol.name in variable_of and self._is_any_value(symbol))
        ]
        spaces = [self.space(variable_of.get(symbol.name, symbol.name)) for symbol in names]
        if any(space not in self.values for space in spaces):
            return []
        instances = []
        for states in product(*(range(len(self.values[space])) for space in spaces)):
            lowered = partial(self.lowered, states={**self.free, **dict(zip(names, states, strict=True))})
            instances.append(replace(assumption, relation=map_children(assumption.relation, lowered)))
        return instances

    def _is_named_value(self, side: Expr) -> bool:
        """Whether it is a number, or one value of a variable, as a is in P(X = a)."""
        is_value = isinstance(side, Symbol) and side in self.free and side.name in self.expansion.roles.valued
        return is_value or isinstance(side, Number)

    def edited(self, expr: Expr) -> Expr:
        """Lower another expression, such as a repaired side. Raises Unsupported if it needs a table that is missing."""
        self._terms = 0
        for node in subtrees(expr):
            if isinstance(node, Total) and isinstance(node.variable, Symbol):
                is_known = self.space(self.expansion.variable_of[node.variable.name]) in self.values
            elif isinstance(node, Apply) and self.expansion.is_marginal(node):
                law, outcomes, _ = self.expansion.taken_apart(node)
                known = {name for block in self._blocks.get(law, ()) for name in (*block.variables, *block.parents)}
                is_known = outcomes.keys() <= known
            else:
                is_known = (
                    not isinstance(node, Apply)
                    or node.name not in self._tabulated
                    or all(isinstance(arg, Symbol) for arg in node.args)
                )
            if not is_known:
                raise Unsupported("the tables do not have all that it needs")
        return self.lowered(expr)

    def lowered(self, expr: Expr, states: States | None = None) -> Expr:
        """The expanded expression in terms of the tables, with its values in these states, or in the `free` ones."""
        states = self.free if states is None else states
        key = (expr, *(states.get(symbol) for symbol in free_symbols(expr)))
        if key not in self._known:
            self._known[key] = self._lowered(expr, states)
        return self._known[key]

    def _lowered(self, expr: Expr, states: States) -> Expr:
        """`lowered`, without the cache. A sum weighs each state by its width, and a marginal is a mass over widths."""
        self.deadline.check(_COST_OF_A_NODE)
        variable_of = self.expansion.variable_of
        match expr:
            # A name in `_smooth` is differentiated by, so it stays a name.
            case Symbol(name) if expr in states and name not in self._smooth and not expr.indices:
                return self.values[self.space(variable_of.get(name, name))][states[expr]]
            case Total(body, Symbol() as bound):
                variable = variable_of[bound.name]
                if variable in self._smooth:
                    raise Unsupported(f"a finite table has no derivative by {variable} under a sum over it")
                self._terms += self.size(variable)
                if self._terms > _MOST_TERMS:
                    raise Unsupported(f"the sums would have more than {_MOST_TERMS:,} terms")
                terms = (
                    build.mul(self._width(variable, k), self.lowered(body, {**states, bound: k}))
                    for k in range(self.size(variable))
                )
                return build.add(*terms)
            case Apply() if self.expansion.is_marginal(expr):
                law, outcomes, parameters = self.expansion.taken_apart(expr)
                at = {variable: self._state(variable, value, states) for variable, value in outcomes.items()}
                varied = tuple(value for value in outcomes.values() if not free_names(value).isdisjoint(self._smooth))
                mass = self._mass(law, at, tuple(self.lowered(parameter, states) for parameter in parameters), varied)
                return build.div(mass, build.mul(*(self._width(variable, state) for variable, state in at.items())))
            case Apply(name, args) if name in self._tabulated:
                place = tuple(self._state(name, arg, states) for arg in args)
                symbol = self._new(Symbol(f"{name}[{', '.join(str(k + 1) for k in place)}]", shape=expr.shape))
                return self.functions.setdefault(name, {}).setdefault(place, symbol)
            case Mul(factors):
                return build.mul(*(self.lowered(factor, states) for factor in factors))
            case _ if any(symbol in states and symbol.name not in self._smooth for symbol in bound_by(expr)):
                raise Unsupported("a random variable is also the variable of a limit or of an evaluation")
            case _:
                return map_children(expr, lambda part: self.lowered(part, states))

    def _state(self, variable: str, value: Expr, states: States) -> int:
        if isinstance(value, Number) and value in self.values[self.space(variable)]:
            return self.values[self.space(variable)].index(value)
        if value not in states:
            raise Unsupported(f"the value {latex(value)} of {variable} has no place in a finite table")
        return states[value]

    def has_widths(self, variable: str) -> bool:
        """Whether the variable may be continuous, so that its states are cells with widths."""
        space, expansion = self.space(variable), self.expansion
        is_discrete = any(self.space(other) == space for other in expansion.discrete | expansion.events)
        return not is_discrete and not any(isinstance(value, Number) for value in self.values[space])

    def widths(self) -> list[Fraction]:
        most = max((len(values) for space, values in self.values.items() if self.has_widths(space)), default=0)
        return [_WIDTHS[state % len(_WIDTHS)] for state in range(most)]

    def _width(self, variable: str, state: int) -> Expr:
        return Number(_WIDTHS[state % len(_WIDTHS)]) if self.design.is_weighted and self.has_widths(variable) else ONE

    def _mass(self, law: str, at: Mapping[str, int], parameters: tuple[Expr, ...], varied: tuple[Expr, ...]) -> Expr:
        """The probability that the variables are in the states `at`.

        It is the sum, over the states of the other variables, of the product of the tables that these ones need. For
        each value in `varied`, by which the claim differentiates, a term gets a smooth positive factor in that value.
        """
        key = (law, tuple(at.items()), parameters, varied)
        if key not in self._known:
            # Children first. A table that is no ancestor of these variables sums to 1, and is left out.
            needed, blocks = set(at), []
            for block in reversed(self._blocks[law]):
                if not needed.isdisjoint(block.variables):
                    blocks.append(block)
                    needed |= {*block.variables, *block.parents}
            if varied and (len(self._blocks[law]) != 1 or not all(isinstance(value, Symbol) for value in varied)):
                raise Unsupported(
                    "a finite table has no derivative by a random variable that is independent of another"
                )
            others = sorted(needed - at.keys())
            if not set(others) <= {name for block in blocks for name in block.variables}:
                raise Unsupported(f"{law.rstrip(';')} is not given a law for all its conditions")
            terms = []
            for states in product(*(range(self.size(name)) for name in others)):
                self.deadline.check(_COST_OF_A_JOINT_STATE)
                full = {**at, **dict(zip(others, states, strict=True))}
                tilts = [
                    self._bump(f"{law}, {latex(value)}", tuple(full[name] for name in sorted(full)), (value,))
                    for value in varied
                ]
                terms.append(build.mul(*(self._cell(block, full, parameters) for block in blocks), *tilts))
            self._known[key] = build.add(*terms)
        return self._known[key]

    def _cell(self, block: Block, at: Mapping[str, int], parameters: tuple[Expr, ...]) -> Expr:
        """The block's probability of its variables' states, given its parents'. A row is made when first used.

        A row is a free point of a simplex. Where the law is differentiated, it is a smooth function of the parameters.
        """
        marginals = (node for node in self._nodes if isinstance(node, Apply) and self.expansion.is_marginal(node))
        is_smooth = bool(self._smooth) and any(
            law == block.law and not free_names(parameter).isdisjoint(self._smooth)
            for law, _, law_parameters in map(self.expansion.taken_apart, marginals)
            for parameter in law_parameters
        )
        given = f" | {', '.join(block.parents)}" if block.parents else ""
        after = f"; {', '.join(map(latex, parameters))}" if parameters else ""
        label = f"{block.law.rstrip(';')}({', '.join(block.variables)}{given}{after})"
        table = self.tables.setdefault(
            (block, parameters), ConditionalTable(label, tuple(map(self.size, block.variables)))
        )
        row = tuple(at[name] for name in block.parents)
        if row not in table.rows:
            cells = math.prod(table.sizes)
            if cells == 1:
                table.rows[row] = [ONE]
            elif is_smooth:
                name = f"{block.law.rstrip(';')}({', '.join(block.variables)})"
                weights = [self._bump(name, (*row, k), parameters) for k in range(cells)]
                table.rows[row] = [weight / Add(tuple(weights)) for weight in weights]
            else:
                place = f"[{', '.join(str(k + 1) for k in row)}]" if row else ""
                symbol = self._new(Symbol(label + place, Kind.SIMPLEX, (as_expr(cells), ONE)))
                table.rows[row] = [Entry(symbol, as_expr(k + 1)) for k in range(cells)]
        place_in_row = 0
        for name, size in zip(block.variables, table.sizes, strict=True):
            place_in_row = place_in_row * size + at[name]
        return table.rows[row][place_in_row]

    def _bump(self, name: str, place: tuple[int, ...], parameters: Sequence[Expr]) -> Expr:
        """1 + (a + b·θ)², which is positive and has no special relation between its derivatives."""
        label = f"[{name}: {', '.join(str(k + 1) for k in place)}]"
        offset = self._new(Symbol("a" + label))
        slopes = [
            self._new(Symbol(f"b_{k}{label}", shape=shape(parameter))) for k, parameter in enumerate(parameters, 1)
        ]
        self.coefficients |= {symbol.name for symbol in (offset, *slopes)}
        return 1 + Add((offset, *map(_inner_product, slopes, parameters))) ** 2

    def uses_numbers(self, variable: str) -> bool:
        """Whether the claim needs what the variable's states stand for."""
        return any(
            depends_on(self.claim.left + self.claim.right, name)
            for value in self.values[self.space(variable)]
            if isinstance(name := value.arg if isinstance(value, Entry) else value, Symbol)
        )


def _inner_product(first: Expr, second: Expr) -> Expr:
    if is_scalar(first):
        return first * second
    return Transpose(first) * second if shape(first)[1] == ONE else call("trace", Transpose(first) * second)


def _whole_numbers(variable: Variable) -> list[Expr]:
    """The values of a variable that is declared to take only a few. The list is empty for any other."""
    within = variable.within
    if variable.symbol.kind not in DISCRETE or not isinstance(within, Range):
        return []
    lower, upper = build.whole_number(within.lower), build.whole_number(within.upper)
    if lower is None or upper is None or upper - lower >= _MOST_LISTED_VALUES:
        return []
    return [as_expr(k) for k in range(lower, upper + 1)]

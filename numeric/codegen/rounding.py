"""A running error analysis: beside each value, the code for an estimate of its rounding error.

The method is Wilkinson's (Higham, *Accuracy and Stability of Numerical Algorithms*, 2nd ed., section 3.3). An error is
counted in units of the machine's epsilon, and called its *size*. The size of a sum is the sum of its terms' sizes, so
that of `exp(b) - 1 - b` is about `exp(b) + 1 + abs(b)`, however small the value. A function multiplies its argument's
size by its slope. A size of NaN says that no digit is known.

Most values need no code: an argument is exact, and a product of such is wrong by a few roundings of its own magnitude.
The analysis reads the statements as they will run, not the formula, so it sees logarithms and solves for what they are.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

import sympy

from eqcheck.numeric.codegen.frame import Frame
from eqcheck.numeric.codegen.program import Block, CodeLine, flattened, uses_in
from eqcheck.numeric.codegen.rounding_rules import (
    EXACT,
    ROUNDED,
    WHOLE,
    AnalysedCode,
    RoundingError,
    as_real,
    of_call,
    of_power,
)
from eqcheck.numeric.codegen.targets import LARGEST_INTEGER, Code

_LARGEST_EXACT_INTEGER = 2**53


class ErrorAnalysis:
    """Adds to the statements of a function those that estimate their rounding errors."""

    def __init__(self, frame: Frame, whole_numbers: Iterable[Code], is_real: bool) -> None:
        self.frame, self.is_real = frame, is_real
        self.errors: dict[Code, RoundingError] = dict.fromkeys(whole_numbers, WHOLE)
        """Of the names. One that is never assigned is an argument, and exact."""
        self.values: dict[Code, AnalysedCode] = {}
        self.added: set[str] = set()
        """The names of the sizes and the twins."""

    def annotate(self, block: Block) -> Block:
        """The statements, with one for the size of each name's error."""
        counts = Counter(statement.name for statement in flattened(block) if statement.name)
        for name in (name for name, count in counts.items() if count > 1):
            self.errors[sympy.Symbol(name)] = RoundingError(size=self._added_name(f"{name}_error"))
        return self._annotated(block, {name for name, count in counts.items() if count > 1})

    def _annotated(self, block: Block, reassigned: set[str]) -> Block:
        """`annotate` for one block. Each of the `reassigned` names has one name for its size, which follows it."""
        annotated: Block = []
        for statement in block:
            if statement.body is not None:
                annotated.append(replace(statement, body=self._annotated(statement.body, reassigned)))
            elif statement.name in reassigned:
                # A running total's size needs the total as it was, so it comes first.
                size = self.errors[sympy.Symbol(statement.name)].size
                annotated += [CodeLine(f"{size} = {{}}", self.value(statement.value).size), statement]
            else:
                annotated += [statement, *self._after(statement)]
        return annotated

    def _after(self, statement: CodeLine) -> Iterator[CodeLine]:
        """The statements that name the twin and the size of what the statement assigns, where it has them."""
        if not statement.name or (name := sympy.Symbol(statement.name)) in self.errors:
            return
        error = self.value(statement.value).error
        if error.twin is not None:
            twin = self._added_name(f"{statement.name}_twin")
            yield CodeLine(f"{twin} = {{}}", error.twin)
            error = replace(error, twin=twin)
        if error.size is not None:
            size = self._added_name(f"{statement.name}_error")
            yield CodeLine(f"{size} = {{}}", error.size)
            error = replace(error, size=size)
        self.errors[name] = error

    def _added_name(self, hint: str) -> Code:
        name = self.frame.new_name(hint)
        self.added.add(name.name)
        return name

    def pruned(self, block: Block) -> Block:
        """The statements without the added ones that nothing uses."""
        used = {part.name for part in uses_in(list(flattened(block))) if part.is_Symbol}
        unused = {statement.name for statement in flattened(block)} & self.added - used
        return self.pruned(_without(block, unused)) if unused else block

    def value(self, code: Code) -> AnalysedCode:
        """The code with its error, which follows from those of its operands."""
        if code.is_Symbol:
            return AnalysedCode(self.frame.target, code, self.errors.get(code, EXACT))
        if code not in self.values:
            result = AnalysedCode(self.frame.target, code, ROUNDED, tuple(map(self.value, code.args)))
            result = replace(result, error=_error(result))
            self.values[code] = replace(result, error=as_real(result)) if self.is_real else result
        return self.values[code]


def _error(result: AnalysedCode) -> RoundingError:
    """The error of one operation, given those of its operands."""
    if result.code.is_Atom:
        return _of_constant(result.code)
    if result.code.is_Add:
        return _of_sum(result.operands)
    if result.code.is_Mul:
        return _of_product(result, result.operands)
    return of_power(result, *result.operands) if result.code.is_Pow else of_call(result)


def _without(block: Block, names: set[str | None]) -> Block:
    kept = (statement for statement in block if statement.name not in names)
    return [replace(statement, body=statement.body and _without(statement.body, names)) for statement in kept]


def _is_power_of_two(number: int) -> bool:
    return number <= LARGEST_INTEGER and number.bit_count() == 1


def _of_constant(constant: Code) -> RoundingError:
    if constant.is_Rational and abs(constant.p) <= _LARGEST_EXACT_INTEGER and _is_power_of_two(constant.q):
        return WHOLE if constant.is_Integer else EXACT
    return EXACT if constant in (sympy.I, sympy.oo, -sympy.oo) else ROUNDED


def _of_sum(terms: Sequence[AnalysedCode]) -> RoundingError:
    """The sizes add up. Whole numbers stay whole, and two exact terms are rounded just once, even if they cancel."""
    if all(term.error.is_whole for term in terms):
        return WHOLE
    if len(terms) == 2 and all(term.error.is_exact for term in terms):
        return ROUNDED
    return RoundingError(size=sympy.Add(*(term.size for term in terms)))


def _of_product(product: AnalysedCode, factors: Sequence[AnalysedCode]) -> RoundingError:
    """Relative errors add up: the size of a b is size(a) |b| + |a| size(b)."""
    first, *others = factors
    if len(others) == 1 and first.code.is_Rational and _is_power_of_two(abs(first.code.p) * first.code.q):
        # Scaling by a power of two rounds nothing.
        error = others[0].error
        if error.size is None:
            return replace(error, is_whole=error.is_whole and first.code.is_Integer)
    roundings = 1 + sum(factor.error.roundings for factor in factors)
    doubtful = [factor for factor in factors if factor.error.size is not None]
    if not doubtful:
        return RoundingError(roundings)
    # The rounding of the product itself is small beside that of a factor whose size is at least its magnitude.
    terms = [factor.size * sympy.Mul(*(other.reach for other in factors if other is not factor)) for factor in doubtful]
    return RoundingError(
        size=sympy.Add(*terms) + AnalysedCode(product.target, product.code, RoundingError(roundings)).excess
    )

"""Asks z3 whether some signs imply another. Atoms become real unknowns, and roots and reciprocals get their equations.

z3 gives no certificate, so a proof that rests on it says so. Its effort is bounded by `rlimit`, which counts steps.
"""

from __future__ import annotations

from collections.abc import Sequence
from fractions import Fraction
from typing import Literal, TypeAlias

from eqcheck.symbolic.algebra.forms import masks
from eqcheck.symbolic.algebra.forms.ring import Ring
from eqcheck.symbolic.algebra.forms.scalar import Atom, Exponent, Monomial, Rational, Scalar
from eqcheck.symbolic.algebra.inequalities.instances import Instance, SignFact
from eqcheck.symbolic.algebra.scalars import term_signs
from eqcheck.symbolic.deadline import CLOCK_STRUCK, interrupt

_HIGHEST_DEGREE = 12
_HIGHEST_ROOT = 6
_MOST_DECOMPOSED_UNKNOWNS = 7
"""Cylindrical decomposition is complete, but its steps grow doubly exponentially with the unknowns."""
_Method: TypeAlias = Literal["linear", "decomposition"]
"""z3's incremental linearisation of products is not used: its numbers can grow, and it then heeds no limit."""
_MOST_STEPS = 400_000
_COST_OF_A_STEP = 0.25
"""In microseconds. z3 counts an operation on polynomials as one step, however long they are."""
_COST_OF_A_SOLVER = 3_000
_COST_OF_A_LINE = 20
_BACKSTOP_MILLISECONDS = 60_000

_TESTS = {
    masks.NEGATIVE: "(< {} 0)",
    masks.ZERO: "(= {} 0)",
    masks.NONPOSITIVE: "(<= {} 0)",
    masks.POSITIVE: "(> {} 0)",
    masks.NONZERO: "(not (= {} 0))",
    masks.NONNEGATIVE: "(>= {} 0)",
    masks.ANY: "true",
}


def _number(value: Rational) -> str:
    size = (
        f"{abs(value.numerator)}.0" if value.denominator == 1 else f"(/ {abs(value.numerator)}.0 {value.denominator}.0)"
    )
    return f"(- {size})" if value < 0 else size


def _applied(operator: str, operands: Sequence[str], empty: str) -> str:
    """The operator on its operands in SMT-LIB. One operand stands by itself, and `empty` stands for none."""
    if len(operands) > 1:
        return f"({operator} {' '.join(operands)})"
    return operands[0] if operands else empty


class _Script:
    """A problem in SMT-LIB. Its only names are its own, so no text of an author's reaches z3."""

    def __init__(self, ring: Ring) -> None:
        self.ring = ring
        self.unknowns: dict[object, str] = {}
        self.atoms: dict[Atom, str] = {}
        self.axioms: list[str] = []

    def test(self, sign: SignFact) -> str:
        return _TESTS[sign.mask].format(self._scalar(sign.value))

    def clause(self, instance: Instance) -> str:
        return f"(=> {_applied('and', [*map(self.test, instance.premises)], 'true')} {self.test(instance.conclusion)})"

    def lines(self, assertions: Sequence[str]) -> list[str]:
        declarations = (f"(declare-const {name} Real)" for name in self.unknowns.values())
        return [*declarations, *(f"(assert {text})" for text in (*self.axioms, *assertions))]

    def _factors(self, monomial: Monomial) -> list[str]:
        return [factor for atom, exponent in monomial for factor in self._power(atom, exponent)]

    def _scalar(self, value: Scalar) -> str:
        terms = []
        for monomial, coefficient in value.terms.items():
            factors = self._factors(monomial)
            terms.append(_applied("*", factors if coefficient == 1 else [_number(coefficient), *factors], "1.0"))
        return _applied("+", terms, "0.0")

    def _unknown(self, key: object, sign: int, axiom: str = "") -> str:
        """The name of the unknown for this key.

        A new one is declared with its sign, and `axiom` with its name for `{}`.
        """
        if key not in self.unknowns:
            name = self.unknowns[key] = f"x{len(self.unknowns)}"
            self.axioms += [text.format(name) for text in (_TESTS[sign], axiom) if text not in ("", "true")]
        return self.unknowns[key]

    def _atom(self, atom: Atom) -> str:
        """The term for an atom. A number or a group is written out, and any other is an unknown with its axioms."""
        if atom not in self.atoms:
            sign = term_signs.of_atom(self.ring, atom)
            if atom.kind == "number":
                text = _number(atom.inner)
            elif atom.kind == "group":
                text = self._scalar(atom.inner)
                self.axioms.append(_TESTS[sign].format(text))
            elif atom.kind == "abs":
                inner = self._atom(atom.inner)
                text = self._unknown(atom, sign, f"(or (= {{0}} {inner}) (= {{0}} (- {inner})))")
            elif atom.kind == "delta":
                text = self._unknown(atom, sign, f"(= {{}} (ite (= {self._scalar(atom.inner)} 0) 1.0 0.0))")
            else:
                text = self._unknown(atom, sign)
            self.atoms[atom] = text
        return self.atoms[atom]

    def _power(self, atom: Atom, exponent: Exponent) -> list[str]:
        """The factors for a power of an atom. A positive base to the power a + 2 b is the product of unknowns u v v."""
        sign = term_signs.of_atom(self.ring, atom)
        if not isinstance(exponent, Scalar):
            return self._rational_power(self._atom(atom), sign, exponent)
        if sign != masks.POSITIVE:
            return [self._unknown((atom, exponent), term_signs.of_power(self.ring, sign, exponent))]
        factors = []
        for monomial, share in exponent.terms.items():
            base = self._unknown((atom, monomial), masks.POSITIVE) if monomial else self._atom(atom)
            factors += self._rational_power(base, masks.POSITIVE, share)
        return factors

    def _rational_power(self, base: str, sign: int, exponent: Rational) -> list[str]:
        """The factors for a rational power. A root r gets the axiom r^degree = base, and a reciprocal r that base r =
        1.

        No axiom constrains the base, since a fact may speak of a power that has no value here. A power that is too
        high, or a root of what may be negative, is an unknown with only its sign.
        """
        count, degree = exponent.numerator, exponent.denominator
        is_real_root = degree == 1 or masks.within(sign, masks.NONNEGATIVE)
        if abs(count) > _HIGHEST_DEGREE or degree > _HIGHEST_ROOT or not is_real_root:
            return [self._unknown((base, exponent), term_signs.of_power(self.ring, sign, exponent))]
        if degree > 1:
            base = self._unknown((base, Fraction(1, degree)), sign, f"(= {base} (* {' '.join(['{0}'] * degree)}))")
        if count < 0:
            inverse = f"(= (* {base} {{0}}) 1)"
            sure = not sign & masks.ZERO
            base = self._unknown((base, -1), sign, inverse if sure else f"(or (= {base} 0) {inverse})")
        return [base] * abs(count)


class _LinearScript(_Script):
    """Each monomial is an unknown of its own, which makes the problem a linear one that z3 decides at once."""

    def _factors(self, monomial: Monomial) -> list[str]:
        if len(monomial) == 1 and monomial[0][1] == 1:
            return [self._atom(monomial[0][0])]
        return [self._unknown(monomial, term_signs.of_monomial(self.ring, monomial))] if monomial else []


def follows_linearly(ring: Ring, goal: SignFact, known: Sequence[Instance]) -> list[Instance] | None:
    """Those of the known signs that the goal needs, or None if it was not shown. The ring must be real."""
    script, labels = _LinearScript(ring), {f"k{number}": fact for number, fact in enumerate(known)}
    assertions = [f"(not {script.test(goal)})", *(f"(=> {k} {script.clause(fact)})" for k, fact in labels.items())]
    lines = [*(f"(declare-const {label} Bool)" for label in labels), *script.lines(assertions)]
    answer, core = _ask(ring, "linear", lines, list(labels))
    return [fact for label, fact in labels.items() if label in core] if answer == "unsat" else None


def follows(ring: Ring, goal: SignFact, known: Sequence[Instance]) -> list[Instance] | None:
    """All the known signs, if the goal follows by cylindrical decomposition (Jovanović and de Moura 2012), or None."""
    script = _Script(ring)
    assertions = [f"(not {script.test(goal)})", *map(script.clause, known)]
    if len(script.unknowns) > _MOST_DECOMPOSED_UNKNOWNS:
        return None
    answer, _ = _ask(ring, "decomposition", script.lines(assertions), [])
    return list(known) if answer == "unsat" else None


def _ask(ring: Ring, method: _Method, lines: list[str], labels: list[str]) -> tuple[str, set[str]]:
    """z3's answer, and for "unsat" the labels that it used. A context of its own keeps earlier problems out of it."""
    import z3

    ring.deadline.check(_COST_OF_A_SOLVER + _COST_OF_A_LINE * len(lines))
    context = z3.Context()
    solver = z3.SimpleSolver(ctx=context) if method == "linear" else z3.Tactic("qfnra-nlsat", context).solver()
    solver.set("rlimit", _MOST_STEPS)
    solver.set("timeout", _BACKSTOP_MILLISECONDS)
    solver.from_string("\n".join(lines))
    answer = str(solver.check(*(z3.Bool(label, context) for label in labels)))
    if answer == "unknown" and solver.reason_unknown() == "timeout":
        interrupt(CLOCK_STRUCK)
    ring.deadline.charge(solver.statistics().get_key_value("rlimit count") * _COST_OF_A_STEP)
    return answer, {label.decl().name() for label in solver.unsat_core()} if answer == "unsat" and labels else set()

"""From LaTeX and declarations to the problems that the engines take."""

from eqcheck.symbolic.declarations.scope import Lines
from eqcheck.symbolic.meaning.defaults import defaults_of
from eqcheck.symbolic.reading.claims import Reading, Step, read_claims, readings
from eqcheck.symbolic.reading.expressions import KernelReading, kernel_readings, read_expression, read_kernel

__all__ = [
    "KernelReading",
    "Lines",
    "Reading",
    "Step",
    "defaults_of",
    "kernel_readings",
    "read_claims",
    "read_expression",
    "read_kernel",
    "readings",
]

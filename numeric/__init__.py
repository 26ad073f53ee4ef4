"""Everything that puts numbers into an expression: evaluation, the falsifier, quadrature and generated code."""

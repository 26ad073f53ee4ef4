"""The helpers that a witness's script may need. Each script carries a copy of those that it calls."""

import itertools
import math
from typing import Any

import mpmath
from sympy import (
    Dummy,
    Float,
    Integral,
    Matrix,
    MatrixBase,
    Order,
    Piecewise,
    Rel,
    Sum,
    Symbol,
    exp,
    eye,
    floor,
    lambdify,
    limit,
    oo,
    prod,
    solve,
    sqrt,
    sympify,
    tanh,
    zeros,
)


def entries(value: Any) -> Any:
    return list(value) if isinstance(value, MatrixBase) else [sympify(value)]


def decimal(value: Any, digits: Any = 15) -> Any:
    return sympify(value).evalf(digits, maxn=50 * digits)


def as_matrix(value: Any) -> Any:
    return value if isinstance(value, MatrixBase) else Matrix([value])


def shown(value: Any) -> Any:
    """A short fraction as it is, and any other value as a decimal."""
    if isinstance(value, MatrixBase):
        return value.applyfunc(shown).tolist()
    value = sympify(value)
    if (value.is_Rational and abs(value.p) + value.q < 10**100) or (value.is_Float and value._prec < 30):
        return value
    return decimal(value, 8 if value.has(Float) else 20)


def gap(left: Any, right: Any, tolerance: Any = 0) -> Any:
    """left - right, or 0 where that is no more than rounding."""
    rough, fine = (decimal(left - right, digits) for digits in (30, 60))
    size = max(abs(decimal(left)), abs(decimal(right)))
    if fine.is_infinite:
        return fine
    return fine if abs(rough - fine) < abs(fine) / 1000 and abs(fine) > tolerance * size else sympify(0)


def gaps(left: Any, right: Any, tolerance: Any = 0) -> Any:
    return [gap(a, b, tolerance) for a, b in zip(entries(left), entries(right), strict=True)]


def numerical(matrix: Any) -> Any:
    """For mpmath, inside `workdps(70)`."""
    return mpmath.matrix(decimal(as_matrix(matrix), 70).expand())


def chopped(numbers: Any) -> Any:
    """Back from mpmath, without the parts that are mere rounding."""
    return Matrix(mpmath.chop(mpmath.matrix(numbers), 1e-55).tolist())


def eigenvalues(square: Any) -> Any:
    """Descending by real and then by imaginary part. A repeated one needs many digits to be had to a few."""
    with mpmath.workdps(400):
        values = mpmath.eig(mpmath.matrix(decimal(square, 400).expand()))[0]
        return chopped(sorted(values, key=lambda x: (-mpmath.nint(x.real * 10**40), -x.imag)))


def symmetric_eigenvalues(square: Any) -> Any:
    """Those of the symmetric or Hermitian part, whose signs are the signs that x' A x takes."""
    with mpmath.workdps(70):
        return list(chopped(mpmath.eigh(numerical(square + square.H) / 2, eigvals_only=True)))


def singular_values(matrix: Any) -> Any:
    """One for each column."""
    with mpmath.workdps(70):
        values = list(mpmath.svd(numerical(matrix), compute_uv=False))
        return chopped(values + [0] * (matrix.cols - len(values)))


def spectral_norm(matrix: Any) -> Any:
    return singular_values(matrix)[0]


def nuclear_norm(matrix: Any) -> Any:
    return sum(singular_values(matrix))


def spectral_radius(square: Any) -> Any:
    return max(map(abs, eigenvalues(square)))


def pinv(matrix: Any) -> Any:
    return matrix.expand().pinv().expand()


def adjugate(square: Any) -> Any:
    return square.adjugate()


def cholesky(square: Any) -> Any:
    return square.cholesky()


def matrix_function(function: Any, square: Any) -> Any:
    """By SymPy's interpolation at the eigenvalues, or for the functions that mpmath has, by its algorithms."""
    x, square = Dummy(), as_matrix(square)
    name = {"exp": "expm", "log": "logm", "sin": "sinm", "cos": "cosm"}.get(getattr(function, "__name__", ""))
    if name is None or square.free_symbols:
        return square.analytic_func(function(x), x)
    with mpmath.workdps(70):
        return chopped(getattr(mpmath, name)(numerical(square)))


def matrix_power(square: Any, exponent: Any) -> Any:
    square = as_matrix(square)
    if sympify(exponent).is_integer or square.free_symbols or square.is_diagonal() or square.det() == 0:
        return square**exponent
    with mpmath.workdps(70):
        return chopped(mpmath.powm(numerical(square), mpmath.mpf(decimal(exponent, 70))))


def selection(pattern: Any) -> Any:
    """The rows of the identity at the pattern's ones."""
    return eye(len(pattern))[[i for i, bit in enumerate(pattern) if bit], :]


def blocks(rows: Any) -> Any:
    return Matrix.vstack(*[Matrix.hstack(*map(as_matrix, row)) for row in rows])


def derivative(function: Any, at: Any, entry: Any = None, step: Any = None) -> Any:
    """By a scalar, by one entry, or by each entry in turn. A Jacobian has a row for each output.

    With a step, it is a central difference, for a function that takes only numbers.
    """
    t = Dummy(real=True)
    if not isinstance(at, MatrixBase):
        if step is not None:
            return (function(at + step) - function(at - step)) / (2 * step)
        level = sympify(function(at + t)).replace(floor, lambda x: floor(x.subs(t, 0)))
        return level.diff(t).subs(t, 0)
    if entry is not None:
        direction = zeros(*at.shape)
        direction[entry] = 1
        return derivative(lambda t: function(at + t * direction), 0, None, step)
    slopes = [derivative(function, at, place, step) for place in range(len(at))]
    return Matrix.hstack(*slopes) if isinstance(slopes[0], MatrixBase) else Matrix(*at.shape, slopes)


def each_entry(operation: Any, value: Any) -> Any:
    return value.applyfunc(operation) if isinstance(value, MatrixBase) else operation(sympify(value))


def limit_of(function: Any, point: Any, side: Any) -> Any:
    x = Dummy(real=True)
    return each_entry(lambda body: limit(body, x, point, side), function(x))


def expansions(left: Any, right: Any, x: Any, side: Any) -> Any:
    """For each entry, both sides' series at 0 from one side, as far as the O(...) term lets them be compared."""
    pairs, t = [], Symbol(x.name, positive=True)
    for sides in zip(entries(left), entries(right), strict=True):
        order = (sides[0] - sides[1]).expand().getn()
        plain = [each.replace(Order, lambda *_: sympify(0)).subs(x, side * t) for each in sides]
        pairs.append([each.series(t, 0, order).removeO().expand() for each in plain])
    return pairs


def compiled(variables: Any, body: Any) -> Any:
    """The body as an mpmath function that is 0 where it has no finite value."""
    function = lambdify(variables, body, "mpmath", cse=not body.has(Piecewise, Integral, Sum))

    def value(*point: Any) -> Any:
        try:
            result = function(*point)
        except (ArithmeticError, ValueError):
            return 0
        return result if mpmath.isfinite(result) else 0

    return value


def exactly(total: Any) -> Any:
    """A sum or an integral on which mpmath does not settle."""
    value = total.doit()
    if value.has(Sum, Integral):
        raise ArithmeticError(f"neither mpmath nor SymPy can compute {total}")
    return value


def series(term: Any, lower: Any, upper: Any) -> Any:
    """An infinite sum, by mpmath's extrapolation or else by SymPy. With other symbols in it, it stays a `Sum`."""
    k = Dummy(integer=True)

    def total(body: Any) -> Any:
        if body.free_symbols - {k}:
            return Sum(body, (k, lower, upper))
        function = compiled([k], body)
        ends = [mpmath.mpf(float(lower)), mpmath.mpf(float(upper))]
        with mpmath.workdps(15):
            try:
                return sympify(mpmath.nsum(function, ends, strict=True))
            except mpmath.libmp.NoConvergence:
                return exactly(Sum(body, (k, lower, upper)))

    return each_entry(total, term(k))


def term_by_term(term: Any, lower: Any) -> Any:
    """A series of matrices, or over a periodic sequence, as far as its terms still show."""
    total, quiet = 0 * term(sympify(lower)), 0
    for k in range(lower, lower + 2000):
        latest = decimal(term(sympify(k)), 30)
        total += latest
        quiet = quiet + 1 if max(map(abs, entries(latest))) <= 1e-20 * max(map(abs, entries(total))) else 0
        if quiet == 20:
            return total
    raise ArithmeticError("the series converges too slowly")


def integral(integrand: Any, lower: Any, upper: Any) -> Any:
    """By mpmath's quadrature, piece by piece between the integrand's corners, its peaks and a few scales."""
    x = Dummy(real=True)

    def total(body: Any) -> Any:
        if (body.free_symbols | sympify(lower).free_symbols | sympify(upper).free_symbols) - {x}:
            return Integral(body, (x, lower, upper))  # It waits for the value of an outer variable.
        edges = [test.lhs - test.rhs for test in body.rewrite(Piecewise).atoms(Rel) if test.free_symbols == {x}]
        edges += [power.exp.diff(x) for power in body.atoms(exp) if power.free_symbols == {x}]
        cuts = [root for edge in edges if edge.is_rational_function(x) for root in solve(edge, x) if root.is_real]
        if not body.has(Integral):  # A nested integral is slow, so it gets fewer pieces and digits.
            cuts += [0, *(sign * 3**power for sign in (-1, 1) for power in range(6))]
        low, high = sorted([lower, upper])
        points = sorted({sympify(low), sympify(high), *(sympify(cut) for cut in cuts if low < cut < high)})
        with mpmath.workdps(10 if body.has(Integral) else 25):
            ends = [float(end) if end in (oo, -oo) else mpmath.mpf(decimal(end, 30)) for end in points]
            value, error = mpmath.quad(compiled([x], body), ends, error=True)
        if error > 1e-9 * abs(value) + 1e-20 and not body.has(Integral):
            return exactly(Integral(body, (x, lower, upper)))
        return sympify(value) * (1 if low == lower else -1)

    return each_entry(total, integrand(x))


def multiple_integral(integrand: Any, *regions: Any) -> Any:
    """By the trapezoid rule in unconstrained coordinates, each stretched by sinh.

    A region takes the variables before it, and gives its own variable, its coordinates and their Jacobian.
    """
    variables: Any = []
    coordinates: Any = []
    jacobian = sympify(1)
    for region in regions:
        variable, its_coordinates, stretch = region(*variables)
        variables, coordinates, jacobian = [*variables, variable], [*coordinates, *its_coordinates], jacobian * stretch
    half = min(400, max(3, round(40_000 ** (1 / max(1, len(coordinates))) / 2)))
    step = min(6, 1.2 * math.log(half)) / half
    nodes = [(mpmath.mpf(math.sinh(k * step)), step * math.cosh(k * step)) for k in range(-half, half + 1)]

    def total(body: Any) -> Any:
        function = compiled(coordinates, body * jacobian)
        grid = itertools.product(nodes, repeat=len(coordinates))
        terms = (function(*(u for u, _ in point)) * math.prod(weight for _, weight in point) for point in grid)
        return Float(mpmath.re(mpmath.fsum(terms)), 4)

    return each_entry(total, integrand(*variables))


def free_coordinates(count: Any) -> Any:
    return [Dummy(real=True) for _ in range(count)]


def between(lower: Any, upper: Any, size: Any = None) -> Any:
    """A scalar, or a matrix each of whose entries lies between the two ends."""
    coordinates = free_coordinates(prod(size) if size else 1)
    if lower == -oo:
        values = [u + u**3 / 25 if upper == oo else upper - exp(-u) for u in coordinates]
    else:
        values = [lower + (exp(u) if upper == oo else (upper - lower) / (1 + exp(-u))) for u in coordinates]
    variable = Matrix(*size, values) if size else values[0]
    return variable, coordinates, prod(x.diff(u) for x, u in zip(values, coordinates, strict=True))


def simplex(size: Any) -> Any:
    """A vector of probabilities, as the softmax of free coordinates."""
    coordinates = free_coordinates(size - 1)
    weights = Matrix([*map(exp, coordinates), 1])
    shares = weights / sum(weights)
    return shares, coordinates, prod(shares)


def structured(kind: Any, size: Any) -> Any:
    """A square matrix of this kind in free real coordinates, those coordinates, and the Jacobian.

    The measure is Lebesgue's on its distinct entries. A definite matrix is built from its Cholesky factor, whose rows
    have length 1 for a correlation matrix.
    """
    places = [(i, j) for i in range(size) for j in range(i + 1)]
    places = [(i, j) for i, j in places if {"diagonal": i == j, "correlation": i > j}.get(kind, True)]
    coordinates, factor = free_coordinates(len(places)), zeros(size)
    for (i, j), u in zip(places, coordinates, strict=True):
        if kind == "correlation":
            factor[i, j] = tanh(u) * sqrt(1 - sum(x**2 for x in factor[i, :j]))
        else:
            factor[i, j] = exp(u) if i == j and kind in ("spd", "psd") else u
        if kind == "symmetric":
            factor[j, i] = u
    if kind == "correlation":
        for i in range(size):
            factor[i, i] = sqrt(1 - sum(x**2 for x in factor[i, :i]))
    square = factor * factor.T if kind in ("spd", "psd", "correlation") else factor
    # Each entry depends on its own coordinate and on earlier ones, so the Jacobian matrix is triangular.
    return square, coordinates, prod(square[place].diff(u) for place, u in zip(places, coordinates, strict=True))

"""The missing-data posterior, against formulas, SciPy and quadrature of the kernel as the paper writes it."""

import pickle
from fractions import Fraction

import mpmath
import numpy
import pandas
import pytest
from scipy import special, stats

import eqcheck
from eqcheck.derivations import missing
from eqcheck.derivations.missing import product_rule
from eqcheck.derivations.missing.factors import model_from
from eqcheck.derivations.missing.peaks import fitted
from eqcheck.numeric.quadrature.blackbox import log_integral
from eqcheck.numeric.quadrature.sampling import sample_integral
from eqcheck.symbolic.deadline import NEVER

NAN = numpy.nan
PRECISE = mpmath.MPContext()
PRECISE.dps = 50
FIRST, SECOND, BOTH = ([1], 2, [[1]], 3), ([-1], 1, [[2]], 4), ([2, 1], 3, [[2, 1], [1, 3]], 7)
NESTED = {(1, 0): FIRST, (1, 1): BOTH}
NOT_NESTED = {**NESTED, (0, 1): SECOND}
PRIOR = {(1, 1, 1): ([0, 1, 2], 2, [[3, 1, 0], [1, 2, 1], [0, 1, 4]], 12)}


def by_quadrature(factors, weight="1", digits=10):
    """The kernel over Sigma, with mu integrated out by the Gaussian integral, in matrices as in the paper."""
    let = [
        r"\mathcal{D}: patterns(2)",
        *(
            rf"{line} for d in \mathcal{{D}}"
            for line in (
                "a_d: vector(|d|)",
                "b_d, v_d: real",
                "W_d: symmetric(|d|)",
                r"Z_d = (d / d \rightarrow \Sigma)^{-1}",
            )
        ),
        r"H = \sum_{d \in \mathcal{D}} b_d \, d \setminus d \leftarrow Z_d",
        r"h = \sum_{d \in \mathcal{D}} b_d \, d \setminus (Z_d a_d)",
        r"m = H^{-1} h",
    ]
    kernel = (
        rf"2 \pi ({weight}) |H|^{{-1/2}} e^{{h' m / 2}} \prod_{{d \in \mathcal{{D}}}} \left(|Z_d|^{{(v_d+1)/2}}"
        r" \exp(-\operatorname{tr}[Z_d (W_d + b_d a_d a_d')] / 2)\right)"
    )
    at = {r"\mathcal{D}": list(factors), **dict(zip("abWv", zip(*factors.values(), strict=True), strict=True))}
    return eqcheck.quadrature(kernel, r"\Sigma: spd(2)", let, at, digits).value


def by_cubature(factors, digits=7):
    """The route for any patterns, whatever else would serve."""
    kernel, peaks = fitted(model_from(factors), NEVER)
    return kernel.log_front + float(log_integral(kernel.log_density, peaks, digits, NEVER).value)


def incomplete(rows, size, seed=0):
    generator = numpy.random.default_rng(seed)
    values = generator.normal(size=(rows, size)) @ generator.normal(size=(size, size))
    return numpy.where(generator.random((rows, size)) < 0.25, NAN, values)


def test_the_nested_example_by_the_closed_form_and_by_quadrature():
    exact = 800 * PRECISE.sqrt(14) * PRECISE.pi**2 / 64827
    found = missing.Conjugate(NESTED).log_constant(40)
    assert abs(PRECISE.log(exact) - found.value) < 1e-40 and found.error <= 1e-40
    assert abs(exact / by_quadrature(NESTED) - 1) < 1e-10


def test_the_constant_that_is_not_nested_against_quadrature_over_sigma():
    found = missing.Conjugate(NOT_NESTED).log_constant(30)
    assert abs(PRECISE.log(by_quadrature(NOT_NESTED)) - found.value) < 1e-10 and found.error <= 1e-30


def test_without_a_complete_factor_the_constant_is_a_product():
    def single(b, w, v):
        return PRECISE.sqrt(2 * PRECISE.pi / b) * PRECISE.gamma((v - 3) / 2) * (PRECISE.mpf(2) / w) ** ((v - 3) / 2)

    found = missing.Conjugate({(1, 0): ([4], 3, [[5]], 8), (0, 1): ([1], 2, [[7]], 4)}).log_constant()
    assert abs(PRECISE.log(2 * single(3, 5, 8) * single(2, 7, 4)) - found.value) < 1e-30


@pytest.mark.parametrize(
    "changes",
    [
        {(1, 1): ([2, 1], 3, [[1, -1], [-1, 1]], -1), (1, 0): ([1], 2, [[1]], 9), (0, 1): ([0], 1, [[2]], 8)},
        {(1, 1): ([2, 1], 3, [[0, 0], [0, 3]], 2), (1, 0): ([1], 2, [[1]], 7), (0, 1): ([0], 1, [[2]], 12)},
        {(1, 1): ([2, 1], 1, [[0, 0], [0, 0]], 0), (1, 0): ([1], 2, [[1]], 9), (0, 1): ([0], 1, [[2]], 8)},
        {(1, 1): ([2, 1], 0, [[2, 1], [1, 3]], 7)},
        {(1, 0): ([1], 0, [[0]], 3)},
        {(1, 0): ([1], 900, [[1000]], 899)},
        {(1, 0): ([40], 2, [[1]], 3), (0, 1): ([30], 1, [[2]], 4)},
    ],
    ids=["rank one", "zero row", "zero W", "complete b = 0", "empty single", "lopsided", "far means"],
)
def test_corners_of_two_variables_against_the_general_route(changes):
    factors = {**NOT_NESTED, **changes}
    assert float(missing.Conjugate(factors).log_constant(15).value) == pytest.approx(by_cubature(factors, 5), abs=2e-5)


def test_the_general_route_against_the_closed_form_in_any_order_of_columns():
    data = incomplete(40, 3)
    data[numpy.isnan(data[:, 2]), 0] = NAN
    data[numpy.isnan(data[:, 0]), 1] = NAN
    posterior = missing.posterior(data)
    exact = posterior.log_constant()
    assert exact.method.startswith("closed form")
    assert abs(exact.value - missing.posterior(data[:, [2, 0, 1]]).log_constant().value) < 1e-30
    assert by_cubature(posterior.factors, 5) == pytest.approx(float(exact.value), abs=1e-5)


def test_the_rule_for_heavy_tails_against_the_closed_form():
    factors = {(0, 1, 0): FIRST, **PRIOR}
    kernel, (peak,) = fitted(model_from(factors), NEVER)
    value, error = product_rule.log_integral(kernel.log_density, peak, 3, NEVER)
    assert abs(kernel.log_front + value - float(missing.Conjugate(factors).log_constant().value)) < error < 1e-3


def test_sampling_against_the_closed_form():
    data = numpy.random.default_rng(0).normal(size=(60, 5))
    data[30:, 4], data[45:, 2:] = NAN, NAN
    posterior = missing.posterior(data)
    kernel, peaks = fitted(model_from(posterior.factors), NEVER)
    found = sample_integral(kernel.log_density, peaks, NEVER, 0.003)
    miss = kernel.log_front + found.log_scale + numpy.log(found.value) - float(posterior.log_constant().value)
    assert abs(miss) < 4 * found.standard_error / found.value < 0.012


def test_three_variables_by_quadrature_and_by_sampling():
    posterior = missing.posterior(incomplete(60, 3))
    grid, sampled = posterior.log_constant(4), posterior.log_constant(None)
    assert abs(grid.value - sampled.value) < 1.5 * sampled.error < 0.015
    assert "three standard errors" in sampled.method
    with pytest.raises(eqcheck.NotConverged, match="digits=None"):
        posterior.log_constant()


def test_the_update_is_exact():
    data = [[0.1, None], [0.3, NAN], [None, None], [1, 2]]
    factors = missing.Conjugate({(1, 0): FIRST}).update(data).factors
    assert factors[1, 0] == ((Fraction(3, 5),), 4, ((Fraction(83, 50),),), 5)
    assert factors[1, 1] == ((1, 2), 1, ((0, 0), (0, 0)), 0)


def test_floats_of_any_size_are_summed_without_rounding():
    data = numpy.random.default_rng(0).normal(size=(9000, 2)) * [1e-200, 1e12] + [0, 1e15]
    data[0] = [1e200, 5e-324]
    first, second = ([Fraction(value) for value in column] for column in data.T)
    a, _, scatter, _ = missing.posterior(data).factors[1, 1]
    assert a == (sum(first) / 9000, sum(second) / 9000)
    assert scatter[0][1] == sum(x * y for x, y in zip(first, second, strict=True)) - 9000 * a[0] * a[1]


def test_every_kind_of_table_gives_the_same_posterior():
    rows = [[1.5, 2], [None, 3], [-1, None], [4, 7]]
    array = numpy.array(rows, dtype=float)
    tables = [
        pandas.DataFrame(rows),
        pandas.DataFrame(rows).convert_dtypes(),
        numpy.ma.masked_equal(numpy.nan_to_num(array, nan=99), 99),
        [[Fraction(3, 2), 2], *rows[1:]],
    ]
    expected = missing.posterior(array)
    assert all(missing.posterior(table) == expected for table in tables)
    assert missing.posterior(array[:1]).update(array[1:]).update(numpy.empty((0, 2))) == expected
    assert pickle.loads(pickle.dumps(expected)) == expected


def test_the_evidence_of_one_row_is_a_student_density():
    a, b, scatter, v = PRIOR[1, 1, 1]
    degrees = v - 2 * 3
    shape = numpy.array(scatter) * (b + 1) / (b * degrees)
    found = missing.Conjugate(PRIOR).log_evidence([[0.5, NAN, -1]])
    expected = stats.multivariate_t.logpdf([0.5, -1], a[::2], shape[::2, ::2], df=degrees)
    assert float(found.value) == pytest.approx(expected, abs=1e-12)


def test_the_mean_for_known_covariance_is_generalised_least_squares():
    data, sigma = incomplete(12, 3), numpy.array(PRIOR[1, 1, 1][2], dtype=float)
    seen = ~numpy.isnan(data).ravel()
    design = numpy.tile(numpy.eye(3), (12, 1))[seen]
    weights = numpy.linalg.inv(numpy.kron(numpy.eye(12), sigma)[numpy.ix_(seen, seen)])
    mean, precision = missing.posterior(data).mean_given(sigma)
    assert precision == pytest.approx(design.T @ weights @ design)
    assert precision @ mean == pytest.approx(design.T @ weights @ data.ravel()[seen])


@pytest.mark.parametrize("second", [{}, {(0, 1): ([-1], 3, [[4]], 9)}], ids=["nested", "not nested"])
def test_draws_have_the_moments_that_quadrature_finds(second):
    factors = {(1, 0): ([1], 2, [[3]], 6), (1, 1): ([2, 1], 3, [[4, 2], [2, 5]], 14), **second}
    mu, sigma = missing.Conjugate(factors).sample(20_000, seed=0)
    mass = by_quadrature(factors, digits=3)
    for draws, weight in (
        (sigma[:, 0, 1], r"\Sigma_{1,2}"),
        (mu[:, 0] * mu[:, 1], "m_1 m_2 + (H^{-1})_{1,2}"),
    ):
        assert abs(draws.mean() - float(by_quadrature(factors, weight, 3) / mass)) < 4.5 * stats.sem(draws)


def test_draws_of_complete_data_are_inverse_wishart_and_repeatable():
    posterior = missing.Conjugate(PRIOR)
    mu, sigma = posterior.sample(20_000, seed=1)
    expected = numpy.linalg.slogdet(PRIOR[1, 1, 1][2])[1] - special.digamma([4, 3.5, 3]).sum() - 3 * numpy.log(2)
    logs = numpy.linalg.slogdet(sigma)[1]
    assert abs(logs.mean() - expected) < 4 * stats.sem(logs)
    assert stats.kstest((mu[:, 2] - 2) / numpy.sqrt(sigma[:, 2, 2] / 2), "norm").pvalue > 1e-3
    assert (posterior.sample(20_000, seed=1).mu == mu).all()


def test_the_density_of_the_correlation_has_mass_one():
    nodes, weights = special.roots_legendre(60)
    assert missing.Conjugate(NOT_NESTED).correlation_density(nodes) @ weights == pytest.approx(1)


def with_degrees(v1, v2, v12, scatter=((2, 1), (1, 3)), b=3):
    return {(1, 0): ([1], 2, [[1]], v1), (0, 1): ([-1], 1, [[2]], v2), (1, 1): ([2, 1], b, scatter, v12)}


@pytest.mark.parametrize(
    ("proper", "improper"),
    [
        (with_degrees(0.01, 5, 2), with_degrees(0, 5, 2)),
        (with_degrees(-0.5, -0.49, 3), with_degrees(-0.5, -0.5, 3)),
        (with_degrees(3, 4, 2.99, [[1, 1], [1, 1]]), with_degrees(3, 4, 3, [[1, 1], [1, 1]])),
        (with_degrees(0.01, 0, 3, b=0), with_degrees(0, 0, 3, b=0)),
        (with_degrees(5, 5, 1.99, [[0, 0], [0, 0]]), with_degrees(5, 5, 2, [[0, 0], [0, 0]])),
        ({(1, 0): FIRST, (1, 1): (*BOTH[:3], 3.01)}, {(1, 0): FIRST, (1, 1): (*BOTH[:3], 3)}),
        (NESTED, {(1, 0): FIRST, (1, 1): ([2, 1], 3, [[1, 1], [1, 1]], 7)}),
        ({(1,): SECOND}, {(1, 0): SECOND}),
    ],
)
def test_propriety_on_both_sides_of_each_condition(proper, improper):
    assert missing.Conjugate(proper).is_proper is True
    assert missing.Conjugate(improper).is_proper is False
    with pytest.raises(eqcheck.Divergent, match="improper"):
        missing.Conjugate(improper).log_constant()


def test_propriety_of_many_variables():
    data = incomplete(80, 4)
    complete = ~numpy.isnan(data).any(axis=1)
    assert missing.posterior(data).is_proper is True
    with pytest.raises(eqcheck.Divergent, match="too few, or lie in a hyperplane"):
        missing.posterior([*data[~complete], *data[complete][:4]]).sample(1)
    pairs = dict.fromkeys(((1, 1, 0), (1, 0, 1), (0, 1, 1)), (*BOTH[:3], -1.5))
    with pytest.raises(eqcheck.Divergent, match="too few observations of columns 0, 1, 2"):
        missing.Conjugate({**pairs, (1, 1, 1): (*PRIOR[1, 1, 1][:3], 7.5)}).log_constant(8)
    assert missing.Conjugate(dict.fromkeys(pairs, BOTH)).is_proper is None


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (pandas.DataFrame({"age": [1, 2], "pay": [NAN, NAN]}), "column 'pay' is never observed"),
        ([[1, 2], [3, numpy.inf]], "row 1, column 1, is infinite"),
        (pandas.DataFrame({"age": [1, 2], "town": ["a", "b"]}), "column 'town', is not a number"),
        ([[1, "2"]], "is not a number"),
        ([[1, 2], [3]], "rows of one length"),
        (numpy.ones((2, 2), dtype=complex), "real numbers"),
        ([], "must be a table"),
        ([[10**400, 1]], "too large"),
    ],
)
def test_bad_data_are_named(data, message):
    with pytest.raises(eqcheck.InputError, match=message):
        missing.posterior(data)


@pytest.mark.parametrize(
    ("factors", "message"),
    [
        ({(1, 1): ([0, 0], 1, [[1, 2], [2, 1]], 5)}, "not positive semi-definite"),
        ({(1, 1): ([0, 0], 1, [[0, 0], [0, -1]], 5)}, "not positive semi-definite"),
        ({(1, 1): ([0, 0], 1, [[1, 0], [1, 1]], 5)}, "not symmetric"),
        ({(1, 1): FIRST}, "vector of length 2"),
        ({(1,): ([0], -1, [[1]], 5)}, "must not be negative"),
        ({(1,): ([NAN], 1, [[1]], 5)}, "not finite"),
        ({(0, 0): FIRST}, "not all 0"),
        ({(1,): FIRST, (1, 0): FIRST}, "one length"),
        ({}, "dictionary"),
    ],
)
def test_bad_factors_are_named(factors, message):
    with pytest.raises(eqcheck.InputError, match=message):
        missing.Conjugate(factors)


@pytest.mark.parametrize("scale", [1e-200, 1e200])
def test_results_that_float64_cannot_hold_are_refused(scale):
    posterior = missing.posterior(incomplete(30, 2) * scale)
    for call in (posterior.sample, posterior.correlation_density):
        with pytest.raises(eqcheck.InputError, match="rescale"):
            call(1)


def test_bad_calls_are_named():
    prior = missing.Conjugate(NESTED)
    with pytest.raises(eqcheck.InputError, match="seed"):
        prior.sample(1, seed=-1)
    with pytest.raises(eqcheck.InputError, match="timeout"):
        prior.log_constant(timeout="soon")
    with pytest.raises(eqcheck.InputError, match="must be a number"):
        prior.correlation_density("high")
    with pytest.raises(eqcheck.InputError, match="must have 2 columns"):
        prior.update([[1, 2, 3]])
    with pytest.raises(eqcheck.InputError, match="not positive definite"):
        prior.mean_given([[1, 2], [2, 1]])
    with pytest.raises(eqcheck.Divergent, match="the prior is improper"):
        missing.Conjugate({(1, 1): ([0, 0], 0, [[0, 0], [0, 0]], 2)}).log_evidence(incomplete(20, 2))

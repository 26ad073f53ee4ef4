"""Imputations and summaries, against the textbook's Student and chi-squared laws."""

import numpy
import pandas
import pytest
from scipy import stats

import eqcheck
from eqcheck.derivations import missing

X = numpy.array([1.0, 2, 3, 4, 6, 7, 9, 10, 5, 14])
Y = numpy.array([2.5, 1, 5, 4, 7, 9.5, 8, 12, numpy.nan, numpy.nan])
FRAME = pandas.DataFrame({"age": X.astype(int), "pay": Y}, index=list("abcdefghij"))
POSTERIOR = missing.posterior(FRAME)


def test_an_imputed_value_has_the_regressions_predictive_law():
    """Under |Sigma|^(-3/2) the residual variance has the prior tau^(-3/2), so the law is Student's with n - 1."""
    design, new = numpy.column_stack([numpy.ones(8), X[:8]]), numpy.array([1, X[9]])
    slopes, (squares,), *_ = numpy.linalg.lstsq(design, Y[:8])
    scale = numpy.sqrt(squares / 7 * (1 + new @ numpy.linalg.solve(design.T @ design, new)))
    imputed = numpy.array(POSTERIOR.impute(FRAME.to_numpy(), 40_000, seed=1))[:, 9, 1]
    assert stats.kstest(imputed, stats.t(7, new @ slopes, scale).cdf).pvalue > 0.01


def test_a_frame_keeps_its_names_order_and_observed_values():
    swapped = FRAME[["pay", "age"]].astype({"pay": "Float64"})
    first, second = POSTERIOR.impute(swapped, 2, seed=0)
    assert list(first.columns) == ["pay", "age"] and first.index.equals(FRAME.index)
    assert first["age"].equals(FRAME["age"]) and first["pay"].iloc[:8].equals(FRAME["pay"].iloc[:8])
    assert first.notna().all(axis=None) and not first.equals(second) and swapped["pay"].isna().sum() == 2
    assert first.equals(POSTERIOR.impute(FRAME, 2, seed=0)[0][["pay", "age"]])


def test_a_row_with_nothing_observed_is_a_new_observation():
    imputed = numpy.array(POSTERIOR.impute([[None, None]], 20_000, seed=2))[:, 0, 0]
    scale = numpy.sqrt(((X - X.mean()) ** 2).sum() / 8 * (1 + 1 / 10))
    assert stats.kstest(imputed, stats.t(8, X.mean(), scale).cdf).pvalue > 0.01


def test_the_summary_has_the_frames_names_and_the_known_quantiles():
    """The first variable is complete, so its variance is inverse chi-squared with n - p degrees of freedom."""
    summary, squares = POSTERIOR.summary(level=0.9, draws=100_000), ((X - X.mean()) ** 2).sum()
    assert list(summary) == ["mean[age]", "mean[pay]", "sd[age]", "sd[pay]", "corr[age, pay]"]
    mean = stats.t(8, X.mean(), numpy.sqrt(squares / 80))
    assert summary["mean[age]"] == pytest.approx(mean.ppf([0.5, 0.05, 0.95]), rel=0.01)
    assert summary["sd[age]"] == pytest.approx(numpy.sqrt(squares / stats.chi2(8).isf([0.5, 0.05, 0.95])), rel=0.01)
    assert summary.to_frame().loc["corr[age, pay]", "upper"] == summary["corr[age, pay]"].upper
    assert repr(summary).split()[:3] == ["median", "5%", "95%"]


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: POSTERIOR.summary(level=95), "between 0 and 1"),
        (lambda: POSTERIOR.summary(draws=50), "at least 400 draws"),
        (lambda: POSTERIOR.impute(FRAME, 0), "whole number"),
        (lambda: POSTERIOR.impute(FRAME, 10**7), "ask for fewer"),
        (lambda: POSTERIOR.impute(FRAME[["age"]]), "lack column 'pay'"),
    ],
)
def test_a_wrong_call(call, message):
    with pytest.raises(eqcheck.InputError, match=message):
        call()

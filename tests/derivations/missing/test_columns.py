"""The columns of data frames are matched by name."""

import pickle

import pandas
import pytest

from eqcheck.derivations import missing
from eqcheck.symbolic.errors import InputError

FIRST = pandas.DataFrame({"age": [1, 2, 4, 7], "pay": [10, 30, 20, 60]})
LATER = pandas.DataFrame({"pay": [50, None, 15], "age": [3, 5, 6]})


def test_the_order_of_a_later_frame_does_not_matter():
    whole = missing.posterior(pandas.concat([FIRST, LATER]).to_numpy())
    first = missing.posterior(FIRST)
    assert first.update(LATER) == whole
    assert pickle.loads(pickle.dumps(first)).update(LATER) == whole
    assert first.update(LATER[["age", "pay"]].to_numpy()) == whole


def test_a_prior_takes_its_names_from_the_first_frame():
    prior = missing.Conjugate({(1, 1): ([0, 0], 1, [[1, 0], [0, 1]], 6)})
    assert prior.update(FIRST).update(LATER) == prior.update(pandas.concat([FIRST, LATER]).to_numpy())


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (LATER.rename(columns={"pay": "wage"}), "the data lack column 'pay'"),
        (LATER.assign(town=1), "had no column 'town'"),
        (LATER[["pay", "age", "age"]], "the same name"),
    ],
)
def test_other_names_are_an_error(data, message):
    with pytest.raises(InputError, match=message):
        missing.posterior(FIRST).update(data)

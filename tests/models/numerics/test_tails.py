import numpy as np
import pytest
from scipy import stats

from mien_models.numerics.tails import normal_deviate, normal_log_odds, student_log_odds

VALUES = np.array([-300, -31, -29, -4, 0, 0.5, 3, 9, 29, 31, 300])


def log_odds(distribution):
    return (distribution.logcdf(VALUES) - distribution.logsf(VALUES)) / np.log(10)


def test_the_normal_tail():
    assert list(map(normal_log_odds, VALUES)) == pytest.approx(log_odds(stats.norm), abs=1e-3)
    assert normal_deviate(1e-6) == pytest.approx(stats.norm.isf(1e-6))


@pytest.mark.parametrize("freedom", [3, 7.5, 40])
def test_students_tail(freedom):
    assert student_log_odds(VALUES, freedom) == pytest.approx(log_odds(stats.t(freedom)), abs=1e-4)

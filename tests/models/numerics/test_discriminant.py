import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.spatial.distance import mahalanobis
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis

from mien_models.numerics.discriminant import Discriminant, common_covariance

PEOPLE = np.arange(40).repeat(8)


@pytest.fixture
def b():
    """People differ along the first two axes; their photos differ most along the last."""
    rng = np.random.default_rng(0)
    centres = rng.normal(size=(40, 4)) * (9, 4, 0, 0)
    return centres[PEOPLE] + rng.normal(size=(len(PEOPLE), 4)) * (1, 0.5, 2, 20)


def test_distance_between_discriminant_parameters_is_mahalanobis(b):
    d = Discriminant.fit(b, PEOPLE, 4, 0)(b)
    inverse = np.linalg.inv(common_covariance(b, PEOPLE)[1])
    assert np.linalg.norm(d[0] - d[99]) == pytest.approx(mahalanobis(b[0], b[99], inverse), 1e-4)


def test_the_functions_are_scikit_learns(b):
    ours = Discriminant.fit(b, PEOPLE, 2, 0)(b)
    theirs = LinearDiscriminantAnalysis(n_components=2).fit_transform(b, PEOPLE)
    assert_allclose(
        [abs(np.corrcoef(ours[:, k], theirs[:, k])[0, 1]) for k in (0, 1)], 1, atol=1e-5
    )


def test_suppression_keeps_the_person_and_drops_the_rest(b):
    standard = Discriminant.fit(b, PEOPLE, 4, 0).suppress(np.array([9.0, 4, 0, 40]))
    assert_allclose(standard[:2], (9, 4), atol=0.5)
    assert abs(standard[3]) < 5

import numpy as np
import pytest

from mien_models.matching.calibration import APPEARANCE
from mien_models.matching.decision import threshold
from mien_models.matching.decision_rule import ThresholdRule

decide = ThresholdRule()


@pytest.mark.parametrize(
    ("ranking", "decision"),
    [
        ([], "unknown"),
        ([2.9], "unknown"),
        ([float("nan")], "unknown"),
        ([3.1], "match"),
        ([9, 7.5], "match"),
        ([9, 8.5], "ambiguous"),
        ([2.5, 2.4], "unknown"),
    ],
)
def test_decisions(ranking, decision):
    assert decide(ranking) == decision


def test_a_lower_rate_needs_a_higher_score():
    assert (decide([4], 1e-3), decide([4], 1e-5)) == ("match", "unknown")


@pytest.mark.parametrize("population", [1, 3, 30, 1000, 100_000])
@pytest.mark.parametrize("level", [-1, 0.5])
def test_normal_strangers_are_named_no_more_than_promised(population, level):
    """Only the best hundred are scored, as from a shortlist."""
    from scipy.special import ndtri

    rng, kept = np.random.default_rng(0), min(population, 100)
    gaps = rng.exponential(size=(3000, kept)).cumsum(axis=1)
    tails = gaps / (gaps[:, -1:] + rng.gamma(population + 1 - kept, size=(3000, 1)))
    best = np.array([APPEARANCE.scores(level - ndtri(tail), population, 1)[0] for tail in tails])
    assert np.mean(best >= threshold(0.01)) <= 0.015


def test_scores_keep_their_order_and_never_saturate():
    assert np.all(
        np.diff(APPEARANCE.scores(np.array([300.0, 41, 40, 0, -39, -40, -300]), 7, 7)) < 0
    )

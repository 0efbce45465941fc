import numpy as np
import pytest
from scipy.special import ndtri

from mien_models.matching.calibration import Calibration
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
        ([9, 2.9], "match"),
        ([9, 3.1], "ambiguous"),
        ([3.5, 2.9], "ambiguous"),
        ([9, 8.5], "ambiguous"),
        ([2.5, 2.4], "unknown"),
    ],
)
def test_decisions(ranking, decision):
    assert decide(ranking) == decision


def test_a_lower_rate_needs_a_higher_score():
    assert (decide([4], 1e-3), decide([4], 1e-5)) == ("match", "unknown")


def strangers(rng, population, trials):
    """The highest hundred of a standard normal sample, as from a shortlist."""
    kept = min(population, 100)
    gaps = rng.exponential(size=(trials, kept)).cumsum(axis=1)
    return -ndtri(gaps / (gaps[:, -1:] + rng.gamma(population + 1 - kept, size=(trials, 1))))


@pytest.mark.parametrize("population", [1, 3, 30, 1000, 100_000])
@pytest.mark.parametrize("level", [-1, 0.2])
def test_normal_strangers_are_named_no_more_than_promised(population, level):
    rng = np.random.default_rng(0)
    probes, candidates = (level + strangers(rng, n, 3000) for n in (population, population - 1))
    best = [
        Calibration().scores(probe, candidate[: len(probe) - 1], population, 1)
        for probe, candidate in zip(probes, candidates, strict=True)
    ]
    assert np.mean(np.array(best) >= threshold(0.01)) <= 0.015


@pytest.mark.parametrize("level", [-1, 0, 1])
def test_a_shortlist_that_misses_runners_up_keeps_to_the_rate(level):
    rng, best = np.random.default_rng(0), []
    for evidence in level + strangers(rng, 100_000, 3000):
        found = evidence[rng.random(100) < 1 / (1 + np.arange(100) / 10)][:24]
        best += Calibration().scores(found, found[1:] - 2, 100_000, 1)
    assert np.mean(np.array(best) >= threshold(0.01)) <= 0.01


def test_a_candidate_in_a_crowded_neighbourhood_scores_lower():
    probe, neighbours = strangers(np.random.default_rng(0), 50, 2)
    usual, crowded = (Calibration().scores(probe, neighbours[1:] + x, 50, 1) for x in (0, 2))
    assert crowded[0] < usual[0] - 0.5


def test_scores_keep_their_order_and_never_saturate():
    evidence = np.array([300.0, 41, 40, 0, -39, -40, -300])
    assert np.all(np.diff(Calibration().scores(evidence, evidence[1:], 7, 7)) < 0)

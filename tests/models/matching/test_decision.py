import numpy as np
import pytest
from scipy.special import ndtri

from mien_models.matching.decision import threshold
from mien_models.matching.decision_rule import ThresholdRule
from mien_models.matching.strangers import StrangerModel

decide = ThresholdRule()
NORMAL = StrangerModel(
    5, 0.2, prior_people=3, spread=1.03, doubt=0.2, owner_share=0.2, usual_owner=11
)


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
    """The highest hundred of a standard normal sample."""
    kept = min(population, 100)
    gaps = rng.exponential(size=(trials, kept)).cumsum(axis=1)
    return -ndtri(gaps / (gaps[:, -1:] + rng.gamma(population + 1 - kept, size=(trials, 1))))


@pytest.mark.parametrize("population", [1, 3, 30, 1000, 100_000])
@pytest.mark.parametrize("level", [-1, 0.2])
def test_normal_strangers_are_named_no_more_than_promised(population, level):
    probes = level + strangers(np.random.default_rng(0), population, 3000)
    best = [NORMAL.scores(probe, population)[0] for probe in probes]
    assert np.mean(np.array(best) >= threshold(0.01)) <= 0.015


@pytest.mark.parametrize("level", [-1, 0, 0.5])
def test_a_search_that_misses_runners_up_keeps_to_the_rate(level):
    rng, best = np.random.default_rng(0), []
    for evidence in level + strangers(rng, 100_000, 3000):
        found = evidence[rng.random(100) < 1 / (1 + np.arange(100))]
        best.append(NORMAL.scores(found, 100_000, complete=False)[0])
    assert np.mean(np.array(best) >= threshold(0.01)) <= 0.01


def test_a_probe_that_resembles_everybody_scores_lower():
    (runners_up,) = strangers(np.random.default_rng(0), 50, 1)
    usual, crowded = (NORMAL.scores(np.append(6, runners_up + x), 51)[0] for x in (0, 2))
    assert crowded < usual - 2


def test_clear_photos_need_more_evidence_and_poor_ones_no_less():
    poor, usual, clear = (NORMAL.scores(np.array([5.0]), 1, owner)[0] for owner in (4, 11, 17))
    assert poor == usual > clear + 1


def test_a_second_name_of_the_first_leaves_its_score_nearly_alone():
    (others,) = strangers(np.random.default_rng(0), 50, 1)
    once, twice = (NORMAL.scores(np.append([9] * names, others), 52)[0] for names in (1, 2))
    assert twice > 0.9 * once


def test_scores_keep_their_order_and_never_saturate():
    evidence = np.array([300.0, 41, 40, 0, -39, -40, -300])
    assert np.all(np.diff(NORMAL.scores(evidence, 7)) < 0)

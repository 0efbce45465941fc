from mien_models.liveness.rule import REMEMBERED, Failures, Try
from mien_service.domain.tries import Tries


def test_a_door_remembers_its_own_tries_for_a_time():
    now = 0
    tries = Tries(lambda: now)
    tries.add("front", Try("ada", -6))
    now = 10
    tries.add("front", Try("ada", 2))
    assert (tries.at("front"), tries.at("back")) == ({"ada": Failures([-6, 2])}, {})
    now = REMEMBERED + 1
    assert tries.at("front") == {"ada": Failures([2])}


def test_a_passed_challenge_clears_only_that_subject():
    tries = Tries()
    for tried in (Try("ada", 1), Try("grace", 2), Try("ada", passed=True)):
        tries.add("front", tried)
    assert tries.at("front") == {"grace": Failures([2])}


def test_an_unanswered_challenge_counts_for_a_day():
    now = 0
    tries = Tries(lambda: now)
    tries.add("front", Try("ada"))
    tries.add("front", Try("ada", 1))
    now = 3600
    assert tries.at("front") == {"ada": Failures([], challenges=1)}
    now = 25 * 3600
    assert tries.at("front") == {}

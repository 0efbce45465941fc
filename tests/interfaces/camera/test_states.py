"""When a camera counts as offline. `check_outages.py` does the same in real time."""

import random
from datetime import UTC, datetime, timedelta
from itertools import pairwise

from mien_service.domain.cameras import CALM, MAX_OUTAGES, Camera

START = datetime(2030, 1, 1, tzinfo=UTC)


def changes(spells):
    """The second of each change, for pictures that come and stop for so many seconds in turn."""
    camera, found = Camera("online", START).with_picture(START), []
    coming = [number % 2 == 0 for number, length in enumerate(spells) for _ in range(length)]
    for second, has_picture in enumerate(coming):
        now, before = START + timedelta(seconds=second), camera.state
        camera = (camera.with_picture(now) if has_picture else camera).judged(now)
        if camera.state != before:
            found.append(second)
    return found


def test_an_outage_and_its_end_each_show_once_and_soon():
    assert changes([20, 60, 60]) == [28, 85]


def test_a_short_gap_or_a_glimpse_changes_nothing():
    assert changes([20, 7] * 20) == []
    assert changes([20, *[12, 3] * 20]) == [28]


def test_a_camera_that_keeps_failing_stays_offline_until_it_is_steady():
    chance = random.Random(0)
    for _ in range(20):
        spells = [chance.randrange(10, 120) for _ in range(60)]
        found = changes([*spells, CALM.seconds + 10])
        assert len(found) == 2 * (MAX_OUTAGES + 1)
        assert found[-1] == sum(spells) + CALM.seconds


def test_rare_outages_are_all_told():
    found = changes([600, 30] * 20)
    assert len(found) == 39
    assert max(after - before for before, after in pairwise(found)) < 630

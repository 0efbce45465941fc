import numpy as np

from mien_service.gallery.shortlist import Shortlist


def test_it_finds_what_an_exact_search_finds_after_any_history():
    chance = np.random.default_rng(0)
    shortlist, present = Shortlist(48), {}
    for round_number in range(30):
        new = {f"{round_number}-{n}": chance.normal(size=48) for n in range(chance.integers(1, 90))}
        shortlist.add(list(new), np.array(list(new.values())))
        present |= new
        for subject_id in chance.choice(list(present), len(present) // 5, replace=False):
            shortlist.discard(subject_id)
            del present[subject_id]
        probe = chance.normal(size=48)
        exact = sorted(present, key=lambda subject_id: -present[subject_id] @ probe)
        found = shortlist.nearest(probe, 16)
        assert len(shortlist) == len(present)
        assert len(set(found)) == min(16, len(present))
        assert set(exact[:10]) <= set(found) <= set(exact[:24])

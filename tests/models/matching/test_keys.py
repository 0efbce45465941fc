import numpy as np
import pytest
from scipy.spatial.distance import cdist

from mien_models.matching import keys
from mien_models.matching.keys import KeyTable, sketch


@pytest.mark.parametrize("long_scan", [keys.LONG_SCAN, 10_000])
@pytest.mark.parametrize("size", [37, 128, 512])
def test_the_search_is_exact_after_any_history(size, long_scan, monkeypatch):
    monkeypatch.setattr(keys, "LONG_SCAN", long_scan)
    rng, table, present = np.random.default_rng(0), KeyTable(), {}
    for round_number in range(12):
        for number in range(rng.integers(1, 200)):
            key = present[f"{round_number}-{number}"] = rng.integers(-127, 128, (2, size), np.int8)
            table.add(f"{round_number}-{number}", key)
        for subject_id in rng.choice(list(present), len(present) // 5, replace=False):
            table.remove(subject_id)
            del present[subject_id]
        view, vector = round_number % 2, rng.integers(-127, 128, size, np.int8)
        (distances,) = cdist([vector], [key[view] for key in present.values()])
        exact = [each for _, each in sorted(zip(distances, present, strict=True))]
        assert table.nearest(view, vector, 7) == exact[:7]
        assert table.everybody() == sorted(present)


def test_sketches_keep_cosines():
    common, own = np.split(np.random.default_rng(0).normal(size=(41, 5000)), [1])
    sketches = np.array([sketch(common[0] + each) for each in own], float)
    assert np.median(1 - cdist(sketches, sketches, "cosine")) == pytest.approx(0.5, abs=0.06)

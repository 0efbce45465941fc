import numpy as np
from scipy.cluster.hierarchy import fclusterdata
from scipy.spatial.distance import cdist

from mien_models.matching.outsiders import find_outsiders


def test_the_largest_group_by_average_linkage_stays():
    rng = np.random.default_rng(0)
    for count in rng.integers(2, 30, 50):
        points = rng.normal(size=(count, 3))
        groups = fclusterdata(points, 2, "distance", method="average")
        kept = np.delete(groups, find_outsiders(-cdist(points, points), bar=-2))
        assert len(set(kept)) == 1
        assert len(kept) == np.bincount(groups).max()

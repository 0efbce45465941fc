"""Which of the photos offered for one subject show somebody else."""

import numpy as np
from scipy.cluster.hierarchy import fcluster, linkage
from scipy.spatial.distance import squareform

from mien_models.arrays import Floats


def find_outsiders(among_new: Floats, with_stored: Floats | None, bar: float) -> list[int]:
    """The new photos are grouped into people, and each group stands or falls as one.

    `among_new` is the evidence between every two of them, and `with_stored` that between each and
    the subject's stored photos. A group must reach the bar with those on average, so that photos
    of another person cannot vouch for each other. For a new subject only the largest group stays.
    """
    groups = np.zeros(1, int)
    if len(among_new) > 1:
        likeness = squareform(np.maximum(among_new, among_new.T), checks=False)
        top = max(likeness.max(), bar)
        groups = fcluster(linkage(top - likeness, "average"), top - bar, "distance")
    same = groups[:, None] == groups
    if with_stored is None:
        kept = same[same.sum(axis=1).argmax()]
    else:
        kept = same @ with_stored / same.sum(axis=1) >= bar
    return np.flatnonzero(~kept).tolist()

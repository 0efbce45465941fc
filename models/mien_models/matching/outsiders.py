"""Which of the photos offered for one subject show somebody else."""

import numpy as np

from mien_models.arrays import Floats, Indices

RECENT = 50
"""How many of a subject's stored photos a new one is checked against."""


def find_outsiders(evidence: Floats, bar: float) -> list[int]:
    """The new photos are grouped into people, and each group stands or falls as one.

    `evidence` is that between every two of them, with a last column for the subject's stored photos
    if there are any. A group must reach the bar with those on average, so that photos of another
    person cannot vouch for each other. For a new subject only the largest group stays.
    """
    among_new = evidence[:, : len(evidence)]
    groups = _average_linkage(np.maximum(among_new, among_new.T), bar)
    same = groups[:, None] == groups
    if among_new.shape == evidence.shape:
        kept = same[same.sum(axis=1).argmax()]
    else:
        kept = same @ evidence[:, -1] / same.sum(axis=1) >= bar
    return np.flatnonzero(~kept).tolist()


def _average_linkage(likeness: Floats, bar: float) -> Indices:
    """Each photo's group. The two groups most alike on average merge while they reach the bar."""
    likeness, groups = likeness.copy(), np.arange(len(likeness))
    np.fill_diagonal(likeness, -np.inf)
    while likeness.max() >= bar:
        kept, merged = pair = list(divmod(int(likeness.argmax()), len(groups)))
        sizes = [np.sum(groups == each) for each in pair]
        likeness[kept] = likeness[:, kept] = np.average(likeness[pair], axis=0, weights=sizes)
        likeness[merged] = likeness[:, merged] = -np.inf
        groups[groups == merged] = kept
    return groups

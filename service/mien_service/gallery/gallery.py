"""Everybody whom one version may name, kept current from the change log."""

import threading
from collections import defaultdict
from collections.abc import Iterable, Sequence
from itertools import groupby
from operator import attrgetter, itemgetter

import numpy as np
import sqlalchemy as sa
from cachetools import LRUCache

from mien_models.arrays import Floats
from mien_models.identity.matcher import Matcher, Subject
from mien_service.gallery.shortlist import Shortlist
from mien_service.schemas.identifications import Candidate
from mien_service.storage import changes, subjects, templates
from mien_service.storage.database import Database
from mien_service.storage.templates import Description

BATCH = 5000


class Gallery:
    """A shortlist for each collection, and the full templates of those lately shortlisted."""

    def __init__(
        self, database: Database, version: str, matcher: Matcher, cache_bytes: int
    ) -> None:
        self._database = database
        self._version = version
        self._matcher = matcher
        self._lock = threading.Lock()
        self._seen: int | None = None
        self._shortlists: dict[str, Shortlist] = {}
        self._subjects = LRUCache[str, Subject](cache_bytes, attrgetter("nbytes"))
        self._names = LRUCache[str, tuple[str, str | None]](BATCH)

    def describe(self, template: bytes) -> Description:
        return Description.of(template, self._matcher.key(template))

    def catch_up(self, head: int | None = None) -> None:
        """Apply the change log, unless it is known to be applied as far as `head`."""
        if head is not None and self._seen is not None and head <= self._seen:
            return
        with self._lock, self._database.read() as connection:
            news = changes.since(connection, self._seen, self._version)
            if news.complete:
                changed = list(news.subjects)
                for start in range(0, len(changed), BATCH):
                    self._reload(connection, changed[start : start + BATCH])
            else:
                self._seen = None
                for memory in (self._shortlists, self._subjects, self._names):
                    memory.clear()
                self._add(templates.vectors(connection, self._version))
            self._seen = news.head

    def search(
        self, collection: str, template: bytes, cues: Sequence[str] | None, top: int
    ) -> list[Candidate]:
        """The best subjects first; at least two, if there are two."""
        with self._lock:
            shortlist = self._shortlists.get(collection)
            if not shortlist:
                return []
            population = len(shortlist)
            if population <= self._matcher.shortlist:
                near = self._recall(shortlist.everybody())
            else:
                key = self._matcher.key(template)
                near = self._recall(shortlist.nearest(key, self._matcher.shortlist))
        if not near:
            return []
        ids = list(near)
        matches = self._matcher.rank(template, list(near.values()), population, cues, top)
        names = self._name([ids[match.index] for match in matches])
        named = [(ids[match.index], match) for match in matches if ids[match.index] in names]
        return [
            Candidate(
                rank=rank,
                subject_id=subject_id,
                subject=names[subject_id][0],
                label=names[subject_id][1],
                score=match.score,
                cues=match.cues,
            )
            for rank, (subject_id, match) in enumerate(named, 1)
        ]

    def _recall(self, ids: list[str]) -> dict[str, Subject]:
        found = {each: self._subjects[each] for each in ids if each in self._subjects}
        if missing := [each for each in ids if each not in found]:
            with self._database.read() as connection:
                stored = templates.of_subjects(connection, self._version, missing)
            for subject_id, own in stored.items():
                found[subject_id] = subject = self._matcher.subject(own)
                if subject.nbytes <= self._subjects.maxsize:
                    self._subjects[subject_id] = subject
        return {each: found[each] for each in ids if each in found}

    def _name(self, ids: list[str]) -> dict[str, tuple[str, str | None]]:
        with self._lock:
            if any(each not in self._names for each in ids):
                with self._database.read() as connection:
                    self._names.update(subjects.names(connection, ids))
            return {each: self._names[each] for each in ids if each in self._names}

    def _reload(self, connection: sa.Connection, ids: list[str]) -> None:
        vectors = list(templates.vectors(connection, self._version, ids))
        for subject_id in ids:
            self._subjects.pop(subject_id, None)
            self._names.pop(subject_id, None)
            for shortlist in self._shortlists.values():
                shortlist.discard(subject_id)
        self._add(vectors)

    def _add(self, vectors: Iterable[tuple[str, str, bytes]]) -> None:
        waiting: dict[str, dict[str, list[bytes]]] = defaultdict(dict)
        for (collection, subject_id), photos in groupby(vectors, itemgetter(0, 1)):
            waiting[collection][subject_id] = [photo[2] for photo in photos]
            if len(waiting[collection]) == BATCH:
                self._enlist(collection, waiting.pop(collection))
        for collection, rest in waiting.items():
            self._enlist(collection, rest)

    def _enlist(self, collection: str, photos: dict[str, list[bytes]]) -> None:
        shortlist = self._shortlists.setdefault(collection, Shortlist(self._matcher.key_size))
        shortlist.add(list(photos), _centres(list(photos.values())))


def _centres(photos: Sequence[Sequence[bytes]]) -> Floats:
    """For each subject, the mean direction of its photos' vectors, at their mean length."""
    counts = np.array([len(own) for own in photos])
    joined = b"".join(vector for own in photos for vector in own)
    vectors = (
        np.frombuffer(joined, templates.VECTOR_TYPE).reshape(counts.sum(), -1).astype(np.float32)
    )
    starts = np.cumsum(counts) - counts
    sums = np.add.reduceat(vectors, starts)
    lengths = np.add.reduceat(np.linalg.norm(vectors, axis=1), starts) / counts
    centres: Floats = sums * (lengths / np.maximum(np.linalg.norm(sums, axis=1), 1e-20))[:, None]
    return centres

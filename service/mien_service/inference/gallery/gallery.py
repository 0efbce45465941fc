"""Everybody whom one version may name, kept current from the change log."""

import threading
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from operator import attrgetter

import numpy as np
import sqlalchemy as sa
from cachetools import LRUCache

from mien_models.arrays import Array
from mien_models.matching.fusion import Matcher
from mien_service.inference.gallery.search import Search
from mien_service.inference.gallery.shortlist import WHOLE, Shortlist
from mien_service.schemas.identifications import Candidate
from mien_service.storage import changes, templates
from mien_service.storage.database import Database
from mien_service.storage.templates import Description

BATCH = 5000
GLANCE = 16
"""The head of a shortlist, which is compared before the rest is read."""
BEYOND_DOUBT = 5
"""How far above the threshold a score at a glance ends the search. Few runners-up flatter it."""


@dataclass(frozen=True)
class _Person:
    subject_id: str
    name: str
    label: str | None
    description: Array


@dataclass(frozen=True)
class _Lineup:
    people: list[_Person]
    descriptions: Array


class Gallery:
    """A shortlist for each collection, and the full descriptions of those lately compared."""

    def __init__(
        self, database: Database, version: str, matcher: Matcher, cache_bytes: int
    ) -> None:
        self._database = database
        self._version = version
        self._matcher = matcher
        self._lock = threading.Lock()
        self._seen: int | None = None
        self._shortlists = defaultdict[str, Shortlist](Shortlist)
        self._people = LRUCache[str, _Person](
            cache_bytes * 3 // 4, attrgetter("description.nbytes")
        )
        self._wholes = LRUCache[str, _Lineup](cache_bytes // 4, attrgetter("descriptions.nbytes"))

    def describe(self, template: bytes) -> Description:
        return Description(template, self._matcher.key(template))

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
                for memory in (self._shortlists, self._people, self._wholes):
                    memory.clear()
                self._add(templates.keys(connection, self._version))
            self._seen = news.head

    def search(self, template: bytes, search: Search) -> list[Candidate]:
        """The best subjects first; at least two, if there are two."""
        self.catch_up(search.head)
        with self._lock:
            shortlist = self._shortlists.get(search.collection, Shortlist())
            population = len(shortlist)
            if population <= WHOLE:
                near, lineup = [], self._whole(search.collection, shortlist)
            else:
                near = shortlist.nearest(self._matcher.key(template), self._matcher.shortlist)
                lineup = self._lineup(near[: max(GLANCE, 2 * search.top)])
        ranking = self._rank(template, lineup, population, search)
        if not near or (ranking and ranking[0].score >= search.threshold + BEYOND_DOUBT):
            return ranking
        with self._lock:
            lineup = self._lineup(each for each in near if each in shortlist)
        return self._rank(template, lineup, population, search)

    def _rank(
        self, template: bytes, lineup: _Lineup, population: int, search: Search
    ) -> list[Candidate]:
        found = self._matcher.rank(
            template, lineup.descriptions, population, search.cues, search.top
        )
        return [
            Candidate(
                rank=rank,
                subject_id=lineup.people[match.index].subject_id,
                subject=lineup.people[match.index].name,
                label=lineup.people[match.index].label,
                score=match.score,
                cues=match.cues,
            )
            for rank, match in enumerate(found, 1)
        ]

    def _whole(self, collection: str, shortlist: Shortlist) -> _Lineup:
        if (lineup := self._wholes.get(collection)) is None:
            lineup = self._lineup(shortlist.everybody())
            if 0 < lineup.descriptions.nbytes <= self._wholes.maxsize:
                self._wholes[collection] = lineup
        return lineup

    def _lineup(self, ids: Iterable[str]) -> _Lineup:
        found = {each: self._people.get(each) for each in ids}
        if missing := [each for each, person in found.items() if person is None]:
            with self._database.read() as connection:
                stored = templates.with_names(connection, self._version, missing)
            for (each, name, label), own in stored.items():
                person = _Person(each, name, label, self._matcher.subject(own))
                found[each] = self._people[each] = person
        people = [person for person in found.values() if person]
        return _Lineup(people, np.array([person.description for person in people]))

    def _reload(self, connection: sa.Connection, ids: list[str]) -> None:
        keys = list(templates.keys(connection, self._version, ids))
        for subject_id in ids:
            self._people.pop(subject_id, None)
            for collection, shortlist in self._shortlists.items():
                if subject_id in shortlist:
                    shortlist.remove(subject_id)
                    self._wholes.pop(collection, None)
        for collection, _, _ in keys:
            self._wholes.pop(collection, None)
        self._add(keys)

    def _add(self, people: Iterable[tuple[str, str, list[bytes]]]) -> None:
        for collection, subject_id, keys in people:
            self._shortlists[collection].add(subject_id, keys)

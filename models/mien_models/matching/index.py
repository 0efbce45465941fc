"""Searching collections of any size: in full while they are small, and else by their keys."""

import threading
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import islice
from operator import attrgetter
from typing import Self

from cachetools import LRUCache

from mien_models.arrays import Array
from mien_models.matching.keys import KeyTable
from mien_models.matching.matcher import Gallery, Matcher
from mien_models.matching.search import RankedSubject, Search

WHOLE = 512
"""A collection of no more than this many is compared in full."""


@dataclass(frozen=True)
class SubjectTemplates:
    subject_id: str
    name: str
    label: str | None
    templates: Sequence[bytes]


@dataclass(frozen=True)
class IndexEntry:
    collection: str
    subject_id: str
    photo_keys: Sequence[bytes]


@dataclass(frozen=True)
class _Member:
    naming: tuple[str, str, str | None]
    descriptor: Array


@dataclass(frozen=True)
class _NamedGallery:
    members: list[_Member]
    gallery: Gallery

    def rank(self, template: bytes, search: Search) -> list[RankedSubject]:
        return [
            RankedSubject(*self.members[match.index].naming, match.score, match.cues)
            for match in islice(self.gallery.rank(template, search.cues), max(search.top, 2))
        ]


class SubjectIndex:
    """Every subject's key, and the full descriptors of those lately compared.

    Threads may share one. It holds no lock while it calls `read` or compares.
    """

    def __init__(
        self,
        matcher: Matcher,
        read: Callable[[list[str]], Iterable[SubjectTemplates]],
        cache_bytes: int,
    ) -> None:
        self._matcher = matcher
        self._read = read
        self._lock = threading.Lock()
        self._collections = defaultdict[str, KeyTable](KeyTable)
        self._members = LRUCache[str, _Member](
            cache_bytes * 3 // 4, attrgetter("descriptor.nbytes")
        )
        self._galleries = LRUCache[str, _NamedGallery](
            cache_bytes // 4, attrgetter("gallery.nbytes")
        )
        """Of small collections."""
        self._reading: dict[int, set[str]] = {}
        """By thread: the subjects who are being read, and have not changed since."""

    @classmethod
    def of(cls, matcher: Matcher, subjects: Mapping[str, Sequence[bytes]]) -> Self:
        """One collection, without a name, of templates that are in memory."""

        def read(names: list[str]) -> list[SubjectTemplates]:
            return [SubjectTemplates(name, name, None, subjects[name]) for name in names]

        index = cls(matcher, read, cache_bytes=2**32)
        keys = {name: list(map(matcher.photo_key, own)) for name, own in subjects.items()}
        index.update((), (IndexEntry("", name, own) for name, own in keys.items()))
        return index

    def update(self, removed: Iterable[str], added: Iterable[IndexEntry]) -> None:
        """In one step. A subject who changed is both removed and added."""
        with self._lock:
            gone = set(removed)
            for subject_id in gone:
                self._members.pop(subject_id, None)
            for unchanged in self._reading.values():
                unchanged -= gone
            for name, keys in self._collections.items():
                for subject_id in keys.among(gone):
                    self._galleries.pop(name, None)
                    keys.remove(subject_id)
            for entry in added:
                self._galleries.pop(entry.collection, None)
                key = self._matcher.subject_key(entry.photo_keys)
                self._collections[entry.collection].add(entry.subject_id, key)

    def search(self, template: bytes, search: Search) -> list[RankedSubject]:
        """The best subjects first; at least two, if there are two."""
        with self._lock:
            keys = self._collections.get(search.collection) or KeyTable()
            population, edition = len(keys), keys.edition
            whole = self._galleries.get(search.collection)
            if population > WHOLE:
                view, vector, wanted = self._matcher.key_query(template)
                ids = keys.nearest(view, vector, max(wanted, search.top))
            else:
                ids = [] if whole else keys.everybody()
        gallery = whole or self._gallery(ids, population)
        if gallery and not whole and population <= WHOLE:
            with self._lock:
                if keys.edition == edition and gallery.gallery.nbytes <= self._galleries.maxsize:
                    self._galleries[search.collection] = gallery
        return gallery.rank(template, search) if gallery else []

    def _gallery(self, ids: list[str], population: int) -> _NamedGallery | None:
        with self._lock:
            found = {each: self._members.get(each) for each in ids}
            missing = [each for each, member in found.items() if member is None]
            self._reading[threading.get_ident()] = unchanged = set(missing)
        for record in self._read(missing) if missing else ():
            naming = record.subject_id, record.name, record.label
            # Sorted, so that the order of enrolment leaves no mark.
            descriptor = self._matcher.subject(sorted(record.templates))
            found[record.subject_id] = _Member(naming, descriptor)
        with self._lock:
            for subject_id in unchanged:
                if (member := found[subject_id]) and (
                    member.descriptor.nbytes <= self._members.maxsize
                ):
                    self._members[subject_id] = member
        if not (members := [member for member in found.values() if member]):
            return None
        descriptors = [member.descriptor for member in members]
        return _NamedGallery(members, self._matcher.gallery(descriptors, population))

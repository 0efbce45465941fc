"""Finding the photos that a spreadsheet's row means."""

import os
import unicodedata
from collections import defaultdict
from collections.abc import Iterable
from functools import cached_property
from pathlib import Path, PurePosixPath, PureWindowsPath
from typing import Protocol

from mien_service.domain.spelling import loose
from mien_service.importing.files import DiskFile, File
from mien_service.importing.naming import holds_photos, owner_of

MAX_DEPTH = 8
"""Of the end of a path that is compared."""


class Photos(Protocol):
    def at(self, path: str) -> list[File]:
        """The files that a cell may mean, whatever its case, and with or without its extension."""

    def of(self, name: str) -> list[File]:
        """The files that are named after a person, or are in their folder."""


class PhotoIndex:
    """Paths start in the folder `beside`, or end anywhere."""

    def __init__(self, photos: Iterable[File], beside: str = "") -> None:
        self._beside = PurePosixPath(beside)
        self._by_ending: dict[tuple[str, ...], list[File]] = defaultdict(list)
        self._by_path: dict[tuple[str, ...], list[File]] = defaultdict(list)
        self._exact = {photo.path: photo for photo in photos}
        for photo in self._exact.values():
            *folders, name = _folded(str(photo.path))
            for last in {name, PurePosixPath(name).stem}:
                self._by_path[*folders, last].append(photo)
                for start in range(len(folders) + 1)[-MAX_DEPTH:]:
                    self._by_ending[*folders[start:], last].append(photo)

    def at(self, path: str) -> list[File]:
        if exact := self._exact.get(self._beside / path):
            return [exact]
        parts = _folded(path)
        if found := self._by_path.get((*_folded(str(self._beside)), *parts)):
            return found
        if not PureWindowsPath(path).anchor:
            return self._by_ending.get(parts, [])
        # A path on the computer that made the spreadsheet ends with the path here.
        endings = (self._by_path.get(parts[start:]) for start in range(-MAX_DEPTH, 0))
        return next(filter(None, endings), [])

    def of(self, name: str) -> list[File]:
        spellings = self._by_owner.get(loose(name), {})
        return spellings.get(name, next(iter(spellings.values())) if len(spellings) == 1 else [])

    @cached_property
    def _by_owner(self) -> dict[str, dict[str, list[File]]]:
        """By the loose form of each name, and then by the name."""
        found: dict[str, dict[str, list[File]]] = defaultdict(dict)
        for photo in self._exact.values():
            if owner := owner_of(photo.path):
                found[loose(owner)].setdefault(owner, []).append(photo)
        return found


class PhotosOnDisk:
    """Paths start in `folder`. With no `index`, only the folders that they name are listed."""

    def __init__(self, folder: Path, index: PhotoIndex | None) -> None:
        self._folder, self._index = folder, index
        self._listed: dict[Path, PhotoIndex] = {}

    def at(self, path: str) -> list[File]:
        try:
            if (exact := self._folder / os.fsdecode(path.encode())).is_file():
                return [DiskFile.at(exact)]
            return (
                self._index.at(path) if self._index else self._in(exact.parent).at(Path(path).name)
            )
        except (OSError, ValueError):
            return []

    def of(self, name: str) -> list[File]:
        return [photo for index in self._nearby for photo in index.of(name)]

    @cached_property
    def _nearby(self) -> list[PhotoIndex]:
        if self._index:
            return [self._index]
        below = (each for each in sorted(self._folder.iterdir()) if holds_photos(each.name))
        return [self._in(folder) for folder in (self._folder, *below)]

    def _in(self, folder: Path) -> PhotoIndex:
        if folder not in self._listed:
            files = filter(Path.is_file, sorted(folder.iterdir()) if folder.is_dir() else [])
            self._listed[folder] = PhotoIndex(filter(File.is_photo, map(DiskFile.at, files)))
        return self._listed[folder]


def _folded(path: str) -> tuple[str, ...]:
    return PurePosixPath(unicodedata.normalize("NFC", path[:1000]).casefold()).parts

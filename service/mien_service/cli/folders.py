"""Finding photos among the stray files of real folders."""

from collections.abc import Iterable
from pathlib import Path

from mien_models.errors import DataError
from mien_service.importing.files import files_in


def photos_by_person(folder: Path) -> dict[str, list[Path]]:
    """The photos in each subfolder that has any, by the subfolder's name."""
    people: dict[str, list[Path]] = {}
    for photo in photos_in(folder):
        if photo.parent != folder:
            people.setdefault(photo.relative_to(folder).parts[0], []).append(photo)
    return people


def photos_in(folder: Path) -> list[Path]:
    """The photos at any depth."""
    return [Path(file.name) for file in files_in(folder) if not file.is_hidden and file.is_photo()]


def photos_at(paths: Iterable[Path]) -> list[Path]:
    """The files that are named, and the photos in the folders that are."""
    photos = [file for path in paths for file in (photos_in(path) if path.is_dir() else [path])]
    if not photos:
        raise DataError("There are no photos in that folder.")
    return photos

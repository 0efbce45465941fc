"""Finding photos among the stray files of real folders."""

import os
import re
from collections.abc import Iterable, Iterator
from pathlib import Path

from mien_models.errors import DataError

PHOTO_SUFFIX = re.compile(r"\.(jpe?g|jfif|mpo|png|webp|avif|hei[cf]|tiff?|bmp|gif|p[gp]m)", re.I)
UNSUPPORTED_SUFFIX = re.compile(
    r"\.(dng|raw|cr[23w]|nef|nrw|arw|sr[2fw]|raf|orf|rw2|pef|x3f|3fr|iiq"
    r"|jxl|jxr|jp2|j2[ck]|jpx|psd|xcf|tga|pcx|exr|hdr|wsq)",
    re.I,
)
SYSTEM_PREFIXES = ("._", "__MACOSX", "@eaDir", "$RECYCLE")


def photos_by_person(folder: Path) -> dict[str, list[Path]]:
    """The photos in each subfolder that has any, by the subfolder's name."""
    people = {entry.name: photos_in(entry) for entry in _entries(folder) if entry.is_dir()}
    return {person: photos for person, photos in people.items() if photos}


def photos_in(folder: Path) -> list[Path]:
    """The photos at any depth."""
    photos = []
    for entry in _entries(folder):
        if entry.is_dir():
            photos += photos_in(entry)
        elif is_photo(entry):
            photos.append(entry)
    return photos


def loose_photos(folder: Path) -> list[Path]:
    """The photos that are in no subfolder."""
    return [entry for entry in _entries(folder) if not entry.is_dir() and is_photo(entry)]


def photos_among(paths: Iterable[Path]) -> list[Path]:
    """The files that are named, and the photos in the folders that are."""
    photos = [file for path in paths for file in (photos_in(path) if path.is_dir() else [path])]
    if not photos:
        raise DataError("There are no photos in that folder.")
    return photos


def skipped_photos(folder: Path, hidden: bool = False) -> Iterator[tuple[Path, str]]:
    """The files that look like photos and that `photos_in` leaves out, each with the reason."""
    for entry in sorted(folder.iterdir()):
        if entry.name.startswith(SYSTEM_PREFIXES):
            continue
        is_hidden = hidden or entry.name.startswith(".")
        if entry.is_dir():
            if os.access(entry, os.R_OK | os.X_OK):
                yield from skipped_photos(entry, is_hidden)
        elif is_hidden and PHOTO_SUFFIX.fullmatch(entry.suffix):
            yield entry, "it is hidden, or in a hidden folder"
        elif UNSUPPORTED_SUFFIX.fullmatch(entry.suffix) and (is_hidden or not is_photo(entry)):
            yield entry, "Mien does not read this format, so save it as JPEG"


def is_photo(file: Path) -> bool:
    """By its extension, so that a damaged photo is reported, or else by its first bytes."""
    if PHOTO_SUFFIX.fullmatch(file.suffix):
        return True
    if not file.is_file():
        return False
    from mien_service.images import formats_of

    with file.open("rb") as stream:
        return bool(formats_of(stream.read(16)))


def _entries(folder: Path) -> list[Path]:
    unwanted = (".", *SYSTEM_PREFIXES)
    return sorted(entry for entry in folder.iterdir() if not entry.name.startswith(unwanted))

"""Whose photo a file is, by its folder or by its own name."""

import re
import unicodedata
from collections.abc import Iterable
from dataclasses import replace
from itertools import dropwhile
from pathlib import PurePosixPath

from mien_service.errors import Invalid
from mien_service.importing.files import PHOTO_SUFFIX, UNSUPPORTED_SUFFIX, File
from mien_service.importing.roster import Roster

# A longer number in brackets may be a staff number, which tells two people apart.
_COPY = r" ?\(\d\d?\)|(?: -)? copy(?: \d\d?)?"
# Windows hides a file's extension, so people type a second one.
_ENDING = re.compile(rf"(?:{_COPY}|{PHOTO_SUFFIX.pattern}){{1,6}}$", re.I)
_GIVEN_BY_A_DEVICE = re.compile(
    r"_?(?:img|dsc[fn]?|pxl|mvimg|gopr|win|image|photo|picture|pic|scan|untitled)(?:[-_ ]*\d.*)?"
    r"|(?:whatsapp image|screen ?shot|photo on|signal-)[-_ ]*\d.*|\d{8}[-_]\d{6}.*",
    re.I,
)
_COUNTER = re.compile(r"0?\d|10")


def without_top_folder(files: list[File]) -> list[File]:
    """A zipped or dropped folder has its own name in front of every path."""
    files = [file for file in files if not file.is_system and file.path.parts]
    tops = {file.path.parts[:-1][:1] for file in files if not file.is_hidden}
    if len(tops) != 1 or tops == {()}:
        return files
    (top,) = tops
    return [
        replace(file, path=file.path.relative_to(*top)) if file.path.parts[:-1][:1] == top else file
        for file in files
    ]


def photos_among(files: Iterable[File], roster: Roster) -> list[File]:
    """The rest are left out, with a note in the roster for each that looks like a photo."""
    photos = []
    for file in files:
        if not file.is_hidden and file.is_photo():
            photos.append(file)
        elif PHOTO_SUFFIX.fullmatch(file.path.suffix):
            roster.skip(file, "It is hidden, or in a hidden folder.")
        elif UNSUPPORTED_SUFFIX.fullmatch(file.path.suffix):
            roster.skip(file, "Mien does not read this format, so save it as JPEG.")
    return photos


def has_folder_for_a_person(files: list[File]) -> bool:
    return any(_folder_of(file.path) for file in files if not file.is_hidden and file.is_photo())


def add_by_name(photos: list[File], roster: Roster) -> None:
    numbered = all(_COUNTER.fullmatch(photo.path.stem) for photo in photos)
    if photos and numbered and not has_folder_for_a_person(photos):
        detail = f"{photos[0].name} and its neighbours are numbered, as one person's photos are."
        raise Invalid("no_subject", f"{detail} Name each after its person.")
    for photo in photos:
        if not (subject := owner_of(photo.path)):
            detail = "Its name is nobody's. Name it after its person, or put it in their folder."
            roster.reject(photo.name, None, "no_subject", detail)
        elif subject != subject.encode(errors="replace").decode():
            raise Invalid("bad_import", f"The name {subject} is not UTF-8. Rename it.")
        else:
            roster.person(subject).photos[photo] = None


def owner_of(path: PurePosixPath) -> str:
    """The subject whom a photo's folder or name gives, or "" if they give nobody."""
    return unicodedata.normalize("NFC", _folder_of(path) or _name_of(path) or "").strip()


def holds_photos(folder: str) -> bool:
    """Such a folder's name is nobody's."""
    return folder.lower() in ("photos", "pictures", "images", "pics", "headshots")


def _folder_of(path: PurePosixPath) -> str | None:
    return next(dropwhile(holds_photos, path.parts[:-1]), None)


def _name_of(path: PurePosixPath) -> str | None:
    name = _ENDING.sub("", path.name)
    return None if _GIVEN_BY_A_DEVICE.fullmatch(name) else name.strip()

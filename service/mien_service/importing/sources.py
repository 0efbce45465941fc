"""From a folder, a zip or a spreadsheet to a roster, for the command and the console alike."""

from contextlib import ExitStack
from pathlib import Path

from pydantic import ValidationError

from mien_service.errors import Invalid, cause_of
from mien_service.importing.files import DiskFile, File, files_in
from mien_service.importing.naming import (
    add_by_name,
    has_folder_for_a_person,
    photos_among,
    without_top_folder,
)
from mien_service.importing.photo_index import PhotoIndex, PhotosOnDisk
from mien_service.importing.roster import Roster
from mien_service.importing.rows import add_rows
from mien_service.importing.spreadsheets import Spreadsheet
from mien_service.importing.zips import files_in_zip
from mien_service.schemas.imports import ImportOptions
from mien_service.schemas.subjects import NewSubject

MAX_SPREADSHEETS = 10


def is_zip(name: str) -> bool:
    return name.lower().endswith(".zip")


def files_at(source: Path, zip_encoding: str | None, open_files: ExitStack) -> list[File]:
    """Those of a folder or a zip, or else the file itself."""
    if source.is_dir():
        return list(files_in(source))
    if not is_zip(source.name):
        return [DiskFile.at(source)]
    stream = open_files.enter_context(source.open("rb"))
    return without_top_folder(files_in_zip(str(source), stream, zip_encoding))


def add_files(
    files: list[File], options: ImportOptions, roster: Roster, *, folders_first: bool = False
) -> None:
    """By the spreadsheet among them that lists people. Without one, by their own names.

    With `folders_first`, people's own folders outrank a spreadsheet that names photos.
    """
    every = [file for file in files if file.is_spreadsheet and not file.is_hidden]
    lists = [Spreadsheet(file, options) for file in every[:MAX_SPREADSHEETS]]
    if (photos := photos_among(files, roster)) and not options.columns:
        naming = [one for one in lists if one.names_photos()]
        if folders_first and has_folder_for_a_person(photos):
            lists, naming = [one for one in lists if one not in naming], []
        lists = naming or [one for one in lists if one.gives_details()]
    match lists:
        case []:
            add_by_name(photos, roster)
            for file in every:
                roster.skip(file, "The photos are named by their files and folders, not by it.")
        case [spreadsheet]:
            _add_listed(spreadsheet, photos, roster)
            for file in every:
                if file is not spreadsheet.file:
                    roster.skip(file, f"The list of people is {spreadsheet.file.name}.")
        case [one, other, *_]:
            both = f"Both {one.file.name} and {other.file.name}"
            raise Invalid("bad_import", f"{both} may be the list of people. Leave one out.")


def add_listed(file: File, files: list[File], options: ImportOptions, roster: Roster) -> None:
    """By a spreadsheet that is not among the files of its photos."""
    _add_listed(Spreadsheet(file, options), photos_among(files, roster), roster)


def add_spreadsheet(
    file: Path, photos: Path | None, options: ImportOptions, roster: Roster
) -> None:
    """Its paths start beside it. Only a folder that is given as `photos` is searched in depth."""
    index = PhotoIndex(photos_among(files_in(photos), roster)) if photos else None
    spreadsheet = Spreadsheet(DiskFile.at(file), options)
    add_rows(spreadsheet, PhotosOnDisk(photos or file.parent, index), roster)


def finish(roster: Roster) -> None:
    """Reject the names and photos that are already known to be unusable, and an empty roster."""
    for person in list(roster.people.values()):
        try:
            NewSubject(subject=person.subject)
        except ValidationError as error:
            for photo in roster.people.pop(person.subject).photos:
                cause = f"The name cannot be used: {cause_of(error.errors()[0])}."
                roster.reject(photo.name, person.subject, "invalid_request", cause)
            continue
        if not (person.photos or person.line):
            del roster.people[person.subject]
        for photo in list(person.photos):
            try:
                photo.check()
            except OSError as error:
                roster.reject(photo.name, person.subject, "unreadable", f"{error.strerror}.")
                del person.photos[photo]
    if not (roster.people or roster.rejected):
        raise Invalid("bad_import", "There are no photos to enrol.")


def _add_listed(spreadsheet: Spreadsheet, photos: list[File], roster: Roster) -> None:
    add_rows(spreadsheet, PhotoIndex(photos, str(spreadsheet.file.path.parent)), roster)
    used = {photo for person in roster.people.values() for photo in person.photos}
    for photo in photos:
        if photo not in used:
            roster.skip(photo, "No usable row of the spreadsheet names it.")

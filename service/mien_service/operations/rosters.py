"""Reading who is in a folder or a zip, for a caller that keeps the photos."""

import io
from pathlib import PurePosixPath

from mien_service.errors import Invalid
from mien_service.importing.files import MAX_FILES, File, UploadedFile
from mien_service.importing.naming import without_top_folder
from mien_service.importing.roster import Person, Roster
from mien_service.importing.sources import add_files, add_listed, finish, is_zip
from mien_service.importing.zips import MAX_INDEX_BYTES, MAX_PATH, ZippedFile, files_in_zip
from mien_service.schemas.imports import (
    FoundPeople,
    FoundPerson,
    FoundPhoto,
    ImportRequest,
    ZipSpan,
)


def find_people(request: ImportRequest) -> FoundPeople:
    roster, data = Roster(), request.file or b""
    files = without_top_folder(_files(request))
    if request.spreadsheet is None:
        add_files(files, request, roster)
    else:
        name = request.spreadsheet_name
        add_listed(
            UploadedFile(name, PurePosixPath(name), request.spreadsheet), files, request, roster
        )
    finish(roster)
    people = [_found(person, data) for person in roster.people.values()]
    return FoundPeople(
        people=[person for person in people if person.photos],
        without_photos=[person for person in people if not person.photos],
        rejected=roster.rejected,
        skipped=roster.skipped,
        columns=roster.columns,
        ignored_columns=roster.ignored_columns,
    )


def _files(request: ImportRequest) -> list[File]:
    name, data = request.name or "", request.file or b""
    if is_zip(name):
        return files_in_zip(name, io.BytesIO(data), request.zip_encoding)
    listed = (File(path, PurePosixPath(path)) for path in _paths(request.paths))
    files = [file for file in listed if not file.is_spreadsheet]
    if name:
        files.append(UploadedFile(name, PurePosixPath(name), data))
        if not files[-1].is_spreadsheet:
            raise Invalid("bad_import", f"{name} is not a zip, a CSV file or a workbook.")
    return files


def _paths(listing: bytes) -> list[str]:
    if len(listing) > MAX_INDEX_BYTES or listing.strip().count(b"\n") >= MAX_FILES:
        raise Invalid("too_large", f"The folder is over the limit of {MAX_FILES:,} files.")
    paths = {line.decode(errors="replace") for line in listing.splitlines()}
    if any(len(path) > MAX_PATH or path.startswith("/") for path in paths):
        raise Invalid("bad_import", f"Each path must be relative, within {MAX_PATH:,} characters.")
    return sorted(paths)


def _found(person: Person, whole_zip: bytes) -> FoundPerson:
    photos = [
        FoundPhoto(path=photo.name, nose=nose, zipped=_span(photo, whole_zip))
        for photo, nose in person.photos.items()
    ]
    return FoundPerson(
        subject=person.subject, line=person.line, details=person.details, photos=photos
    )


def _span(photo: File, whole_zip: bytes) -> ZipSpan | None:
    if not isinstance(photo, ZippedFile):
        return None
    start, end = photo.span(whole_zip)
    return ZipSpan(start=start, end=end, deflated=photo.is_deflated)

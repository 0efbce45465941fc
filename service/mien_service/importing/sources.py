"""From a folder, a zip or a spreadsheet to a plan. The command and the console both come here."""

from contextlib import ExitStack
from functools import cache, partial
from pathlib import Path, PurePosixPath

from mien_service.errors import Invalid
from mien_service.importing.files import DiskFile, File, files_in
from mien_service.importing.naming import add_by_name, photos_among, without_top_folder
from mien_service.importing.plan import Plan
from mien_service.importing.spreadsheets import PhotoIndex, add_rows, names_photos
from mien_service.importing.zips import files_in_zip
from mien_service.schemas.imports import ImportOptions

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


def add_files(files: list[File], options: ImportOptions, plan: Plan) -> None:
    """By the spreadsheet among them that names photos. Without one, by their own names."""
    spreadsheets = _spreadsheets(files)[:MAX_SPREADSHEETS]
    if not options.columns and any(file.is_photo() for file in files):
        spreadsheets = list(filter(names_photos, spreadsheets))
    match spreadsheets:
        case []:
            add_photos(files, plan)
        case [spreadsheet]:
            _add_listed(spreadsheet, photos_among(files, plan), options, plan)
        case [one, other, *_]:
            detail = f"Both {one.name} and {other.name} may be the list of people. Leave one out."
            raise Invalid("bad_import", detail)


def add_photos(files: list[File], plan: Plan) -> None:
    """By their own names, whatever a spreadsheet among them says."""
    add_by_name(photos_among(files, plan), plan)
    for file in _spreadsheets(files):
        plan.skip(file, "The photos are named by their files and folders, not by it.")


def add_spreadsheet(file: Path, photos: Path | None, options: ImportOptions, plan: Plan) -> None:
    """Its paths start beside it. Only a folder that is given as `photos` is searched in depth."""
    folder = photos or file.parent

    @cache
    def index(of: Path) -> PhotoIndex:
        if photos:
            return PhotoIndex(photos_among(files_in(photos), plan))
        entries = map(DiskFile.at, filter(Path.is_file, of.iterdir() if of.is_dir() else []))
        return PhotoIndex(entry for entry in entries if File.is_photo(entry))

    def find(cell: str) -> list[File]:
        try:
            if (exact := folder / cell).is_file():
                return [DiskFile.at(exact)]
            if photos:
                return index(photos).find(cell, PurePosixPath())
            return index(exact.parent).find(exact.name, PurePosixPath())
        except (OSError, ValueError):
            return []

    add_rows(DiskFile.at(file), find, options, plan)


def finish(plan: Plan) -> None:
    """Reject the photos that are already known to be unreadable, and refuse an empty plan."""
    for person in list(plan.people.values()):
        for photo in list(person.photos):
            try:
                photo.check()
            except OSError as error:
                plan.reject(photo.name, person.subject, "unreadable", f"{error.strerror}.")
                del person.photos[photo]
        if not person.photos:
            del plan.people[person.subject]
    if not (plan.people or plan.rejected):
        raise Invalid("bad_import", "There are no photos to enrol.")


def _spreadsheets(files: list[File]) -> list[File]:
    return [file for file in files if file.is_spreadsheet and not file.is_hidden]


def _add_listed(spreadsheet: File, photos: list[File], options: ImportOptions, plan: Plan) -> None:
    add_rows(
        spreadsheet, partial(PhotoIndex(photos).find, beside=spreadsheet.path.parent), options, plan
    )
    used = {photo for person in plan.people.values() for photo in person.photos}
    for photo in photos:
        if photo not in used:
            plan.skip(photo, "No usable row of the spreadsheet names it.")

"""The files of an import, wherever they are, and which of them are photos."""

import hashlib
import os
import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path, PurePosixPath

MAX_FILES = 100_000
"""In a zip, or in a list of paths."""
MAX_FILE_BYTES = 64_000_000
"""The service's limit for a photo. `images` states it too, but takes long to import."""

PHOTO_SUFFIX = re.compile(r"\.(jpe?g|jfif|mpo|png|webp|avif|hei[cf]|tiff?|bmp|gif|p[gp]m)", re.I)
UNSUPPORTED_SUFFIX = re.compile(
    r"\.(dng|raw|cr[23w]|nef|nrw|arw|sr[2fw]|raf|orf|rw2|pef|x3f|3fr|iiq"
    r"|jxl|jxr|jp2|j2[ck]|jpx|psd|xcf|tga|pcx|exr|hdr|wsq)",
    re.I,
)
WORKBOOK_SUFFIX = re.compile(r"\.(xls[xmb]?|ods)", re.I)
CSV_SUFFIX = re.compile(r"\.[ct]sv", re.I)
SYSTEM_PREFIXES = (
    *("._", "__MACOSX", ".DS_Store", "Network Trash Folder", "Temporary Items"),
    *("~$", "Thumbs.db", "$RECYCLE", "$Recycle", "RECYCLER", "System Volume Information"),
    *("@eaDir", "#recycle", "#snapshot", "@Recycle", "@Recently-Snapshot", "@__thumb"),
    *("~snapshot", "lost+found"),
)
"""The bins, snapshots and thumbnails of macOS, Windows and network drives."""


@dataclass(frozen=True)
class File:
    """Known only by its name, as when a browser keeps the bytes."""

    name: str
    """As reports show it."""
    path: PurePosixPath
    """Below the top of the import."""

    @property
    def is_system(self) -> bool:
        return any(part.startswith(SYSTEM_PREFIXES) for part in self.path.parts)

    @property
    def is_hidden(self) -> bool:
        return any(part.startswith(".") for part in self.path.parts)

    @property
    def is_spreadsheet(self) -> bool:
        return any(kind.fullmatch(self.path.suffix) for kind in (CSV_SUFFIX, WORKBOOK_SUFFIX))

    def is_photo(self) -> bool:
        return bool(PHOTO_SUFFIX.fullmatch(self.path.suffix))

    def check(self) -> None:
        """Raise the `OSError` that `read` would, if that is quick to tell."""

    def read(self) -> bytes:
        raise OSError(0, "The file was listed but not sent")

    def sha256(self) -> str:
        return hashlib.sha256(self.read()).hexdigest()


@dataclass(frozen=True)
class UploadedFile(File):
    data: bytes

    def read(self) -> bytes:
        return self.data


@dataclass(frozen=True)
class DiskFile(File):
    @classmethod
    def at(cls, file: Path) -> "DiskFile":
        return cls(str(file), PurePosixPath(as_utf8(file.name)))

    def is_photo(self) -> bool:
        """By its extension, so that a damaged photo is reported, or else by its first bytes."""
        if super().is_photo():
            return True
        if self.is_spreadsheet or not Path(self.name).is_file():
            return False
        from mien_service.images import formats_of

        with Path(self.name).open("rb") as stream:
            return bool(formats_of(stream.read(16)))

    def check(self) -> None:
        check_size(Path(self.name).stat().st_size)

    def read(self) -> bytes:
        self.check()
        return Path(self.name).read_bytes()


def as_utf8(name: str) -> str:
    """A name from the system, with the bytes that an ASCII locale could not decode read too."""
    return name.encode(errors="surrogateescape").decode(errors="surrogateescape")


def check_size(size: int) -> None:
    if size > MAX_FILE_BYTES:
        raise OSError(0, f"The file is over the limit of {MAX_FILE_BYTES // 10**6} MB")


def files_in(folder: Path, below: PurePosixPath | None = None) -> Iterator[DiskFile]:
    """At any depth, in the order of their names. An unreadable hidden folder is passed over."""
    for entry in sorted(folder.iterdir()):
        file = DiskFile(str(entry), PurePosixPath(below or "", as_utf8(entry.name)))
        if file.is_system:
            continue
        if not entry.is_dir():
            yield file
        elif not file.is_hidden or os.access(entry, os.R_OK | os.X_OK):
            yield from files_in(entry, file.path)

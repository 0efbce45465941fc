"""The files of a zip, read in place: nothing is unpacked onto a disk."""

import struct
import zlib
from contextlib import suppress
from dataclasses import dataclass
from io import BufferedIOBase
from pathlib import PurePosixPath
from zipfile import ZIP_DEFLATED, ZIP_STORED, BadZipFile, ZipFile, ZipInfo

from mien_service.errors import Invalid
from mien_service.importing.files import MAX_FILES, File, check_size

MAX_INDEX_BYTES = 2**24
MAX_RATIO = 100
"""Of the unpacked size to the zip's own."""
MAX_PATH = 1000
_ANY_ZIP_BYTES = 10**8
"""So much may be unpacked whatever the ratio."""

_ENCRYPTED, _UTF8 = 0x1, 0x800
_LATIN_CODE_PAGES = ("cp437", "cp850", "cp852")
_CODE_PAGES = ("cp850", "cp852", "cp857", "cp866", "cp737", "cp932", "gbk", "cp949")
_LOCAL_HEADER = struct.Struct("<26xHH")
_DAMAGE = (BadZipFile, zlib.error, EOFError, ValueError, NotImplementedError, struct.error)


@dataclass(frozen=True)
class ZippedFile(File):
    archive: ZipFile
    entry: ZipInfo

    @property
    def is_deflated(self) -> bool:
        return self.entry.compress_type == ZIP_DEFLATED

    def check(self) -> None:
        check_size(max(self.entry.file_size, self.entry.compress_size))

    def read(self) -> bytes:
        self.check()
        try:
            with self.archive.open(self.entry) as stream:
                return stream.read(self.entry.file_size)  # Without a size, it unpacks up to 2 GB.
        except _DAMAGE as error:
            raise OSError(0, "The zip is damaged at this file") from error

    def span(self, whole_zip: bytes) -> tuple[int, int]:
        """Where its packed bytes start and end."""
        header = self.entry.header_offset
        lengths = _LOCAL_HEADER.unpack_from(whole_zip, header)
        start = header + _LOCAL_HEADER.size + sum(lengths)
        return start, start + self.entry.compress_size


class _IndexLimit:
    """`ZipFile` reads a whole index at once, and then takes ten times its size in memory."""

    def __init__(self, stream: BufferedIOBase, name: str) -> None:
        self.seek, self.tell, self.seekable = stream.seek, stream.tell, stream.seekable
        self._stream, self._name = stream, name
        self.applies = True

    def read(self, size: int = -1) -> bytes:
        if self.applies and size > MAX_INDEX_BYTES:
            raise _too_many(self._name)
        return self._stream.read(size)


def files_in_zip(name: str, stream: BufferedIOBase, encoding: str | None = None) -> list[File]:
    """They can be read for as long as `stream` is open. `encoding` is that of their names."""
    size, limited = stream.seek(0, 2), _IndexLimit(stream, name)
    try:
        archive = ZipFile(limited)
    except (*_DAMAGE, OSError) as error:
        raise Invalid("bad_import", f"{name} is not a zip, or it is damaged.") from error
    limited.applies = False
    entries = [entry for entry in archive.infolist() if not entry.filename.endswith(("/", "\\"))]
    _check(name, entries, size)
    paths = [_path(name, entry, encoding) for entry in entries]
    return [
        ZippedFile(f"{name}/{path}", path, archive, entry)
        for path, entry in sorted(zip(paths, entries, strict=True), key=lambda pair: pair[0].parts)
    ]


def _check(name: str, entries: list[ZipInfo], size: int) -> None:
    if len(entries) > MAX_FILES:
        raise _too_many(name)
    if sum(entry.file_size for entry in entries) > max(MAX_RATIO * size, _ANY_ZIP_BYTES):
        detail = f"{name} would unpack to over {MAX_RATIO} times its size, which photos never do."
        raise Invalid("too_large", detail)
    for entry in entries:
        if entry.flag_bits & _ENCRYPTED:
            cause = "has a password"
        elif entry.compress_type not in (ZIP_STORED, ZIP_DEFLATED):
            cause = "is packed by another method than Deflate"
        elif len(entry.filename) > MAX_PATH:
            cause = f"holds a path of over {MAX_PATH:,} characters"
        elif not 0 <= entry.header_offset <= size - _LOCAL_HEADER.size:
            cause = "is damaged"
        else:
            continue
        raise Invalid("bad_import", f"{name} {cause}. Unzip it, and import the folder.")


def _too_many(name: str) -> Invalid:
    detail = (
        f"{name} is over the limit of {MAX_FILES:,} files, or {MAX_INDEX_BYTES >> 20} MiB of names."
    )
    return Invalid("too_large", detail)


def _path(name: str, entry: ZipInfo, encoding: str | None) -> PurePosixPath:
    text = entry.filename
    if not entry.flag_bits & _UTF8 and text == entry.orig_filename:
        text = _decoded(name, text.encode("cp437"), encoding)
    return PurePosixPath(text.replace("\\", "/").lstrip("/"))


def _decoded(name: str, raw: bytes, encoding: str | None) -> str:
    """Neither says so, but macOS writes names in UTF-8 and Windows in its region's code page."""
    try:
        with suppress(UnicodeError):
            return raw.decode(encoding or "utf-8")
    except LookupError:
        raise Invalid("bad_import", f"There is no text encoding called {encoding!r}.") from None
    if not encoding and len(latin := {raw.decode(page) for page in _LATIN_CODE_PAGES}) == 1:
        return latin.pop()
    readings = {page: raw.decode(page, "replace") for page in _CODE_PAGES}
    choices = "; ".join(f"{text} ({page})" for page, text in readings.items())
    detail = f"{name} does not say how its names are spelt. One of them may be: {choices}."
    raise Invalid("bad_zip_encoding", detail, readings=readings)

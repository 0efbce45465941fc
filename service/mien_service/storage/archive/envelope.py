"""An encrypted backup: a line that names its key's fingerprint, and then the zip in Cobblestone."""

import io
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any

from cryptography.exceptions import InvalidTag

from mien_service.errors import Invalid
from mien_service.storage.cipher import Cipher

_MARK = b"Mien encrypted backup 1 "
_PIECE_BYTES = 2**20


def cipher_for(file: Path, ciphers: Iterable[Cipher]) -> Cipher | None:
    """The one of these that the backup was made with. None if it is not encrypted."""
    with file.open("rb") as stream:
        header = stream.readline(100)
    if not header.startswith(_MARK):
        return None
    for cipher in ciphers:
        if header == _header(cipher):
            return cipher
    raise Invalid(
        "wrong_encryption_key",
        f"{file} is encrypted, and its key was not given. Set MIEN_ENCRYPTION_KEY_FILE, and add "
        "--old-key-file if the backup was made with an earlier key. Nothing was changed.",
    )


@contextmanager
def encrypting(stream: IO[bytes], cipher: Cipher | None) -> Iterator[IO[bytes]]:
    if cipher is None:
        yield stream
        return
    encryptor = cipher.file_encryptor(_header(cipher))

    class Encrypting(io.RawIOBase):
        def writable(self) -> bool:
            return True

        def write(self, data: Any) -> int:
            stream.write(encryptor.update(data))
            return len(data)

    stream.write(_header(cipher))
    with io.BufferedWriter(Encrypting()) as plain:
        yield plain
    stream.write(encryptor.finalize())


@contextmanager
def decrypted(file: Path, cipher: Cipher | None) -> Iterator[IO[bytes]]:
    """The zip, once all of it is verified. The personal values in it are still encrypted."""
    with file.open("rb") as stream:
        if cipher is None:
            yield stream
            return
        decryptor = cipher.file_decryptor(stream.readline())
        with tempfile.TemporaryFile() as archive:
            try:
                while piece := stream.read(_PIECE_BYTES):
                    archive.write(decryptor.update(piece))
                archive.write(decryptor.finalize())
            except InvalidTag:
                raise ValueError("it was changed or cut short") from None
            yield archive


def _header(cipher: Cipher) -> bytes:
    return _MARK + cipher.fingerprint.encode() + b"\n"

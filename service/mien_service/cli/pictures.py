"""Photo files, for the commands that run a model themselves."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from mien_models.arrays import Pixels
from mien_models.errors import DataError
from mien_models.imaging.picture import Picture
from mien_service.images import ImageError, Photo


class PhotoFile(Photo):
    """A photo whose errors name its file."""

    def __init__(self, file: Path) -> None:
        self._file = file
        with self._named():
            super().__init__(file.read_bytes())

    def decode(self, reduce: int = 1, colour: bool = True) -> Pixels:
        with self._named():
            return super().decode(reduce, colour)

    @contextmanager
    def _named(self) -> Iterator[None]:
        try:
            yield
        except ImageError as error:
            raise DataError(f"{self._file}: {error.detail}") from error


def load_picture(file: Path, colour: bool = False) -> Picture:
    return Picture(PhotoFile(file).decode(colour=colour))

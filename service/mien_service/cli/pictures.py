"""Photo files as pictures, for the commands that run a model themselves."""

from pathlib import Path

from mien_models.errors import DataError
from mien_models.imaging.picture import Picture
from mien_service.images import ImageError, Photo


def load_picture(file: Path, colour: bool = False) -> Picture:
    try:
        return Picture(Photo(file.read_bytes()).decode(colour=colour)[0])
    except ImageError as error:
        raise DataError(f"{file}: {error.detail}") from error

"""The kinds of path that commands take."""

from pathlib import Path
from typing import Any

import click


class _NewFile(click.Path):
    """A missing folder is refused at once, not after the work is done."""

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Any:
        if not (folder := Path(value).parent).is_dir():
            self.fail(f"There is no folder {click.format_filename(folder)}.", param, ctx)
        return super().convert(value, param, ctx)


FILE = click.Path(exists=True, dir_okay=False, path_type=Path)
FOLDER = click.Path(exists=True, file_okay=False, path_type=Path)
FILE_OR_FOLDER = click.Path(exists=True, path_type=Path)
NEW_FILE = _NewFile(dir_okay=False, writable=True, path_type=Path)

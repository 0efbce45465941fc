"""What SQLite and Postgres each need for durable writes, one at a time, and stable reads."""

from pathlib import Path

import sqlalchemy as sa

from mien_service.errors import Invalid
from mien_service.storage.engines.backend import Backend
from mien_service.storage.engines.sqlite import Sqlite


def open_backend(address: str) -> Backend:
    scheme = address.partition("://")[0].partition("+")[0]
    try:
        if scheme == "sqlite":  # A path may hold anything, so it is not parsed as a URL.
            return Sqlite(Path(address.split(":///", 1)[1]))
        if scheme in ("postgres", "postgresql"):
            from mien_service.storage.engines.postgres import Postgres

            return Postgres(sa.make_url(address))
    except ModuleNotFoundError as error:
        raise Invalid("bad_setting", "Postgres needs Mien's `postgres` extra.") from error
    except OSError as error:
        raise Invalid("bad_setting", f"The database file cannot be made: {error}") from error
    except (IndexError, ValueError, sa.exc.ArgumentError):
        pass
    detail = "The database URL must look like sqlite:///PATH or postgresql://USER@HOST/NAME."
    raise Invalid("bad_setting", detail)

"""A version's arrays: each in NumPy's own format, with a checksum, never pickled."""

import hashlib
import io
import json
from collections.abc import Mapping

import numpy as np
import sqlalchemy as sa

from mien_models.arrays import Array, Arrays
from mien_service.errors import Unavailable
from mien_service.storage.tables import matrices
from mien_service.storage.versions import StoredVersion


class Matrices:
    """Arrays made ready for the database, so that its lock is not held meanwhile."""

    def __init__(self, arrays: Mapping[str, Array]) -> None:
        self._files = {name: _to_bytes(array) for name, array in arrays.items()}
        self._digests = {name: _digest(data) for name, data in self._files.items()}
        self.sha256 = _overall(self._digests)

    def store(self, connection: sa.Connection, version: str) -> None:
        remove(connection, version)
        rows = [
            {"version": version, "name": name, "sha256": self._digests[name], "data": data}
            for name, data in self._files.items()
        ]
        connection.execute(matrices.insert(), rows)


def load(connection: sa.Connection, version: StoredVersion) -> Arrays:
    arrays, found = {}, {}
    for row in connection.execute(matrices.select().where(matrices.c.version == version.name)):
        found[row.name] = _digest(row.data)
        if found[row.name] != row.sha256:
            raise _corrupt(version, f"its matrix {row.name} fails its checksum")
        arrays[row.name] = np.lib.format.read_array(io.BytesIO(row.data))
    if _overall(found) != version.sha256:
        raise _corrupt(version, "its matrices are not those that were registered")
    return arrays


def digests(connection: sa.Connection, version: str) -> dict[str, str]:
    own = sa.select(*matrices.c["name", "sha256"]).where(matrices.c.version == version)
    return {row.name: row.sha256 for row in connection.execute(own.order_by("name"))}


def remove(connection: sa.Connection, version: str) -> None:
    connection.execute(matrices.delete().where(matrices.c.version == version))


def _to_bytes(array: Array) -> bytes:
    file = io.BytesIO()
    np.lib.format.write_array(file, array, allow_pickle=False)
    return file.getvalue()


def _digest(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()


def _overall(each: Mapping[str, str]) -> str:
    return _digest(json.dumps(each, sort_keys=True).encode())


def _corrupt(version: StoredVersion, cause: str) -> Unavailable:
    return Unavailable(
        "corrupt_model",
        f"The stored model {version.name} is corrupt: {cause}. Enrolments are safe. "
        "Add or import the same model again, or restore a backup.",
    )

"""Model files for the tests and benchmarks that change a server's version."""

import json

from mien_models.bundle.archive import read_arrays, write_arrays
from mien_models.bundle.components import MANIFEST, json_array


def with_card(arrays, **changes):
    manifest = json.loads(arrays[MANIFEST].tobytes())
    manifest["card"] |= changes
    return arrays | {MANIFEST: json_array(manifest)}


def write_copy(source, target):
    """The same model under another card, which makes it another version."""
    write_arrays(target, with_card(read_arrays(source), notes="Another version."))
    return target


def copy_of_active(server):
    file = server.folder / "copy.npz"
    server.run("models", "export", "active", file)
    return write_copy(file, file)

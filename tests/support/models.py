"""Model files for the tests and benchmarks that change a server's version."""

from dataclasses import replace

from mien_models.bundle.archive import read_arrays, write_arrays
from mien_models.bundle.card import Card
from mien_models.bundle.packing import pack


def write_successor(source, target):
    """The same model under another card, which makes it another version."""
    arrays = read_arrays(source)
    card = replace(Card.from_arrays(arrays), notes="Another version.")
    write_arrays(target, arrays | pack(card, "model.card"))
    return target


def successor_of(server):
    """Of its active version."""
    file = server.folder / "successor.npz"
    server.run("models", "export", "active", file)
    return write_successor(file, file)

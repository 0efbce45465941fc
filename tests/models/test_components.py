from dataclasses import dataclass

import numpy as np
import pytest

from mien_models.bundle.components import MANIFEST, component, json_array, pack, unpack
from mien_models.errors import ModelError


@component("test-leaf", "matrix file")
@dataclass(frozen=True)
class Leaf:
    matrix: np.ndarray
    file: bytes


@component("test-tree", "leaves by_name floor")
@dataclass(frozen=True)
class Tree:
    leaves: tuple[Leaf, ...]
    by_name: dict[str, Leaf]
    floor: float


LEAF = Leaf(np.eye(2), b"graph")
TREE = Tree((LEAF, Leaf(np.ones(3), b"")), {"first": LEAF}, 0.5)


def test_a_shared_component_is_stored_once_and_stays_shared():
    arrays = pack(TREE)
    tree = unpack(Tree, arrays)
    assert tree.by_name["first"] is tree.leaves[0]
    assert (tree.leaves[0].file, tree.leaves[1].matrix.tolist()) == (b"graph", [1, 1, 1])
    assert sum(name.endswith("matrix") for name in arrays) == 2


def test_a_file_opens_after_its_class_and_fields_are_renamed():
    @component("test-renamed", "floor")
    @dataclass(frozen=True)
    class Before:
        floor: float

    arrays = pack(Before(2.0))

    @component("test-renamed", "floor")
    @dataclass(frozen=True)
    class After:
        least_odds: float

    assert unpack(After, arrays) == After(2.0)


@pytest.mark.parametrize(
    ("manifest", "cause"),
    [
        ({"$type": "os.system"}, "knows no component"),
        ({"$type": "test-tree", "leaves": [], "by_name": {}}, "lacks 'floor'"),
        ({"$type": "test-tree", "leaves": [], "by_name": {}, "floor": "high"}, "damaged"),
        ({"$type": "test-tree", "leaves": [{"$same": "x"}], "by_name": {}, "floor": 1}, "lacks"),
        ([1], "no whole model"),
    ],
)
def test_a_damaged_manifest_is_refused(manifest, cause):
    with pytest.raises(ModelError, match=cause):
        unpack(Tree, {MANIFEST: json_array(manifest)})

import bz2
import hashlib
import random
from dataclasses import replace

import pytest

from mien_models.errors import ModelError
from mien_models.networks.weights import NETWORKS, WeightFile, best_network
from mien_service.errors import Unavailable
from mien_service.weights import fetch_weights, missing_from

CONTENTS = {name: random.Random(name).randbytes(250_000) for name in ("a.dat", "b.dat")}
PACKED = {name: bz2.compress(data, 1) for name, data in CONTENTS.items()}
UNPACKED = [
    WeightFile(name, len(data), hashlib.sha256(data).hexdigest(), "", "", url=f"{{}}/{name}")
    for name, data in CONTENTS.items()
]
FILES = [replace(file, url=f"{file.url}.bz2") for file in UNPACKED]
ON_THE_HUB = [replace(file, hub=("some/networks", "a" * 40)) for file in FILES]


def fetch(folder, publisher, files):
    progress = []
    files = [replace(file, url=file.url.format(publisher.url)) for file in files]
    fetch_weights(folder, files, lambda *step: progress.append(step))
    return progress


@pytest.mark.parametrize(
    ("files", "served"), [(FILES, PACKED), (UNPACKED, CONTENTS), (ON_THE_HUB, CONTENTS)], ids="abc"
)
def test_files_arrive_whole_with_rising_progress(tmp_path, publisher, files, served):
    publisher.files = served
    progress = fetch(tmp_path / "new", publisher, files)
    assert {path.name: path.read_bytes() for path in (tmp_path / "new").iterdir()} == CONTENTS
    assert progress == sorted(progress)
    assert progress[-1] == (500_000, 500_000)


def test_only_missing_and_damaged_files_are_wanted(tmp_path):
    (tmp_path / "a.dat.bz2").write_bytes(PACKED["a.dat"])
    (tmp_path / "b.dat").write_bytes(CONTENTS["b.dat"][:-1])
    assert missing_from(tmp_path, FILES) == FILES[1:]


@pytest.mark.parametrize(
    ("file", "body", "cause"),
    [
        pytest.param(FILES[1], 404, "answered 404", id="missing"),
        pytest.param(FILES[1], PACKED["a.dat"], "SHA-256", id="another file"),
        pytest.param(FILES[1], PACKED["b.dat"][:150_000], "SHA-256", id="cut short"),
        pytest.param(FILES[1], b"<html>Sign in</html>", "Invalid data", id="a portal's page"),
        pytest.param(FILES[1], bz2.compress(bytes(5_000_000)), "larger", id="too large"),
        pytest.param(UNPACKED[1], bytes(5_000_000), "larger", id="too large, unpacked"),
        pytest.param(ON_THE_HUB[1], 403, "403", id="refused by the hub"),
        pytest.param(ON_THE_HUB[1], CONTENTS["a.dat"], "SHA-256", id="another file on the hub"),
    ],
)
def test_a_bad_download_names_its_cause_and_leaves_no_trace(tmp_path, publisher, file, body, cause):
    publisher.files = {"b.dat": body}
    with pytest.raises(Unavailable, match=rf"b\.dat .*{cause}.*--weights"):
        fetch(tmp_path, publisher, [file])
    assert list(tmp_path.iterdir()) == []


@pytest.mark.parametrize(
    ("name", "data", "cause"),
    [
        pytest.param("other.dat", CONTENTS["a.dat"], "lacks a.dat", id="missing"),
        pytest.param("a.dat", CONTENTS["b.dat"], "SHA-256", id="another file"),
        pytest.param("a.dat.bz2", PACKED["a.dat"][:999], "cannot be read", id="cut short"),
        pytest.param("a.dat.bz2", CONTENTS["a.dat"], "cannot be read", id="not packed"),
    ],
)
def test_a_folder_with_a_bad_file_is_refused(tmp_path, name, data, cause):
    (tmp_path / name).write_bytes(data)
    with pytest.raises(ModelError, match=cause):
        FILES[0].read(tmp_path)


def test_a_folder_gives_the_best_set_that_it_holds_whole(tmp_path):
    for network in ("dlib", "sface", "auraface"):
        for file in NETWORKS[network]:
            (tmp_path / file.name).touch()
        assert best_network(tmp_path) == network
    with pytest.raises(ModelError, match="no whole set"):
        best_network(tmp_path / "elsewhere")

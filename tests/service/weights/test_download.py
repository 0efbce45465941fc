import bz2
import hashlib
import random
from dataclasses import replace

import pytest

from mien_models.errors import ModelError
from mien_models.networks.weights import HUB, NETWORKS, WeightFile, best_network
from mien_service import weights
from mien_service.errors import Unavailable

DATA, OTHER = (random.Random(seed).randbytes(250_000) for seed in (1, 2))
PACKED = bz2.compress(DATA, 1)
FILE = WeightFile("a.dat", len(DATA), hashlib.sha256(DATA).hexdigest(), "", "", ())


@pytest.fixture
def fetch(tmp_path, publisher, monkeypatch):
    """From the publisher, which plays the hub. It returns the progress."""
    monkeypatch.setenv("HF_ENDPOINT", publisher.url)

    def fetch(*paths, **changes):
        progress = []
        addresses = tuple(f"{HUB}/{path}" for path in paths or ["{}"])
        weights.fetch(replace(FILE, addresses=addresses, **changes), tmp_path, progress.append)
        assert [path.name for path in tmp_path.iterdir()] == ["a.dat"]
        return progress

    return fetch


@pytest.mark.parametrize(("name", "served"), [("a.dat", DATA), ("a.dat.bz2", PACKED)], ids="ab")
def test_a_cut_download_goes_on_from_where_it_was(tmp_path, publisher, fetch, name, served):
    publisher.files, publisher.cuts = {name: served}, [1, 90_000, 249_999]
    progress = fetch(name)
    assert FILE.read(tmp_path) == DATA
    assert (progress, progress[-1]) == (sorted(progress), len(DATA))
    assert publisher.sent == len(served)


def test_a_download_outlasts_the_stall_limit_while_bytes_arrive(publisher, fetch, monkeypatch):
    monkeypatch.setattr(weights, "STALL_SECONDS", 0.5)
    publisher.files, publisher.bytes_a_second = {"a.dat": DATA}, len(DATA)
    fetch()
    assert publisher.sent == len(DATA)


def test_a_server_that_cannot_resume_sends_it_again(tmp_path, publisher, fetch):
    publisher.files, publisher.cuts, publisher.resumes = {"a.dat": DATA}, [90_000], False
    fetch()
    assert FILE.read(tmp_path) == DATA


@pytest.mark.parametrize("left", [DATA[:9000], DATA, OTHER[:9000], OTHER], ids="abcd")
def test_whatever_an_earlier_process_left_the_file_comes_whole(tmp_path, publisher, fetch, left):
    (tmp_path / "a.dat.part").write_bytes(left)
    publisher.files = {"a.dat": DATA}
    fetch()
    assert FILE.read(tmp_path) == DATA


@pytest.mark.parametrize("first", [404, "stall", "page"])
def test_the_second_address_carries_on(tmp_path, publisher, fetch, monkeypatch, first):
    monkeypatch.setattr(weights, "STALL_SECONDS", 0.5)
    (tmp_path / "a.dat.part").write_bytes(DATA[:9000])
    publisher.files = {"first": first, "second": DATA}
    fetch("first", "second")
    assert publisher.sent == len(DATA) - 9000


def test_the_second_address_may_hold_the_variant(tmp_path, publisher, fetch):
    (tmp_path / "a.dat.part").write_bytes(DATA[:9000])
    publisher.files = {"second": OTHER}
    fetch("first", "second", variant=hashlib.sha256(OTHER).hexdigest())
    assert (tmp_path / "a.dat").read_bytes() == OTHER


def test_only_missing_and_damaged_files_are_wanted(tmp_path):
    (tmp_path / "a.dat.bz2").write_bytes(PACKED)
    (tmp_path / "b.dat").write_bytes(DATA[:-1])
    files = [replace(FILE, name=f"{name}.dat") for name in "abc"]
    assert weights.missing_from(tmp_path, files) == files[1:]


@pytest.mark.parametrize(
    ("name", "body", "cause"),
    [
        pytest.param("a.dat", 403, "answered 403", id="refused"),
        pytest.param("a.dat", "page", "a web page", id="a portal's page"),
        pytest.param("a.dat", OTHER, "SHA-256", id="another file"),
        pytest.param("a.dat", bytes(5_000_000), "larger", id="too large"),
        pytest.param("a.dat.bz2", PACKED[:150_000], "SHA-256", id="cut short"),
        pytest.param("a.dat.bz2", DATA, "Invalid data", id="not packed"),
        pytest.param("a.dat.bz2", bz2.compress(bytes(5_000_000)), "SHA-256", id="a bomb"),
    ],
)
def test_a_bad_download_names_its_cause_and_keeps_nothing(
    tmp_path, publisher, fetch, name, body, cause
):
    publisher.files = {name: body}
    with pytest.raises(Unavailable, match=rf"a\.dat .*{cause}.*--weights"):
        fetch(name)
    assert not any(path.read_bytes() for path in tmp_path.iterdir())


@pytest.mark.parametrize(
    ("name", "data", "cause"),
    [
        pytest.param("other.dat", DATA, "lacks a.dat", id="missing"),
        pytest.param("a.dat", OTHER, "SHA-256", id="another file"),
        pytest.param("a.dat.bz2", PACKED[:999], "cannot be read", id="cut short"),
        pytest.param("a.dat.bz2", DATA, "cannot be read", id="not packed"),
    ],
)
def test_a_folder_with_a_bad_file_is_refused(tmp_path, name, data, cause):
    (tmp_path / name).write_bytes(data)
    with pytest.raises(ModelError, match=cause):
        FILE.read(tmp_path)


def test_a_folder_gives_the_best_set_that_it_holds_whole(tmp_path):
    for network in ("dlib", "sface", "auraface"):
        for file in NETWORKS[network]:
            (tmp_path / file.name).touch()
        assert best_network(tmp_path) == network
    with pytest.raises(ModelError, match="no whole set"):
        best_network(tmp_path / "elsewhere")

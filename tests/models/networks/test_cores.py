from concurrent.futures import ThreadPoolExecutor

import numpy as np

from mien_models.networks import cores
from mien_models.networks.runtime import Network
from tests.support.networks import pooling_embedder


def test_only_a_job_that_has_been_alone_takes_a_second_core(monkeypatch):
    def another_job():
        with cores.working():
            return cores.has_idle_core()

    monkeypatch.setattr(cores, "_CORES", 2)
    monkeypatch.setattr(cores, "_last_shared", -np.inf)
    network, image = Network(pooling_embedder()), np.ones((3, 112, 112), np.float32)
    on_one = network(image)
    assert not cores.has_idle_core()
    with cores.working(), ThreadPoolExecutor(1) as pool:
        assert cores.has_idle_core()
        assert np.allclose(network(image), on_one)
        monkeypatch.setattr(cores, "QUIET", np.inf)
        assert not pool.submit(another_job).result()
        assert not cores.has_idle_core()

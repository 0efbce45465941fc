from contextlib import closing

import numpy as np

from mien_models.matching.index import WHOLE
from mien_models.versions.loading import load_shipped
from mien_service.storage.database import Database
from tests.support.api import ok
from tests.support.crowd import add_crowd
from tests.support.faces import photo
from tests.support.pictures import orl, template
from tests.support.postgres import new_database
from tests.support.server import Server


def test_a_large_collection_names_the_enrolled_and_nobody_else(tmp_path, backend):
    model = load_shipped()
    others = np.array([np.frombuffer(template(model, orl(n)), np.int8) for n in range(8, 24)])
    parents = np.random.default_rng(0).integers(len(others), size=(2 * WHOLE, 3))
    crowd = np.rint(others[parents].mean(axis=1)).astype(np.int8)
    with Server(tmp_path, database_url=new_database(backend)) as server:
        api = server.api()
        ada = ok(api.enrol("Ada", *(photo(0, n) for n in range(4))))
        with closing(Database(server.database)) as database:
            add_crowd(database, "flexible-1", model.matcher, crowd)
        ok(api.enrol("Grace", *(photo(4, n) for n in range(4))))

        answer = ok(api.identify(photo(0, 4), top=10))
        assert (answer["subject"], len(answer["matches"])) == ("Ada", 10)
        assert ok(api.identify(photo(4, 4)))["subject"] == "Grace"
        assert ok(api.identify(photo(2)))["decision"] == "unknown"

        ok(api.delete(f"/subjects/{ada['subject_id']}"))
        answer = ok(api.identify(photo(0, 4), top=10))
        assert answer["decision"] == "unknown"
        assert "Ada" not in [match["subject"] for match in answer["matches"]]

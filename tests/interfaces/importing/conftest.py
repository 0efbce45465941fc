import json

import pytest


@pytest.fixture
def planned(mien):
    """A dry run's photos by subject."""

    def plan(*arguments, exits=0):
        report = mien("enrol", *arguments, "--dry-run", "--json", exits=exits)
        people = {}
        for photo in report["photos"]:
            if photo["outcome"] == "planned":
                people.setdefault(photo["subject"], []).append(photo["file"].rpartition("/")[2])
        return people

    return plan


@pytest.fixture
def post_plan(server):
    def post(paths=(), file=None, **fields):
        files = {"paths": "\n".join(paths).encode()} | ({"file": file} if file else {})
        data = {name: json.dumps(v) if isinstance(v, dict) else v for name, v in fields.items()}
        with server.api() as api:
            return api.post("/imports/plan", files=files, data=data).json()

    return post

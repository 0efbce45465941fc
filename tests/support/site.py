"""A collection with two people, a door, and targets for its events."""

from tests.support.api import ok
from tests.support.faces import photo
from tests.support.server import eventually

PEOPLE = {"Ada": 2, "Grace": 1}
STRANGER = 5


class Site:
    """Every match at its doors is an arrival: there is no cooldown."""

    def __init__(self, server, collection):
        self.server, self.collection, self.targets = server, collection, []
        self.connect(server)
        self.ids = {
            name: ok(self.api.enrol(name, photo(person, 0), photo(person, 1)))["subject_id"]
            for name, person in PEOPLE.items()
        }
        ok(self.api.put(f"/collections/{collection}", json={"cooldown_seconds": 0}))
        self.key = self.add_door("Front door")

    def __enter__(self):
        return self

    def __exit__(self, *_):
        for path in self.targets:
            self.api.delete(path)

    def connect(self, server):
        self.server, self.api = server, server.api(self.collection)

    def add_door(self, name):
        fields = {"name": name, "collection": self.collection, "require_live": False}
        return ok(self.api.post("/keys", json=fields))

    def add(self, url, **fields):
        """The reply, with the target's `path`."""
        route = "/mqtt" if url.startswith("mqtt") else "/webhooks"
        target = ok(self.api.post(route, json={"url": url, **fields}))
        self.targets.append(path := f"{route}/{target['id']}")
        return target | {"path": path}

    def show(self, person, key=None):
        headers = {"X-API-Key": (key or self.key)["key"]}
        return ok(self.api.upload("/identify", headers, image=photo(person, 0)))

    def arrive(self, name="Ada", key=None):
        """Returns the arrival's id."""
        answer = self.show(PEOPLE[name], key)
        assert answer["subject_id"] == self.ids[name]
        return answer["arrival"]["id"]

    def deliveries(self, target):
        return ok(self.api.get(f"{target['path']}/deliveries"))["items"]

    def failures(self, target):
        """Waits until every delivery has had an attempt fail."""

        def failed():
            found = self.deliveries(target)
            return all(delivery["error"] for delivery in found) and found

        return eventually(failed)

    def settled(self, target):
        """Waits until no delivery is pending."""
        eventually(lambda: all(one["state"] != "pending" for one in self.deliveries(target)))
        return self.deliveries(target)

    def test(self, target):
        return ok(self.api.post(f"{target['path']}/test"))

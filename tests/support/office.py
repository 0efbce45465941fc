"""Four weeks of one office's staff lists, with what happens in the console between them."""

from datetime import datetime
from zoneinfo import ZoneInfo

from tests.support.api import ok
from tests.support.faces import photo, variant
from tests.support.files import zipped

ZONE = "America/Los_Angeles"
FACES = {"Ada": 0, "Grace": 1, "Alan": 2, "Edsger": 3, "Mary": 4, "Tim": 5, "Barbara": 6, "Ken": 7}
ADMITTED_IN_THE_END = {
    "Ada": "0101",
    "Edsger": "E. Dijkstra",
    "Mary": "Mary S",
    "Barbara": "0207",
    "Ken": "108",
}
HEADINGS = ["Staff No", "Name", "Groups", "Consent note", "Last day", "Desk"]


class Office:
    """Each week's method does what happened since the last, and returns the list as a zip."""

    def __init__(self, admin, collection):
        self.admin = admin
        ok(admin.put(f"/collections/{collection}", json={"time_zone": ZONE}))
        self.rows, self.photos = {}, {}

    def first_week(self):
        for number, name in enumerate(["Ada", "Grace", "Alan", "Edsger", "Mary", "Tim"], 101):
            self._hire(f"0{number}", name)
        self.rows["0101"]["Groups"] = "staff; Server room"
        return self._zip()

    def second_week(self):
        """HR has a joiner and a new surname, but has not heard of the rest."""
        ok(self.admin.delete(self._path("0102")))
        self._change("0103", valid_until="2020-01-31")
        self._change("0104", consent="Doors only, on paper")
        self._change("0101", groups=["staff"])
        self.rows["0103"]["Last day"] = "31/12/2090"
        self.rows["0105"]["Name"] = "Mary Smith"
        self._hire("0107", "Barbara")
        return self._zip()

    def third_week(self):
        """Tim has left the list. Edsger has a new number here, and Barbara a new one in HR."""
        del self.rows["0106"]
        self._change("0104", subject="E. Dijkstra")
        twin = ok(self.admin.enrol("Mary S", photo(FACES["Mary"], 1)))
        ok(self.admin.post(f"{self._path('0105')}/merge", json={"into": twin["subject_id"]}))
        self.rows["0207"] = self.rows.pop("0107")
        self.photos["0207.pgm"] = variant(self.photos.pop("0107.pgm"), 1)
        return self._zip()

    def fourth_week(self):
        """Excel has dropped the zeros and put semicolons. Ken joins."""
        self._hire("0108", "Ken")
        self.rows = {number.lstrip("0"): row for number, row in self.rows.items()}
        return self._zip(";")

    def people(self):
        return {one["subject"]: one for one in ok(self.admin.get("/subjects"))["items"]}

    def state(self):
        """All that an import could change."""
        return self.people(), [self._history(one) for one in self.people().values()]

    def at_the_door(self):
        """The subject that each face is named as, of those who are."""
        found = {name: ok(self.admin.identify(photo(face))) for name, face in FACES.items()}
        return {name: one["subject"] for name, one in found.items() if one["decision"] == "match"}

    def check_that_nothing_was_undone(self):
        people = self.people()
        (ada,), (alan,) = (
            [one for one in people.values() if one["label"] == name] for name in ("Ada", "Alan")
        )
        assert ada["groups"] == ["staff"]
        last_day = datetime.fromisoformat(alan["valid_until"])
        assert last_day == datetime(2020, 2, 1, tzinfo=ZoneInfo(ZONE))
        assert "Doors only, on paper" in [one["consent"] for one in people.values()]
        assert not {"Grace", "Alan"} & self.at_the_door().keys()
        assert ok(self.admin.get("/subjects/duplicates"))["items"] == []

    def _hire(self, number, name):
        self.rows[number] = {"Name": name, "Groups": "staff", "Consent note": "Contract"}
        self.photos[f"{number}.pgm"] = photo(FACES[name])

    def _zip(self, delimiter=","):
        rows = [[number, *map(row.get, HEADINGS[1:])] for number, row in self.rows.items()]
        lines = (delimiter.join(f'"{cell or ""}"' for cell in row) for row in [HEADINGS, *rows])
        return zipped({"staff.csv": "\r\n".join(lines), **self.photos})

    def _path(self, subject):
        return f"/subjects/{self.people()[subject]['subject_id']}"

    def _change(self, name, **changes):
        ok(self.admin.patch(self._path(name), json=changes))

    def _history(self, person):
        query = {"subject_id": person["subject_id"]}
        return ok(self.admin.get("/audit", params=query))["items"]

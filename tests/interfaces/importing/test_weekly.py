"""A list that is imported again and again."""

import json
from functools import partial

import pytest

from tests.support.api import ok
from tests.support.faces import photo, variant
from tests.support.files import write
from tests.support.office import ADMITTED_IN_THE_END, Office


def held(report):
    found = {one["subject"]: [hold["code"] for hold in one["held"]] for one in report["people"]}
    return {subject: codes for subject, codes in found.items() if codes}


def photo_counts(client):
    return {one.subject: one.photos for one in client.subjects()}


def test_four_weeks_of_one_office(mien, api, any_server, collection):
    office = Office(api, collection)
    enrol = partial(mien, "enrol", "week.zip", "--sync", "--json", MIEN_URL=any_server.url)

    def run(listing, *choices, exits=1):
        """The plan changes nothing and foretells the run, and a second run changes nothing."""
        write({"week.zip": listing})
        before = office.state()
        plan = enrol(*choices, "--plan", exits=exits)
        assert office.state() == before
        report = enrol(*choices, exits=exits)
        assert (plan["counts"], held(plan)) == (report["counts"], held(report))
        after = office.state()
        again = enrol(*choices, exits=exits)["counts"]
        assert (again["new"], again["changed"], again["missing"]) == (0, 0, 0)
        assert office.state() == after
        return report

    first = office.first_week()
    assert run(first, exits=0)["counts"]["new"] == 6
    assert office.people()["0101"]["groups"] == ["Server room", "staff"]

    report = run(office.second_week())
    assert held(report) == {
        "0101": ["restriction"],
        "0102": ["erased"],
        "0103": ["restriction"],
        "0104": ["consent"],
    }
    changes = {one["subject"]: one["changes"] for one in report["people"]}
    assert changes["0105"] == [{"field": "label", "before": "Mary", "after": "Mary Smith"}]
    office.check_that_nothing_was_undone()

    report = run(third := office.third_week())
    assert [held(report)[number] for number in ("0104", "0105", "0207")] == [
        ["former_name"],
        ["former_name"],
        ["known_face"],
    ]
    assert [one["subject"] for one in report["missing"]] == ["0106"]
    run(third, "--allow", "rename=0207")
    office.check_that_nothing_was_undone()

    report = run(fourth := office.fourth_week())
    assert (report["counts"]["new"], report["counts"]["held"], report["missing"]) == (1, 6, [])
    assert set(held(run(fourth, "--allow", "same"))) == {"101", "102", "103", "104"}

    write({"week.zip": first})
    assert "0106" in held(mien("enrol", "week.zip", "--json", MIEN_URL=any_server.url, exits=1))
    office.check_that_nothing_was_undone()
    assert office.at_the_door() == ADMITTED_IN_THE_END


def test_a_cut_off_list_disables_nobody_unasked(mien, client):
    names = [f"P{number}" for number in range(20)]
    write({"all.csv": "\n".join(["subject", *names]), "cut.csv": "subject,label\nP1,One"})
    mien("enrol", "all.csv", "--allow", "no-photo")
    assert "would stop and ask" in mien("enrol", "cut.csv", "--sync", "--plan")
    assert "19 of the 20" in mien("enrol", "cut.csv", "--sync", exits=2)
    with pytest.raises(Exception, match="nothing was changed"):
        client.import_people([{"subject": "P1"}], sync=True)
    assert not any(one.disabled or one.label for one in client.subjects())
    assert "Still enabled, without --sync: P0, P2" in mien("enrol", "cut.csv")
    mien("enrol", "cut.csv", "--sync", "--allow", "many-missing")
    assert [one.subject for one in client.subjects() if not one.disabled] == ["P1"]
    assert len(held(mien("enrol", "all.csv", "--json", exits=1))) == 19
    mien("enrol", "all.csv", "--allow", "lift")
    assert not any(one.disabled for one in client.subjects())


@pytest.mark.parametrize(
    ("field", "stored", "looser", "stricter"),
    [
        ("valid_until", "2090-06-01", "2090-06-02", "2020-01-01"),
        ("valid_until", "2090-06-01", "9999-12-31", "2090-05-31"),
        ("valid_from", "2090-06-01", "2090-05-31", "2090-06-02"),
        ("expires_at", "2090-06-01", "2090-06-02", "2090-05-31"),
    ],
)
def test_a_date_is_tightened_unasked_but_never_loosened(
    mien, client, field, stored, looser, stricter
):
    def after(cell, *choices, exits=0):
        write({"s.csv": f"subject,{field}\nAda,{cell}"})
        mien("enrol", "s.csv", *choices, exits=exits)
        return getattr(client.subject("Ada"), field)

    before = getattr(client.create_subject("Ada", **{field: stored}), field)
    assert after(stored) == after("") == after("NULL") == after(looser, exits=1) == before
    assert len({before, after(looser, "--allow", "lift=Ada"), after(stricter)}) == 3


def test_a_leavers_date_is_set_though_their_photo_is_gone(mien, client, staff):
    write({"s.csv": "subject,image,valid_until,expires_at\nAda,gone.jpg,2020-01-01,2020-02-01"})
    mien("enrol", "s.csv", exits=1)
    assert client.subject("Ada").suspended


def test_notes_and_groups_follow_the_list_that_gave_them(mien, client):
    def after(row, *options, exits=0):
        write({"s.csv": f"subject,image,consent,groups\nAda,a.pgm,{row}", "a.pgm": photo(0)})
        mien("enrol", "s.csv", *options, exits=exits)
        return client.subject("Ada").consent, client.subject("Ada").groups

    assert after("One,a;b") == ("One", ["a", "b"])
    assert after("Two,A", "--group", "c") == ("Two", ["A", "c"])
    assert after("Two,A;b;c", exits=1) == ("Two", ["A", "c"])
    client.change_subject(client.subject("Ada").subject_id, consent=None, groups=["a", "own"])
    assert after("Two,", exits=1) == (None, ["own"])
    assert after("Two,b", "--allow", "consent", "--allow", "lift") == ("Two", ["b"])


def test_a_list_takes_over_a_note_that_agrees_with_it(mien, client):
    client.create_subject("Ada", consent="One")
    for note in ("One", "Two"):
        write({"s.csv": f"subject,consent\nAda,{note}"})
        mien("enrol", "s.csv", "--sync")
    assert client.subject("Ada").consent == "Two"


def test_an_erased_person_or_photo_comes_back_only_on_purpose(mien, client):
    write({"p/Ada.pgm": photo(0), "p/Bo/1.pgm": photo(1), "p/Bo/2.pgm": photo(1, 1)})
    write({"renamed/Augusta.pgm": photo(0), "retaken/ADA.pgm": photo(0, 1)})
    mien("enrol", "p")
    client.erase_subject(client.subject("Ada").subject_id)
    client.erase_face(client.subject("Bo").faces[0].face_id)
    report = mien("enrol", "p", "renamed", "retaken", "--json", exits=1)
    assert held(report) == {"Bo": ["erased_photo"]} | {
        name: ["erased"] for name in ("Ada", "Augusta", "ADA")
    }
    assert photo_counts(client) == {"Bo": 1}
    mien("enrol", "--subject", "Ada", "p/Ada.pgm")
    mien("enrol", "p", "--allow", "erased=Bo")
    assert photo_counts(client) == {"Ada": 1, "Bo": 2}


def test_a_disabled_face_does_not_come_back_under_a_new_name(mien, client, staff):
    client.change_subject(client.subject("Ada").subject_id, disabled=True)
    write({"p/Augusta.jpg": variant(photo(0), 1)})
    assert held(mien("enrol", "p", "--json", exits=1)) == {"Augusta": ["known_face"]}
    mien("enrol", "p", "--allow", "rename", exits=1)
    assert client.subject("Augusta").disabled and len(photo_counts(client)) == 3


def test_one_known_photo_holds_back_all_of_a_newcomer(mien, client, staff):
    write({"p/Ada.pgm": photo(0), "p/Augusta/1.pgm": photo(0), "p/Augusta/2.pgm": photo(5)})
    assert held(mien("enrol", "p", "--json", exits=1)) == {"Augusta": ["known_face"]}
    assert "Augusta" not in photo_counts(client)


def test_one_face_twice_in_a_list_is_enrolled_once_unless_they_are_twins(mien, client, staff):
    write({f"p/{name}.jpg": variant(photo(5), name) for name in "AB"})
    assert list(held(mien("enrol", "p", "--json", exits=1)).values()) == [["known_face"]]
    mien("enrol", "p", "--allow", "separate")
    assert {"A", "B"} < photo_counts(client).keys()


def test_two_swapped_photos_are_put_right(mien, client):
    write({"p/Ada.pgm": photo(1), "p/Bo.pgm": photo(0)})
    mien("enrol", "p")
    write({"p/Ada.pgm": photo(0), "p/Bo.pgm": photo(1)})
    assert list(held(mien("enrol", "p", "--json", exits=1)).values()) == [["moved_photo"]] * 2
    mien("enrol", "p", "--allow", "move-photo")
    assert photo_counts(client) == {"Ada": 1, "Bo": 1}
    assert [client.identify(photo(person)).subject for person in (0, 1)] == ["Ada", "Bo"]


def test_stored_photos_are_not_sent_again(mien, client, monkeypatch):
    write({"p/Ada.pgm": photo(0)})
    mien("enrol", "p")
    monkeypatch.delattr(type(client), "enrol")
    assert mien("enrol", "p", "--sync", "--json")["already_enrolled"] == 1


def test_a_misspelt_choice_is_refused(mien):
    write({"p/Ada.pgm": photo(0)})
    assert "one of lift" in mien("enrol", "p", "--allow", "all", exits=2)
    assert "no 'Bo'" in mien("enrol", "p", "--allow", "lift=Bo", exits=2)


def test_a_bad_list_changes_nothing(server, collection, key_for):
    def post(*people, key=None, **fields):
        listing = "\n".join(map(json.dumps, people)).encode()
        return server.api(collection, key).post("/imports", files={"file": listing}, data=fields)

    ada = {"subject": "Ada", "allow": ["no-photo"]}
    assert "Line 2, details, valid_until" in post(ada, ada | {"details": {"valid_until": "x"}}).text
    assert "Line 2 repeats" in post(ada, ada).text
    assert post(ada, dryrun=True).status_code == 422
    assert post(ada, key=key_for("identify")).status_code == 403
    assert ok(post(ada, dry_run=True))["people"][0]["status"] == "new"
    assert server.api(collection).names() == []

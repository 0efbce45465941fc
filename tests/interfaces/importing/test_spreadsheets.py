import subprocess
from datetime import date, datetime
from zoneinfo import ZoneInfo

import pytest

from tests.support.faces import photo
from tests.support.files import workbook, write, zipped
from tests.support.server import MIEN

OWN = ["--column", "subject=Badge", "--column", "image=Portrait"]
STAFF = [
    ["Staff list"],
    [],
    ["Badge", "First", "Last", "Portrait", "Starts", "Leaves, if known", "Note", "Note"],
    [1041, "Ada", "Lovelace", "photos\\ADA.PGM", date(2020, 3, 4), "25/03/2091"],
    [1042, "Grace", "Hopper"],
    [1043, "Alan", "Turing", "photos/gone.jpg"],
    [None, "Total", 3],
]


def test_a_workbook_under_its_own_headings(mien, client):
    book = workbook(hidden=[STAFF[2], [9, "", "", "x.jpg"]], cover=[["Secret"]], staff=STAFF)
    write({"hr/staff.xlsx": book, "hr/photos/ada.pgm": photo(0)})
    message = mien("enrol", "hr/staff.xlsx", exits=2)
    assert "'Badge', 'First', 'Last', 'Portrait'" in message and "--column" in message

    more = ["label=First", "label=Last", "valid_from=starts", "valid_until=Leaves, if known"]
    arguments = ["enrol", "hr/staff.xlsx", *OWN, *(f"--column={column}" for column in more)]
    assert "Ada Lovelace" in mien(*arguments, "--dry-run", exits=1)
    assert list(client.subjects()) == []
    report = mien(*arguments, "--json", exits=1)
    assert [(one["line"], one["code"]) for one in report["photos"] if one["code"]] == [
        (6, "unreadable"),
        (7, "no_subject"),
    ]
    assert [one["held"][0]["code"] for one in report["people"][1:]] == ["no_photo"] * 2
    (ada,) = client.subjects()
    assert (ada.subject, ada.label, ada.photos) == ("1041", "Ada Lovelace", 1)
    assert ada.valid_from == datetime(2020, 3, 4, tzinfo=ZoneInfo(ada.time_zone))
    assert ada.valid_until == datetime(2091, 3, 26, tzinfo=ZoneInfo(ada.time_zone))


def test_photos_named_by_staff_number_in_another_folder(planned):
    write({"staff.csv": "No;Name\n1041;Ada\n1042;Bo\n", "p/2026/1041.JPG": "1", "p/1042.png": "2"})
    columns = ["--column", "subject=Name", "--column", "image=No"]
    assert planned("staff.csv", *columns, exits=1) == {}
    assert planned("staff.csv", *columns, "--photos", "p") == {
        "Ada": ["1041.JPG"],
        "Bo": ["1042.png"],
    }


def test_a_zip_or_a_drop_follows_the_spreadsheet_in_it(mien, planned, post_plan):
    table = "Badge,Portrait\n1,C:\\HR\\a\\x.jpg\n2,y.jpg\n3,x.jpg\n4,c/y.jpg\n"
    folder = dict.fromkeys(["HR/a/x.jpg", "HR/b/x.jpg", "HR/b/y.jpg"], b"photo")
    write({"hr.zip": zipped(folder | {"HR/staff.csv": table})})
    assert "'Badge', 'Portrait'" in mien("enrol", "hr.zip", exits=2)
    assert planned("hr.zip", *OWN, exits=1) == {"1": ["x.jpg"], "2": ["y.jpg"]}

    drop = {"paths": [*folder, "HR/staff.csv"], "file": table.encode(), "name": "HR/staff.csv"}
    refusal = post_plan(**drop)
    assert (refusal["code"], refusal["headings"]) == ("missing_columns", ["Badge", "Portrait"])
    plan = post_plan(**drop, columns={"subject": "Badge", "image": "Portrait"})
    assert [one["photos"][0]["path"] for one in plan["people"]] == ["HR/a/x.jpg", "HR/b/y.jpg"]
    assert [one["subject"] for one in plan["rejected"]] == ["3", "4"]
    assert [one["file"] for one in plan["skipped"]] == ["HR/b/x.jpg"]


def test_a_folder_follows_its_spreadsheet_unless_people_have_folders(planned):
    write({"hr/staff.csv": "subject,image\n1041,photos/ada.jpg", "hr/photos/ada.jpg": "photo"})
    assert planned("hr") == {"1041": ["ada.jpg"]}
    write({"hr/Grace/1.jpg": "photo"})
    assert list(planned("hr")) == ["Grace", "ada"]


def test_the_service_takes_only_the_encodings_of_files(post_plan):
    drop = {
        "paths": ["a.jpg"],
        "file": "subject,image\nJosé,a.jpg".encode("cp1252"),
        "name": "s.csv",
    }
    assert post_plan(**drop)["code"] == "bad_encoding"
    assert post_plan(**drop, encoding="punycode")["code"] == "invalid_request"
    assert post_plan(**drop, encoding="windows-1252")["people"][0]["subject"] == "José"


def test_a_spreadsheet_that_names_no_photo_is_skipped(mien):
    write({"a.zip": zipped({"Ada.jpg": b"photo", "phones.csv": b"Ada,123"})})
    assert "Skipped a.zip/phones.csv" in mien("enrol", "a.zip", "--dry-run")


def test_an_ambiguous_date_asks_for_the_order(mien):
    write({"s.csv": "subject,image,expires_at\nAda,a.jpg,04/03/2091", "a.jpg": "photo"})
    message = mien("enrol", "s.csv", exits=2)
    assert "line 2" in message and "4 March 2091 or 3 April 2091" in message
    plan = mien("enrol", "s.csv", "--dates", "mdy", "--dry-run", "--json")
    assert plan["details"] == {"Ada": {"expires_at": "2091-04-03"}}


def test_a_past_expiry_erases_nobody(mien, client, staff):
    write({"s.csv": "subject,image,expires_at\nAda,a.pgm,2001-01-01", "a.pgm": photo(0)})
    assert "expired" in mien("enrol", "s.csv", exits=1)
    assert client.subject("Ada").expires_at is None


@pytest.mark.parametrize(
    ("rows", "cause"),
    [
        ([["subject", "image", "expires_at"], ["Ada", "a.jpg", "#REF!"]], "line 2: `expires_at`"),
        ([["subject", "image"], ["#N/A", "a.jpg"]], "a formula's error"),
        ([["subject", "image"], ["n" * 201, "a.jpg"]], "line 2: `subject`"),
        ([["subject", "image"], *[[]] * 9999, {"XFD": 1}], "5,000,000 cells"),
        ([], "It is empty"),
    ],
)
def test_an_unusable_workbook_names_the_cause(post_plan, rows, cause):
    assert cause in post_plan(file=workbook(staff=rows), name="s.xlsx")["detail"]


def test_a_misspelt_column_is_refused(mien):
    write({"s.csv": "subject,image\nAda,a.jpg"})
    assert "one of subject, image" in mien("enrol", "s.csv", "--column", "name=subject", exits=2)
    assert "Its headings" in mien("enrol", "s.csv", "--column", "label=Name", exits=2)


def test_common_headings_are_read_and_the_others_are_named(mien, post_plan):
    table = (
        "Name:;Acme\n"
        "Staff No;Name;Desk;Groups;Consent note;First day;Last day;Erase on;Phone\n"
        '7001;Ada;4;"staff; Server room";NULL;25/11/2026;04/03/2091;9999-12-31;1\n'
    )
    write({"hr/s.csv": table, "hr/7001.jpg": "1", "hr/7001 (2).jpg": "2", "hr/7002.jpg": "3"})
    ada = {"label": "Ada", "groups": "staff, Server room", "expires_at": ""}
    ada |= {"valid_from": "2026-11-25", "valid_until": "2091-03-04"}
    for source in ("hr", "hr/s.csv"):
        report = mien("enrol", source, "--dry-run", "--json")
        assert (report["details"], report["planned"]) == ({"7001": ada}, 2)
        assert "Ignored columns: 'Desk', 'Phone'" in mien("enrol", source, "--dry-run")
    found = post_plan(["7001.jpg"], table.encode(), name="s.csv")
    assert (found["people"][0]["details"], found["ignored_columns"]) == (ada, ["Desk", "Phone"])


def test_a_list_finds_photos_by_name_though_a_spreadsheet_dropped_the_zeros(planned):
    write({"hr/s.csv": "Staff No,Last day\n101,\n7,\n07,", "hr/0101/a.jpg": "1", "hr/07.jpg": "2"})
    assert planned("hr")["101"] == ["a.jpg"]


def test_a_mended_list_takes_its_photos_from_a_zip(mien, planned):
    write({"a.zip": zipped({"hr/a.jpg": b"1", "hr/old.csv": b"subject,image\nBo,a.jpg"})})
    write({"new.csv": "subject,image,Name\nAda,a.jpg,Countess"})
    assert planned("new.csv", "--photos", "a.zip") == {"Ada": ["a.jpg"]}
    assert "Countess" not in mien("enrol", "new.csv", "--column", "label=", "--dry-run", exits=1)


def test_a_phone_list_among_photos_is_not_the_list(planned):
    write({"p/Ada.jpg": "1", "p/Bo.jpg": "2", "p/phones.csv": "Name,Phone\nAda,123"})
    assert list(planned("p")) == ["Ada", "Bo"]


def test_every_bad_cell_is_listed_with_its_row(mien, post_plan):
    table = (
        "subject,First day,Last day,label\n"
        "Ada,soon,31/02/2031,\nBo,,,A,B\n1.23457E+11,,,\nCy,,,#REF!\nDi,,,D\nDi,,,E\nEd,,,\n"
    )
    write({"s.csv": table})
    expected = [(2, "First day"), (2, "Last day"), (3, None), (4, "subject"), (5, "label")]
    cells = post_plan(file=table.encode(), name="s.csv")["cells"]
    assert [(cell["line"], cell["column"]) for cell in cells] == [*expected, (7, "label")]
    message = mien("enrol", "s.csv", exits=2)
    assert all(f"line {cell['line']}: {cell['detail']}" in message for cell in cells)


def test_a_column_whose_dates_disagree_settles_nothing(mien):
    write({"s.csv": "subject,Last day\nA,25/11/2031\nB,11/25/2031\nC,04/03/2031"})
    assert "line 4" in mien("enrol", "s.csv", exits=2)


@pytest.mark.parametrize("start", ["", "subject,image\n", 'subject,image\n"\n'])
@pytest.mark.parametrize("cells", [100_000, 11_000_000])
def test_a_row_of_very_many_cells_is_refused(post_plan, start, cells):
    data = zipped({"s.csv": start + "subject,image," + "a," * cells, "a.jpg": b"photo"})
    assert "over" in post_plan(file=data, name="a.zip")["detail"]


def test_an_empty_file_is_called_empty(mien):
    write({"s.xlsx": b"", "t.xlsx": workbook(empty=[])})
    assert all("It is empty" in mien("enrol", name, exits=2) for name in ("s.xlsx", "t.xlsx"))


def test_accented_names_in_an_ascii_locale(mien, monkeypatch):
    write({"p/José/1.jpg": "1", "s.csv": "subject,image\nZoë,p/José/1.jpg"})
    for name, value in {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}.items():
        monkeypatch.setenv(name, value)
    done = subprocess.run([MIEN, "enrol", "p", "s.csv", "--dry-run"], capture_output=True)
    assert done.returncode == 0, done.stderr
    assert "José" in done.stdout.decode() and "Zoë" in done.stdout.decode()

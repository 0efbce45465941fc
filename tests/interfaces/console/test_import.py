import re
import zipfile

import pytest

from tests.interfaces.console.steps import dialog, press, rows
from tests.support.faces import blank, photo
from tests.support.files import zipped
from tests.support.office import ADMITTED_IN_THE_END, Office


def drop(page, folder):
    """As from the desktop, which a script in the page cannot imitate for a folder."""
    box, devtools = page.locator(".source").bounding_box(), page.context.new_cdp_session(page)
    data = {"items": [], "files": [str(folder)], "dragOperationsMask": 1}
    place = {"x": box["x"] + 20, "y": box["y"] + 20}
    for stage in ("dragEnter", "dragOver", "drop"):
        devtools.send("Input.dispatchDragEvent", {"type": stage, "data": data, **place})


def give(page, files):
    chosen = [{"name": name, "mimeType": "", "buffer": data} for name, data in files.items()]
    page.locator("input[multiple]").set_input_files(chosen)


def part(page, title):
    return page.get_by_role("region", name=title)


def summary(page):
    return part(page, "Plan").get_by_role("status")


def outcome(page):
    return part(page, "Imported").get_by_role("note")


def test_four_weeks_of_one_office(page, visit, expect, admin, collection):
    office = Office(admin, collection)

    def plan(listing, says):
        before = office.state()
        give(page, {"week.zip": listing})
        expect(summary(page)).to_contain_text(says)
        assert office.state() == before

    def run_twice(listing):
        press(page, "Import")
        expect(outcome(page)).to_be_visible()
        after = office.state()
        give(page, {"week.zip": listing})
        press(page, "Import")
        expect(outcome(page)).not_to_contain_text(re.compile(" new| changed"))
        assert office.state() == after

    visit("import")
    plan(listing := office.first_week(), "6 new.")
    expect(page.get_by_role("note")).to_contain_text("Ignored columns: “Desk”")
    run_twice(listing)

    plan(listing := office.second_week(), "1 new, 1 changed, 1 unchanged and 4 held back.")
    expect(part(page, "New and changed")).to_contain_text("Display name: Mary → Mary Smith")
    expect(part(page, "would get access back")).to_contain_text("last day is 2020-01-31")
    run_twice(listing)
    office.check_that_nothing_was_undone()

    plan(listing := office.third_week(), "6 held back. 1 person not on the list will stay enabled")
    page.get_by_label("Choice for 0207").select_option("rename")
    page.get_by_label("Disable them").check()
    expect(summary(page)).to_contain_text(
        "1 changed and 5 held back. 1 person not on the list will be"
    )
    run_twice(listing)

    plan(listing := office.fourth_week(), "1 new and 6 held back.")
    part(page, "under another name").get_by_label("Choice for all").select_option("same")
    expect(summary(page)).to_contain_text("1 new, 1 changed, 1 unchanged and 4 held back.")
    run_twice(listing)
    office.check_that_nothing_was_undone()
    assert office.at_the_door() == ADMITTED_IN_THE_END


def test_a_cut_off_list_asks_before_it_disables(page, visit, expect, client):
    for number in range(6):
        client.create_subject(f"P{number}")
    visit("import")
    give(page, {"cut.csv": b"subject\nP1"})
    page.get_by_label("Disable them").check()
    for answer in ("Cancel", "Disable them"):
        assert not any(one.disabled for one in client.subjects())
        press(page, "Import")
        press(dialog(page, "Disable 5 of 6 people?"), answer)
    expect(outcome(page)).to_contain_text("5 people, now disabled")
    assert [one.subject for one in client.subjects() if not one.disabled] == ["P1"]


@pytest.mark.parametrize("is_secure", [True, False])
def test_a_mended_list_beside_its_zip_puts_swapped_photos_right(
    page, visit, expect, client, is_secure
):
    photos = {"a.pgm": photo(0), "b.pgm": photo(1)}
    whole = zipped({"s.csv": "Name,Photo,Last day\nAda,b.pgm,soon\nBo,a.pgm,never", **photos})
    client.enrol("Ada", [photo(1)])
    client.enrol("Bo", [photo(0)])
    if not is_secure:
        page.add_init_script("window.isSecureContext = false")
    visit("import")
    give(page, {"all.zip": whole})
    expect(rows(part(page, "Cells to mend"))).to_contain_text(["2“Last day” is", "3“Last day” is"])
    give(page, {"all.zip": whole, "mended.csv": b"Name,Photo\nAda,a.pgm\nBo,b.pgm"})
    page.get_by_label("Choice for all").select_option("move-photo")
    expect(summary(page)).to_have_text("2 changed.")
    press(page, "Import")
    expect(outcome(page)).to_have_text("2 people: 2 changed.")
    assert [client.identify(photo(person)).subject for person in (0, 1)] == ["Ada", "Bo"]


def test_a_spreadsheet_with_no_column_of_photos(page, visit, expect, client):
    visit("import")
    give(page, {"s.csv": b"Nr,Wer\n7001,Ada", "7001.pgm": photo(0)})
    press(page, "Use the spreadsheet…")
    page.get_by_label("Name or staff number").select_option("Nr")
    press(page, "Continue")
    press(page, "Choose the columns…")
    page.get_by_label("Display name").select_option("Wer")
    press(page, "Continue")
    expect(part(page, "New and changed")).to_contain_text("Display name: Ada")
    press(page, "Import")
    expect(outcome(page)).to_have_text("1 person: 1 new.")
    assert client.identify(photo(0)).label == "Ada"


def test_a_chosen_folder_of_folders(page, visit, expect, client, tmp_path):
    for person, name in enumerate(["Ada", "Ольга"]):
        (tmp_path / name).mkdir()
        (tmp_path / name / "1.pgm").write_bytes(photo(person))
    visit("import")
    page.locator("input[webkitdirectory]").set_input_files(tmp_path)
    press(page, "Import")
    expect(outcome(page)).to_have_text("2 people: 2 new.")
    assert client.identify(photo(1)).subject == "Ольга"


def test_a_dropped_folder_with_its_own_spreadsheet(page, visit, expect, admin, client, tmp_path):
    (folder := tmp_path / "staff").mkdir()
    for name, data in {"a.pgm": photo(0), "b.pgm": photo(1), "c.png": blank()}.items():
        (folder / name).write_bytes(data)
    (folder / "list.csv").write_text(
        "Nr,Wer,Bild,Bis\n1,Émile,a.pgm,03/04/2090\n2,Grace,b.pgm,\n3,Alan,c.png,\n4,Edsger,,\n",
        "cp1252",
    )
    visit("import")
    drop(page, folder)
    press(dialog(page, "Which script are the names in?"), "Continue")
    columns = {"Name or staff number": "Nr", "Display name": "Wer", "Photo": "Bild", "Erase": "Bis"}
    for label, heading in columns.items():
        page.get_by_role("dialog").get_by_label(label).select_option(heading)
    press(page, "Continue")
    page.get_by_label("03/04/2030 means").select_option("3 April")
    press(page, "Continue")
    expect(rows(page).first).to_contain_text("4Edsger5They are not enrolled, and have no photo")
    assert admin.names() == []
    press(page, "Import")
    expect(outcome(page)).to_have_text(
        "4 people: 2 new, 1 held back and 1 without their new photos."
    )
    expect(rows(page).last).to_have_text("staff/c.png43No face. Use a closer, clearer photo.")
    emile = client.subject("1")
    assert (emile.label, emile.expires_at.month) == ("Émile", 4)


def test_a_zip_of_named_photos(page, visit, expect, client, tmp_path):
    with zipfile.ZipFile(tmp_path / "staff.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("Ada Lovelace.pgm", photo(0, 0))
        archive.writestr("Ada Lovelace (2).pgm", photo(0, 1), zipfile.ZIP_STORED)
        archive.writestr("Grace.pgm", photo(1))
    visit("import")
    page.locator("input[multiple]").set_input_files(tmp_path / "staff.zip")
    press(page, "Import")
    expect(outcome(page)).to_have_text("2 people: 2 new.")
    assert {each.subject: each.photos for each in client.subjects()} == {
        "Ada Lovelace": 2,
        "Grace": 1,
    }

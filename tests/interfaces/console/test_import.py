import zipfile

from tests.interfaces.console.steps import dialog, press, rows
from tests.support.faces import blank, photo


def drop(page, folder):
    """As from the desktop, which a script in the page cannot imitate for a folder."""
    box, devtools = page.locator(".source").bounding_box(), page.context.new_cdp_session(page)
    data = {"items": [], "files": [str(folder)], "dragOperationsMask": 1}
    place = {"x": box["x"] + 20, "y": box["y"] + 20}
    for stage in ("dragEnter", "dragOver", "drop"):
        devtools.send("Input.dispatchDragEvent", {"type": stage, "data": data, **place})


def test_a_chosen_folder_of_folders(page, visit, expect, client, tmp_path):
    for person, name in enumerate(["Ada", "Ольга"]):
        (tmp_path / name).mkdir()
        (tmp_path / name / "1.pgm").write_bytes(photo(person))
    visit("import")
    page.locator("input[webkitdirectory]").set_input_files(tmp_path)
    press(page, "Enrol 2 people")
    expect(page.locator(".notice.good")).to_be_visible()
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
    expect(rows(page).first).to_contain_text("row 5")
    assert admin.names() == []
    press(page, "Enrol 3 people")
    expect(page.get_by_role("note")).to_contain_text("2 of 3 people enrolled")
    expect(rows(page).last).to_contain_text("No face")
    emile = client.subject("1")
    assert (emile.label, emile.expires_at.month) == ("Émile", 4)


def test_a_zip_of_named_photos(page, visit, expect, client, tmp_path):
    with zipfile.ZipFile(tmp_path / "staff.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("Ada Lovelace.pgm", photo(0, 0))
        archive.writestr("Ada Lovelace (2).pgm", photo(0, 1), zipfile.ZIP_STORED)
        archive.writestr("Grace.pgm", photo(1))
    visit("import")
    page.locator("input[multiple]").set_input_files(tmp_path / "staff.zip")
    press(page, "Enrol 2 people")
    expect(page.locator(".notice.good")).to_have_text("2 of 2 people enrolled.")
    assert {each.subject: each.photos for each in client.subjects()} == {
        "Ada Lovelace": 2,
        "Grace": 1,
    }

from tests.interfaces.console.steps import press, rows
from tests.support.api import ok


def test_an_entry_is_found_in_words_and_leads_to_another_collection(
    page, expect, visit, server, admin, ada
):
    ok(admin.patch(f"/{ada}", json={"consent": "Signed"}))
    visit("audit", key=server.key)
    page.get_by_label("Action").select_option(label="Person changed")
    expect(rows(page).first).to_contain_text("Consent note")
    page.get_by_role("searchbox").fill("Nobody of this name")
    expect(page.get_by_text("No entry fits")).to_be_visible()
    page.get_by_role("searchbox").fill("")
    expect(rows(page).first).to_contain_text("Consent note")
    with page.expect_download() as saved:
        press(page, "Download CSV")
    assert ada.split("/")[1] in saved.value.path().read_text()
    rows(page).first.get_by_role("link").click()
    expect(page.get_by_role("heading", name="Ada", exact=True)).to_be_visible()


def test_an_auditors_key_sees_the_log_alone(page, expect, visit, server, admin, collection):
    name = f"Ada {collection}"
    ok(admin.post("/subjects", json={"subject": name}))
    visit("", key=ok(admin.post("/keys", json={"name": "DPO", "scopes": ["audit"]}))["key"])
    page.get_by_label("Name or staff number").fill(name)
    page.keyboard.press("Enter")
    expect(rows(page)).to_have_count(1)
    expect(rows(page)).to_contain_text("Person added")
    page.get_by_label("To", exact=True).fill("2020-01-01")
    expect(page.get_by_text("No entry fits")).to_be_visible()

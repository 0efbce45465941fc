"""Swagger UI at /docs."""

import re
import zipfile

import pytest

from tests.support.api import ok, refusal
from tests.support.faces import photo


@pytest.fixture
def operation(page, server, key_for):
    """Gives a key, and then opens operations by their ids."""
    page.goto(f"{server.url}/docs")
    page.get_by_role("button", name="Authorize").first.click()
    page.locator("#api_key_value").fill(key_for("admin"))
    page.keyboard.press("Enter")
    page.get_by_role("button", name="Close").last.click()

    def opened(name):
        block = page.locator(f"[id^=operations-][id$=-{name}]")
        block.locator(".opblock-summary-control").click()
        return block

    return opened


def execute(block):
    block.get_by_role("button", name="Execute").click()
    return block.locator(".live-responses-table .response")


def test_a_form_sends_only_what_is_filled_in(operation, expect, client):
    enrol = operation("enrol_photos")
    upload = {"name": "ada.pgm", "mimeType": "image/x-portable-graymap", "buffer": photo(0)}
    second = upload | {"buffer": photo(0, 1)}
    enrol.locator("input[type=file]").set_input_files([upload, second])
    expect(execute(enrol)).to_contain_text("201")
    expect(enrol.locator(".curl")).to_contain_text(re.compile("X-API-Key.*multipart/form", re.S))
    ada = client.subject("Ada")
    assert (ada.photos, ada.label, ada.consent, ada.expires_at) == (2, None, None, None)

    identify = operation("identify_face")
    identify.locator("[data-property-name=image] input[type=file]").set_input_files(upload)
    expect(execute(identify)).to_contain_text('"decision": "match"')


def test_changing_downloading_and_erasing(operation, page, expect, client, staff):
    before = client.subject("Ada")
    change, export, erase = map(operation, ["change_subject", "export_subject", "erase_subject"])
    for block in (change, export, erase):
        block.get_by_placeholder("subject_id").fill(before.subject_id)
    expect(execute(change)).to_contain_text('"subject": "Ada"')
    assert client.subject("Ada") == before

    with page.expect_download() as download:
        execute(export).get_by_role("link", name="Download file").click()
    assert zipfile.is_zipfile(download.value.path())

    questions = []
    page.once("dialog", lambda dialog: (questions.append(dialog.message), dialog.dismiss()))
    expect(execute(erase)).to_contain_text("Nothing was sent")
    assert before.subject_id in questions[0] and client.subject("Ada")
    page.once("dialog", lambda dialog: dialog.accept())
    expect(execute(erase)).to_contain_text("204")
    assert [one.subject for one in client.subjects()] == ["Grace", "Alan"]


def test_a_refusal_counts_as_documented(page, expect, server):
    page.goto(f"{server.url}/docs")
    block = page.locator("[id^=operations-][id$=-list_doors]")
    block.locator(".opblock-summary-control").click()
    expect(execute(block).locator(".response-col_status")).to_have_text("401")


def test_every_reference_in_the_document_leads_somewhere(server):
    response = server.api().get("/openapi.json")
    named = set(re.findall(r'"#/components/schemas/([^"]+)"', response.text))
    assert named <= set(ok(response)["components"]["schemas"])


def test_a_file_is_sent_again_only_if_it_changed(server):
    api = server.api(key="")
    first = api.get("/console/swagger-ui-bundle.js")
    assert first.headers["content-type"].startswith("text/javascript")
    assert first.headers["cache-control"] == "no-cache"
    assert api.get(first.url, headers={"If-None-Match": first.headers["etag"]}).status_code == 304
    for name in ("gone.js", "kiosk", "..%2F__init__.py", "%2Fetc%2Fpasswd", "a%00.js", "n" * 5000):
        assert refusal(api.get(f"/console/{name}")) == (404, "not_found")

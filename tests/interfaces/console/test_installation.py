"""The first page's findings, and a download's progress."""

from mien_models.networks.weights import SFACE
from tests.support.publisher import Publisher


def test_a_first_start_shows_what_is_lacking_and_how_far_it_is(page, visit, expect, tmp_path):
    with Publisher() as publisher:
        publisher.files, publisher.bytes_a_second = {SFACE.name: bytes(SFACE.size)}, 200_000
        with publisher.customer(tmp_path) as server:
            visit("", server.key, server.url)
            findings = page.get_by_role("group", name="Installation")
            expect(findings.get_by_text("flexible-1 has no liveness check")).to_be_visible()
            expect(page.get_by_text("Nobody has arrived yet")).to_be_in_viewport(ratio=1)
            findings.get_by_role("button").click()
            expect(page.get_by_role("dialog")).to_contain_text("No backup has been taken.")
            page.goto(f"{server.url}/#models")
            expect(page.get_by_role("progressbar", name="Fetching the networks")).to_be_visible()
            page.close()

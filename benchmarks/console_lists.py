"""How soon the console shows its lists, with 100,000 subjects and a million arrivals.

    python -m benchmarks.console_lists

The data are those of `benchmarks.lists`, on SQLite. Each figure is the time from a user's action
until Chromium has drawn the rows that answer it. It needs Chromium.
"""

import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import closing
from pathlib import Path

import click
from playwright.sync_api import Page

from benchmarks.browser import signed_in
from benchmarks.lists import PERIOD, fill
from benchmarks.targets import Targets
from mien_service.storage import tables
from mien_service.storage.database import Database
from mien_service.storage.schema import migrate
from tests.support.server import Server

SCREEN_SECONDS = 1
FIRST_SEARCH_SECONDS = 5
"""The first list in order of name makes the service read every name."""

UNTIL_DRAWN = """async () => {
    const isLoading = () => document.querySelector("main div[aria-busy]");
    do await new Promise(requestAnimationFrame); while (isLoading());
    await new Promise(requestAnimationFrame);
    return document.querySelectorAll("tbody tr").length;
}"""


def steps(page: Page, person: str) -> Iterator[tuple[str, Callable[[], object], float]]:
    def go(screen: str) -> None:
        page.evaluate("screen => { location.hash = screen; }", screen)
        page.locator(f".tabs [aria-current][href='#{screen}']").wait_for()

    def open_person() -> None:
        page.evaluate("id => { location.hash = `subjects/${id}`; }", person)
        page.locator("h2.name").wait_for()

    start = (tables.now() - PERIOD).date().isoformat()
    more = page.get_by_role("button", name="Show more")
    yield "People, the first time", lambda: go("subjects"), FIRST_SEARCH_SECONDS
    quick: dict[str, Callable[[], object]] = {
        "The next page of people": more.click,
        "A search": lambda: page.get_by_label("Search").fill("ольга 1f"),
        "A person's page": open_person,
        "Arrivals": lambda: go("arrivals"),
        "Arrivals at one door": lambda: page.get_by_label("Door").select_option("Old door"),
        "Today's attendance": lambda: go("attendance"),
        "Attendance of 89 days": lambda: page.get_by_label("From").fill(start),
    }
    for what, action in quick.items():
        yield what, action, SCREEN_SECONDS


@click.command()
@click.option("--subjects", "people", default=100_000)
@click.option("--arrivals", default=1_000_000)
def main(people: int, arrivals: int) -> None:
    with tempfile.TemporaryDirectory() as folder, Targets() as targets:
        server = Server(Path(folder))
        with closing(Database(server.database)) as database:
            migrate(database)
            frequent, *_ = fill(database, people, arrivals)
        with server, signed_in(server) as page:
            page.evaluate(UNTIL_DRAWN)
            for what, action, bound in steps(page, frequent):
                began = time.perf_counter()
                action()
                rows = page.evaluate(UNTIL_DRAWN)
                seconds = time.perf_counter() - began
                click.echo(f"{what:26} {1000 * seconds:6.0f} ms, {rows:3} rows")
                targets.at_most(what, seconds, bound)
                targets.at_least(f"{what}: rows", rows, 1)


if __name__ == "__main__":
    main()

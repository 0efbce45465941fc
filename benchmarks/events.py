"""From a door's answer to the receiver, beside a receiver that hangs.

python -m benchmarks.events [--arrivals 100] [--postgres]
"""

import statistics
import tempfile
import time

import click

from benchmarks.targets import Targets
from tests.support.postgres import new_database
from tests.support.receivers import Receiver
from tests.support.server import Server
from tests.support.site import Site

MEDIAN_MS = 50


@click.command(help=__doc__)
@click.option("--arrivals", default=100)
@click.option("--postgres", is_flag=True)
def main(arrivals: int, postgres: bool) -> None:
    with (
        tempfile.TemporaryDirectory() as folder,
        Receiver() as receiver,
        Receiver(lambda *_: time.sleep(60)) as hanging,
        Server(folder, database_url=new_database() if postgres else None) as server,
        Targets() as targets,
    ):
        site = Site(server, "staff")
        site.add(hanging.url)
        site.test(site.add(receiver.url))
        delays = []
        for _ in range(arrivals):
            receiver.calls.clear()
            site.arrive()
            answered = time.time()
            receiver.events(1)
            delays.append(1000 * (receiver.calls[0].time - answered))
            time.sleep(0.1)
        median = statistics.median(delays)
        print(f"Median {median:.0f} ms, slowest {max(delays):.0f} ms, of {arrivals} arrivals.")
        targets.at_most("median delay in ms", median, MEDIAN_MS)


if __name__ == "__main__":
    main()

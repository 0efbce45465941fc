"""Time Mien and the peer in turn, on MUCT's 480x640 photos, against the targets.

\b
    micromamba create --prefix PEER --file benchmarks/speed/peer.yml
    python -m benchmarks.speed DATA --peer PEER/bin/python [--weights FOLDER]

Mien is timed by a client over HTTP, at default settings. Times are medians unless they say
otherwise. Run it on a machine that does nothing else.
"""

import tempfile
from collections.abc import Iterator
from pathlib import Path

import click

from benchmarks.speed import measures
from benchmarks.speed.clocks import Peer, post_of, running_peer
from benchmarks.speed.measures import Figure
from benchmarks.targets import Targets
from mien_models.evaluation.protocol import Trial, read_protocol
from mien_service.cli.paths import FILE, FOLDER
from tests.support.server import Server


def measure(peer: Peer, trials: list[Trial], weights: Path | None) -> Iterator[Figure]:
    photos = [trial for trial in trials if trial.role == "enrol"]
    probes = [trial for trial in trials if trial.role == "probe"]
    posts = [post_of("/identify", trial) for trial in probes]
    with tempfile.TemporaryDirectory() as folder:
        server = Server(folder, weights_dir=weights and weights.resolve())
        try:
            yield from measures.start(server)
            yield from measures.enrolment(server, list(map(peer.time, photos)), photos)
            yield from measures.restart(server)
            yield from measures.one_client(server, peer, probes, is_hybrid=weights is not None)
            yield from measures.eight_clients(server, posts)
            yield from measures.memory(server)
            yield from measures.large_photos(server, probes, posts)
            yield from measures.derivation(server, posts)
        finally:
            server.stop()


@click.command(help=__doc__)
@click.argument("data", type=FOLDER)
@click.option("--peer", "python", type=FILE, required=True, help="The Python that has the peer.")
@click.option("--weights", type=FOLDER, help="dlib's weights: measure hybrid as well.")
@click.option("--people", type=click.IntRange(2), default=90, help="Fewer make a quick trial.")
def main(data: Path, python: Path, weights: Path | None, people: int) -> None:
    trials = read_protocol(data / "protocols" / "muct.csv")
    chosen = sorted({trial.subject for trial in trials if trial.role == "enrol"})[:people]
    trials = [trial for trial in trials if trial.subject in chosen]
    versions = {"flexible": None} | ({"hybrid": weights} if weights else {})
    with Targets() as targets:
        for kind, folder in versions.items():
            click.echo(f"\n{kind}, {len(chosen)} people enrolled")
            with running_peer(python) as peer:
                report(targets, kind, measure(peer, trials, folder))


def report(targets: Targets, kind: str, figures: Iterator[Figure]) -> None:
    """An indented figure belongs to the one above."""
    topic = ""
    for figure in figures:
        is_detail = figure.what.startswith(" ")
        topic = topic if is_detail else f"{kind}: {figure.what}"
        what, target = topic + figure.what * is_detail, ""
        if figure.at_least is not None:
            targets.at_least(what, figure.value, figure.at_least)
            target = f"at least {figure.at_least:.3g}"
        if figure.at_most is not None:
            targets.at_most(what, figure.value, figure.at_most)
            target = f"at most {figure.at_most:.3g}"
        click.echo(f"  {figure.what:<60}{figure.value:>9.2f}  {target}")


if __name__ == "__main__":
    main()

"""A worker's resident memory while it reads each kind of photo at that kind's limit.

    python -m benchmarks.photo_memory [KIND...]

Each photo is identified alone, then identified and enrolled at once. It needs Linux.
"""

import tempfile
from concurrent.futures import ThreadPoolExecutor

import click

from mien_service.images import Photo
from tests.support.large_photos import KINDS, of_megapixels
from tests.support.memory import peak_memory, reset_peak
from tests.support.server import Server


@click.command(help=__doc__)
@click.argument("kinds", nargs=-1, type=click.Choice(KINDS))
def main(kinds: tuple[str, ...]) -> None:
    click.echo("| Kind | Megapixels | Charged, MB | Taken, MB | Worker with two, MB |")
    faults = []
    with tempfile.TemporaryDirectory() as folder, Server(folder, worker_timeout=300) as server:
        api, (worker,) = server.api(), server.workers()
        for kind in kinds or KINDS:
            megapixels, save = KINDS[kind]
            data = save(of_megapixels(megapixels))
            at_rest = reset_peak(worker.pid)
            alone = api.identify(data)
            taken, charged = peak_memory(worker.pid) - at_rest, Photo(data).memory
            with ThreadPoolExecutor() as pool:
                both = pool.submit(api.identify, data), pool.submit(api.enrol, "Ada", data)
            peak = peak_memory(worker.pid)
            figures = " | ".join(f"{size / 1e6:.0f}" for size in (charged, taken, peak))
            click.echo(f"| {kind} | {megapixels} | {figures} |")
            # One of the two may be told to wait for the other's memory.
            served = alone.is_success and {one.result().status_code for one in both} <= {
                200,
                201,
                503,
            }
            if not served or taken > charged or peak > 2**30:
                faults.append(kind)
    if faults:
        raise click.ClickException(f"Not read within the budget: {', '.join(faults)}.")


if __name__ == "__main__":
    main()

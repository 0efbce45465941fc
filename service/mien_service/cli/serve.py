"""`mien serve`."""

import signal
import socket
import sys
from typing import TYPE_CHECKING, Any

import click

from mien_service.cli.local import explained, read_settings, storage_options
from mien_service.cli.paths import FILE

if TYPE_CHECKING:
    from mien_service.settings import Settings


@click.command()
@click.option("--host", help="Default: 127.0.0.1.")
@click.option("--port", type=int, help="Default: 8000. With 0, any free port.")
@storage_options
@click.option("--tls-cert", type=FILE, help="A PEM certificate chain, to serve HTTPS.")
@click.option("--tls-key", type=FILE, help="Its private key, without a passphrase.")
@click.option("--offline", is_flag=True, default=None, help="Never download the networks.")
def serve(**options: Any) -> None:
    """Run the service. Each option is also MIEN_<NAME>."""
    from mien_service.events.dispatcher import dispatching
    from mien_service.operations import keys
    from mien_service.operations.call import Call
    from mien_service.operations.installing import Installer
    from mien_service.operations.maintenance import maintenance
    from mien_service.runtime.logs import facts, log, start_logging
    from mien_service.service import Service

    start_logging()
    for stop in (signal.SIGINT, signal.SIGTERM):
        signal.signal(stop, lambda *_: sys.exit(0))
    with explained():
        settings = read_settings(**options)
        scheme = _scheme(settings)
        with _listen(settings) as listener, Service(settings) as service:
            keys.ensure_admin_key(Call.local(service))
            Installer(service).start()
            with maintenance(service), dispatching(service):
                from mien_service.app import run  # Now, while the worker is starting too.

                host = f"[{settings.host}]" if ":" in settings.host else settings.host
                url = f"{scheme}://{host}:{listener.getsockname()[1]}"
                log.info("Mien is listening.", extra=facts(url=url))
                run(service, listener)


def _scheme(settings: "Settings") -> str:
    if settings.tls_cert is None:
        if settings.tls_key is not None:
            raise click.UsageError("--tls-key needs --tls-cert.")
        return "http"
    import ssl

    try:
        trial = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        trial.load_cert_chain(settings.tls_cert, settings.tls_key, password="")
    except ssl.SSLError as error:
        detail = "--tls-cert and --tls-key must be a PEM certificate and its unencrypted key"
        raise click.UsageError(f"{detail} ({error}).") from None
    return "https"


def _listen(settings: "Settings") -> socket.socket:
    family = socket.AF_INET6 if ":" in settings.host else socket.AF_INET
    listener = socket.create_server((settings.host, settings.port), family=family)
    # A reply's head and body are written apart, and must not wait for each other.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener

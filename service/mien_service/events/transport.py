"""What a webhook and an MQTT broker have in common."""

import os
import ssl
import time
from abc import ABC, abstractmethod

from mien_service.events.message import Message
from mien_service.storage.tables import now

TIMEOUT = 10
"""Seconds for one attempt, from looking up the name to the receiver's answer."""
CONNECT_TIMEOUT = 3
"""Seconds for each address of a name."""


class Undelivered(Exception):
    """Its text is stored and logged, so it quotes nothing that a receiver sent, and no URL."""


class Transport(ABC):
    @abstractmethod
    def send(self, message: Message, deadline: float) -> None:
        """Returns once the receiver has it. Several threads may call it at once."""

    def maintain(self) -> None:
        """Called every few seconds."""
        return

    def close(self, *, removed: bool) -> None:
        """With `removed`, the receiver will get nothing more from this target."""
        return


def check_in_time(message: Message, deadline: float) -> None:
    """For the last moment before sending, because a lookup or a connection can be slow."""
    if time.monotonic() >= deadline or message.is_stale(now()):
        raise timed_out()


def timed_out() -> Undelivered:
    return Undelivered("The receiver did not answer in time.")


def connection_failure(error: BaseException) -> Undelivered:
    """Explained by its first cause."""
    while cause := error.__cause__ or error.__context__:
        error = cause
    if isinstance(error, ssl.SSLCertVerificationError):
        return Undelivered(f"The receiver's certificate is not trusted: {error.verify_message}")
    if isinstance(error, ssl.SSLError):
        return Undelivered("The TLS handshake failed. Check the scheme and the port.")
    if isinstance(error, OSError) and error.errno:
        return Undelivered(f"The receiver cannot be reached: {os.strerror(error.errno)}.")
    return Undelivered("The receiver cannot be reached, or it broke off.")

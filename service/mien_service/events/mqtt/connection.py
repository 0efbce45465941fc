"""One connection to a broker, in MQTT 5.

It never reconnects, because paho would then send again what has since gone stale.
"""

import ssl
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from typing import Any
from urllib.parse import SplitResult, unquote, urlsplit

from cachetools import TTLCache
from paho.mqtt.client import Client, MQTTv5
from paho.mqtt.enums import CallbackAPIVersion
from paho.mqtt.packettypes import PacketTypes
from paho.mqtt.properties import Properties
from paho.mqtt.reasoncodes import ReasonCode
from paho.mqtt.subscribeoptions import SubscribeOptions

from mien_service.events import addresses
from mien_service.events.transport import (
    CONNECT_TIMEOUT,
    TIMEOUT,
    Undelivered,
    connection_failure,
    timed_out,
)
from mien_service.storage.tables import new_id

PORTS = {"mqtt": 1883, "mqtts": 8883}
KEEPALIVE = 15


class Connection:
    def __init__(self, url: str, will: tuple[str, str], deadline: float) -> None:
        """`will` is a topic, and what the broker retains there once the connection is lost."""
        self._changed = threading.Condition()
        self._answers: TTLCache[int | None, ReasonCode] = TTLCache(maxsize=10_000, ttl=TIMEOUT)
        """The broker's answers by message number, which wraps round. Connecting has no number."""
        self._lost = False
        parts = urlsplit(url)
        self._client = client = _client_for(parts)
        client.will_set(*will, qos=1, retain=True)
        client.on_connect = lambda _, __, ___, answer, ____: self._note(None, answer)
        client.on_publish = lambda _, __, number, answer, ___: self._note(number, answer)
        client.on_disconnect = self._note_loss
        _connect(client, str(parts.hostname), parts.port or PORTS[parts.scheme], deadline)
        client.loop_start()
        self._await(None, deadline, "the connection")

    @property
    def is_open(self) -> bool:
        return not self._lost

    def publish(self, topic: str, payload: bytes, expiry: int | None, deadline: float) -> None:
        """Never retained. A broker drops it after `expiry` seconds in a subscriber's queue."""
        properties = Properties(PacketTypes.PUBLISH)  # type: ignore[no-untyped-call]
        if expiry is not None:
            properties.MessageExpiryInterval = expiry
        sent = self._client.publish(topic, payload, qos=1, properties=properties)
        self._await(sent.mid, deadline, "the message")

    def retain(self, topic: str, payload: str) -> None:
        """An empty payload removes what is retained."""
        self._client.publish(topic, payload, retain=True)

    def subscribe(self, topic: str, receive: Callable[[str, bytes | bytearray], None]) -> None:
        """Not to its own messages: one left unread would make closing reset the connection."""
        self._client.message_callback_add(topic, lambda _, __, got: receive(got.topic, got.payload))
        self._client.subscribe(topic, options=SubscribeOptions(noLocal=True))

    def close(self, *, send_will: bool = True) -> None:
        name = "Disconnect with will message" if send_will else "Normal disconnection"
        self._client.disconnect(ReasonCode(PacketTypes.DISCONNECT, name))
        with self._changed:
            self._changed.wait_for(lambda: self._lost, timeout=1)
        self._note_loss()

    def _await(self, number: int | None, deadline: float, what: str) -> None:
        with self._changed:
            settled = self._changed.wait_for(
                lambda: number in self._answers or self._lost, deadline - time.monotonic()
            )
            answer = self._answers.pop(number, None)
        if not settled:
            self.close()
            raise timed_out()
        if answer is None:
            raise Undelivered("The broker closed the connection. It must speak MQTT 5.")
        if answer.is_failure:
            raise Undelivered(f"The broker refused {what}: {answer}.")

    def _note(self, number: int | None, answer: ReasonCode) -> None:
        with self._changed:
            self._answers[number] = answer
            self._changed.notify_all()

    def _note_loss(self, *_: object) -> None:
        with self._changed:
            self._lost = True
            self._changed.notify_all()


def _client_for(url: SplitResult) -> Client:
    name = f"mien-{new_id()[:8]}"
    client = Client(CallbackAPIVersion.VERSION2, name, protocol=MQTTv5, reconnect_on_failure=False)
    client.connect_timeout = CONNECT_TIMEOUT
    if url.username:
        client.username_pw_set(unquote(url.username), url.password and unquote(url.password))
    if url.scheme == "mqtts":
        client.tls_set_context(_tls_for(str(url.hostname)))
    return client


def _tls_for(host: str) -> ssl.SSLContext:
    class Named(ssl.SSLContext):
        """paho would check the certificate against the address, and leave a failed socket open."""

        def wrap_socket(self, *arguments: Any, **options: Any) -> ssl.SSLSocket:
            options |= {"server_hostname": host, "do_handshake_on_connect": True}
            return super().wrap_socket(*arguments, **options)

    context = Named(ssl.PROTOCOL_TLS_CLIENT)
    context.load_default_certs()
    return context


def _connect(client: Client, host: str, port: int, deadline: float) -> None:
    *others, last = addresses.resolve(host, deadline)
    for address in others:
        with suppress(OSError):
            client.connect(address, port, KEEPALIVE)
            return
    try:
        client.connect(last, port, KEEPALIVE)
    except OSError as error:
        raise connection_failure(error) from None

"""An MQTT target: its events, its status and its discovery. Every replica has a connection."""

import threading
import time

from mien_service.domain.events import Target
from mien_service.events.message import Message
from mien_service.events.mqtt import discovery, topics
from mien_service.events.mqtt.connection import Connection
from mien_service.events.transport import TIMEOUT, Transport, check_in_time, timed_out
from mien_service.storage import cameras, doors
from mien_service.storage.database import Database
from mien_service.storage.tables import now


class Publisher(Transport):
    def __init__(self, target: Target, database: Database) -> None:
        self._target, self._database = target, database
        self._status = topics.status_topic(target)
        self._connecting = threading.Lock()
        self._connection: Connection | None = None
        self._closing = False
        self._announced: dict[str, str] = {}
        self._retained: set[str] = set()
        """The discovery topics that the broker holds from earlier runs and other replicas."""

    def send(self, message: Message, deadline: float) -> None:
        connection = self._connected(deadline)
        check_in_time(message, deadline)
        remaining = int((message.fresh_until - now()).total_seconds())
        topic = topics.event_topic(self._target, message.type, message.event.door)
        expiry = None if message.late else max(remaining, 1)
        connection.publish(topic, message.body, expiry, deadline)

    def maintain(self) -> None:
        connection = self._connected(time.monotonic() + TIMEOUT)
        with self._database.read() as reading:
            known = list(doors.every(reading).values())
            states = {door_id: own.state for door_id, own in cameras.every(reading).items()}
        self._announce(connection, discovery.retained(self._target, known, states))

    def close(self, *, removed: bool) -> None:
        self._closing = True
        if (connection := self._connection) is None:
            return
        if removed:
            self._announce(connection, {})
            connection.retain(self._status, "")
        connection.close(send_will=not removed)

    def _connected(self, deadline: float) -> Connection:
        if not self._connecting.acquire(timeout=max(deadline - time.monotonic(), 0)):
            raise timed_out()
        try:
            if self._connection is None or not (self._connection.is_open or self._closing):
                self._connection = self._connect(deadline)
            return self._connection
        finally:
            self._connecting.release()

    def _connect(self, deadline: float) -> Connection:
        connection = Connection(self._target.url, (self._status, topics.OFFLINE), deadline)

        def stay_online(_: str, status: bytes | bytearray) -> None:
            """Another replica's will says nothing of this one."""
            if status != topics.ONLINE.encode() and not self._closing:
                connection.retain(self._status, topics.ONLINE)

        connection.retain(self._status, topics.ONLINE)
        connection.subscribe(self._status, stay_online)
        if self._target.discovery_prefix is not None:
            connection.subscribe(discovery.config_filter(self._target), self._note_retained)
            connection.subscribe(topics.camera_topic(self._target, None), self._note_retained)
        self._announced = {}  # A broker that restarted may have forgotten them.
        return connection

    def _note_retained(self, topic: str, config: bytes | bytearray) -> None:
        (self._retained.add if config else self._retained.discard)(topic)

    def _announce(self, connection: Connection, configs: dict[str, str]) -> None:
        announced = self._announced
        for topic in self._retained.union(announced).difference(configs):
            connection.retain(topic, "")
            announced.pop(topic, None)
            self._retained.discard(topic)
        for topic, config in configs.items() - announced.items():
            connection.retain(topic, config)
            announced[topic] = config

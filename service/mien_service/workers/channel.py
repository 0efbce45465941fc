"""A pipe to one of a worker's threads. It carries one job at a time, and then its answer."""

import asyncio
import pickle
import socket
from typing import Any

_LENGTH_BYTES = 8
_FIRST_READ = 2**14
"""Most answers are smaller, and come whole in one call."""
_BUFFER = 2**22
"""The system grants what it may. A photo that fits is sent without waiting for its reader."""


class Channel:
    """It raises `EOFError` or `OSError` if the other end has gone, or the timeout passes."""

    def __init__(self, end: socket.socket) -> None:
        end.setsockopt(socket.SOL_SOCKET, socket.SO_SNDBUF, _BUFFER)
        self._socket = end

    def send(self, message: object) -> None:
        self._socket.sendall(_framed(message))

    def receive(self) -> Any:
        message = _Incoming()
        while message.missing:
            message.advance(self._socket.recv_into(message.missing))
        return message.content()

    def exchange(self, job: object, timeout: float) -> Any:
        self._socket.settimeout(timeout)
        self.send(job)
        return self.receive()

    async def exchange_in_loop(self, job: object, timeout: float) -> Any:
        loop, message = asyncio.get_running_loop(), _Incoming()
        if self._socket.gettimeout() != 0:
            self._socket.setblocking(False)
        async with asyncio.timeout(timeout):
            await loop.sock_sendall(self._socket, _framed(job))
            while message.missing:
                message.advance(await loop.sock_recv_into(self._socket, message.missing))
        return message.content()

    def __del__(self) -> None:
        self._socket.close()


def _framed(message: object) -> bytes:
    content = pickle.dumps(message, pickle.HIGHEST_PROTOCOL)
    return len(content).to_bytes(_LENGTH_BYTES) + content


class _Incoming:
    """A message that is being read: its length, and then its pickle."""

    def __init__(self) -> None:
        self._buffer = memoryview(bytearray(_FIRST_READ))
        self._read = 0
        self.missing = self._buffer
        """Where the next bytes go. It is empty once the message is whole."""

    def advance(self, count: int) -> None:
        if not count:
            raise EOFError
        self._read += count
        end = len(self._buffer)
        if self._read >= _LENGTH_BYTES:
            end = _LENGTH_BYTES + int.from_bytes(self._buffer[:_LENGTH_BYTES])
        if end > len(self._buffer):
            start, self._buffer = self._buffer, memoryview(bytearray(end))
            self._buffer[: len(start)] = start
        self.missing = self._buffer[self._read : end]

    def content(self) -> Any:
        return pickle.loads(self._buffer[_LENGTH_BYTES : self._read])

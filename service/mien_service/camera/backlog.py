"""Keeping up with a live stream, however slowly its frames are taken."""

import threading
import time
from collections import deque
from collections.abc import Generator, Iterator
from concurrent.futures import Future
from typing import TypeAlias

import av
from av.container import InputContainer

from mien_service.images.video import Decoder, Frame

STALL_SECONDS = 6
"""A stream that brings nothing for so long has failed."""
UNDECODED_SECONDS = 30
"""One whose packets give no frame for so long has ended. Key frames come more often."""
MAX_PACKETS = 1000
"""It bounds memory for a stream with few key frames or none."""

Packet: TypeAlias = "av.Packet[av.VideoStream]"


def newest_frames(container: InputContainer) -> Generator[Frame]:
    """Frames that came while the last one was in use are dropped, but for the newest.

    A key frame is given even with others behind it, in case decoding never catches up.
    """
    decoder = Decoder(container)
    backlog = _Backlog(container, decoder.stream)
    decoded_at = time.monotonic()
    try:
        while (packet := backlog.take()) is not None:
            if frames := decoder.decode(packet):
                decoded_at = time.monotonic()
            elif time.monotonic() - decoded_at > UNDECODED_SECONDS:
                return
            if packet.is_keyframe or backlog.is_empty:
                yield from frames[-1:]
    finally:
        backlog.close()


class _Backlog:
    """The packets that are still to be decoded. A thread receives them as they come."""

    def __init__(self, container: InputContainer, stream: av.VideoStream) -> None:
        self._packets = deque[Packet](maxlen=MAX_PACKETS)
        self._changed = threading.Condition()
        self._closing = False
        self._outcome = Future[None]()
        self._thread = threading.Thread(target=self._receive, args=[container, stream], daemon=True)
        self._thread.start()

    @property
    def is_empty(self) -> bool:
        return not self._packets

    def take(self) -> "Packet | None":
        """The oldest, as soon as there is one. None once the stream has ended."""
        with self._changed:
            self._changed.wait_for(lambda: self._packets or self._outcome.done())
            if self._packets:
                return self._packets.popleft()
        self._outcome.result()
        return None

    def close(self) -> None:
        """The container must stay open until this returns."""
        self._closing = True
        self._thread.join()

    def _receive(self, container: InputContainer, stream: av.VideoStream) -> None:
        try:
            for packet in self._demux(container, stream):
                with self._changed:
                    if packet.is_keyframe:  # What came before it is stale, and no longer needed.
                        self._packets.clear()
                    self._packets.append(packet)
                    self._changed.notify()
            self._outcome.set_result(None)
        except Exception as error:
            self._outcome.set_exception(error)
        with self._changed:
            self._changed.notify()

    def _demux(self, container: InputContainer, stream: av.VideoStream) -> Iterator[Packet]:
        """A Mac's webcam does not wait for its next frame, but asks to be tried again."""
        last = time.monotonic()
        while True:
            try:
                for packet in container.demux(stream):
                    # When a read times out, FFmpeg first gives up the stale packet that it held.
                    if self._must_stop(last):
                        return
                    last = time.monotonic()
                    yield packet
                return
            except av.BlockingIOError:
                if self._must_stop(last):
                    return
                time.sleep(0.01)

    def _must_stop(self, last_packet_at: float) -> bool:
        if time.monotonic() - last_packet_at >= STALL_SECONDS:
            raise TimeoutError
        return self._closing

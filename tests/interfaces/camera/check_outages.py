"""A real camera server, broker and two replicas, in real time. It takes about four minutes."""

import json
import time

import numpy as np

from tests.support.api import ok
from tests.support.cameras import RtspCamera, RtspServer, Watcher
from tests.support.receivers import Mosquitto, Subscriber, needs_mosquitto
from tests.support.server import Server, eventually
from tests.support.videos import encoded, noisy, view

pytestmark = needs_mosquitto

LIMIT = 15


def test_each_outage_is_told_once_and_in_time(tmp_path):
    room = noisy(view(), 30)
    live, frozen, black = map(encoded, (room, room[:1] * 30, noisy(np.zeros_like(view()), 30)))
    one, other = (Server(tmp_path / name, data_dir=tmp_path / "data") for name in "ab")
    with (
        one,
        other,
        Mosquitto(tmp_path) as broker,
        Subscriber(broker) as subscriber,
        RtspServer(tmp_path) as rtsp,
        RtspCamera(rtsp, "door", live) as camera,
    ):
        admin, expected = other.api(), []
        events = ["camera.online", "camera.offline"]
        ok(admin.post("/mqtt", json={"url": broker.url, "events": events}))
        key = ok(admin.post("/keys", json={"name": "Front"}))["key"]

        def told():
            return [json.loads(each.payload)["type"] for each in subscriber.under("mien/camera.")]

        def shown(server):
            (door,) = ok(server.api().get("/doors"))["items"]
            metric = 'mien_camera_online{collection="default",door="Front"} 1'
            return door["camera"], door["camera_fault"], metric in server.api().get("/metrics").text

        def becomes(state, fault=None, clip=None):
            began = camera.play(clip).result() if clip else time.monotonic()
            camera.clip = clip or camera.clip
            expected.append(f"camera.{state}")
            eventually(lambda: len(told()) >= len(expected), 2 * LIMIT)
            seconds = time.monotonic() - began
            print(f"{fault or state}: {seconds:.1f} s")
            assert (told(), seconds < LIMIT) == (expected, True)
            assert shown(one) == shown(other) == (state, fault, state == "online")

        with Watcher(one, key, rtsp.url("door")) as watcher:
            eventually(told)
            expected.append("camera.online")
            time.sleep(LIMIT)  # A still room is no outage.
            rtsp.kill()
            becomes("offline", "no_picture")
            rtsp.start()
            becomes("online")
            for fault, clip in (("frozen", frozen), ("black", black)):
                becomes("offline", fault, clip)
                becomes("online", clip=live)
            rtsp.process.suspend()
            becomes("offline", "no_picture")
            rtsp.process.resume()
            becomes("online")
            watcher.process.kill()
            becomes("offline", "no_watcher")
            assert "camera of Front has been offline" in other.run("doctor", check=False).stdout

        with Watcher(one, key, rtsp.url("door")):
            becomes("online")
            for _ in range(4):
                rtsp.kill()
                time.sleep(11)
                rtsp.start()
                time.sleep(9)
            assert told() == [*expected, "camera.offline"]

"""An id, a log line and metrics for each request."""

import logging
import re
import secrets
import time
from collections.abc import Iterator
from contextlib import suppress

from prometheus_client import CollectorRegistry, Histogram, ProcessCollector
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, Metric
from prometheus_client.registry import Collector
from starlette.datastructures import Headers
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from mien_service.api.access import Access
from mien_service.api.problems import problem
from mien_service.errors import Unavailable
from mien_service.runtime.logs import facts, log
from mien_service.storage import cameras, doors

_GIVEN_ID = re.compile(r"[A-Za-z0-9_-]{1,64}")
_BUCKETS = (0.002, 0.005, 0.01, 0.02, 0.05, 0.1, 0.25, 1, 5, 30)
_PROBES = ("/healthz", "/readyz", "/metrics")


class Metrics(Collector):
    def __init__(self, access: Access) -> None:
        self._access = access
        self.registry = CollectorRegistry()
        self.seconds = Histogram(
            "mien_request_seconds",
            "Time to answer. The outcome is a decision, a problem's code, or empty.",
            ["method", "route", "status", "outcome"],
            buckets=_BUCKETS,
            registry=self.registry,
        )
        ProcessCollector(registry=self.registry)
        self.registry.register(self)

    def collect(self) -> Iterator[Metric]:
        ready = GaugeMetricFamily("mien_worker_ready", "1 if it takes jobs.", labels=["model"])
        restarts = CounterMetricFamily("mien_worker_restarts", "Replacements.", labels=["model"])
        for worker in self._access.service.workers.running():
            ready.add_metric([worker.version.name], worker.ready)
            restarts.add_metric([worker.version.name], worker.restarts)
        requests = GaugeMetricFamily("mien_requests_in_hand", "In progress.", labels=["scope"])
        uploads = GaugeMetricFamily("mien_upload_bytes_in_hand", "In memory.", labels=["scope"])
        for scope, limits in self._access.limits.items():
            requests.add_metric([scope], limits.requests.used)
            uploads.add_metric([scope], limits.bytes.used)
        watchers = GaugeMetricFamily("mien_cameras", "On /watch.", self._access.places.used)
        yield from (ready, restarts, requests, uploads, watchers, self._cameras_online())

    def _cameras_online(self) -> Metric:
        meaning = "1 while pictures come from a door's camera. The same on every replica."
        online = GaugeMetricFamily("mien_camera_online", meaning, labels=["collection", "door"])
        with suppress(Unavailable), self._access.service.database.read() as connection:
            known = cameras.every(connection)
            for door in doors.every(connection).values():
                if camera := known.get(door.id):
                    online.add_metric([door.collection, door.name], camera.state == "online")
        return online


class Observer:
    """It records a route's pattern, never its path or query: those may hold a name."""

    def __init__(self, app: ASGIApp, metrics: Metrics) -> None:
        self._app = app
        self._metrics = metrics

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._app(scope, receive, send)
        started, status = time.perf_counter(), 0
        given = Headers(scope=scope).get("x-request-id", "")
        request_id = given if _GIVEN_ID.fullmatch(given) else secrets.token_hex(8)
        scope.setdefault("state", {})["id"] = request_id

        async def stamp(message: Message) -> None:
            nonlocal status
            if message["type"] == "http.response.start":
                status = message["status"]
                message["headers"] = [*message["headers"], (b"x-request-id", request_id.encode())]
                if "key_id" in scope["state"]:
                    message["headers"].append((b"cache-control", b"no-store"))
            await send(message)

        try:
            await self._app(scope, receive, stamp)
        except Exception:
            log.exception("A request failed.", extra=facts(request_id=request_id))
            if not status:
                detail = f"This is a fault in Mien. Its log has the request {request_id}."
                await problem(500, "internal_error", detail)(scope, receive, stamp)
        self._record(scope, status, time.perf_counter() - started)
        return None

    def _record(self, scope: Scope, status: int, seconds: float) -> None:
        state, route = scope["state"], getattr(scope.get("route"), "path", "")
        outcome = state.get("outcome", "")
        self._metrics.seconds.labels(scope["method"], route, status, outcome).observe(seconds)
        line = facts(
            request_id=state["id"],
            method=scope["method"],
            route=route,
            status=status,
            outcome=outcome,
            ms=round(seconds * 1000, 1),
            key_id=state.get("key_id"),
        )
        log.log(logging.DEBUG if route in _PROBES else logging.INFO, "request", extra=line)

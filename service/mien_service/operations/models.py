"""The life of model versions: add, list, activate, roll back, pin and retire."""

import time
from contextlib import suppress
from dataclasses import asdict

import sqlalchemy as sa

from mien_models.arrays import Arrays
from mien_models.bundle.archive import read_shipped
from mien_models.bundle.card import Card
from mien_models.errors import ModelError
from mien_service.errors import Conflict, Invalid
from mien_service.inference.greeting import Greeting
from mien_service.operations.call import Call
from mien_service.operations.hybrid import gather_weights
from mien_service.runtime.limits import Limit
from mien_service.schemas.admin import NewVersion, Version, VersionDetails
from mien_service.schemas.fields import Page
from mien_service.service import Service
from mien_service.storage import faces, matrices, registry, templates, versions
from mien_service.storage.versions import StoredVersion
from mien_service.workers import subprocess_tasks

_BUILDS = Limit(1, "new versions")


def list_versions(call: Call) -> Page[Version]:
    with call.service.database.read() as connection:
        known = versions.every(connection).values()
        return Page(items=[_described(call, connection, version) for version in known], next=None)


def read_version(call: Call, name: str) -> VersionDetails:
    """Any key may read the active version, but for how many photos there are."""
    if name != "active":
        call.require("admin", everywhere=True)
    counted = call.may("admin") and call.reach() is None
    with call.service.database.read() as connection:
        version = registry.find(versions.every(connection), name)
        summary = _described(call, connection, version, counted=counted)
        digests = matrices.digests(connection, version.name)
    greeting = _greeting(call.service, version)
    details = {"matrices": digests, "geometry": greeting and asdict(greeting.geometry)}
    return VersionDetails.model_validate(dict(summary) | details)


def ready_version(service: Service) -> str:
    """The active version's name, if this replica can answer with it now."""
    with Call.local(service).worker(None) as worker:
        if not worker.ready:
            raise worker.unreadiness()
        return worker.version.name


def export_version(call: Call, name: str) -> Arrays:
    with call.service.database.read() as connection:
        return matrices.load(connection, registry.find_usable(versions.every(connection), name))


def add_version(call: Call, arrays: Arrays) -> StoredVersion:
    """The first version is active at once. A later one starts deriving its templates."""
    card, prepared = Card.from_arrays(arrays), matrices.Matrices(arrays)
    with call.service.write() as connection:
        version = registry.register(connection, card, prepared)
        if registry.answering(versions.every(connection)) is None:
            registry.want_active(connection, version)
            registry.settle(connection, version.name)
        elif version.state == "standby" and faces.count(connection):
            versions.change(connection, version.name, state="deriving")
        call.record(connection, "model.add", [version.name])
        return versions.every(connection)[version.name]


def make_version(call: Call, request: NewVersion) -> str:
    """Add a version that ships with Mien or can be fetched. Returns its name."""
    if request.network and request.kind != "hybrid":
        raise Invalid("invalid_request", "network: only a hybrid version has one.")
    with _BUILDS.spend(1):
        if request.kind != "hybrid":
            return add_version(call, read_shipped(request.kind)).name
        try:
            recipe = gather_weights(call.service.settings, request.network)
            return add_version(call, subprocess_tasks.build_hybrid(recipe)).name
        except ModelError as error:
            raise Conflict("bad_weights", str(error)) from None


def activate(call: Call, name: str | None) -> str:
    """Begin the switch to a version, or with None back to the one before. See `outcome`."""
    with call.service.write() as connection:
        known = versions.every(connection)
        version = registry.find_usable(known, name) if name else registry.predecessor(known)
        registry.refuse_losses(connection, version.name)
        registry.want_active(connection, version)
        call.record(connection, "model.activate" if name else "model.rollback", [version.name])
    return version.name


def outcome(call: Call, name: str, patience: float) -> Version:
    """The version once it is active, or after `patience` seconds. Raises if it was refused."""
    deadline = time.monotonic() + patience
    while call.service.cache.refresh().versions[name].pending and time.monotonic() < deadline:
        time.sleep(0.1)
    with call.service.database.read() as connection:
        version = versions.every(connection)[name]
        if version.state not in ("active", "activating"):
            registry.refuse_losses(connection, name)
            detail = f"{name} was not activated: its worker failed, or another version was chosen."
            raise Conflict("not_activated", detail)
        return _described(call, connection, version)


def pin(call: Call, name: str, pinned: bool) -> Version:
    with call.service.write() as connection:
        version = registry.find_usable(versions.every(connection), name)
        versions.change(connection, version.name, pinned=pinned)
        if pinned and not version.served:
            versions.change(connection, version.name, state="deriving")
        call.record(connection, "model.pin" if pinned else "model.unpin", [version.name])
        return _described(call, connection, versions.every(connection)[version.name])


def retire(call: Call, name: str) -> Version:
    """Its matrices go at once, and its templates in the background."""
    with call.service.write() as connection:
        version = registry.find(versions.every(connection), name)
        if version == registry.answering(versions.every(connection)):
            raise Conflict("model_active", f"{version.name} is active. Activate another first.")
        versions.change(connection, version.name, state="retired", pinned=False)
        matrices.remove(connection, version.name)
        call.record(connection, "model.retire", [version.name])
        return _described(call, connection, versions.every(connection)[version.name])


def notice_of(service: Service, version: StoredVersion) -> str | None:
    if version.state != "active" or version.card.liveness:
        return None
    if version.card.kind == "hybrid":
        return (
            "This version has no liveness check, so a printed photo can be a match at a door. To "
            "add it, with nobody enrolling again: `mien models add hybrid --activate`. A weights "
            "folder must hold MiniFASNetV2.onnx and MiniFASNetV1SE.onnx."
        )
    advice = (
        f"The {version.card.kind} model is active, and leaves many more people unnamed than hybrid "
        "does. To switch, with nobody enrolling again: `mien models add hybrid --activate`."
    )
    return f"{service.hybrid_failure} {advice}" if service.hybrid_failure else advice


def _greeting(service: Service, version: StoredVersion) -> Greeting | None:
    own = (worker for worker in service.workers.running() if worker.version.name == version.name)
    return next((worker.greeting for worker in own if version.served), None)


def _described(
    call: Call, connection: sa.Connection, version: StoredVersion, counted: bool = True
) -> Version:
    facts = asdict(version) | asdict(version.card) | {"served": version.served, "progress": None}
    greeting = _greeting(call.service, version)
    facts["networks"] = list(map(asdict, greeting.networks)) if greeting else []
    facts["previous"] = False
    with suppress(Conflict):
        facts["previous"] = registry.predecessor(versions.every(connection)).name == version.name
    if counted:
        facts["progress"] = asdict(templates.progress(connection, version.name))
        facts["lost"] = templates.lost(connection, version.name)
        facts["notice"] = notice_of(call.service, version)
    return Version.model_validate(facts)

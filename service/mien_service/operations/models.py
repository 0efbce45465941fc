"""The life of model versions: add, list, activate, roll back, pin and retire."""

import time
from contextlib import suppress
from dataclasses import asdict

import sqlalchemy as sa

from mien_models.arrays import Arrays
from mien_models.bundle.card import Card
from mien_models.errors import ModelError
from mien_service.domain.versions import Installation
from mien_service.errors import Conflict, Invalid
from mien_service.inference.greeting import Greeting
from mien_service.operations.building import build, gather, operators_installation
from mien_service.operations.call import Call
from mien_service.runtime.limits import Limit
from mien_service.runtime.logs import log
from mien_service.schemas.models import NewVersion, Version, VersionDetails, Versions
from mien_service.service import Service
from mien_service.storage import faces, installations, matrices, registry, templates, versions
from mien_service.storage.installations import DEFAULT
from mien_service.storage.versions import StoredVersion

UNCHECKED_DOORS = (
    "It has no liveness check. While it is active, a door that requires a live face lets nobody "
    "in, except at a kiosk, where people follow prompts. Any other key takes a print for a person."
)

_BUILDS = Limit(1, "new versions")


def list_versions(call: Call) -> Versions:
    with call.service.database.read() as connection:
        items = [_described(call, connection, each) for each in versions.every(connection).values()]
        installing = installations.current(connection)
    listed = {"items": items, "next": None, "installing": installing and asdict(installing)}
    return Versions.model_validate(listed)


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
    with _BUILDS.spend(1), operators_installation(call.service) as reporter:
        gathered = gather(
            call.service.settings, request.kind, request.network, reporter.on_progress
        )
        if gathered.failure:
            log.warning(str(gathered.failure))
        reporter.status.stage = "building"
        try:
            return add_version(call, build(request.kind, gathered)).name
        except ModelError as error:
            raise Conflict("bad_weights", str(error)) from None


def activate(call: Call, name: str | None) -> str:
    """Begin the switch to a version, or with None back to the one before. See `outcome`."""
    with call.service.write() as connection:
        known = versions.every(connection)
        version = registry.find_usable(known, name) if name else registry.predecessor(known)
        registry.refuse_losses(connection, version.name)
        registry.want_active(connection, version)
        installations.remove(connection, DEFAULT)
        if version.state == "active" and (rival := versions.in_state(known, "activating")):
            call.record(connection, "model.cancel", [rival.name])
        else:
            action = "model.rollback" if _is_previous(known, version) else "model.activate"
            call.record(connection, action, [version.name])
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
        if (default := installations.find(connection, DEFAULT)) and default.version == version.name:
            installations.remove(connection, DEFAULT)
        call.record(connection, "model.retire", [version.name])
        return _described(call, connection, versions.every(connection)[version.name])


def notice_of(version: StoredVersion, default: Installation | None) -> str | None:
    """What the active version lacks, and how that is or can be mended."""
    kind, checked = version.card.kind, version.card.liveness
    if version.state != "active" or (kind == "hybrid" and checked):
        return None
    weaker = ", and leaves many more people unnamed than hybrid does" if kind != "hybrid" else ""
    sentences = [
        f"The {kind} model is active{weaker}.",
        None if checked else UNCHECKED_DOORS,
        "Mien moves to hybrid with the check by itself, once it has the networks."
        if default
        else None,
        default.failure if default else None,
        "To switch now, with nobody enrolling again: `mien models add hybrid --activate`."
        if default is None or default.stage == "waiting"
        else None,
    ]
    return " ".join(filter(None, sentences))


def _is_previous(known: dict[str, StoredVersion], version: StoredVersion) -> bool:
    with suppress(Conflict):
        return registry.predecessor(known).name == version.name
    return False


def _greeting(service: Service, version: StoredVersion) -> Greeting | None:
    own = (worker for worker in service.workers.running() if worker.version.name == version.name)
    return next((worker.greeting for worker in own if version.served), None)


def _described(
    call: Call, connection: sa.Connection, version: StoredVersion, counted: bool = True
) -> Version:
    facts = asdict(version) | asdict(version.card) | {"served": version.served, "progress": None}
    greeting = _greeting(call.service, version)
    facts["networks"] = list(map(asdict, greeting.networks)) if greeting else []
    facts["previous"] = _is_previous(versions.every(connection), version)
    facts["warning"] = None if version.card.liveness else UNCHECKED_DOORS
    if counted:
        facts["progress"] = asdict(templates.progress(connection, version.name))
        facts["lost"] = templates.lost(connection, version.name)
        facts["notice"] = notice_of(version, installations.find(connection, DEFAULT))
    return Version.model_validate(facts)

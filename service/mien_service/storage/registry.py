"""The rules of model versions: how one is named, found, and made the active one."""

from dataclasses import asdict, replace

import sqlalchemy as sa

from mien_models.bundle.card import REVISION, Card
from mien_service.errors import Conflict, NotFound, Unavailable
from mien_service.runtime.logs import facts, log
from mien_service.storage import templates, versions
from mien_service.storage.matrices import Matrices
from mien_service.storage.versions import StoredVersion


def register(connection: sa.Connection, card: Card, matrices: Matrices) -> StoredVersion:
    """A version is its matrices: adding the same ones again only repairs their stored copy."""
    if card.revision != REVISION:
        raise _unrunnable("This model", card)
    known = versions.every(connection).values()
    twins = [old.name for old in known if old.sha256 == matrices.sha256 and old.state != "retired"]
    name = twins[0] if twins else f"{card.kind}-{1 + sum(v.card.kind == card.kind for v in known)}"
    if not twins:
        versions.add(connection, name, card, matrices.sha256)
    matrices.store(connection, name)
    return versions.every(connection)[name]


def find(known: dict[str, StoredVersion], name: str) -> StoredVersion:
    version = answering(known) if name == "active" else known.get(name)
    if version is None:
        names = ", ".join(known) or "none yet"
        raise NotFound("unknown_model", f"There is no such model version. There are: {names}.")
    return version


def find_usable(known: dict[str, StoredVersion], name: str) -> StoredVersion:
    version = find(known, name)
    if version.state == "retired":
        raise Conflict("model_retired", f"{version.name} is retired. Add or import it again.")
    if not (version.runnable or version.outdated):
        raise _unrunnable(version.name, version.card)
    return version


def find_served(known: dict[str, StoredVersion], name: str | None) -> StoredVersion:
    """The version that a request names, or else the active one."""
    if name is None:
        active = versions.in_state(known, "active")
        if active is None or not active.runnable:
            raise _upgrading()
        return active
    if name in known and known[name].outdated and known[name].wanted:
        raise _upgrading()
    if name not in known or not known[name].served:
        served = ", ".join(version.name for version in known.values() if version.served)
        raise Conflict("model_not_served", f"model must be one of those being served: {served}.")
    return known[name]


def answering(known: dict[str, StoredVersion]) -> StoredVersion | None:
    """The active version, or else the one that is about to be."""
    return versions.in_state(known, "active") or versions.in_state(known, "activating")


def predecessor(known: dict[str, StoredVersion]) -> StoredVersion:
    """The version that was active before the active one."""
    former = {
        version.activated_at: version
        for version in known.values()
        if version.activated_at and version.state in ("standby", "deriving")
    }
    if not former:
        raise Conflict("no_earlier_model", "There is no earlier version to roll back to.")
    return former[max(former)]


def succeed(connection: sa.Connection, old: StoredVersion, card: Card, new: Matrices) -> None:
    """Put a successor in an outdated version's place. It answers once it has tried every photo."""
    new.store(connection, old.name)
    versions.change(connection, old.name, card=asdict(card), sha256=new.sha256)
    if not _has_tried_all(connection, old.name):
        if old.state == "active":
            want_active(connection, replace(old, state="deriving"))
        elif old.state == "standby":
            versions.change(connection, old.name, state="deriving")


def refuse_losses(connection: sa.Connection, name: str) -> None:
    if lost := losses(connection, name):
        shown = ", ".join(entry["subject"] for entry in lost[:20])
        more = f" and {len(lost) - 20} more" if len(lost) > 20 else ""
        raise Conflict(
            "would_lose_subjects",
            f"{name} can read no stored photo of {shown}{more}. "
            "Enrol another photo of each, or erase them, and activate it again.",
            lost=lost,
        )


def want_active(connection: sa.Connection, version: StoredVersion) -> None:
    """The switch itself is made by `settle`. The latest wish cancels an earlier one."""
    if rival := versions.in_state(versions.every(connection), "activating"):
        versions.change(connection, rival.name, state="deriving")
    if version.state != "active":
        versions.change(connection, version.name, state="activating")


def settle(connection: sa.Connection, name: str) -> None:
    """End a version's derivation if it has tried every photo. Call it in a write."""
    known = versions.every(connection)
    if not (known[name].pending and _has_tried_all(connection, name)):
        return
    switching = known[name].state == "activating" and not losses(connection, name)
    if switching and (active := versions.in_state(known, "active")):
        versions.change(connection, active.name, state="standby")
    versions.change(connection, name, state="active" if switching else "standby")
    if switching and (lost := templates.lost(connection, name)):
        log.warning(
            "The active version can read no photo of some subjects, so they cannot be identified. "
            "`mien models list` names them. Enrol another photo of each.",
            extra=facts(model=name, subject_ids=[entry["subject_id"] for entry in lost[:20]]),
        )


def _has_tried_all(connection: sa.Connection, name: str) -> bool:
    progress = templates.progress(connection, name)
    return progress.derived + progress.failed >= progress.total


def losses(connection: sa.Connection, name: str) -> list[dict[str, str]]:
    """Those who can be identified now, and could not be after a switch to the version."""
    active = versions.in_state(versions.every(connection), "active")
    if active is None or not active.runnable:
        return []
    already = {entry["subject_id"] for entry in templates.lost(connection, active.name)}
    return [each for each in templates.lost(connection, name) if each["subject_id"] not in already]


def _upgrading() -> Unavailable:
    return Unavailable(
        "upgrading",
        "The model version is being prepared for this release. `mien models list` shows its "
        "progress, and the log says if it cannot be.",
    )


def _unrunnable(what: str, card: Card) -> Conflict:
    return Conflict(
        "wrong_revision",
        f"{what} is for revision {card.revision} of the code that reads faces, "
        f"and this release runs revision {REVISION}.",
    )

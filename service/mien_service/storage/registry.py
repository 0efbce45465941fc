"""The rules of model versions: how one is named, found, and made the active one."""

import sqlalchemy as sa

from mien_models.bundle.card import REVISION, Card
from mien_service.errors import Conflict, NotFound, Unavailable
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
    version = versions.in_state(known, "active") if name == "active" else known.get(name)
    if version is None:
        names = ", ".join(known) or "none yet"
        raise NotFound("unknown_model", f"There is no such model version. There are: {names}.")
    return version


def find_runnable(known: dict[str, StoredVersion], name: str) -> StoredVersion:
    version = find(known, name)
    if version.state == "retired":
        raise Conflict("model_retired", f"{version.name} is retired. Add or import it again.")
    if not version.runnable:
        raise _unrunnable(version.name, version.card)
    return version


def find_served(known: dict[str, StoredVersion], name: str | None) -> StoredVersion:
    """The version that a request names, or else the active one."""
    if name is None:
        active = versions.in_state(known, "active")
        if active is None or not active.runnable:
            raise Unavailable(
                "upgrading",
                "This release needs a newer model version than the active one. `mien models list` "
                "shows its progress, and `mien models activate` names anybody who holds it up.",
            )
        return active
    if name not in known or not known[name].served:
        served = ", ".join(version.name for version in known.values() if version.served)
        raise Conflict("model_not_served", f"model must be one of those being served: {served}.")
    return known[name]


def predecessor(known: dict[str, StoredVersion]) -> StoredVersion:
    """The version that was active before the active one."""
    former = {
        version.activated_at: version
        for version in known.values()
        if version.activated_at and version.runnable and version.state != "active"
    }
    if not former:
        raise Conflict("no_earlier_model", "There is no earlier version to roll back to.")
    return former[max(former)]


def refuse_losses(connection: sa.Connection, name: str) -> None:
    if lost := templates.lost(connection, name):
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
    progress = templates.progress(connection, name)
    if not known[name].pending or progress.derived + progress.failed < progress.total:
        return
    switching = known[name].state == "activating" and not templates.lost(connection, name)
    if switching and (active := versions.in_state(known, "active")):
        versions.change(connection, active.name, state="standby")
    versions.change(connection, name, state="active" if switching else "standby")


def _unrunnable(what: str, card: Card) -> Conflict:
    return Conflict(
        "wrong_revision",
        f"{what} is for revision {card.revision} of the code that reads faces, "
        f"and this release runs revision {REVISION}.",
    )

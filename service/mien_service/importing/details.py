"""Which of a row's details a subject takes, and which are held back."""

from collections.abc import Collection
from dataclasses import dataclass, field
from datetime import datetime, time, timedelta, tzinfo
from typing import Any

from mien_service.domain.subjects import SubjectRecord, shared_groups
from mien_service.schemas.plans import Change, Choice, Hold, HoldCode, Value

DATES = {"valid_from": "first day", "valid_until": "last day", "expires_at": "day of erasure"}


@dataclass
class Update:
    """What the list does to one person."""

    allowed: Collection[Choice]
    zone: tzinfo
    now: datetime
    values: dict[str, Any] = field(default_factory=dict)
    """By column. Each differs from what is stored."""
    imported: dict[str, Any] | None = None
    """The subject's new record of what lists have given them, if that changes."""
    changes: list[Change] = field(default_factory=list)
    held: list[Hold] = field(default_factory=list)

    def may(self, code: HoldCode, detail: str, *choices: Choice) -> bool:
        """Whether one of the choices was made. If not, the step is noted as held back."""
        if any(choice in self.allowed for choice in choices):
            return True
        if (hold := Hold(code=code, detail=detail, choices=list(choices))) not in self.held[-1:]:
            self.held.append(hold)
        return False

    def set(self, column: str, before: Any, after: Any) -> None:
        if before != after:
            self.values[column] = after
            before, after = (self.shown(column, value) for value in (before, after))
            name = "subject" if column == "name" else column
            self.changes.append(Change(field=name, before=before, after=after))

    def shown(self, column: str, value: Any) -> Value:
        if isinstance(value, list):
            return ", ".join(value) or None
        if not isinstance(value, datetime):
            plain: Value = value
            return plain
        if (local := value.astimezone(self.zone)).time() != time():
            return f"{local:%Y-%m-%d %H:%M}"
        return str(local.date() - timedelta(days=column == "valid_until"))

    def has_expired(self, listed: dict[str, Any]) -> bool:
        """No choice makes an import erase anybody at once."""
        if (moment := listed.get("expires_at")) is None or moment > self.now:
            return False
        day = self.shown("expires_at", moment)
        return not self.may("expired", f"The list's day of erasure, {day}, has passed.")


def take_details(update: Update, stored: SubjectRecord, listed: dict[str, Any]) -> None:
    """`listed` is by column."""
    imported = dict(stored.imported or {})
    if listed.get("label"):
        update.set("label", stored.label, listed["label"])
    if listed.get("consent") and _may_replace_consent(update, stored, listed["consent"]):
        update.set("consent", stored.consent, listed["consent"])
        imported["consent"] = listed["consent"]
    given, groups = imported.get("groups", []), listed.get("groups") or []
    if "groups" in listed and not groups == stored.groups == given:
        update.set("groups", stored.groups, _groups(update, stored.groups, given, groups))
        imported["groups"] = [*given, *_without(groups, given)]
    for column in DATES:
        if column in listed and _may_move(update, column, getattr(stored, column), listed):
            update.set(column, getattr(stored, column), listed[column])
    has_left = listed.get("valid_until") and listed["valid_until"] <= update.now
    detail = "They are on the list, but are disabled."
    if stored.disabled and not has_left and update.may("restriction", detail, "lift"):
        update.set("disabled", True, False)
    if imported != (stored.imported or {}):
        update.imported = imported


def _may_replace_consent(update: Update, stored: SubjectRecord, note: str) -> bool:
    if stored.consent in (note, (stored.imported or {}).get("consent")):
        return True
    change = f"set to {stored.consent!r}" if stored.consent else "cleared"
    detail = f"Their consent note was {change} by other means. The list has {note!r}."
    return update.may("consent", detail, "consent")


def _groups(update: Update, own: list[str], given: list[str], listed: list[str]) -> list[str]:
    """`given` are all that lists have ever given them. A blank cell takes away only those."""
    if not listed:
        return _without(own, given)
    lost = shared_groups(_without(listed, own), given)
    detail = f"They were taken out of {', '.join(lost)}, and the list puts them back."
    if lost and not update.may("restriction", detail, "lift"):
        listed = _without(listed, lost)
    return listed if _without(listed, own) or _without(own, listed) else own


def _without(groups: list[str], others: list[str]) -> list[str]:
    shared = shared_groups(groups, others)
    return [group for group in groups if group not in shared]


def _may_move(update: Update, column: str, before: datetime | None, listed: dict[str, Any]) -> bool:
    if column == "expires_at" and update.has_expired(listed):
        return False
    if before is None or (after := listed[column]) == before:
        return True
    if column == "valid_from":
        lifts = before > update.now and (after is None or after < before)
    else:
        lifts = after is None or after > before
    was, wanted = (update.shown(column, moment) or "none" for moment in (before, after))
    detail = f"Their {DATES[column]} is {was}, and the list has {wanted}."
    return not lifts or update.may("restriction", detail, "lift")

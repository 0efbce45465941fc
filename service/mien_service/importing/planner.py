"""Setting a list beside a collection. It reads no photo and no database, and changes nothing."""

from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from datetime import UTC, datetime, tzinfo
from typing import Any

from mien_service.domain.periods import in_utc
from mien_service.domain.spelling import loose
from mien_service.domain.subjects import SubjectRecord
from mien_service.importing.details import Update, take_details
from mien_service.schemas.plans import (
    Choice,
    HoldCode,
    ListedPerson,
    ListedPhoto,
    PlannedPerson,
    Status,
)
from mien_service.storage.traces import of_erased_photo, of_name, of_photo


@dataclass(frozen=True)
class Enrolled:
    """What a collection holds."""

    subjects: list[SubjectRecord]
    photos: Mapping[str, Mapping[str, str]]
    """For each subject's id, their face ids by the digest of the file that each came from."""
    look_up_traces: Callable[[Iterable[str]], dict[str, str | None]]
    zone: tzinfo


@dataclass
class Step:
    """What to do about one person on the list."""

    person: ListedPerson
    update: Update
    subject: SubjectRecord | None
    is_held: bool = False
    """As a whole: nothing of their row is taken."""
    stored_photos: list[int] = field(default_factory=list)
    new_photos: list[int] = field(default_factory=list)
    faces_to_erase: list[str] = field(default_factory=list)
    """Their photos, where those are stored under other subjects."""

    @property
    def creates(self) -> bool:
        """Somebody with photos is made by `/enrol` instead, once it has accepted one."""
        return not (self.subject or self.is_held or self.new_photos)

    @property
    def writes(self) -> bool:
        return self.creates or bool(self.subject and self.update.values)

    @property
    def notes(self) -> bool:
        """All that is left to store is that the list agrees with them."""
        return self.update.imported is not None and not self.writes

    @property
    def status(self) -> Status:
        if not (self.subject or self.is_held):
            return "new"
        if self.update.changes or self.new_photos:
            return "changed"
        return "held" if self.update.held else "unchanged"

    def reply(self) -> PlannedPerson:
        return PlannedPerson(
            subject=self.person.subject,
            subject_id=self.subject.subject_id if self.subject else None,
            status=self.status,
            changes=self.update.changes,
            held=self.update.held,
            stored_photos=self.stored_photos,
            new_photos=self.new_photos,
            unique="separate" not in self.update.allowed,
        )


def are_many(missing: int, enabled: int) -> bool:
    """More than a week's leavers would be, in a small office or a large one."""
    return missing > min(2 + enabled / 10, max(enabled / 2, 1))


def _enrolled_as(other: SubjectRecord) -> str:
    return f"This face is enrolled as {other.subject}."


class Planner:
    """Making one fills `steps`, in the order of the list, and `missing`."""

    def __init__(
        self, people: list[ListedPerson], enrolled: Enrolled, allowed: Collection[Choice]
    ) -> None:
        self._enrolled = enrolled
        self._by_id = {one.subject_id: one for one in enrolled.subjects}
        self._by_name = {one.subject: one for one in enrolled.subjects}
        self._alike, self._owners = defaultdict(list), defaultdict(list)
        for one in enrolled.subjects:
            self._alike[loose(one.subject)].append(one)
            for digest in self._photos_of(one):
                self._owners[digest].append(one)
        self._uses = Counter(
            digest for one in people for digest in {p.sha256 for p in one.photos if not p.nose}
        )
        now = datetime.now(UTC)
        self.steps = [
            Step(one, Update({*allowed, *one.allow}, enrolled.zone, now), self._named(one.subject))
            for one in people
        ]
        self._rows = {step.subject.subject_id: step for step in self.steps if step.subject}
        """For each subject who is on the list, under any name."""

        strangers = [step for step in self.steps if step.subject is None]
        self._traces = enrolled.look_up_traces(self._names_and_photos(strangers))
        for step in strangers:
            self._identify(step)
        steps = [step for step in self.steps if not step.is_held]
        self._traces = enrolled.look_up_traces(self._new_photos(steps))
        for step in steps:
            self._plan(step)
        absent = (one for one in enrolled.subjects if one.subject_id not in self._rows)
        self.missing = [one for one in absent if not one.disabled]

    def _identify(self, step: Step) -> None:
        """A name that nobody has may stand for somebody who was erased, or who has another."""
        update = step.update
        if alias := next(self._aliases(step.person), None):
            other, code, detail = alias
            if other.subject_id in self._rows:
                detail += " They are on the list too."
                step.is_held = not update.may(code, detail, "separate")
            elif "same" in update.allowed or "rename" in update.allowed:
                step.subject, self._rows[other.subject_id] = other, step
            elif not update.may(code, detail, "same", "rename", "separate"):
                step.is_held, self._rows[other.subject_id] = True, step
        if step.subject is None and self._was_erased(step.person):
            detail = "Somebody with this name or photo was erased."
            step.is_held |= not update.may("erased", detail, "erased")

    def _aliases(self, person: ListedPerson) -> Iterator[tuple[SubjectRecord, HoldCode, str]]:
        """Those whom they may be, the likeliest first."""
        if other := self._by_id.get(self._traces.get(of_name(person.subject)) or ""):
            yield other, "former_name", f"This was renamed to, or merged into, {other.subject}."
        alike = self._alike.get(loose(person.subject), [])
        for other in sorted(alike, key=lambda one: one.subject_id in self._rows):
            yield other, "similar_name", f"Nearly this name is enrolled: {other.subject}."
        for photo in person.photos:
            for other in self._others_in(photo, None):
                if other.subject_id not in self._rows:
                    yield other, "known_face", _enrolled_as(other)

    def _was_erased(self, person: ListedPerson) -> bool:
        texts = [of_name(person.subject), *(of_photo(photo.sha256) for photo in person.photos)]
        return any(self._traces.get(text, "") is None for text in texts)

    def _plan(self, step: Step) -> None:
        update, stored, listed = step.update, step.subject, self._details(step.person)
        if stored is None and update.has_expired(listed):
            step.is_held = True
            return
        for index, photo in enumerate(step.person.photos):
            if photo.sha256 in self._photos_of(stored):
                step.stored_photos.append(index)
            elif self._may_add(step, photo):
                step.new_photos.append(index)
        if stored:
            if "rename" in update.allowed:
                update.set("name", stored.subject, step.person.subject)
            take_details(update, stored, listed)
        elif self._may_create(step):
            for column, value in listed.items():
                update.set(column, None, value or None)
        else:
            step.is_held, step.new_photos, step.faces_to_erase = True, [], []

    def _may_create(self, step: Step) -> bool:
        """If one photo shows somebody else who is enrolled, the others would enrol them twice."""
        if step.person.photos:
            return not step.update.held
        return step.update.may("no_photo", "They are not enrolled, and have no photo.", "no-photo")

    def _may_add(self, step: Step, photo: ListedPhoto) -> bool:
        update, detail = step.update, "A photo that the list gives them was erased."
        was_erased = any(text in self._traces for text in self._photo_texts(step, photo))
        if was_erased and not update.may("erased_photo", detail, "erased"):
            return False
        for other in self._others_in(photo, step.subject):
            if face_id := self._given_up(other, photo):
                detail = f"The list gives them a photo that is stored under {other.subject}."
                if not update.may("moved_photo", detail, "move-photo"):
                    return False
                step.faces_to_erase.append(face_id)
            elif not update.may("known_face", _enrolled_as(other), "separate"):
                return False
        if self._uses[photo.sha256] > 1 and not photo.nose:
            return update.may("known_face", "The list gives others this photo too.", "separate")
        return True

    def _others_in(self, photo: ListedPhoto, own: SubjectRecord | None) -> list[SubjectRecord]:
        """A photo with a nose hint may show several people, so its digest says nothing."""
        owners = [] if photo.nose else self._owners.get(photo.sha256, [])
        known = owners or filter(None, [self._named(photo.also_enrolled_as)])
        return [other for other in known if other is not own]

    def _given_up(self, owner: SubjectRecord, photo: ListedPhoto) -> str | None:
        """The stored photo's id, if its owner is on the list and no longer has it there."""
        row = self._rows.get(owner.subject_id)
        if row is None or any(each.sha256 == photo.sha256 for each in row.person.photos):
            return None
        return self._photos_of(owner).get(photo.sha256)

    def _details(self, person: ListedPerson) -> dict[str, Any]:
        given = person.details.model_dump(exclude_unset=True)
        moments = {name: one for name, one in given.items() if isinstance(one, datetime)}
        return given | {name: in_utc(one, self._enrolled.zone) for name, one in moments.items()}

    def _named(self, name: str | None) -> SubjectRecord | None:
        return self._by_name.get(name or "")

    def _photos_of(self, subject: SubjectRecord | None) -> Mapping[str, str]:
        return self._enrolled.photos.get(subject.subject_id, {}) if subject else {}

    def _names_and_photos(self, steps: list[Step]) -> Iterator[str]:
        for step in steps:
            yield of_name(step.person.subject)
            yield from (of_photo(photo.sha256) for photo in step.person.photos)

    def _new_photos(self, steps: list[Step]) -> Iterator[str]:
        for step in steps:
            for photo in step.person.photos:
                if photo.sha256 not in self._photos_of(step.subject):
                    yield from self._photo_texts(step, photo)

    def _photo_texts(self, step: Step, photo: ListedPhoto) -> Iterator[str]:
        yield of_photo(photo.sha256)
        if step.subject:
            yield of_erased_photo(step.subject.subject_id, photo.sha256)

"""Whether pictures come from a door's camera."""

from dataclasses import dataclass, replace
from datetime import UTC, datetime, timedelta
from typing import Literal, Self, TypeAlias

CameraState: TypeAlias = Literal["online", "offline"]
CameraFault: TypeAlias = Literal["no_picture", "frozen", "black"]
"""What a watcher reports in place of frames."""
OfflineCause: TypeAlias = Literal[CameraFault, "no_watcher", "unsteady"]

SILENCE = timedelta(seconds=8)
"""A camera is offline after so long without a picture."""
STEADY = timedelta(seconds=5)
"""It is online again once pictures have come for so long."""
MAX_OUTAGES, CALM = 5, timedelta(minutes=5)
"""After more outages, none of which followed a calm spell online, it has to be steady for one."""
NEVER = datetime.fromtimestamp(0, UTC)


@dataclass(frozen=True)
class Camera:
    state: CameraState
    since: datetime
    outages: int = 0
    picture_at: datetime = NEVER
    steady_since: datetime = NEVER
    reported: CameraFault = "no_picture"
    reported_at: datetime = NEVER

    @property
    def is_online(self) -> bool:
        return self.state == "online"

    @property
    def fault(self) -> OfflineCause | None:
        recently = datetime.now(UTC) - SILENCE
        if self.is_online:
            return None
        if self.reported_at > max(recently, self.picture_at):
            return self.reported
        return "unsteady" if self.picture_at > recently else "no_watcher"

    def with_picture(self, at: datetime) -> Self:
        steady_since = at if at - self.picture_at > SILENCE else self.steady_since
        return replace(self, picture_at=max(at, self.picture_at), steady_since=steady_since)

    def with_report(self, fault: CameraFault, at: datetime) -> Self:
        return replace(self, reported=fault, reported_at=at) if at > self.reported_at else self

    def judged(self, now: datetime) -> Self:
        is_silent = now - self.picture_at > SILENCE
        if self.is_online and is_silent:
            outages = self.outages + 1 if now - self.since < CALM else 1
            return replace(self, state="offline", since=now, outages=outages)
        needed = CALM if self.outages > MAX_OUTAGES else STEADY
        if (
            self.state == "offline"
            and not is_silent
            and self.picture_at - self.steady_since >= needed
        ):
            return replace(self, state="online", since=now)
        return self

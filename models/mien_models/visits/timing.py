"""How often the tracker looks, and how long it waits."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Timing:
    """All in seconds."""

    least_step: float = 0.05
    """Frames count as at least this far apart, so that a file sent at once reads as a camera."""
    longest_step: float = 60
    jitter: float = 0.01
    """A frame that comes this much early is on time."""

    absence: float = 2
    """A visit ends when its face has been away for so long."""
    report_after: float = 10
    """An unnamed visit is then reported, though it has not ended."""
    prompt_after: float = 1
    """The time that the passive check has, before a face that it can judge is challenged."""

    describe_promising: float = 0.3
    """The longest between descriptions of an unnamed face that resembles a subject."""
    describe_imperfect: float = 0.6
    """Of one that could be seen better."""
    describe_clear: float = 1.5
    """Of one that is clearly nobody's."""
    describe_named: float = 2

    scan_motion: float = 0.4
    """Between looks for movement elsewhere, while somebody is followed."""
    scan_small: float = 0.5
    """Between scans for small faces, which cost most, while nobody is followed."""
    scan_small_following: float = 2
    scan_anyway: float = 10

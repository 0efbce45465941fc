"""A process's peak resident memory, in bytes. Linux only."""

from pathlib import Path


def peak_memory(pid):
    status = Path(f"/proc/{pid}/status").read_text()
    return int(status.partition("VmHWM:")[2].split()[0]) * 1024


def reset_peak(pid):
    """Returns what it holds now."""
    Path(f"/proc/{pid}/clear_refs").write_text("5")
    return peak_memory(pid)

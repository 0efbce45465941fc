"""Log lines: JSON for collectors, plain text for a terminal."""

import json
import logging
import sys
import traceback
from datetime import UTC, datetime
from typing import Any

log = logging.getLogger("mien")


def facts(**values: Any) -> dict[str, Any]:
    """The `extra` of a log call. Give ids only: never a key, a name, a photo or a template."""
    return {"facts": values}


class _Lines(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        details = dict(getattr(record, "facts", {}))
        if record.exc_info and record.exc_info[0]:
            # An exception's message may quote a request, so only its type and place are kept.
            details["error"] = record.exc_info[0].__name__
            details["traceback"] = "".join(traceback.format_tb(record.exc_info[2]))
        moment = datetime.fromtimestamp(record.created, UTC)
        if sys.stderr.isatty():
            pairs = "".join(f" {name}={value}" for name, value in details.items())
            return f"{moment.astimezone():%X} {record.levelname:7} {record.getMessage()}{pairs}"
        head = {"time": moment.isoformat(), "level": record.levelname.lower()}
        return json.dumps({**head, "message": record.getMessage(), **details})


def start_logging(level: int = logging.INFO) -> None:
    handler = logging.StreamHandler()
    handler.setFormatter(_Lines())
    logging.basicConfig(level=logging.WARNING, handlers=[handler], force=True)
    log.setLevel(level)

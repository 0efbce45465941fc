"""The replies to an erasure."""

from typing import Any

from fastapi import Response

UNFINISHED: dict[int | str, dict[str, Any]] = {
    202: {"description": "The erasure cannot be undone, and the service finishes it by itself."}
}


def erased(finished: bool) -> Response:
    return Response(status_code=204 if finished else 202)

"""For the lists that come whole, on one page."""

from typing import Annotated

from fastapi import Depends, Request
from pydantic import ValidationError

from mien_service.api.problems import invalid_fields
from mien_service.schemas.fields import PageQuery


async def _refuse_filters(request: Request) -> None:
    try:
        PageQuery.model_validate(dict(request.query_params))
    except ValidationError as error:
        raise invalid_fields(error.errors()) from None


NoFilters = Annotated[None, Depends(_refuse_filters)]

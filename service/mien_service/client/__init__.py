"""A typed client. Its replies are the models in `mien_service.schemas`."""

from mien_service.client.client import Client
from mien_service.client.connection import DEFAULT_URL, ServiceError

__all__ = ["DEFAULT_URL", "Client", "ServiceError"]

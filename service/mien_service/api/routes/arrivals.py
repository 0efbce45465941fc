"""Arrivals and attendance."""

from mien_service.api.openapi import documented_router

router = documented_router("Arrivals")

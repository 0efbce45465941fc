"""The schema as it is now. `mien_migrations` builds it."""

from mien_service.storage.tables import cameras as cameras
from mien_service.storage.tables import events as events
from mien_service.storage.tables.access import doors as doors
from mien_service.storage.tables.access import keys as keys
from mien_service.storage.tables.audit_log import audit as audit
from mien_service.storage.tables.columns import EPOCH as EPOCH
from mien_service.storage.tables.columns import MICROSECOND as MICROSECOND
from mien_service.storage.tables.columns import Instant as Instant
from mien_service.storage.tables.columns import metadata as metadata
from mien_service.storage.tables.columns import microseconds as microseconds
from mien_service.storage.tables.columns import new_id as new_id
from mien_service.storage.tables.columns import now as now
from mien_service.storage.tables.history import changes as changes
from mien_service.storage.tables.history import erasures as erasures
from mien_service.storage.tables.history import tombstones as tombstones
from mien_service.storage.tables.models import matrices as matrices
from mien_service.storage.tables.models import templates as templates
from mien_service.storage.tables.models import versions as versions
from mien_service.storage.tables.people import collections as collections
from mien_service.storage.tables.people import faces as faces
from mien_service.storage.tables.people import subjects as subjects
from mien_service.storage.tables.results import arrivals as arrivals
from mien_service.storage.tables.results import candidates as candidates
from mien_service.storage.tables.results import cooldowns as cooldowns
from mien_service.storage.tables.results import identifications as identifications

SCHEMA = "0008"
"""The newest migration."""

"""A migration that a later release might bring."""

import shutil
import textwrap
from importlib.resources import files

from mien_service.storage import schema, tables

ADD_A_COLUMN = """
with op.batch_alter_table("subjects", recreate="always") as table:
    table.add_column(sa.Column("nickname", sa.Text))
op.execute("UPDATE subjects SET nickname = name || '!'")
"""


def add_migration(monkeypatch, folder, body):
    scripts = shutil.copytree(files("mien_migrations"), folder / "migrations")
    (scripts / "versions" / "later.py").write_text(
        "import sqlalchemy as sa\nfrom alembic import op\n"
        f"revision, down_revision = '9000', {tables.SCHEMA!r}\n"
        f"def upgrade():\n{textwrap.indent(body, '    ')}\n"
    )
    monkeypatch.setattr(schema, "SCRIPTS", str(scripts))
    monkeypatch.setattr(tables, "SCHEMA", "9000")

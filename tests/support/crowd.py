"""Made-up subjects, written straight to the database."""

from mien_service.storage import changes, subjects, tables, templates
from mien_service.storage.templates import StoredTemplate


def add_crowd(database, version, matcher, made, collection="default"):
    """One subject without a crop for each row of int8 templates. Returns their ids."""
    ids = [(tables.new_id(), tables.new_id()) for _ in made]
    people = [{"id": own, "collection": collection, **subjects.name_columns(own)} for own, _ in ids]
    photos = [{"id": face, "subject_id": own, "sha256": ""} for own, face in ids]
    outcomes = [
        (*pair, StoredTemplate(template, matcher.photo_key(template)))
        for pair, template in zip(ids, map(bytes, made), strict=True)
    ]
    with database.write() as connection:
        if connection.dialect.name == "sqlite":
            connection.exec_driver_sql("PRAGMA cache_size = -2000000")
        connection.execute(tables.subjects.insert(), people)
        connection.execute(tables.faces.insert(), photos)
        templates.add(connection, version, outcomes)
        changes.note_everything(connection)
    return [own for own, _ in ids]

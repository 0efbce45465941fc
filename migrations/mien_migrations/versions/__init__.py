"""Migrations, numbered in order. On SQLite a batch alter deletes cascading children."""

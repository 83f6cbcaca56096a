"""Alembic migrations of Earmark's own tables."""

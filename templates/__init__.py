"""Jinja templates of the pages and the report."""

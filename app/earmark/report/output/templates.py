"""The Jinja environment of the report and the pages."""

from functools import cache

import jinja2


@cache
def templates() -> jinja2.Environment:
    # The static files are there so that the report can inline the style sheet.
    folders = [jinja2.PackageLoader(f"earmark.{name}", "") for name in ("templates", "static")]
    return jinja2.Environment(
        loader=jinja2.ChoiceLoader(folders),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )

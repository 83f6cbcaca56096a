"""Which languages the listener's pages can be given in."""

from importlib.resources import files

from earmark.errors import BadInput
from earmark.methods.running.design import Design


def require_wording(design: Design) -> None:
    """For settings that are being given. Stored ones load whatever their language."""
    catalogues = [file.name for file in files("earmark.messages").iterdir() if file.name.endswith(".json")]
    known = ["en", *sorted(name.removesuffix(".json") for name in catalogues)]
    if design.language.partition("-")[0] not in known and not design.messages:
        raise BadInput(
            f"language: there is no translation for {design.language!r}, so listeners would read English; "
            f"choose one of {', '.join(known)}, or give your own wording in messages"
        )

"""An experiment file in the making, from a webMUSHRA config."""

from collections.abc import Sequence
from typing import Any

from earmark.formats.experiment.documents import Document, KeyPath
from earmark.formats.tables.table import some_of
from earmark.formats.webmushra.markup import Html
from earmark.formats.webmushra.pages import Part


class Draft:
    def __init__(self, document: Document) -> None:
        self.config = Part(document, (), dict(document.values))
        self.parts = [self.config]  # whose other keys are reported
        self.values: dict[str, Any] = {"match_loudness": False}  # webMUSHRA plays files as they are
        self.lines: dict[KeyPath, int] = {}
        self.notes: list[str] = []
        self.lost_tags: set[str] = set()

    def label(self, point: Part) -> str:
        return self.html(point.text("label")).text() or point.text("value")

    def html(self, source: str) -> Html:
        html = Html(source)
        self.lost_tags |= html.lost
        return html

    def set(self, key: str, value: Any, source: KeyPath) -> None:
        if value:
            self.values[key] = value
            self.place((key,), source)

    def place(self, path: KeyPath, source: KeyPath) -> None:
        if line := self.config.document.line(source):
            self.lines.setdefault(path, line)


def titles(pages: Sequence[Part]) -> str:
    return some_of([page.title for page in pages])

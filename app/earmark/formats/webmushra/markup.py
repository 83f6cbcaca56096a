"""HTML as Markdown or as plain text."""

import re
from typing import Any
from urllib.parse import quote

from bs4 import BeautifulSoup
from markdownify import MarkdownConverter

from earmark.errors import TooLarge

_UNSEEN = ["script", "style", "audio", "video", "iframe", "svg", "select", "textarea", "button", "object"]
_LOST = [*_UNSEEN, "img", "input", "embed", "table"]
_BLOCKS = ["p", "div", "br", "hr", "ul", "ol", "li", "h1", "h2", "h3", "h4", "h5", "h6"]
_AS_PARAGRAPHS = ["center", "blockquote", "section", "tr", "pre"]
_MOST_TAGS = 1000  # the converter's time grows with the square of a list's length


class Html:
    def __init__(self, source: str) -> None:
        if source.count("<") > _MOST_TAGS:
            raise TooLarge(f"the text {source[:40]!r}... has more than the limit of {_MOST_TAGS:,} HTML tags")
        # Browsers take </br> for a line break. The <div> stops a warning on text that looks like a path.
        self._soup = BeautifulSoup("<div>" + re.sub(r"(?i)</br>", "<br>", source), "html.parser")
        self.lost = {tag.name for tag in self._soup(_LOST)}  # the tags of what Markdown cannot show
        for tag in self._soup(_UNSEEN):
            tag.extract()
        for tag in self._soup(_AS_PARAGRAPHS):
            tag.name = "p"
        for tag in self._soup(["li", "p"]):  # their end tags are optional
            if tag.parent and tag.parent.name == tag.name:
                tag.parent.insert_after(tag, *tag.next_siblings)
        for tag in self._soup([*_BLOCKS, "td", "th"]):  # keeps the words on either side apart
            tag.insert_before(" ")
            tag.insert_after(" ")

    def markdown(self) -> str:
        converter = _Converter(
            convert=[*_BLOCKS, "b", "strong", "i", "em", "a"],
            heading_style="atx",
            bullets="-",
            escape_misc=True,
            wrap=True,  # without a width: line breaks in the source are spaces
            wrap_width=None,
        )
        try:
            return re.sub(
                r"\n{3,}", "\n\n", re.sub(r"(?m) +$", "", converter.convert_soup(self._soup))
            ).strip()
        except RecursionError as error:
            raise TooLarge(f"the text {self.text()[:40]!r}... has too many tags within each other") from error

    def text(self) -> str:
        """On one line."""
        return " ".join(self._soup.get_text().split())


class _Converter(MarkdownConverter):
    def convert_b(self, el: Any, text: str, parent_tags: set[str]) -> str:
        return _wrap(text, "**", "**") if el.name in {"b", "strong"} else _wrap(text, "*", "*")

    convert_strong = convert_i = convert_em = convert_b

    def convert_a(self, el: Any, text: str, parent_tags: set[str]) -> str:
        if not (address := el.get("href", "")).startswith(("http://", "https://", "mailto:")):
            return text
        return _wrap(text, "[", f"]({quote(address, safe=':/?#@&=+%,;')})")


def _wrap(text: str, before: str, after: str) -> str:
    """Line by line, after any bullet or heading's mark: Markdown's marks cannot span paragraphs."""
    return re.sub(
        r"(?m)^( *(?:(?:-|\d+\.|#+) )?)(.*\S)", lambda line: line[1] + before + line[2] + after, text
    )

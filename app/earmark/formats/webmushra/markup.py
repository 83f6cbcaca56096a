"""HTML as Markdown or as plain text."""

import re
from dataclasses import dataclass, field
from html.parser import HTMLParser
from urllib.parse import quote

_EMPHASIS = {"b": "**", "strong": "**", "i": "*", "em": "*"}
_HEADINGS = {f"h{level}": "#" * level for level in range(1, 7)}
_BLOCKS = {"p", "div", "center", "blockquote", "section", "table", "tr", "pre", "ul", "ol", *_HEADINGS}
_UNSEEN = {"script", "style", "audio", "video", "iframe", "svg", "select", "textarea", "button", "object"}
_EMPTY = {"br": "\n", "hr": "\n\n", "img": "", "input": "", "source": "", "link": "", "meta": "", "embed": ""}
_LOST = _UNSEEN | {"img", "input", "embed", "table"}
_DEEPEST = 50
_INDENT = "\0"  # stands for a space that must survive the tidying


@dataclass
class _Element:
    tag: str
    address: str = ""
    children: list["_Element | str"] = field(default_factory=list)


class Html(HTMLParser):
    def __init__(self, source: str) -> None:
        super().__init__()
        self.lost: set[str] = set()  # the tags of what Markdown cannot show
        self._open = [_Element("")]
        self.feed(source.replace(_INDENT, ""))
        self.close()

    def markdown(self) -> str:
        return _tidy(_markdown(self._open[0])).replace(_INDENT, " ")

    def text(self) -> str:
        """On one line."""
        return " ".join(_text(self._open[0]).split())

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        self.lost |= {tag} & _LOST
        if tag in {"li", "p"} and self._open[-1].tag == tag:  # their end tags are optional
            self._open.pop()
        element = _Element(tag, dict(attrs).get("href") or "")
        self._open[-1].children.append(element)
        if tag not in _EMPTY and len(self._open) < _DEEPEST:
            self._open.append(element)

    def handle_startendtag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        self.handle_starttag(tag, attrs)
        if tag not in _EMPTY:
            self.handle_endtag(tag)

    def handle_endtag(self, tag: str) -> None:
        if tag == "br":  # browsers take </br> for a line break
            self.handle_starttag(tag, [])
        elif places := [at for at, element in enumerate(self._open) if element.tag == tag]:
            del self._open[places[-1] :]

    def handle_data(self, data: str) -> None:
        self._open[-1].children.append(re.sub(r"[ \t\r\n]+", " ", data))


def _text(node: _Element | str) -> str:
    if isinstance(node, str):
        return node
    inner = "" if node.tag in _UNSEEN else "".join(map(_text, node.children))
    return f" {inner} " if node.tag in {*_BLOCKS, *_EMPTY, "li", "td", "th"} else inner


def _markdown(node: _Element | str) -> str:
    if isinstance(node, str):
        return _escape(node)
    if node.tag in _UNSEEN or node.tag in _EMPTY:
        return _EMPTY.get(node.tag, "")
    inner = "".join(map(_markdown, node.children))
    if node.tag in {"ul", "ol"}:
        items = filter(None, (_tidy(_markdown(child)) for child in node.children))
        inner = "\n".join(
            _item(f"{at}. " if node.tag == "ol" else "- ", own) for at, own in enumerate(items, 1)
        )
    elif node.tag in _HEADINGS and inner.strip():
        inner = f"{_HEADINGS[node.tag]} {' '.join(inner.split())}"
    elif mark := _EMPHASIS.get(node.tag):
        return _wrap(inner, mark, mark)
    elif node.tag == "a" and node.address.startswith(("http://", "https://", "mailto:")):
        return _wrap(inner, "[", f"]({quote(node.address, safe=':/?#@&=+%,;')})")
    if node.tag in _BLOCKS:
        return f"\n\n{inner}\n\n"
    return inner + {"td": " ", "th": " ", "li": "\n"}.get(node.tag, "")


def _item(bullet: str, text: str) -> str:
    return bullet + text.replace("\n", "\n" + _INDENT * len(bullet))


def _wrap(text: str, before: str, after: str) -> str:
    """Line by line, inside any space, bullet or heading's mark: elsewhere the marks would show."""
    return re.sub(
        r"(?m)^([ \0]*(?:(?:-|\d+\.|#+) )?)(.*[^\s\0])", lambda m: m[1] + before + m[2] + after, text
    )


def _escape(text: str) -> str:
    text = re.sub(r"[\\*`\[\]<]|(?<!\w)_|_(?!\w)|&(?=#?\w+;)", r"\\\g<0>", text)
    return re.sub(r"^( ?)(?:(\d+)([.)] )|([-+#>=~]))", lambda m: f"{m[1]}{m[2] or ''}\\{m[3] or m[4]}", text)


def _tidy(text: str) -> str:
    lines = (re.sub(" +", " ", line).strip() for line in text.split("\n"))
    return re.sub(r"\n{3,}", "\n\n", "\n".join(lines)).strip()

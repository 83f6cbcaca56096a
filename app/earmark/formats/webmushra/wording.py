"""What a webMUSHRA config says to listeners: texts, questionnaires and scales."""

import re
from collections.abc import Sequence
from itertools import pairwise
from statistics import median
from typing import Any

from earmark.formats.experiment.documents import Document, KeyPath
from earmark.formats.names import clean_name
from earmark.formats.tables.table import parse_number, some_of
from earmark.formats.webmushra.markup import Html
from earmark.formats.webmushra.pages import METHODS, REFERENCE, Clip, Part, titles

_LONGEST_QUESTION = 200


class Draft:
    """The experiment file that is being made from a config."""

    def __init__(self, document: Document) -> None:
        self.config = Part(document, (), dict(document.values))
        self.parts = [self.config]  # their unused keys get a note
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


def add_page_texts(
    draft: Draft, rated: Sequence[Part], utterances: Sequence[Sequence[Clip]], *, as_question: bool
) -> str:
    """Returns what all pages say, if it belongs in the instructions."""
    task = ""
    systems = {clip.system.lower() for clips in utterances for clip in clips} - {REFERENCE}
    for key in ("content", "name"):
        by_page = {page.path: draft.html(page.text(key)).text() for page in rated}
        first, *others = dict.fromkeys(by_page.values())
        if others and "texts" not in draft.values and _are_sentences(list(by_page.values()), systems):
            texts = {clips[0].utterance: by_page[clips[0].page] for clips in utterances}
            draft.set("texts", texts, (*rated[0].path, key))
            draft.notes.append(
                f"Each page's {key} is shown as its sentence; check that none gives a system away."
            )
        elif others:
            draft.notes.append(
                f"Left out: each page's own {key}, such as {first!r:.60}, which could unblind."
            )
        elif key == "name":
            if first:
                draft.notes.append(f"Left out: the pages' name, {first!r:.60}.")
        elif as_question and len(first) <= _LONGEST_QUESTION:
            draft.set("question", first, (*rated[0].path, key))
        else:
            task = draft.html(rated[0].text(key)).markdown()
    return task


def add_words(
    draft: Draft, pages: Sequence[Part], rated: Sequence[Part], training: Sequence[Part], task: str
) -> None:
    words: dict[str, list[str]] = {"instructions": [], "consent": [], "thanks": []}
    between, unknown = [], []
    for page in pages:
        early, late = page.path < rated[0].path, page.path > rated[-1].path
        if page.kind == "generic" and not (early or late):
            between.append(page)
        elif page.kind in {"generic", "consent", "finish"}:
            key = "consent" if page.kind == "consent" else "instructions" if early else "thanks"
            words[key].append(_page_words(draft, page))
            draft.place((key,), page.path)
            _add_questions(draft, "before" if early else "after", page)
            draft.parts.append(page)
        elif page.kind not in METHODS:
            unknown.append(page)
        elif page in training and page.text("content") != rated[0].text("content"):
            words["instructions"].append(draft.html(page.text("content")).markdown())
    words["instructions"].append(task)
    draft.values |= {
        key: "\n\n".join(dict.fromkeys(filter(None, texts))) for key, texts in words.items() if any(texts)
    }
    if "instructions" in draft.values:
        draft.notes.append("The instructions were written for webMUSHRA's pages; check them in the preview.")
    if between:
        draft.notes.append(f"Left out, since no text comes between trials: {titles(between)}.")
    for kind in dict.fromkeys(page.kind for page in unknown):
        why = f"Left out, since Earmark has no page of the type {kind!r}"
        if kind == "volume":
            why = "Replaced by Earmark's own volume page"
        draft.notes.append(f"{why}: {titles([page for page in unknown if page.kind == kind])}.")


def _page_words(draft: Draft, page: Part) -> str:
    name, content = page.text("name"), page.text("content")
    return draft.html(f"<h2>{name}</h2>{content}" if name.strip() and content else name + content).markdown()


def _add_questions(draft: Draft, when: str, page: Part) -> None:
    for asked in page.parts("questionnaire"):
        if asked.kind not in {"text", "long_text", "number", "likert"}:
            draft.notes.append(f"Left out, since Earmark has no such question: {asked.title}.")
            continue
        questions = draft.values.setdefault(when, [])
        name = (
            re.sub(r"[^\w-]+", "_", clean_name(asked.text("name"))).strip("_-")[:60]
            or f"{when}{len(questions) + 1}"
        )
        draft.place((when, len(questions)), asked.path)
        points = asked.parts("response")
        options = [draft.label(point) for point in points]
        values = [point.text("value") for point in points]
        if [value.lower() for value in values] != [option.lower() for option in options]:
            draft.notes.append(f"The answers to {name} are stored as their labels, not as {some_of(values)}.")
        questions.append(
            {
                "name": name,
                "text": draft.html(asked.text("label")).text() or name,
                "options": options or None,
                "numeric": asked.kind == "number",
                "optional": asked.flag("optional"),
            }
        )
        draft.parts += [asked, *points]


def add_scales(draft: Draft, page: Part) -> None:
    response = page.values.get("response")
    several = isinstance(response, list) and all(isinstance(scale, list) for scale in response)
    paths = [("response", at) for at in range(len(response or ()))] if several else [("response",)]
    scales = [_scale(draft, page.parts(*path), (*page.path, *path)) for path in paths]
    if not scales:
        raise page.document.error(page.path, "this page needs a response")
    if [(scale["low"], scale["high"], scale["step"]) for scale in scales] == [(1, 5, 1)]:
        draft.set("labels", scales[0]["labels"], (*page.path, "response"))
        return
    text = draft.values.pop("question", "How do you rate this clip?")
    questions = [
        {"name": f"scale{at}", "text": f"{text[:190]} ({at})" if scales[1:] else text, **scale}
        for at, scale in enumerate(scales, 1)
    ]
    draft.set("questions", questions, (*page.path, "response"))
    if scales[1:]:
        draft.notes.append("webMUSHRA does not name its scales; word each in the setting questions.")


def _scale(draft: Draft, points: list[Part], path: KeyPath) -> dict[str, Any]:
    if len(points) < 2:
        raise draft.config.document.error(path, "a response needs two or more points")
    draft.parts += points
    values = [point.text("value") for point in points]
    numbers = [number for number in map(parse_number, values) if number is not None]
    steps = {round(high - low, 6) for low, high in pairwise(numbers)}
    if len(numbers) < len(points) or len(steps) > 1 or steps == {0}:
        draft.notes.append(f"The answers {some_of(values)} are stored as 1 to {len(points)}, in that order.")
        numbers, steps = list(range(1, len(points) + 1)), {1}
    step = steps.pop()
    labels = [draft.label(point) for point in points][:: 1 if step > 0 else -1]
    return {"low": min(numbers), "high": max(numbers), "step": abs(step), "labels": labels}


def _are_sentences(texts: Sequence[str], systems: set[str]) -> bool:
    """False for codes, for `Page 3 of 10`, and for anything that names a system."""
    worded = [re.sub(r"\d+", "", text) for text in texts]
    named = re.compile(
        "|".join(rf"\b{re.escape(system)}\b" for system in systems if len(system) > 1) or "^$", re.I
    )
    return (
        all(texts)
        and len(set(worded)) > len(texts) / 2
        and median(len(text.split()) for text in worded) >= 4
        and not any(map(named.search, texts))
    )

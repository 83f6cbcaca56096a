"""A webMUSHRA config as an experiment file, with a list of what does not carry over."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from statistics import median
from typing import Any

from earmark.formats.documents import Document, KeyPath
from earmark.formats.markup import Html
from earmark.formats.tables import parse_number, some_of
from earmark.formats.webmushra_pages import REFERENCE, Clip, Part, all_pages, name_clips

_METHODS = {
    "mushra": "mushra",
    "paired_comparison": "abx",
    "bs1116": "dmos",
    "likert_single_stimulus": "mos",
    "likert_multi_stimulus": "mos",
}
_DIFFERENCES = {
    "paired_comparison": "paired_comparison is run as ABX discrimination: is X the same as A or as B?",
    "bs1116": "bs1116 is run as dmos: five grades against an open reference, in place of a slider and a "
    "hidden one. The reference is rated in trials of its own.",
    "likert_multi_stimulus": "likert_multi_stimulus is run as mos: one clip a page.",
}
_ALWAYS_SO = {
    "writeResults",
    "mustConsent",
    "mustRate",
    "mustPlayback",
    "stopOnErrors",
    "strict",
    "id",
    "type",
}
_LONGEST_QUESTION, _MOST_SENTENCES, _MOST_TRIALS, _MOST_PRACTICE = 200, 200, 2000, 20


@dataclass(frozen=True)
class Converted:
    document: Document  # its lines are the config's
    notes: list[str]


def is_config(document: Document) -> bool:
    return "pages" in document.values and "method" not in document.values


def convert_config(document: Document, method: str | None = None) -> Converted:
    """An experiment has one method: the one asked for, or that of the most pages."""
    return _Converter(document).convert(method)


class _Converter:
    def __init__(self, document: Document) -> None:
        self._config = Part(document, (), dict(document.values))
        self._parts = [self._config]  # whose other keys are reported
        self._values: dict[str, Any] = {"match_loudness": False}  # webMUSHRA plays files as they are
        self._lines: dict[KeyPath, int] = {}
        self._notes: list[str] = []
        self._lost_tags: set[str] = set()

    def convert(self, asked: str | None) -> Converted:
        config, pages = self._config, all_pages(self._config)
        method, own = self._choose_pages(pages, asked)
        rated = [page for page in own if not page.is_training] or own
        training = [page for page in own if page.is_training and page.path not in {p.path for p in rated}]
        self._parts += rated
        self._values["method"] = method
        self._set("name", config.text("testname") or config.text("testId"), ("testname",))
        self._set("language", config.text("language"), ("language",))
        utterances = name_clips(rated, self._notes, referenced=method != "mos", in_pairs=method == "abx")
        self._add_audio(utterances)
        self._add_trials(method, rated, training, utterances)
        task = self._add_page_texts(rated, utterances, as_question=method in {"mushra", "mos"})
        self._add_words(pages, rated, training, task)
        if method == "mos":
            self._add_scales(rated[0])
        self._note_the_rest(rated)
        return Converted(Document(config.document.name, self._values, self._lines), self._notes)

    def _choose_pages(self, pages: Sequence[Part], asked: str | None) -> tuple[str, list[Part]]:
        tests: dict[tuple[str, str], list[Part]] = {}
        for page in (page for page in pages if page.kind in _METHODS):
            tests.setdefault((_METHODS[page.kind], repr(page.values.get("response"))), []).append(page)
        if not (offered := [test for test in tests if asked in {None, test[0]}]):
            has = f"; it has some for {', '.join(dict.fromkeys(m for m, _ in tests))}" if tests else ""
            cause = f"no page makes a test of {asked}" if asked else f"no page is of {', '.join(_METHODS)}"
            raise self._config.document.error(("pages",), cause + has)
        chosen = max(offered, key=lambda test: len(tests[test]))
        for (method, _), others in ((test, own) for test, own in tests.items() if test != chosen):
            why = "another scale" if method == chosen[0] else f"a test of their own, with the method {method}"
            self._notes.append(f"Left out, since they need {why}: {_titles(others)}.")
        self._notes += filter(None, map(_DIFFERENCES.get, dict.fromkeys(page.kind for page in tests[chosen])))
        return chosen[0], tests[chosen]

    def _add_audio(self, utterances: Sequence[Sequence[Clip]]) -> None:
        audio = self._values["audio"] = {}
        for clip in (clip for clips in utterances for clip in clips):
            audio.setdefault(clip.system, {})[clip.utterance] = clip.file.lstrip("/")
            self._place(("audio", clip.system, clip.utterance), clip.path)

    def _add_trials(
        self,
        method: str,
        rated: Sequence[Part],
        training: Sequence[Part],
        utterances: Sequence[Sequence[Clip]],
    ) -> None:
        self._values["practice_trials"] = min(len(training), _MOST_PRACTICE)
        if training:
            self._notes.append(
                f"Taken for training, and left out: {_titles(training)}. Practice is on the test's own clips."
            )
        if method == "mushra":
            share, count, most = "sentences", len(utterances), _MOST_SENTENCES
            for anchor, key in (("anchor35", "createAnchor35"), ("anchor70", "createAnchor70")):
                wanted = sum(page.flag(key) for page in rated)
                self._values[anchor] = wanted > 0
                if 0 < wanted < len(rated):
                    self._notes.append(f"{anchor} is on all pages, not just {wanted} of {len(rated)}.")
        elif method == "abx":
            share, count, most = "max_trials", len(utterances), _MOST_TRIALS
            self._values["task"] = "discrimination"
        else:
            share, count, most = "max_trials", sum(map(len, utterances)), _MOST_TRIALS
        self._values[share] = min(max(count, 2), most)
        heard = f"all {count}" if count <= most else f"{most} of the {count}"
        self._notes.append(f"Everyone gets {heard} pages; the setting {share} gives each a smaller share.")
        if len(rated) > 1 and not all(page.shuffled for page in rated):
            self._notes.append("The pages come in a random order, not in the config's.")
        if [page for page in rated if page.text("randomize").lower() == "false"]:
            self._notes.append("The stimuli come in a random order, though randomize is false.")

    def _add_page_texts(
        self, rated: Sequence[Part], utterances: Sequence[Sequence[Clip]], *, as_question: bool
    ) -> str:
        """Returns what all pages say, if it belongs in the instructions."""
        task = ""
        systems = {clip.system.lower() for clips in utterances for clip in clips} - {REFERENCE}
        for key in ("content", "name"):
            said = {page.path: self._html(page.text(key)).text() for page in rated}
            first, *others = dict.fromkeys(said.values())
            if others and "texts" not in self._values and _are_sentences(list(said.values()), systems):
                texts = {c.utterance: said[p] for c, *_ in utterances for p in _holders(c.path) if p in said}
                self._set("texts", texts, (*rated[0].path, key))
                self._notes.append(
                    f"Each page's {key} is shown as its sentence; check that none gives a system away."
                )
            elif others:
                self._notes.append(
                    f"Left out: each page's own {key}, such as {first!r:.60}, which could unblind."
                )
            elif key == "name":
                self._notes += [f"Left out: the pages' name, {first!r:.60}."] * bool(first)
            elif as_question and len(first) <= _LONGEST_QUESTION:
                self._set("question", first, (*rated[0].path, key))
            else:
                task = self._html(rated[0].text(key)).markdown()
        return task

    def _add_words(
        self, pages: Sequence[Part], rated: Sequence[Part], training: Sequence[Part], task: str
    ) -> None:
        words: dict[str, list[str]] = {"instructions": [], "consent": [], "thanks": []}
        between, unknown = [], []
        for page in pages:
            early, late = page.path < rated[0].path, page.path > rated[-1].path
            if page.kind == "generic" and not (early or late):
                between.append(page)
            elif page.kind in {"generic", "consent", "finish"}:
                key = "consent" if page.kind == "consent" else "instructions" if early else "thanks"
                words[key].append(self._page_words(page))
                self._place((key,), page.path)
                self._add_questions("before" if early else "after", page)
                self._parts.append(page)
            elif page.kind not in _METHODS:
                unknown.append(page)
            elif any(page is own for own in training) and page.text("content") != rated[0].text("content"):
                words["instructions"].append(self._html(page.text("content")).markdown())
        words["instructions"].append(task)
        self._values |= {
            key: "\n\n".join(dict.fromkeys(filter(None, own))) for key, own in words.items() if any(own)
        }
        if "instructions" in self._values:
            self._notes.append(
                "The instructions were written for webMUSHRA's pages; check them in the preview."
            )
        for left_out, why in (
            (between, "Left out, since no text comes between trials"),
            ([page for page in unknown if page.kind == "volume"], "Replaced by Earmark's own volume page"),
            ([page for page in unknown if page.kind != "volume"], "Left out, since Earmark has no such page"),
        ):
            self._notes += [f"{why}: {_titles(left_out)}."] * bool(left_out)

    def _page_words(self, page: Part) -> str:
        name, content = page.text("name"), page.text("content")
        return self._html(f"<h2>{name}</h2>{content}" if content else name).markdown()

    def _add_questions(self, when: str, page: Part) -> None:
        for asked in page.parts("questionnaire"):
            if asked.kind not in {"text", "long_text", "number", "likert"}:
                self._notes.append(f"Left out, since Earmark has no such question: {asked.title}.")
                continue
            questions = self._values.setdefault(when, [])
            name = (
                re.sub(r"[^A-Za-z0-9_-]+", "_", asked.text("name")).strip("_-")[:60]
                or f"{when}{len(questions) + 1}"
            )
            self._place((when, len(questions)), asked.path)
            points = asked.parts("response")
            options = [self._label(point) for point in points]
            values = [point.text("value") for point in points]
            if [value.lower() for value in values] != [option.lower() for option in options]:
                self._notes.append(
                    f"The answers to {name} are stored as their labels, not as {some_of(values)}."
                )
            questions.append(
                {
                    "name": name,
                    "text": self._html(asked.text("label")).text() or name,
                    "options": options or None,
                    "numeric": asked.kind == "number",
                    "optional": asked.flag("optional"),
                }
            )
            self._parts += [asked, *points]

    def _add_scales(self, page: Part) -> None:
        response = page.values.get("response")
        several = isinstance(response, list) and all(isinstance(scale, list) for scale in response)
        paths = [("response", at) for at in range(len(response or ()))] if several else [("response",)]
        scales = [self._scale(page.parts(*path), (*page.path, *path)) for path in paths]
        if not scales:
            raise page.document.error(page.path, "this page needs a response")
        if [(scale["low"], scale["high"], scale["step"]) for scale in scales] == [(1, 5, 1)]:
            return self._set("labels", scales[0]["labels"], (*page.path, "response"))
        text = self._values.pop("question", "How do you rate this clip?")
        questions = [
            {"name": f"scale{at}", "text": f"{text[:190]} ({at})" if scales[1:] else text, **scale}
            for at, scale in enumerate(scales, 1)
        ]
        self._set("questions", questions, (*page.path, "response"))
        if scales[1:]:
            self._notes.append("webMUSHRA does not name its scales; word each in the setting questions.")
        return None

    def _scale(self, points: list[Part], path: KeyPath) -> dict[str, Any]:
        if len(points) < 2:
            raise self._config.document.error(path, "a response needs two or more points")
        self._parts += points
        given = [point.text("value") for point in points]
        numbers = [number for number in map(parse_number, given) if number is not None]
        steps = {round(high - low, 6) for low, high in pairwise(numbers)}
        if len(numbers) < len(points) or len(steps) > 1 or steps == {0}:
            self._notes.append(
                f"The answers {some_of(given)} are stored as 1 to {len(points)}, in that order."
            )
            numbers, steps = list(range(1, len(points) + 1)), {1}
        step = steps.pop()
        labels = [self._label(point) for point in points][:: 1 if step > 0 else -1]
        return {"low": min(numbers), "high": max(numbers), "step": abs(step), "labels": labels}

    def _note_the_rest(self, rated: Sequence[Part]) -> None:
        for page in rated:
            page.take("response")  # they all have the same
        if keys := dict.fromkeys(
            key for part in self._parts for key in part.unused() if key not in _ALWAYS_SO
        ):
            self._notes.append(f"Left out, since Earmark has no such setting: {some_of(list(keys), 40)}.")
        if self._lost_tags:
            self._notes.append(f"Left out of the texts: <{'>, <'.join(sorted(self._lost_tags))}>.")

    def _label(self, point: Part) -> str:
        return self._html(point.text("label")).text() or point.text("value")

    def _html(self, source: str) -> Html:
        html = Html(source)
        self._lost_tags |= html.lost
        return html

    def _set(self, key: str, value: Any, source: KeyPath) -> None:
        if value:
            self._values[key] = value
            self._place((key,), source)

    def _place(self, path: KeyPath, source: KeyPath) -> None:
        if line := self._config.document.line(source):
            self._lines.setdefault(path, line)


def _holders(path: KeyPath) -> list[KeyPath]:
    return [path[:end] for end in range(len(path))]


def _are_sentences(texts: Sequence[str], systems: set[str]) -> bool:
    """And not codes, `Page 3 of 10`, or anything that names a system."""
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


def _titles(pages: Sequence[Part]) -> str:
    return some_of([page.title for page in pages])

"""A webMUSHRA config as an experiment file, with a list of what does not carry over."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from earmark.formats.corpus.sources import slashed
from earmark.formats.experiment.documents import Document
from earmark.formats.tables.table import some_of
from earmark.formats.webmushra.pages import METHODS, Clip, Part, all_pages, name_clips, titles
from earmark.formats.webmushra.tasks import choose_task, find_tasks, grouped, pages_of_others
from earmark.formats.webmushra.wording import Draft, add_page_texts, add_scales, add_words

_DIFFERENCES = {
    "paired_comparison": "paired_comparison is run as ABX discrimination: is X the same as A or as B?",
    "bs1116": "bs1116 is run as dmos: five grades against an open reference, in place of a slider and a "
    "hidden one. The reference is rated in trials of its own.",
    "likert_multi_stimulus": "likert_multi_stimulus is run as mos: one clip a page.",
}
# Keys that need no note, since Earmark always behaves so.
_IMPLIED = {"writeResults", "mustConsent", "mustRate", "mustPlayback", "stopOnErrors", "strict", "id", "type"}
_MOST_SENTENCES, _MOST_TRIALS, _MOST_PRACTICE = 200, 2000, 20


@dataclass(frozen=True)
class Converted:
    document: Document  # its lines are the config's
    notes: list[str]


def is_config(document: Document) -> bool:
    return "pages" in document.values and "method" not in document.values


def convert_config(document: Document, asked: str | None = None, task: str | None = None) -> Converted:
    """An experiment has one method, the one asked for or that of the most pages, and one task."""
    draft = Draft(document)
    config, pages = draft.config, all_pages(draft.config)
    method, method_pages = _choose_method(draft, pages, asked)
    tasks = find_tasks([page for page in method_pages if not page.is_training] or method_pages)
    rated = choose_task(tasks, task)
    name = config.text("testname") or config.text("testId")
    if others := pages_of_others(pages, tasks, rated):
        draft.notes.append(f"Left out, since they belong to another task: {titles(others)}.")
        pages, name = _without(pages, others), name and f"{name}, task {task}"
    training = _without(method_pages, [*rated, *others])
    draft.parts += rated
    draft.values["method"] = method
    draft.set("name", name, ("testname",))
    draft.set("language", config.text("language"), ("language",))
    utterances = name_clips(rated, draft.notes, referenced=method != "mos", in_pairs=method == "abx")
    _add_audio(draft, utterances)
    _add_trials(draft, method, rated, training, utterances)
    shared_text = add_page_texts(draft, rated, utterances, as_question=method in {"mushra", "mos"})
    add_words(draft, pages, rated, training, shared_text)
    if method == "mos":
        add_scales(draft, rated[0])
    _note_the_rest(draft, rated)
    return Converted(Document(config.document.name, draft.values, draft.lines), draft.notes)


def find_web_root(config: Path, paths: Sequence[str]) -> Path | None:
    """Of the config's folder and those above it, the nearest under which most of the paths exist."""
    folders = [config.parent, *config.resolve().parents[1:]]
    counts = [sum((folder / slashed(path)).is_file() for path in paths[:50]) for folder in folders]
    return folders[counts.index(max(counts))] if any(counts) else None


def _choose_method(draft: Draft, pages: Sequence[Part], asked: str | None) -> tuple[str, list[Part]]:
    groups = grouped([page for page in pages if page.kind in METHODS], lambda page: METHODS[page.kind])
    tests = {METHODS[group[0].kind]: group for group in groups}
    if not (offered := [method for method in tests if asked in {None, method}]):
        has = f"; it has some for {', '.join(tests)}" if tests else ""
        cause = f"no page makes a test of {asked}" if asked else f"no page is of {', '.join(METHODS)}"
        raise draft.config.document.error(("pages",), cause + has)
    chosen = max(offered, key=lambda method: len(tests[method]))
    for method in (method for method in tests if method != chosen):
        others = titles(tests[method])
        draft.notes.append(
            f"Left out, since they need a test of their own, with the method {method}: {others}."
        )
    draft.notes += filter(None, map(_DIFFERENCES.get, dict.fromkeys(page.kind for page in tests[chosen])))
    return chosen, tests[chosen]


def _without(pages: Sequence[Part], others: Sequence[Part]) -> list[Part]:
    paths = {page.path for page in others}
    return [page for page in pages if page.path not in paths]


def _add_audio(draft: Draft, utterances: Sequence[Sequence[Clip]]) -> None:
    audio = draft.values["audio"] = {}
    for clip in (clip for clips in utterances for clip in clips):
        audio.setdefault(clip.system, {})[clip.utterance] = clip.file.lstrip("/")
        draft.place(("audio", clip.system, clip.utterance), clip.path)


def _add_trials(
    draft: Draft,
    method: str,
    rated: Sequence[Part],
    training: Sequence[Part],
    utterances: Sequence[Sequence[Clip]],
) -> None:
    draft.values["practice_trials"] = min(len(training), _MOST_PRACTICE)
    if training:
        draft.notes.append(
            f"Taken for training, and left out: {titles(training)}. Practice is on the test's own clips."
        )
    if method == "mushra":
        share, count, most = "sentences", len(utterances), _MOST_SENTENCES
        for anchor, key in (("anchor35", "createAnchor35"), ("anchor70", "createAnchor70")):
            wanted = sum(page.flag(key) for page in rated)
            draft.values[anchor] = wanted > 0
            if 0 < wanted < len(rated):
                draft.notes.append(f"{anchor} is on all pages, not just {wanted} of {len(rated)}.")
    elif method == "abx":
        share, count, most = "max_trials", len(utterances), _MOST_TRIALS
        draft.values["task"] = "discrimination"
    else:
        share, count, most = "max_trials", sum(map(len, utterances)), _MOST_TRIALS
    draft.values[share] = min(max(count, 2), most)
    heard = f"all {count}" if count <= most else f"{most} of the {count}"
    draft.notes.append(f"Everyone gets {heard} pages; the setting {share} gives each a smaller share.")
    if len(rated) > 1 and not all(page.shuffled for page in rated):
        draft.notes.append("The pages come in a random order, not in the config's.")
    if "false" in [page.text("randomize").lower() for page in rated]:
        draft.notes.append("The stimuli come in a random order, though randomize is false.")


def _note_the_rest(draft: Draft, rated: Sequence[Part]) -> None:
    for page in rated:
        page.take("response")  # mark it as used: all pages have the scale of the first
    if keys := dict.fromkeys(key for part in draft.parts for key in part.unused() if key not in _IMPLIED):
        draft.notes.append(f"Left out, since Earmark has no such setting: {some_of(list(keys), 40)}.")
    if draft.lost_tags:
        draft.notes.append(f"Left out of the texts: <{'>, <'.join(sorted(draft.lost_tags))}>.")

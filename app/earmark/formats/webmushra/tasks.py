"""The tasks of a webMUSHRA config. Answers to different questions must not be pooled in one experiment."""

import re
from collections.abc import Callable, Hashable, Sequence

from earmark.formats.webmushra.markup import Html
from earmark.formats.webmushra.pages import METHODS, REFERENCE, Part, titles

ALL = "all"
_MOST_TASKS = 6  # with more wordings than this, they are sentences or titles
_ATTRIBUTE = re.compile(r"quality|natural|similar|intelligib|nois|effort|distort|express|accent|pleasant")

Task = list[Part]


def find_tasks(pages: Sequence[Part]) -> list[Task]:
    """`pages` are the rated pages of one method."""
    return [task for same_scale in grouped(pages, _scale) for task in _by_question(same_scale)]


def choose_task(tasks: Sequence[Task], asked: str | None) -> Task:
    """`asked` is a task's number, or `all`."""
    choices = {str(number): task for number, task in enumerate(tasks, 1)}
    if len({_scale(task[0]) for task in tasks}) == 1:
        choices[ALL] = sorted((page for task in tasks for page in task), key=lambda page: page.path)
    if asked in choices or (asked is None and len(tasks) == 1):
        return choices[asked or "1"]
    if len(tasks) == 1:
        raise tasks[0][0].document.error(
            ("pages",), f"there is one task, and no task {asked}; leave out --task"
        )
    lines = [
        f"the pages ask {len(tasks)} questions, and each needs an experiment of its own. Create each with:"
    ]
    lines += [f"  --task {n}  {_wording(task[0])!r:.100}: {titles(task)}" for n, task in enumerate(tasks, 1)]
    if ALL in choices:
        lines.append(f"If they all mean the same, --task {ALL} pools their answers.")
    raise tasks[1][0].document.error(tasks[1][0].path, "\n".join(lines))


def pages_of_others(pages: Sequence[Part], tasks: Sequence[Task], chosen: Task) -> list[Part]:
    """The other tasks, with the texts and training that lead up to them. The welcome is every task's."""
    rated, kept = {page.path for task in tasks for page in task}, {page.path for page in chosen}
    lead_ins: dict[int, list[Part]] = {}  # by the place of the rated page that follows
    waiting: list[Part] = []
    for at, page in enumerate(pages):
        if page.path in rated:
            lead_ins[at], waiting = waiting, []
        elif page.kind == "generic" or (page.kind in METHODS and page.is_training):
            waiting.append(page)
    # The pages before the first task are the welcome, then its lead-in. Take that to be as long as ours.
    first, length = min(lead_ins), len(next(lead_ins[at] for at in lead_ins if pages[at].path in kept))
    lead_ins[first] = lead_ins[first][-length:] if length else []
    return [page for at in lead_ins if pages[at].path not in kept for page in (*lead_ins[at], pages[at])]


def _by_question(pages: Sequence[Part]) -> list[Task]:
    """Pages also differ in their sentence or title, so other words alone do not make another task."""
    by_content, by_name = (grouped(pages, _words_in(key)) for key in ("content", "name"))
    # Pages with different audio share a wording, and others have another.
    if 1 < len(by_content) <= _MOST_TASKS and any(len({*map(_audio, group)}) > 1 for group in by_content):
        return by_content
    # Every page says what to listen for.
    if all(map(_attributes, pages)) and len(by_attribute := grouped(pages, _attributes)) > 1:
        return by_attribute
    # The same audio comes again under other words.
    wordings = [grouped(same, _words_in("name", "content")) for same in grouped(pages, _audio)]
    if 2 * sum(1 for groups in wordings if len(groups) > 1) < len(wordings):
        return [list(pages)]  # a few repeats test the listeners' consistency
    if 1 < len(by_name) <= max(map(len, wordings)):
        return by_name
    turns = {page.path: turn for groups in wordings for turn, same in enumerate(groups) for page in same}
    return grouped(pages, lambda page: turns[page.path])


def grouped(pages: Sequence[Part], key: Callable[[Part], Hashable]) -> list[Task]:
    groups: dict[Hashable, Task] = {}
    for page in pages:
        groups.setdefault(key(page), []).append(page)
    return list(groups.values())


def _words_in(*keys: str) -> Callable[[Part], str]:
    """Without numbers and punctuation, so that `Quality (3 of 10)` is the same on every page."""
    return lambda page: (
        re.sub(r"[\W\d_]+", " ", " ".join(Html(page.text(key)).text() for key in keys)).strip().lower()
    )


def _wording(page: Part) -> str:
    return " / ".join(filter(None, (Html(page.text(key)).text() for key in ("name", "content"))))


def _attributes(page: Part) -> frozenset[str]:
    found = (_ATTRIBUTE.findall(_words_in(key)(page)) for key in ("content", "name"))
    return frozenset(next(filter(None, found), ()))


def _audio(page: Part) -> frozenset[str]:
    return frozenset([str(page.values.get(REFERENCE)), *page.stimuli().values()])


def _scale(page: Part) -> str:
    return repr(page.values.get("response"))

"""Reads a folder of systems, and writes its page: a row for each utterance, and a column for each system."""

import logging
from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from functools import cache, partial
from pathlib import Path

from earmark.errors import BadInput
from earmark.formats.corpus.arguments import is_folder_of_systems, name_systems, split_argument
from earmark.formats.corpus.corpus import Corpus
from earmark.formats.corpus.reader import read_corpus
from earmark.formats.corpus.records import Utterance
from earmark.formats.corpus.sources import Entry, OnDisk
from earmark.formats.corpus.utterances import read_utterances
from earmark.formats.names import clean_name, default_reference
from earmark.formats.tables.table import some_of
from earmark.offline.samples.clips import write_playable
from earmark.offline.samples.picking import pick_utterances
from earmark.offline.samples.site_folder import CLIPS, PAGE, NewSite, new_site
from earmark.report.output.templates import templates

log = logging.getLogger("earmark")


@dataclass(frozen=True)
class _Row:
    utterance: Utterance
    prompt: str | None  # addresses, relative to the page
    clips: Mapping[str, str]  # by system


def write_samples(
    audio: Sequence[str],
    out: Path,
    *,
    utterances: Path | None = None,
    reference: str | None = None,
    strip: Sequence[str] = (),
    pick: Sequence[str] = (),
    count: int | None = None,
    seed: int | None = None,
    title: str = "Audio samples",
) -> Path:
    """Returns the page's path. Options are named as on the command line."""
    reference = reference and clean_name(Path(reference).name)  # a shell completes a name to its path
    with ExitStack() as closing:
        source = OnDisk(closing=closing)
        _check_apart(source, audio, out)
        corpus = read_corpus(
            source,
            *audio,
            utterances=None if utterances is None else read_utterances(utterances, source),
            find_texts=True,
            reference=reference,
            strip=strip,
            require_prompts=False,
        )
        for line in corpus.summary():
            log.info("%s", line)
        systems = _in_column_order(corpus, reference, source, audio)
        picked = pick_utterances(corpus, pick, count, seed)
        site = closing.enter_context(new_site(out))
        rows = _rows(corpus, picked.utterances, site)
        shown = [system for system in systems if any(system in row.clips for row in rows)]
        notes = [picked.how]
        if absent := [system for system in systems if system not in shown]:
            notes.append(f"There is no clip of these utterances from {', '.join(absent)}.")
        page = templates().get_template("samples.html")
        site.publish(page.render(title=title, notes=notes, systems=shown, rows=rows))
    log.info("%s", " ".join(notes))
    return out / PAGE


def _check_apart(source: OnDisk, arguments: Sequence[str], out: Path) -> None:
    for argument in arguments:
        _, path = split_argument(source, argument)
        if path.is_dir() and (out / CLIPS).resolve().is_relative_to(path.resolve()):
            raise BadInput(
                f"{out / CLIPS}: the page's clips would lie in {path}, and be read as a system's from then "
                "on; choose an --out outside it"
            )


def _in_column_order(
    corpus: Corpus, reference: str | None, source: OnDisk, arguments: Sequence[str]
) -> list[str]:
    """The reference, then the others: as they were given, or by name if they came in one folder."""
    systems = list(corpus.systems)
    if reference and reference not in systems:
        raise BadInput(
            f"--reference {reference}: there is no such system; choose from {some_of(systems, 20)}"
        )
    given = [] if is_folder_of_systems(source, arguments) else name_systems(source, arguments)
    order = [reference or default_reference(systems), *(name for name, _ in given), *systems]
    return [system for system in dict.fromkeys(order) if system]


def _rows(corpus: Corpus, names: Sequence[str], site: NewSite) -> list[_Row]:
    @cache  # utterances share prompts
    def address(entry: Entry) -> str:
        return site.add_clip(partial(write_playable, entry))

    entries = {(file.system, file.utterance): file.entry for file in corpus.files}
    rows = []
    for name in names:
        utterance = corpus.utterances[name]
        prompt = corpus.prompts.get(utterance.prompt or "")
        clips = {s: address(entries[s, name]) for s in corpus.systems if (s, name) in entries}
        rows.append(_Row(utterance, address(prompt) if prompt else None, clips))
    return rows

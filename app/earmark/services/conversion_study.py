"""The articulatory evaluation of voice conversion, from a two-speaker corpus to listening tests."""

import io
import shutil
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from random import Random

from earmark.errors import BadInput, file_errors
from earmark.formats.tables.table import write_csv
from earmark.metrics.table import ScoreRow
from earmark.offline.convert import analyse_files, convert_files, fit
from earmark.offline.inversion_training import check_corpus, train_on
from earmark.offline.parallel_corpus import ParallelCorpus, Speaker, parallel_corpus
from earmark.offline.score import score
from earmark.services.core.context import Context
from earmark.services.core.records import Experiment
from earmark.services.experiments import lifecycle, uploads
from earmark.services.scoring import annotations, inversion_models

SIZES = (10, 25, 50, 100, 200, 400)
_GROUPS = {"gmm": "GMM", "blfw": "BLFW+AS"}
_TESTS = {
    "mos": {},
    "preference": {"question": "Which sounds more natural?"},
    "abx": {"question": "Which sounds more like the speaker of X?"},
}


@dataclass(frozen=True)
class Direction:
    folder: Path
    rows: list[ScoreRow]
    experiments: list[Experiment]


def run_study(
    context: Context,
    first: Path,
    second: Path,
    *,
    out: Path,
    sizes: Sequence[int] | None = None,
    mixtures: int | None = None,
    inverter: str | None = None,
    sentence: str | None = None,
    jobs: int | None = None,
    tell: Callable[[str], None] = lambda step: None,
) -> Iterator[Direction]:
    """Both directions in turn. `out` gets audio, models and scores, and the data folder the draft tests."""
    corpus = parallel_corpus(first, second, sentence=sentence)
    available = len(corpus.training)
    sizes = sorted(set(sizes or [*(size for size in SIZES if size < available), min(available, SIZES[-1])]))
    if not 1 <= sizes[0] <= sizes[-1] <= available:
        raise BadInput(f"the sizes must lie within 1-{available}, the number of training utterances")
    if out.exists() and (not out.is_dir() or any(out.iterdir())):
        raise BadInput(f"{out}: it exists already; choose a new or empty folder")
    for speaker in corpus.speakers:
        check_corpus(speaker.entries(corpus.training, speaker.audio, speaker.ema), sentence=sentence)
    tell(
        f"Analysing {sizes[-1]} of {available} training utterances; {len(corpus.test)} more are for the test."
    )
    # Each size holds the smaller ones. Shuffled, since a corpus is often sorted by style or topic.
    chosen = Random(0).sample(corpus.training, sizes[-1])
    analyses = {s.name: analyse_files([s.audio[u] for u in chosen], jobs=jobs) for s in corpus.speakers}
    with file_errors(out):
        for source, target in (corpus.speakers, corpus.speakers[::-1]):
            folder = out / f"{source.name}_to_{target.name}"
            tell(f"Training the inversion of {target.name}.")
            model = train_on(
                target.entries(corpus.training, target.audio, target.ema), method=inverter, sentence=sentence
            )
            _copy_test_files(corpus, target, folder)
            (folder / "inversion.model").write_bytes(model.encode())
            tell(f"Converting {source.name} to {target.name}, from {', '.join(map(str, sizes))} utterances.")
            pairs = list(zip(analyses[source.name], analyses[target.name], strict=True))
            converters, groups = {}, {}
            for method, size in ((method, size) for method in _GROUPS for size in sizes):
                converter = fit(pairs[:size], method=method, mixtures=mixtures)
                system = f"{method}_{size}_{converter.mixtures}"
                converters[folder / "audio" / system], groups[system] = converter, _GROUPS[method]
            convert_files(converters, {u: source.audio[u] for u in corpus.test}, jobs=jobs)
            tell("Scoring.")
            rows = score(
                folder / "audio/reference",
                *converters,
                inversion=folder / "inversion.model",
                ema=folder / "ema",
                jobs=jobs,
            )
            (folder / "scores.csv").write_text(write_csv(list(rows[0]), rows), encoding="utf-8")
            yield Direction(folder, rows, _draft_tests(context, corpus, target, folder, groups))


def _copy_test_files(corpus: ParallelCorpus, target: Speaker, folder: Path) -> None:
    for files, home in ((target.audio, folder / "audio/reference"), (target.ema, folder / "ema")):
        home.mkdir(parents=True)
        for utterance in corpus.test:
            shutil.copyfile(files[utterance], home / f"{utterance}{files[utterance].suffix}")


def _draft_tests(
    context: Context, corpus: ParallelCorpus, target: Speaker, folder: Path, groups: Mapping[str, str]
) -> list[Experiment]:
    data = io.BytesIO((folder / "inversion.model").read_bytes())
    model = inversion_models.add_model(context, data, "inversion.model", name=target.name)
    drafts = []
    for method, design in _TESTS.items():
        draft = lifecycle.create(
            context, f"{folder.name[:180]}: {method}", method, {**design, "groups": groups}
        )
        uploads.add_folder(context, draft.id, folder / "audio")
        annotations.add_ema(context, draft.id, target.entries(corpus.test, target.ema))
        lifecycle.update_scoring(context, draft.id, {"inversion": model.id})
        drafts.append(draft)
    return drafts

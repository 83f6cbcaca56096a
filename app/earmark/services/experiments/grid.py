"""The system-by-utterance grid, with what deserves a look before a test opens."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import sqlalchemy as sa

from earmark.errors import Conflict
from earmark.formats.names import in_order
from earmark.methods.grouping import group_by
from earmark.methods.running.trials import PROMPT
from earmark.services.core.context import Context
from earmark.services.core.queries import has_ratings, load_setup
from earmark.services.core.records import Addition, Key, Setup, Stimulus
from earmark.services.experiments import rounds
from earmark.services.listening.pool import naming_part, possible_items
from earmark.services.playback.clip_faults import clip_faults, level_sentence

MAX_CELLS = 50_000  # systems that share no sentences would make millions, nearly all of them missing


@dataclass(frozen=True)
class Cell:
    system: str
    utterance: str
    seconds: float | None  # None: missing
    problems: dict[str, str]  # by kind, such as missing, silent, click or level, each with its words


@dataclass(frozen=True)
class CheckGrid:
    systems: list[str]
    utterances: list[str]
    # One for each utterance; past MAX_CELLS, those with a faulty clip are kept first.
    # If the test plays prompts, a row starts with its prompt.
    rows: list[list[Cell]]
    problems: dict[str, int]
    blocker: str | None  # why the test cannot open
    level: str | None  # at which the clips are played, as a sentence
    fixed: list[str]  # the systems whose clips can no longer change, as there are ratings
    additions: list[Addition]  # one for each round after the first


def require_ready(connection: sa.Connection, setup: Setup) -> None:
    """Raises with the reason if the test cannot open. One with ratings goes on with the clips that it has."""
    rated = has_ratings(connection, setup.experiment.id)
    for test in setup.tests:
        with naming_part(experiment := test.experiment):
            items = possible_items(experiment, test.grid)
            if not rated:
                if fault := next((clip.fault for clip in test.played if clip.fault), None):
                    raise Conflict(f"{fault}; remove or replace this clip")
                experiment.method.check_size(items, experiment.design)


def check_grid(context: Context, experiment_id: str) -> CheckGrid:
    with context.db.read() as connection:
        setup = load_setup(connection, experiment_id)
        faults = clip_faults(connection, setup.experiment, setup.played)
        fixed = rounds.old_systems(setup, rounds.fixed_rounds(connection, setup.experiment))
        try:
            require_ready(connection, setup)
            blocker = None
        except Conflict as why:
            blocker = str(why)
    for key, problems in _file_problems(setup.stimuli):
        faults[key] |= problems
    cells = {clip.key: Cell(*clip.key, clip.seconds, faults[clip.key]) for clip in setup.played}
    systems = sorted(setup.grid.systems, key=lambda system: system != setup.grid.reference)
    columns = [PROMPT, *systems] if setup.played_prompts else systems
    utterances = in_order(setup.spoken)
    faulty = {cell.utterance for cell in cells.values() if cell.problems}
    listed = sorted(utterances, key=lambda name: name not in faulty)[: MAX_CELLS // max(len(columns), 1)]
    rows = [
        [cells.get((s, u)) or Cell(s, u, None, {"missing": "missing"}) for s in columns]
        for u in in_order(listed)
    ]
    counts = Counter(kind for cell in cells.values() for kind in cell.problems)
    counts += Counter(missing=len(columns) * len(utterances) - len(cells))
    level = level_sentence(setup.experiment, setup.played)
    return CheckGrid(
        systems, utterances, rows, dict(counts), blocker, level, fixed, [*setup.experiment.additions]
    )


def _file_problems(clips: Sequence[Stimulus]) -> Iterator[tuple[Key, dict[str, str]]]:
    rates = Counter(clip.rate for clip in clips)
    usual_rate = max(rates, key=lambda rate: (rates[rate], rate), default=0)
    same_audio = group_by(clips, lambda clip: clip.audio)
    for clip in clips:
        if clip.clipped:
            yield clip.key, {"clipped": "clipped"}
        if twin := next((other for other in same_audio[clip.audio] if other is not clip), None):
            yield clip.key, {"duplicate": f"duplicate of {twin.system}/{twin.utterance}"}
        if clip.rate != usual_rate:
            yield clip.key, {"rate": f"{clip.rate} Hz, not {usual_rate}"}

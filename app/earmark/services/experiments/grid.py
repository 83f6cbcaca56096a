"""The system-by-utterance grid, with what deserves a look before a test opens."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import sqlalchemy as sa

from earmark.errors import Conflict
from earmark.formats.names import in_order
from earmark.methods.grouping import group_by
from earmark.services.core.context import Context
from earmark.services.core.records import (
    Experiment,
    Stimulus,
    grid_of,
    has_ratings,
    load_experiment,
    load_stimuli,
)
from earmark.services.listening.pool import possible_items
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
    rows: list[list[Cell]]  # one per utterance, up to MAX_CELLS; those with a faulty clip are the last to go
    problems: dict[str, int]
    blocker: str | None  # why the test cannot open
    level: str | None  # at which the clips are played, as a sentence


def require_ready(connection: sa.Connection, experiment: Experiment, clips: Sequence[Stimulus]) -> None:
    """Raises with the reason if the test cannot open. One with ratings goes on with the clips that it has."""
    items = possible_items(experiment, grid_of(clips, experiment.reference))
    if has_ratings(connection, experiment.id):
        return
    if fault := next((clip.fault for clip in clips if clip.fault), None):
        raise Conflict(f"{fault}; remove or replace this clip")
    experiment.method.check_size(items, experiment.design)


def check_grid(context: Context, experiment_id: str) -> CheckGrid:
    with context.db.read() as connection:
        experiment = load_experiment(connection, experiment_id)
        clips = load_stimuli(connection, experiment.id)
        faults = clip_faults(connection, experiment, clips)
        try:
            require_ready(connection, experiment, clips)
            blocker = None
        except Conflict as why:
            blocker = str(why)
    grid = grid_of(clips, experiment.reference)
    rates = Counter(clip.rate for clip in clips)
    usual_rate = max(rates, key=lambda rate: (rates[rate], rate), default=0)
    same_audio = group_by(clips, lambda clip: clip.audio)
    cells = {
        c.key: Cell(*c.key, c.seconds, faults[c.key] | _problems(c, same_audio[c.audio], usual_rate))
        for c in clips
    }
    systems = sorted(grid.systems, key=lambda system: system != grid.reference)
    utterances = in_order(clip.utterance for clip in clips)
    faulty = {cell.utterance for cell in cells.values() if cell.problems}
    shown = sorted(utterances, key=lambda name: name not in faulty)[: MAX_CELLS // max(len(systems), 1)]
    rows = [
        [cells.get((s, u)) or Cell(s, u, None, {"missing": "missing"}) for s in systems]
        for u in in_order(shown)
    ]
    problems = Counter(kind for cell in cells.values() for kind in cell.problems)
    problems += Counter(missing=len(systems) * len(utterances) - len(cells))
    return CheckGrid(systems, utterances, rows, dict(problems), blocker, level_sentence(experiment, clips))


def _problems(clip: Stimulus, same_audio: Sequence[Stimulus], usual_rate: int) -> dict[str, str]:
    problems = {}
    if clip.clipped:
        problems["clipped"] = "clipped"
    if twin := next((other for other in same_audio if other is not clip), None):
        problems["duplicate"] = f"duplicate of {twin.system}/{twin.utterance}"
    if clip.rate != usual_rate:
        problems["rate"] = f"{clip.rate} Hz, not {usual_rate}"
    return problems

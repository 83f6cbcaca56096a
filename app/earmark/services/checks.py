"""The system-by-utterance grid, with what deserves a look before a test opens."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from earmark.errors import Conflict
from earmark.formats.names import in_order
from earmark.methods.grouping import group_by
from earmark.services.context import Context
from earmark.services.pool import possible_items
from earmark.services.records import Stimulus, load_experiment, load_grid, load_stimuli

MAX_CELLS = 50_000  # systems that share no sentences would make millions, nearly all of them missing


@dataclass(frozen=True)
class Cell:
    system: str
    utterance: str
    seconds: float | None  # None: missing
    problems: dict[str, str]  # missing, silent, clipped, duplicate or rate, each with its words


@dataclass(frozen=True)
class CheckGrid:
    systems: list[str]
    utterances: list[str]
    rows: list[list[Cell]]  # one per utterance, up to MAX_CELLS; those with a faulty clip are the last to go
    problems: dict[str, int]
    blocker: str | None  # why the test cannot open


def check_grid(context: Context, experiment_id: str) -> CheckGrid:
    with context.db.read() as connection:
        experiment = load_experiment(connection, experiment_id)
        clips, grid = load_stimuli(connection, experiment.id), load_grid(connection, experiment)
    try:
        possible_items(experiment, grid)
        blocker = None
    except Conflict as why:
        blocker = str(why)
    rates = Counter(clip.rate for clip in clips)
    usual_rate = max(rates, key=lambda rate: (rates[rate], rate), default=0)
    same_audio = group_by(clips, lambda clip: clip.audio)
    cells = {
        (c.system, c.utterance): Cell(
            c.system, c.utterance, c.seconds, _problems(c, same_audio[c.audio], usual_rate)
        )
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
    return CheckGrid(systems, utterances, rows, dict(problems), blocker)


def _problems(clip: Stimulus, same_audio: Sequence[Stimulus], usual_rate: int) -> dict[str, str]:
    problems = {}
    if clip.loudness is None:
        problems["silent"] = "silent"
    if clip.clipped:
        problems["clipped"] = "clipped"
    if twin := next((other for other in same_audio if other is not clip), None):
        problems["duplicate"] = f"duplicate of {twin.system}/{twin.utterance}"
    if clip.rate != usual_rate:
        problems["rate"] = f"{clip.rate} Hz, not {usual_rate}"
    return problems

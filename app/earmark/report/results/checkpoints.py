"""Which checkpoint of a training run to keep."""

import re
from collections.abc import Mapping, Sequence

from earmark.methods.grouping import group_by
from earmark.report.results.records import Checkpoint, Column
from earmark.report.results.verdicts import standings, verdicts
from earmark.report.wording import listing

_UNDECIDED = "no measure can compare all the checkpoints of this run"


def choose_checkpoints(steps: Mapping[str, int], columns: Sequence[Column]) -> list[Checkpoint]:
    """A run is the systems whose names differ only in their steps."""
    runs = group_by(sorted(steps, key=lambda system: (steps[system], system)), lambda s: _run(s, steps[s]))
    return [
        Checkpoint(run, system, steps[system], *verdict)
        for run, systems in runs.items()
        if len({steps[system] for system in systems}) > 1
        for system, verdict in _verdicts(systems, columns).items()
    ]


def _run(system: str, step: int) -> str:
    """The name without the step. Systems whose names do not hold their steps are one run.

    >>> _run("vits_v2_50k", 50_000), _run("exp-0300.ema", 300), _run("late", 9)
    ('vits_v2_*', 'exp-*.ema', '*')
    """
    spellings = [str(step), f"{step // 1000}[kK]"] if step % 1000 == 0 else [str(step)]
    numbers = list(re.finditer(rf"(?<!\d)0*({'|'.join(spellings)})(?!\d)", system))
    return f"{system[: numbers[-1].start()]}*{system[numbers[-1].end() :]}" if numbers else "*"


def _verdicts(systems: Sequence[str], columns: Sequence[Column]) -> dict[str, tuple[bool | None, str]]:
    """The one to keep loses on the fewest questions, then on the fewest metrics, then has the best ranks."""
    lost: dict[str, list[Column]] = {system: [] for system in systems}
    ranks, deciding = dict.fromkeys(systems, 0), []
    for column in columns:
        best = {system: verdict for system, (verdict, _) in verdicts(column, systems).items()}
        if len(best) < len(systems) or None in best.values():
            continue
        deciding.append(column)
        levels = standings(column, systems)
        for system in systems:
            own = levels.get(system, -float("inf"))
            ranks[system] += sum(level > own + 1e-12 for level in levels.values())
            lost[system] += [] if best[system] else [column]
    if not deciding:
        return dict.fromkeys(systems, (None, _UNDECIDED))

    def losses(system: str) -> tuple[int, int]:
        return sum(column.measure.from_listeners for column in lost[system]), len(lost[system])

    def titles(some: Sequence[Column]) -> str:
        return listing([column.measure.title for column in some])

    def reason(system: str) -> str:
        if lost[system]:
            return f"another is clearly better on {titles(lost[system])}"
        return f"it is the best, or cannot be told from the best, on {titles(deciding)}"

    kept = min(systems, key=lambda system: (losses(system), ranks[system]))
    return {system: (system == kept, reason(system)) for system in systems}

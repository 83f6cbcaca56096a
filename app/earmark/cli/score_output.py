"""What `earmark score` shows on standard error: a summary, and the signatures."""

import re
import shutil
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from functools import reduce

from earmark.metrics import all_metrics
from earmark.metrics.reference.ee_evidence import EVIDENCE, articulation_of
from earmark.metrics.summary import decimals_for, mcd_over_frames, mean_score
from earmark.metrics.table import IS_REFERENCE, ScoreRow, signatures_in

_MOST_NOTES = 10


def summary_lines(rows: Sequence[ScoreRow]) -> Iterator[str]:
    by_system = defaultdict(list)
    for row in rows:
        by_system[_printable(row["system"])].append(row)
    yield "Means" + (", with 95 % intervals over utterances:" if len(rows) > len(by_system) else ":")
    names = [["system", *by_system], ["files", *(str(len(files)) for files in by_system.values())]]
    decimals = {metric: decimals_for(rows, metric) for metric in rows[0] if metric in all_metrics()}
    figures = [
        [metric, *(mean_score(files, metric).text(decimals[metric]) for files in by_system.values())]
        for metric in decimals
    ]
    width = shutil.get_terminal_size((110, 24)).columns
    yield from _folded(names, figures, width)
    if weighted := [m.name for m in all_metrics().values() if m.name in rows[0] and m.weight in rows[0]]:
        yield f"Pooled, as all errors over the length of all texts: {', '.join(weighted)}."
    if "predicted_mos" in rows[0]:
        yield "predicted_mos is a model's guess, not a MOS. `earmark analyze` checks it against listeners."
    for system, files in by_system.items():
        if (pooled := mcd_over_frames(files)) is not None:
            yield f"mcd of {system} over all its frames: {pooled:.6f}"
    yield from _articulation(by_system, width)
    signatures = (
        signature
        for cell in dict.fromkeys(row["signature"] for row in rows)
        for metric, signature in signatures_in(str(cell)).items()
        if metric in rows[0]
    )
    if distinct := list(dict.fromkeys(signatures)):
        yield from ["Signatures:", *(f"  {signature}" for signature in distinct)]
    # The reference is not compared with itself. Do not count that as an empty score.
    reasons = (re.sub(rf"[^;]*{IS_REFERENCE}", "", str(row["note"])).strip("; ") for row in rows)
    if notes := Counter(_printable(reason) for reason in reasons if reason):
        yield f"{notes.total()} of {len(rows)} files have an empty score, and the `note` column says why:"
        yield from (f"  {count} x {note}" for note, count in notes.most_common(_MOST_NOTES))


def _articulation(by_system: Mapping[str, Sequence[ScoreRow]], width: int) -> Iterator[str]:
    for system, rows in by_system.items():
        if not (cells := [str(cell) for file in rows if (cell := file.get(EVIDENCE))]):
            continue
        found = articulation_of(cells, name=system)
        yield f"{system}: RMSE in mm (SD), from the reference's sound (tt) and its own (tv)"
        columns = []
        for row in found.table:
            change = "-" if row.change_percent is None else f"{row.change_percent:z.1f}"
            errors = _with_sd(row.rmse_tt, row.sd_tt), _with_sd(row.rmse_tv, row.sd_tv)
            columns.append([row.channel, *errors, f"* {change}" if row.largest else change])
        yield from _folded([["", "RMSE tt", "RMSE tv", "% change"]], columns, width)
        if isinstance(bits := found.information, str):
            yield from [f"{system}: {bits}", ""]
        else:
            yield (
                f"{system}: mutual information {bits.before:z.3f} bits before, {bits.after:z.3f} after "
                f"({bits.codes} codes; {bits.plain_before:.3f} and {bits.plain_after:.3f} with their bias)\n"
            )


def _with_sd(mean: float, sd: float | None) -> str:
    return f"{mean:.2f}" if sd is None else f"{mean:.2f} ({sd:.2f})"


def _printable(text: object) -> str:
    return "".join(c if c.isprintable() else "?" for c in str(text))


def _folded(names: list[list[str]], figures: list[list[str]], width: int) -> Iterator[str]:
    """As many tables as it takes to fit the width, each starting with the names."""
    start = reduce(_beside, names[1:], [cell.ljust(max(map(len, names[0]))) for cell in names[0]])
    lines = start
    for column in figures:
        if lines is not start and len(_beside(lines, column)[0]) > width:
            yield from ["", *lines]
            lines = start
        lines = _beside(lines, column)
    yield from ["", *lines, ""]


def _beside(lines: list[str], column: list[str]) -> list[str]:
    return [f"{line}  {cell:>{max(map(len, column))}}" for line, cell in zip(lines, column, strict=True)]

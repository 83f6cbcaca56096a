"""`earmark plan`: a test that does not exist yet, from typical figures or a pilot's files."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

from earmark.errors import BadInput, validated
from earmark.formats.ratings.batches import read_files
from earmark.formats.tables.sheets import TableSource
from earmark.formats.tables.table import parse_number
from earmark.methods import find_method
from earmark.methods.grouping import group_by
from earmark.offline.ratings import reading
from earmark.offline.ratings.intake import TableIntake
from earmark.offline.ratings.options import Options, as_list, parse_scale
from earmark.report.ingest.reading import reading as reading_line
from earmark.report.power.pilot import best_pilot
from earmark.report.power.plan import Goal, Plan, Planned, make_plan, plan_questions
from earmark.report.power.timing import Timed, measured_seconds


def plan(*, pilot: TableSource | Sequence[TableSource] | None = None, **options: Any) -> Plan:
    """Options are named as on the command line."""
    goal = validated(Goal, {name: options.pop(name, None) for name in Goal.model_fields})
    chosen = validated(Options, options | {"anchor": goal.anchor})
    if not (sources := as_list(pilot)):
        method = find_method(chosen.method or "mos")
        if chosen.scale and not method.graded:
            raise BadInput("answers of a, b and equal have no scale; leave out --scale")
        return make_plan(method, parse_scale(chosen.scale) if chosen.scale else method.scale, goal, None)
    intakes = reading.RatingFiles(read_files(sources)).read(chosen)
    if intakes[0].of_means:
        raise BadInput(f"{intakes[0].table.source}: a pilot needs single ratings, with their listeners")
    method = intakes[0].method
    rounds = group_by(intakes, lambda intake: intake.procedure.question)
    questions = [Planned(name, its[0].procedure.scale, best_pilot(its)) for name, its in rounds.items()]
    # The question that is answered last has the whole trial's time.
    measured = max(measured_seconds(_timed(intake)) or 0 for intake in intakes)
    line = reading_line(intakes, reading.sources_of(intakes))
    return replace(plan_questions(method, questions, goal, measured=measured or None), reading=line)


def _timed(intake: TableIntake) -> Iterator[Timed]:
    """The answers of the real listeners who count."""
    counted = {one.listener for one in intake.listeners if one.included and not one.simulated}
    for at, row in enumerate(intake.table.rows):
        listener, utterance = row.text("listener"), row.text("utterance")
        if listener not in counted:
            continue
        if seconds := parse_number(row.text("seconds")):
            yield Timed(listener, utterance if intake.method.layout == "switched" else at, at, seconds)
        # webMUSHRA writes a page's milliseconds in each of its rows.
        elif time := parse_number(row.text("rating_time") or row.text("choice_time")):
            yield Timed(listener, (utterance, time), at, time / 1000)

"""The command that says how large a test must be."""

import sys
from pathlib import Path
from typing import Annotated

from typer import Context, Option

from earmark.cli.analysis import (
    Column,
    Columns,
    Ignore,
    Json,
    Method,
    NoScreening,
    Pattern,
    Questions,
    Reference,
    Scale,
    Sheet,
    Text,
    Where,
)


def plan(
    call: Context,
    difference: Annotated[
        float | None,
        Option(help="The smallest that matters: in scale points, or in net preference. Default: 0.3 on 1-5."),
    ] = None,
    power: Annotated[float, Option(help="The chance of finding it.")] = 0.8,
    systems: Annotated[
        int | None,
        Option(help="All that are rated, with any reference and anchors. Default: 2, or the pilot's."),
    ] = None,
    listeners: Annotated[int | None, Option(help="Fix their number.")] = None,
    sentences: Annotated[int | None, Option(help="Fix their number.")] = None,
    trials: Annotated[int | None, Option(help="The most that a listener answers. Default: 60.")] = None,
    pilot: Annotated[
        list[Path] | None,
        Option(metavar="RATINGS", help="Take the variances from these, read as by `analyze`. Repeatable."),
    ] = None,
    method: Method = None,
    scale: Scale = None,
    reference: Reference = None,
    anchor: Annotated[
        Text, Option(metavar="SYSTEM", help="MUSHRA: the pilot's 7 kHz anchor. Default: anchor70.")
    ] = None,
    positive: Annotated[
        Text, Option(metavar="a|b", help="CMOS: the side that a positive rating of the pilot favours.")
    ] = None,
    no_screening: NoScreening = False,
    listener: Columns = None,
    system: Columns = None,
    utterance: Columns = None,
    rating: Column = None,
    system_a: Column = None,
    system_b: Column = None,
    file: Column = None,
    group: Column = None,
    transcript: Column = None,
    expected_text: Column = None,
    questions: Questions = None,
    pattern: Pattern = None,
    where: Where = None,
    ignore: Ignore = None,
    sheet: Sheet = None,
    json: Json = False,
) -> None:
    """Print how many listeners and sentences it takes to find a difference."""
    from earmark.cli.terminal import print_lines, print_table
    from earmark.offline import analyze
    from earmark.report.power.plan_text import plan_sentences, plan_table
    from earmark.report.wording import printable

    made = analyze.plan(**{name: value for name, value in call.params.items() if name != "json"})
    if made.reading:
        print(printable(made.reading), file=sys.stderr)
    if json:
        print(made.to_json())
    else:
        print_lines(plan_sentences(made))
        if made.alternatives:
            print_table(plan_table(made))

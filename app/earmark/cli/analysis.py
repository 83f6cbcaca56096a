"""The commands on ratings, which need no server."""

from inspect import Signature, signature
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Context, Option

from earmark.cli.common import By, Csv, Html, Json, Latex, Markdown, Measures, Svg, remark

Text = str | None
Texts = list[str] | None
Column = Annotated[Text, Option(metavar="COLUMN", help="Its column, if the name is not a usual one.")]
_WIDE = "Its column; or, in a wide table, the columns of ratings that it heads: a,b,c."
Columns = Annotated[Text, Option(metavar="COLUMN", help=_WIDE)]
_METHOD = (
    "mos, mushra, dmos, similarity, cmos, preference, abx, intonation or transcription. "
    "Or NAME=METHOD,OTHER=METHOD. Default: by the columns, else mos."
)
_SCALE = "Such as 0-100, or QUESTION=1-7,OTHER=1-4. Default: the table's or the method's."
_ANCHOR = "MUSHRA: the 7 kHz anchor, by default anchor70. Pairs: the system at 0."
_POSITIVE = "CMOS: the side that a positive rating favours."
_QUESTIONS = "The column that names each row's question, or a column for each: sig,bak,ovrl."
_PATTERN = "Takes a file name or id apart: '{system}_{utterance}', or a regex with those groups."


def _shared_options(
    *,
    method: Annotated[Text, Option(help=_METHOD)] = None,
    scale: Annotated[Text, Option(metavar="LO-HI", help=_SCALE)] = None,
    reference: Annotated[
        Text, Option(metavar="SYSTEM", help="Default: the system called `reference`.")
    ] = None,
    json: Json = False,
    anchor: Annotated[Text, Option(metavar="SYSTEM", help=_ANCHOR)] = None,
    positive: Annotated[Text, Option(metavar="a|b", help=_POSITIVE)] = None,
    no_screening: Annotated[bool, Option("--no-screening", help="Keep every listener.")] = False,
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
    questions: Annotated[Text, Option(metavar="COLUMNS", help=_QUESTIONS)] = None,
    pattern: Annotated[Text, Option(help=_PATTERN)] = None,
    where: Annotated[Texts, Option(metavar="COLUMN=VALUE", help="Read only these rows.")] = None,
    ignore: Annotated[Texts, Option(metavar="COLUMNS", help="Pass over these columns.")] = None,
    sheet: Annotated[Text, Option(metavar="NAME", help="The workbook's sheet.")] = None,
) -> None:
    """Only its signature is used."""


def _with_shared_options(command: Any) -> Any:
    """Typer reads a command's options from its signature, so put the shared ones in place of `**options`."""
    *parameters, _ = signature(command).parameters.values()
    command.__signature__ = Signature([*parameters, *signature(_shared_options).parameters.values()])
    return command


@_with_shared_options
def analyze(
    call: Context,
    path: Annotated[
        Texts,
        Argument(
            metavar="[NAME=]RATINGS...",
            help="Ratings or means from any tool, as CSV or xlsx. Each NAME is a column of the results. "
            "Files without one, or a folder, are batches of one test.",
        ),
    ] = None,
    scores: Annotated[
        Texts,
        Option(metavar="[SYSTEM=]FILE", help="Any table of scores, or JSON lines. Repeatable."),
    ] = None,
    utterances: Annotated[
        Text, Option(metavar="FILE", help="Each utterance's speaker, text and other columns, as for `score`.")
    ] = None,
    by: By = None,
    measures: Measures = None,
    html: Html = None,
    csv: Csv = None,
    latex: Latex = None,
    markdown: Markdown = None,
    svg: Svg = None,
    question: Annotated[Text, Option(help="What listeners were asked, for the methods paragraph.")] = None,
    labels: Annotated[Text, Option(help="The scale's labels, for the methods paragraph.")] = None,
    drop_narrow_range: Annotated[
        bool, Option("--drop-narrow-range", help="Intonation: exclude who never answered 4.")
    ] = False,
    **options: Any,
) -> None:
    """Print the results table and the report, from ratings, scores or both."""
    from earmark.offline import analyze as offline
    from earmark.report.wording import printable

    report = offline.analyze(**{name: value for name, value in call.params.items() if name != "json"})
    if options["json"]:
        for line in [*report.all_warnings(), report.reading]:
            remark(printable(line))
        print(report.to_json())
    else:
        from earmark.cli.terminal import print_report

        print_report(report)


@_with_shared_options
def plan(
    call: Context,
    difference: Annotated[
        float | None,
        Option(help="The smallest that matters: in scale points, or in net preference. Default: 0.3 on 1-5."),
    ] = None,
    minutes: Annotated[
        float | None, Option(help="Of all listeners together. The plan then says what they can find.")
    ] = None,
    pay: Annotated[float | None, Option(help="For an hour, in any currency. It gives the cost.")] = None,
    power: Annotated[float, Option(help="The chance of finding it.")] = 0.8,
    systems: Annotated[
        int | None,
        Option(help="All that are rated, with any reference and anchors. Default: 2, or the pilot's."),
    ] = None,
    listeners: Annotated[int | None, Option(help="Fix their number.")] = None,
    sentences: Annotated[int | None, Option(help="Fix their number.")] = None,
    trials: Annotated[int | None, Option(help="The most that a listener answers. Default: 60.")] = None,
    clip_seconds: Annotated[
        float | None, Option(help="A clip's mean length. Default: 6, or the time that the pilot measured.")
    ] = None,
    stop_early: Annotated[
        bool, Option("--stop-early", help="The test looks at each fifth of its budget, and may close then.")
    ] = False,
    pilot: Annotated[
        list[Path] | None,
        Option(metavar="RATINGS", help="Take the variances from these, read as by `analyze`. Repeatable."),
    ] = None,
    **options: Any,
) -> None:
    """Print what it takes to find a difference, or what so many minutes of listening can find."""
    from earmark.cli.terminal import print_lines, print_table
    from earmark.offline import planning
    from earmark.report.power.plan_text import plan_sentences, plan_table
    from earmark.report.wording import printable

    made = planning.plan(**{name: value for name, value in call.params.items() if name != "json"})
    if made.reading:
        remark(printable(made.reading))
    if options["json"]:
        print(made.to_json())
    else:
        print_lines(plan_sentences(made))
        if made.alternatives:
            print_table(plan_table(made))

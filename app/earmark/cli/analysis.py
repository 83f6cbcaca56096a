"""The commands on ratings, which need no server."""

import sys
from pathlib import Path
from typing import Annotated

from typer import Argument, Context, Option

Text = str | None
Method = Annotated[
    Text,
    Option(
        help="mos, mushra, dmos, similarity, cmos, preference, abx, intonation or transcription. "
        "Default: by the columns, else mos."
    ),
]
Scale = Annotated[
    Text,
    Option(
        metavar="LO-HI",
        help="Such as 0-100, or QUESTION=1-7,OTHER=1-4. Default: the table's or the method's.",
    ),
]
Reference = Annotated[Text, Option(metavar="SYSTEM", help="Default: the system called `reference`.")]
NoScreening = Annotated[bool, Option("--no-screening", help="Keep every listener.")]
Column = Annotated[Text, Option(metavar="COLUMN", help="Its column, if the name is not a usual one.")]
Columns = Annotated[
    Text,
    Option(
        metavar="COLUMN", help="Its column; or, in a wide table, the columns of ratings that it heads: a,b,c."
    ),
]
Pattern = Annotated[
    Text, Option(help="Takes a file name or id apart: '{system}_{utterance}', or a regex with those groups.")
]
Where = Annotated[list[str] | None, Option(metavar="COLUMN=VALUE", help="Read only these rows.")]
Ignore = Annotated[list[str] | None, Option(metavar="COLUMNS", help="Pass over these columns.")]
Sheet = Annotated[Text, Option(metavar="NAME", help="The workbook's sheet.")]
Questions = Annotated[
    Text,
    Option(
        metavar="COLUMNS",
        help="The column that names each row's question, or a column for each: sig,bak,ovrl.",
    ),
]
Json = Annotated[bool, Option("--json", help="Print JSON instead of text.")]


def analyze(
    call: Context,
    path: Annotated[
        list[Path],
        Argument(
            metavar="RATINGS...",
            help="Ratings or means from any tool, as CSV or xlsx. Several, or a folder, are one test.",
        ),
    ],
    method: Method = None,
    scale: Scale = None,
    scores: Annotated[
        list[str] | None,
        Option(
            metavar="[SYSTEM=]FILE", help="Scores to correlate: any table, or JSON lines. May be repeated."
        ),
    ] = None,
    reference: Reference = None,
    anchor: Annotated[
        Text,
        Option(
            metavar="SYSTEM", help="MUSHRA: the 7 kHz anchor, by default anchor70. Pairs: the system at 0."
        ),
    ] = None,
    positive: Annotated[
        Text, Option(metavar="a|b", help="CMOS: the side that a positive rating favours.")
    ] = None,
    no_screening: NoScreening = False,
    drop_narrow_range: Annotated[
        bool, Option("--drop-narrow-range", help="Intonation: exclude who never answered 4.")
    ] = False,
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
    question: Annotated[Text, Option(help="What listeners were asked, for the methods paragraph.")] = None,
    labels: Annotated[Text, Option(help="The scale's labels, for the methods paragraph.")] = None,
    html: Annotated[Text, Option(metavar="FILE", help="Also write the report, with plots, here.")] = None,
    csv: Annotated[Text, Option(metavar="FOLDER", help="Also write the tables as CSV.")] = None,
    latex: Annotated[Text, Option(metavar="FOLDER", help="Also write the tables as LaTeX.")] = None,
    svg: Annotated[Text, Option(metavar="FOLDER", help="Also write the plots as SVG.")] = None,
    json: Json = False,
) -> None:
    """Print the report for ratings from anywhere."""
    from earmark.offline import analyze as analyze_files
    from earmark.report.wording import printable

    report = analyze_files.analyze(**{name: value for name, value in call.params.items() if name != "json"})
    if json:
        for line in [*report.all_warnings(), report.reading]:
            print(printable(line), file=sys.stderr)
        print(report.to_json())
    else:
        from earmark.cli.terminal import print_report

        print_report(report)

"""`earmark recipe`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from earmark.cli.common import Jobs, open_installation, remark
from earmark.errors import BadInput
from earmark.voice.inversion import INVERTERS

_PRINTED = ("system", "mcd", "ee", "signature", "note")  # scores.csv has the other metrics too
Speaker = Annotated[
    Path, Argument(help="One speaker's audio and EMA, or the folders train and test of them.")
]


def recipe(
    first: Speaker,
    second: Speaker,
    out: Annotated[Path, Option(help="A new folder for the audio, models and scores.")],
    sizes: Annotated[
        str | None,
        Option(help="Numbers of training utterances. Default: 10,25,50,100,200,400, as far as there are."),
    ] = None,
    mixtures: Annotated[int | None, Option(min=1, help="Default: what suits each size.")] = None,
    inverter: Annotated[str, Option(help=" or ".join(INVERTERS))] = INVERTERS[0],
    sentence: Annotated[str | None, Option(metavar="REGEX", help="As for `inversion train`.")] = None,
    jobs: Jobs = None,
) -> None:
    """Convert two speakers into each other, score MCD and EE, and draft the listening tests."""
    from earmark.cli.score_output import summary_lines
    from earmark.services.conversion_study import run_study

    if sizes and not all(size.strip().isdecimal() for size in sizes.split(",")):
        raise BadInput(f"--sizes {sizes}: give whole numbers, such as 10,25,50")
    context = open_installation()
    for direction in run_study(
        context,
        first,
        second,
        out=out,
        sizes=[int(size) for size in sizes.split(",")] if sizes else None,
        mixtures=mixtures,
        inverter=inverter,
        sentence=sentence,
        jobs=jobs,
        tell=remark,
    ):
        printed = [{c: cell for c, cell in row.items() if c.startswith(_PRINTED)} for row in direction.rows]
        print(f"# {direction.folder}", *summary_lines(printed), "", sep="\n")
        for draft in direction.experiments:
            print(f"{draft.name}  {context.settings.public_url}/experiments/{draft.id}", flush=True)
    remark("The tests are drafts: `earmark serve` lets you preview and open them.")

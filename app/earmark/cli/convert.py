"""`earmark convert`."""

import sys
from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from earmark.cli.common import Jobs, Strip, options_set, progress_bar

app = typer.Typer(name="convert", no_args_is_help=True, help="Baseline voice conversion: GMM and BLFW+AS.")


@app.command()
def train(
    source: Annotated[Path, Argument(help="A folder of the source speaker's recordings.")],
    target: Annotated[Path, Argument(help="The same sentences from the target, under the same names.")],
    out: Annotated[Path, Option(metavar="MODEL", help="The model file to write.")],
    method: Annotated[str, Option(help="gmm, or blfw for frequency warping plus amplitude scaling.")] = "gmm",
    utterances: Annotated[int | None, Option(help="Train on the first N pairs. Default: all.")] = None,
    mixtures: Annotated[
        int | None, Option(help="Gaussian components. Default: up to 64, by the amount of speech.")
    ] = None,
    global_variance: Annotated[
        bool, Option("--global-variance", help="Restore the target's variance, which a GMM smooths away.")
    ] = False,
    strip: Strip = None,
    jobs: Jobs = None,
) -> None:
    """Learn to turn one speaker's voice into another's, from parallel recordings."""
    options = options_set(locals())
    from earmark.offline import convert

    with progress_bar("Analysing") as progress:
        trained = convert.train(**options, progress=progress)
    if trained.unpaired:
        print("Left out, as only one speaker has them:", *trained.unpaired, sep="\n  ", file=sys.stderr)
    print(
        f"{out}: {method}{' with global variance' if global_variance else ''}, "
        f"utterances: {len(trained.utterances)}, mixtures: {trained.converter.mixtures}"
    )


@app.command()
def apply(
    model: Annotated[Path, Argument(help="A model from `earmark convert train`.")],
    audio: Annotated[Path, Argument(help="A recording of the source speaker, or a folder of them.")],
    out: Annotated[Path, Option(metavar="FOLDER", help="A folder to fill with UTTERANCE.wav.")],
    jobs: Jobs = None,
) -> None:
    """Convert recordings to the target speaker's voice."""
    from earmark.offline import convert

    with progress_bar("Converting") as progress:
        written = convert.apply(model, audio, out=out, jobs=jobs, progress=progress)
    print(*written, sep="\n")

"""The command that writes a page of audio samples, which needs no server."""

import logging
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from earmark.cli.common import Strip, options_set


def samples(
    audio: Annotated[
        list[str],
        Argument(
            metavar="AUDIO...",
            help="A folder or zip of systems. Or each system, in the order of the columns: a folder or a "
            "wav.scp, which NAME=PATH names.",
        ),
    ],
    out: Annotated[Path, Option(metavar="SITE", help="The folder for index.html and its clips.")],
    utterances: Annotated[
        Path | None, Option(metavar="FILE", help="Texts, speakers and prompts, as for `score`.")
    ] = None,
    reference: Annotated[
        str | None, Option(metavar="SYSTEM", help="The system that comes first. Default: `reference`.")
    ] = None,
    strip: Strip = None,
    count: Annotated[int | None, Option(min=1, help="How many utterances to draw. Default: 10.")] = None,
    seed: Annotated[int | None, Option(help="Of the draw. Default: 0.")] = None,
    pick: Annotated[
        list[str] | None,
        Option(metavar="A,B", help="Show these utterances. The page then says that the authors chose them."),
    ] = None,
    title: Annotated[str | None, Option(help="Default: Audio samples.")] = None,
) -> None:
    """Write the static page of audio that goes with a paper."""
    options = options_set(locals())
    from earmark.offline.samples.page import write_samples

    logging.getLogger("earmark").setLevel(logging.INFO)  # the reader says what it found
    print(write_samples(**options))

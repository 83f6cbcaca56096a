"""`earmark inversion`."""

from collections.abc import Sequence
from pathlib import Path
from statistics import fmean
from typing import TYPE_CHECKING, Annotated

import typer
from typer import Argument, Option

from earmark.cli.common import progress_bar, remark
from earmark.voice.inversion import INVERTERS

if TYPE_CHECKING:
    from earmark.voice.inversion.accuracy import Accuracy

app = typer.Typer(
    name="inversion", no_args_is_help=True, help="Models that estimate tongue and lip movements from speech."
)

CorpusPath = Annotated[
    Path, Argument(help="A folder or zip of one speaker's audio, each file with EMA of the same stem.")
]


@app.command()
def train(
    corpus: CorpusPath,
    out: Annotated[Path, Option(metavar="MODEL", help="The file to write.")],
    method: Annotated[str, Option(help=f"{' or '.join(INVERTERS)}, which is the poster's.")] = INVERTERS[0],
    sentence: Annotated[
        str | None,
        Option(
            metavar="REGEX",
            help="Finds the sentence in a file's stem, so that its repetitions are held out together. "
            "Default: a number in the stem, which the command prints.",
        ),
    ] = None,
) -> None:
    """Train a model, and print its accuracy on held-out sentences."""
    from earmark.formats.ema.corpus import corpus_entries
    from earmark.offline.inversion_training import train_on
    from earmark.offline.staging import staged

    with corpus_entries(corpus) as entries, staged(out.parent, [Path(out.name)]) as staging:
        with progress_bar("Training") as progress:
            model = train_on(entries, method=method, sentence=sentence, progress=progress)
        (staging / out.name).write_bytes(model.encode())
    _print(model.notes, f"{model.method}, on held-out sentences:", model.held_out)
    remark(f"Wrote {out}, trained on {model.n_frames:,} frames.")


@app.command()
def test(model: Annotated[Path, Argument(help="From `inversion train`.")], corpus: CorpusPath) -> None:
    """Print a model's accuracy on other recordings of its speaker."""
    from earmark.formats.ema.corpus import corpus_entries
    from earmark.formats.model_files import read_model_bytes
    from earmark.offline.inversion_training import evaluate
    from earmark.voice.inversion.model import decode_model

    loaded = decode_model(read_model_bytes(model), str(model))
    with corpus_entries(corpus) as entries, progress_bar("Testing") as progress:
        tested = evaluate(loaded, entries, progress=progress)
    _print(tested.notes, f"{loaded.method}, on {tested.n_frames:,} frames:", tested.accuracy)


def _print(notes: Sequence[str], title: str, rows: Sequence["Accuracy"]) -> None:
    from earmark.voice.inversion.accuracy import Accuracy

    for note in notes:
        remark(note)
    correlations = [row.correlation for row in rows if row.correlation is not None]
    mean = Accuracy(
        "mean",
        fmean(row.rmse for row in rows),
        fmean(correlations) if correlations else None,
        fmean(row.sd for row in rows),
    )
    width = max(len("channel"), *(len(row.channel) for row in rows))
    print(title, f"{'channel':{width}}  RMSE (mm)  correlation  SD (mm)", sep="\n")
    for row in (*rows, mean):
        correlation = "no movement" if row.correlation is None else f"{row.correlation:z.3f}"
        print(f"{row.channel:{width}}  {row.rmse:9.3f}  {correlation:>11}  {row.sd:7.3f}")

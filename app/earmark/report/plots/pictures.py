"""The pictures of one pair, as files."""

import io
from contextlib import suppress
from pathlib import Path
from typing import Literal

from earmark.errors import BadInput, Undefined
from earmark.metrics.pair import Pair
from earmark.metrics.reference.ee_evidence import trajectories
from earmark.report.plots.pair_plot import draw_pair
from earmark.report.plots.trajectory_plot import draw_trajectories

Subject = Literal["f0", "articulation"]


def picture(pair: Pair, subject: Subject, *, kind: str = "png", title: str = "") -> bytes:
    """Raises Undefined if no articulation can be estimated."""
    file = io.BytesIO()
    if subject == "f0":
        draw_pair(pair, file, kind=kind, title=title)
    else:
        draw_trajectories(trajectories(pair.articulation), file, kind=kind, title=title)
    return file.getvalue()


def save_pictures(pair: Pair, path: Path, *, title: str) -> None:
    """The F0 contours at `path` and, with an inversion model, the articulation beside them."""
    kind = path.suffix[1:].lower()
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(picture(pair, "f0", kind=kind, title=title))
        with suppress(Undefined):  # the scores say why
            path.with_suffix(f".ema{path.suffix}").write_bytes(
                picture(pair, "articulation", kind=kind, title=title)
            )
    except OSError as error:
        raise BadInput(f"{path}: {error.strerror}") from error

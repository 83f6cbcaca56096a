"""The commands on audio files, which need no server."""

import logging
import sys
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from earmark.cli.common import Jobs, Strip, options_set, progress_bar
from earmark.errors import BadInput
from earmark.pretrained import RESEMBLYZER, WHISPER

FrameMs = Annotated[float | None, Option(help="The frame step of contours and cepstra that hold no times.")]
F0Floor = Annotated[float | None, Option(help="The lowest F0, in Hz. Default: 60.")]
F0Ceiling = Annotated[float | None, Option(help="The highest F0, in Hz. Default: 600.")]


def score(
    audio: Annotated[
        list[str],
        Argument(
            metavar="AUDIO",
            help="A folder or zip of systems. Or the reference, then each system: a file, a folder or a "
            "wav.scp, which NAME=PATH names. F0 contours and cepstra may stand in for audio.",
        ),
    ],
    utterances: Annotated[
        Path | None,
        Option(help="Texts, speakers and prompts: CSV, JSON lines, a Kaldi data folder or meta.lst."),
    ] = None,
    reference: Annotated[
        str | None, Option(metavar="SYSTEM", help="The system to compare with. Default: `reference`.")
    ] = None,
    no_reference: Annotated[bool, Option("--no-reference", help="Every argument is a system.")] = False,
    metrics: Annotated[
        str | None,
        Option(
            help="Such as mcd,duration. `tts` adds word errors, speaker similarity and a predicted MOS, "
            "and `codec` adds PESQ, STOI and SI-SDR. Default: what the input allows, with no model."
        ),
    ] = None,
    asr: Annotated[
        str | None,
        Option(metavar="MODEL", help=f"A Whisper or CTC model, by name or folder. Default: {WHISPER}."),
    ] = None,
    speaker_model: Annotated[
        str | None,
        Option(metavar="MODEL", help=f"An x-vector or ONNX model, by name or path. Default: {RESEMBLYZER}."),
    ] = None,
    language: Annotated[
        str | None, Option(help="Such as en, where the table names none. Default: detected from the texts.")
    ] = None,
    device: Annotated[str | None, Option(help="cpu, cuda, cuda:N or mps. Default: a GPU, if any.")] = None,
    preset: Annotated[
        str | None, Option(help="Another tool's definition: espnet, versa, pymcd or seed-tts-eval.")
    ] = None,
    labels: Annotated[
        str | None, Option(metavar="PATH", help="The reference's pitch events: a file, a folder, or `auto`.")
    ] = None,
    tier: Annotated[str | None, Option(help="The TextGrid tier of the events.")] = None,
    point_ms: Annotated[
        float | None, Option(help="What a point label covers either side. Default: 100.")
    ] = None,
    inversion: Annotated[
        Path | None, Option(metavar="MODEL", help="From `inversion train`: adds the articulatory measures.")
    ] = None,
    ema: Annotated[Path | None, Option(help="The reference's measured EMA: a file or a folder.")] = None,
    strip: Strip = None,
    plot: Annotated[
        Path | None,
        Option(help="Draw each pair's contours and alignment into this folder, or one .png, .svg or .pdf."),
    ] = None,
    jobs: Jobs = None,
    timeout: Annotated[
        float | None, Option(help="Seconds that a pair may take. Default: 60 plus three times its audio.")
    ] = None,
    f0: Annotated[
        str | None,
        Option(help="swipe (default), dio, harvest, or `given` for contour files beside the audio."),
    ] = None,
    f0_floor: F0Floor = None,
    f0_ceiling: F0Ceiling = None,
    frame_ms: FrameMs = None,
    cepstra_width: Annotated[int | None, Option(help="Values in a frame of raw cepstra, with c0.")] = None,
    align: Annotated[
        str | None, Option(help="How contours and ready cepstra are aligned: auto (default), none or dtw.")
    ] = None,
    ms_per_hz: Annotated[float | None, Option(help="The time that equals 1 Hz. Default: 10.")] = None,
    max_distance: Annotated[
        float | None, Option(help="Tangent and warp drop distances above it. Default: 100.")
    ] = None,
    sweep: Annotated[
        bool, Option("--sweep", help="Add tangent and warp at seven time weights, for `analyze` to fit one.")
    ] = False,
) -> None:
    """Print a CSV of objective scores, with or without a reference.

    \b
    earmark score FOLDER                     a folder of systems
    earmark score REFERENCE TEST...          each system against the reference
    earmark score --no-reference TEST...     every argument is a system
    """
    options = options_set(locals(), "audio", "jobs")
    from earmark.cli.score_output import summary_lines
    from earmark.formats.tables.table import write_csv
    from earmark.offline import score as score_files

    logging.getLogger("earmark").setLevel(logging.INFO)  # the reader says what it found
    with progress_bar("Scoring") as progress:
        rows = score_files.score(*audio, jobs=jobs, progress=progress, **options)
    print(write_csv(list(rows[0]), rows), end="", flush=True)
    print(*summary_lines(rows), sep="\n", file=sys.stderr)
    if not any(row["signature"] for row in rows):
        raise BadInput("no file could be scored")


def resynth(
    audio: Annotated[Path, Argument(help="A recording, or a folder of them.")],
    f0: Annotated[
        list[Path],
        Option(metavar="CONTOUR", help="A contour, or a folder of them named after its model. Repeatable."),
    ],
    out: Annotated[Path, Option(help="A folder to fill with SYSTEM/UTTERANCE.wav, or one .wav file.")],
    steps: Annotated[
        int, Option(help="Stimuli from the recording's F0 to the contour, evenly spaced in semitones.")
    ] = 1,
    strip: Strip = None,
    frame_ms: FrameMs = None,
    f0_floor: F0Floor = None,
    f0_ceiling: F0Ceiling = None,
    jobs: Jobs = None,
) -> None:
    """Resynthesise speech with an imposed F0, for an intonation test."""
    options = options_set(locals(), "audio", "f0")
    from earmark.offline import resynth as resynth_files

    with progress_bar("Resynthesising") as progress:
        written = resynth_files.resynth(audio, f0, progress=progress, **options)
    print(*written, sep="\n")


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

"""What is stored about a clip's audio, measured block by block so that a long clip takes little memory."""

from dataclasses import asdict
from pathlib import Path

import numpy as np

from earmark.dsp.loudness import Meter
from earmark.dsp.pitch import melody
from earmark.errors import BadInput
from earmark.formats.audio.decoding import AudioStream
from earmark.services.core.records import Measures


def measure_stored(path: Path, name: str) -> Measures:
    """A file that 0.1.0 let in may not be whole. It is then measured as far as it can be read."""
    try:
        return measure(path, name)
    except BadInput as refusal:
        return measure(path, name, fault=str(refusal))


def measure(path: Path, name: str, *, fault: str | None = None) -> Measures:
    """Raises BadInput unless the file is whole, or its `fault` is known. `name` is for the messages."""
    with path.open("rb") as file:
        stream = AudioStream(file, name, whole=fault is None)
        meter, frames, start = Meter(stream.rate, stream.channels), 0, []
        for block in stream.blocks():
            meter.add(block)
            if frames < melody.MOST_SECONDS * stream.rate:
                start.append(block[: melody.MOST_SECONDS * stream.rate - frames].mean(axis=1))
            frames += len(block)
    return Measures(
        **asdict(meter.finish()),
        rate=stream.rate,
        channels=stream.channels,
        seconds=frames / stream.rate,
        melody=melody.sketch_melody(np.concatenate(start), stream.rate),
        fault=fault,
    )

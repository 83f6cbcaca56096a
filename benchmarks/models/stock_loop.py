"""Whisper as seed-tts-eval runs it: transformers, float32, one clip at a time. Prints a CSV of transcripts.

python -m benchmarks.models.stock_loop MODEL FILE...
"""

import csv
import sys
from pathlib import Path

import soundfile
from scipy.signal import resample
from transformers import WhisperForConditionalGeneration, WhisperProcessor


def main(name, *paths):
    processor = WhisperProcessor.from_pretrained(name)
    model = WhisperForConditionalGeneration.from_pretrained(name)
    table = csv.writer(sys.stdout)
    table.writerow(["system", "utterance", "transcript"])
    for path in map(Path, paths):
        samples, rate = soundfile.read(path, always_2d=True)
        samples = samples.mean(axis=1)
        if rate != 16_000:
            samples = resample(samples, int(len(samples) * 16_000 / rate))
        features = processor(samples, sampling_rate=16_000, return_tensors="pt").input_features
        tokens = model.generate(features, language="english", task="transcribe")
        table.writerow(
            [path.parent.name, path.stem, processor.batch_decode(tokens, skip_special_tokens=True)[0]]
        )


if __name__ == "__main__":
    main(*sys.argv[1:])

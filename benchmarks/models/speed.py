"""The time and memory of the metrics with models, with start-up included and nothing cached.

    python -m benchmarks.models.speed CORPUS [--asr MODEL] [--only stock|files|long]

CORPUS holds audio/SYSTEM/ and utterances.csv, in English. For Linux.
"""

import argparse
import csv
import os
import subprocess
import sys
import tempfile
import time
from itertools import cycle, islice
from pathlib import Path
from types import SimpleNamespace

import jiwer
import numpy as np
import soundfile

from earmark.pretrained.languages import normalised_words

_MODEL_METRICS = "wer,cer,speaker_similarity,predicted_mos"


def run(*command):
    with tempfile.TemporaryFile("w+") as output, tempfile.TemporaryDirectory() as cache:
        began = time.perf_counter()
        arguments = [sys.executable, "-m", *map(str, command)]
        env = os.environ | {"EARMARK_CACHE": cache}
        process = subprocess.Popen(arguments, stdout=output, stderr=subprocess.DEVNULL, env=env)
        _, process.returncode, usage = os.wait4(process.pid, 0)
        wall = time.perf_counter() - began
        output.seek(0)
        rows = list(csv.DictReader(output))
    if process.returncode or not all(row["transcript"] for row in rows):
        sys.exit(f"A clip without a transcript would be a fast one: {' '.join(arguments[:9])}")
    return SimpleNamespace(
        wall=wall, cpu=usage.ru_utime + usage.ru_stime, megabytes=usage.ru_maxrss / 1024, rows=rows
    )


def score(folder, table, asr, metrics):
    return run("earmark", "score", folder, "--utterances", table, "--metrics", metrics, "--asr", asr)


def stock(corpus, texts, asr, scratch):
    def pooled(rows):
        """Both get Earmark's normaliser, and jiwer counts the errors."""
        pairs = ((texts[row["utterance"]], row["transcript"]) for row in rows)
        written, heard = (
            [" ".join(normalised_words(text, "en")) for text in side] for side in zip(*pairs, strict=True)
        )
        return 100 * jiwer.wer(written, heard)

    theirs = run("benchmarks.models.stock_loop", asr, *sorted(corpus.glob("audio/*/*")))
    ours = score(corpus / "audio", corpus / "utterances.csv", asr, "wer")
    print(f"{len(ours.rows)} clips: {ours.wall:.1f} s against {theirs.wall:.1f} s")
    print(f"times as fast: {theirs.wall / ours.wall:.2f}")
    print(f"pooled WER: {pooled(ours.rows):.2f} % against {pooled(theirs.rows):.2f} %")


def files(corpus, texts, asr, scratch):
    """Copies of the shortest recordings, each with its own gain and its own file as its prompt."""
    short = sorted(corpus.glob("audio/reference/*"), key=lambda path: soundfile.info(path).duration)[:4]
    runs = []
    for count in (100, 1000):
        clips = []
        for number, path in enumerate(islice(cycle(short), count)):
            samples, rate = soundfile.read(path)
            clips.append((samples * (1 - number / 2000), rate, texts[path.stem]))
        runs.append(score(*_corpus(scratch / str(count), clips, short[0]), asr, _MODEL_METRICS))
    few, many = runs
    print(f"1,000 clips against 100: {many.wall:.0f} s against {few.wall:.0f}")
    print(f"their memory: {many.megabytes:.0f} MB against {few.megabytes:.0f}")


def long(corpus, texts, asr, scratch):
    """One recording again and again. The time of a short clip, which is mostly start-up, is taken off."""
    path = max(corpus.glob("audio/reference/*"), key=lambda path: soundfile.info(path).duration)
    samples, rate = soundfile.read(path)
    runs = []
    for seconds in (2, 60, 599):
        text = " ".join([texts[path.stem]] * max(1, round(seconds * rate / len(samples))))
        clip = (np.resize(samples, seconds * rate), rate, text)
        runs.append(score(*_corpus(scratch / f"{seconds}s", [clip], path), asr, _MODEL_METRICS))
    start, one, ten = runs
    ratio = (ten.cpu - start.cpu) / (one.cpu - start.cpu)
    print(f"10 minutes against 1: {ten.cpu:.0f} CPU s against {one.cpu:.0f}")
    print(f"without {start.cpu:.0f} s of start-up: {ratio:.1f} ×")
    print(f"their memory: {ten.megabytes:.0f} MB against {one.megabytes:.0f}")


def _corpus(folder, clips, prompt):
    (folder / "audio/system").mkdir(parents=True)
    with (folder / "table.csv").open("w") as file:
        table = csv.writer(file)
        table.writerow(["utterance", "text", "prompt", "language"])
        for number, (samples, rate, text) in enumerate(clips):
            soundfile.write(folder / f"audio/system/u{number}.wav", samples, rate)
            table.writerow([f"u{number}", text, prompt.resolve(), "en"])
    return folder / "audio", folder / "table.csv"


def main():
    parts = {"stock": stock, "files": files, "long": long}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("--asr", default="openai/whisper-base")
    parser.add_argument("--only", nargs="+", choices=parts, default=list(parts))
    options = parser.parse_args()
    with (options.corpus / "utterances.csv").open() as file:
        texts = {row["utterance"]: row["text"] for row in csv.DictReader(file)}
    first = min(options.corpus.glob("audio/reference/*"))
    score(first, options.corpus / "utterances.csv", options.asr, "wer")  # downloads and converts the model
    with tempfile.TemporaryDirectory() as scratch:
        for name in options.only:
            parts[name](options.corpus, texts, options.asr, Path(scratch))


if __name__ == "__main__":
    main()

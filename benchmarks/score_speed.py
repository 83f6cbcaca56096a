"""How fast `earmark score` is, against its peers and against itself, with start-up included.

    python benchmarks/score_speed.py AUDIO_FOLDER [--only peers|cores|files|long|start]

The folder holds reference/ and one folder for each system. The peers get an environment of their own, which
the first run installs from PyPI. For Linux and macOS.
"""

import argparse
import csv
import os
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path
from statistics import median

import numpy as np
import soundfile

HERE = Path(__file__).parent
EARMARK = [Path(sys.executable).with_name("earmark"), "score"]
PEER_PACKAGES = ["pymcd==0.2.1", "fastdtw==0.3.4", "pysptk==1.0.1", "pyworld==0.3.5", "setuptools<81"]
ONE_THREAD = dict.fromkeys(["OPENBLAS_NUM_THREADS", "OMP_NUM_THREADS"], "1")


@dataclass
class Run:
    cpu: float  # of the command and its children
    wall: float
    megabytes: float  # the peak of its largest process
    rows: dict


def run(*command, env=None):
    with tempfile.TemporaryFile("w+") as output, tempfile.TemporaryFile("w+") as errors:
        started = time.perf_counter()
        process = subprocess.Popen(command, stdout=output, stderr=errors, env=os.environ | (env or {}))
        _, status, usage = os.wait4(process.pid, 0)
        wall, process.returncode = time.perf_counter() - started, status
        output.seek(0), errors.seek(0)
        if status:
            sys.exit(errors.read())
        rows = {(row["system"], row["utterance"]): row for row in csv.DictReader(output)}
    if unscored := [row for row in rows.values() if not row["mcd"]]:
        sys.exit(f"An empty score would be a fast one: {unscored[0]}")
    unit = 1e6 if sys.platform == "darwin" else 1e6 / 1024
    return Run(usage.ru_utime + usage.ru_stime, wall, usage.ru_maxrss / unit, rows)


def in_turns(commands, rounds):
    """The median run of each command. They take turns, so that a busy moment hits all alike."""
    runs = zip(*([run(*command) for command in commands] for _ in range(rounds)), strict=True)
    return [
        Run(
            *(median(getattr(one, figure) for one in repeats) for figure in ("cpu", "wall", "megabytes")),
            repeats[0].rows,
        )
        for repeats in runs
    ]


def peer_python(environment):
    if not (environment / "installed").exists():
        subprocess.run([sys.executable, "-m", "venv", environment], check=True)
        subprocess.run([environment / "bin/pip", "install", "-q", *PEER_PACKAGES], check=True)
        (environment / "installed").touch()
    return environment / "bin/python"


def peers(folders, python, scratch):
    script = [python, HERE / "peers.py"]
    for folder in folders[:2]:
        (scratch / folder.name).mkdir()
        first = min(folders[1].iterdir()).name
        (scratch / folder.name / first).symlink_to(folder / first)
    run(*script, "pymcd", *(scratch / folder.name for folder in folders[:2]))  # fills librosa's cache
    for name, default_target, preset_target in (("espnet", None, 25), ("pymcd", 8, 5), ("versa", 30, 2)):
        peer = run(*script, name, *folders, env=ONE_THREAD)
        print(f"{name}: {peer.cpu:.1f} CPU s for {len(peer.rows)} pairs")
        if default_target:
            ours = run(*EARMARK, *folders, "--jobs=1")
            print(f"  all defaults: {ours.cpu:.2f} s, {peer.cpu / ours.cpu:.1f} x (target {default_target})")
        ours = run(*EARMARK, *folders, "--jobs=1", "--preset", name)
        print(f"  --preset {name}: {ours.cpu:.2f} s, {peer.cpu / ours.cpu:.1f} x (target {preset_target})")
        for metric in ("mcd", "f0_rmse", "f0_corr")[: 3 if name == "versa" else 1]:
            gaps = np.abs(
                [float(row[metric]) - float(ours.rows[key][metric]) for key, row in peer.rows.items()]
            )
            print(f"  {metric} within {gaps.max():.4f}; over 0.01 off on {(gaps > 0.01).sum()} pairs")


def cores(folders, python, scratch):
    one, two = in_turns([[*EARMARK, *folders, f"--jobs={jobs}"] for jobs in (1, 2)], 5)
    print(f"Wall: one core {one.wall:.2f} s, two {two.wall:.2f} s, {one.wall / two.wall:.2f} x (target 1.7)")


def files(folders, python, scratch):
    for folder in folders:
        (scratch / folder.name).mkdir()
        for path, copy in ((path, copy) for path in folder.iterdir() for copy in range(10)):
            (scratch / folder.name / f"{copy}_{path.name}").symlink_to(path)
    # The small set runs before and after, as a machine's speed drifts over the minutes.
    sets = [folders] * 3 + [[scratch / folder.name for folder in folders]] + [folders] * 3
    few = [run(*EARMARK, *folders, "--jobs=1") for folders in sets]
    many = few.pop(3)
    ratio = many.cpu / np.mean([one.cpu for one in few])
    print(
        f"{len(many.rows)} pairs against {len(few[0].rows)}: {ratio:.1f} x the CPU (at most 11); "
        f"{many.megabytes:.0f} MB against {few[0].megabytes:.0f}"
    )


def long(folders, python, scratch):
    for folder in folders[:2]:
        clips = [soundfile.read(path, dtype="int16") for path in sorted(folder.iterdir())]
        rate = clips[0][1]
        samples = np.resize(np.concatenate([np.trim_zeros(clip) for clip, _ in clips]), 300 * rate)
        soundfile.write(scratch / f"{folder.name}.wav", samples, rate)
    pair = run(*EARMARK, *(scratch / f"{folder.name}.wav" for folder in folders[:2]))
    print(f"A 5-minute pair: {pair.cpu:.1f} CPU s, {pair.megabytes:.0f} MB (under 1000)")


def start(folders, python, scratch):
    name = min(folders[1].iterdir(), key=lambda path: soundfile.info(path).duration).name
    commands = [
        [*EARMARK, folders[0] / name, folders[1] / name],
        [python, "-c", "import numpy, scipy, numba"],
    ]
    pair, imports = in_turns(commands, 11)
    print(
        f"One pair of {soundfile.info(folders[1] / name).duration:.1f} s: {pair.wall:.2f} s; "
        f"import numpy, scipy, numba: {imports.wall:.2f} s; {pair.wall / imports.wall:.2f} x (about 1)"
    )


def main():
    parts = {part.__name__: part for part in (start, cores, files, long, peers)}
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("audio", type=Path)
    parser.add_argument("--only", choices=parts, action="append")
    parser.add_argument("--peers-env", type=Path, default=HERE.parent / ".venv-peers")
    arguments = parser.parse_args()
    folders = [path for path in arguments.audio.resolve().iterdir() if path.is_dir()]
    folders.sort(key=lambda folder: (folder.name != "reference", folder.name))
    if len(folders) < 2 or folders[0].name != "reference":
        parser.error(f"{arguments.audio} needs a folder called reference, and at least one more")
    sys.stdout.reconfigure(line_buffering=True)
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)  # a warm start has its bytecode
    python = peer_python(arguments.peers_env)
    for name in arguments.only or parts:
        with tempfile.TemporaryDirectory() as scratch:
            parts[name](folders, python, Path(scratch))


if __name__ == "__main__":
    main()

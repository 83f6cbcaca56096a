"""Writes tests/releases/VERSION: this release's data, for every later one to open.

Run it from the top folder, before a release: python -m scripts.make_release_fixture
"""

import io
import json
import shutil
import tempfile
import zipfile
from importlib.metadata import version
from pathlib import Path
from random import Random

import numpy as np
import soundfile
import soxr
from fastapi.testclient import TestClient

from earmark.methods import all_methods
from earmark.offline.inversion_training import train_on
from earmark.services.archives import backups, exporting
from earmark.services.core.context import Context
from earmark.services.demo.experiments import open_demo
from earmark.services.demo.simulation import simulate_listener
from earmark.services.experiments import lifecycle, uploads, utterances
from earmark.services.results import experiment_report
from earmark.services.startup import open_context
from earmark.services.steering.deciding import steer
from earmark.settings import Settings
from earmark.web.app import create_app
from tests.support.accounts import PASSWORD, colleague
from tests.support.api import AUTH, TOKEN, Experiment
from tests.support.archives import any_answer
from tests.support.articulation import articulated_corpus, as_entries
from tests.support.sounds import wav, write_folder, zipped
from tests.support.working import score_here

FOLDER = Path(__file__).parents[1] / "tests/releases" / version("earmark")
SPEAKERS = {"reference": 0, "near": 2, "far": 1}
CLOSENESS = {"reference": 0.95, "near": 0.65, "far": 0.25, "later": 0.8}
SENTENCES = {11: "The ferry leaves at noon", 12: "Lemons grow in the garden"}
TABLE = """utterance,speaker,prompt,language,emotion
s11,ann,prompts/ann.flac,en,calm
s12,bob,prompts/bob.flac,en-GB,3
"""
SYSTEMS = {"groups": {"near": "neural", "far": "neural"}, "steps": {"near": 50_000, "far": 5000}}
PARTS = [("similarity", {"scale": "1-5", "practice_trials": 0}), ("cmos", {"anchor": "reference"})]
GROWN = {  # each gets a second round; a method, its settings and the anchors
    "grown": ("preference", {"goal": "best", "budget": 400, "stop_early": True}, []),
    "rounds": ("mos", {}, ["near"]),
}
LISTENERS = 4
WITH_MODEL = "preference"
EVERYTHING = {
    "questions": [{"name": "signal", "text": "Signal?"}, {"name": "noise", "text": "Noise?", "high": 7}],
    "before": [{"name": "native", "text": "Native?", "options": ["Yes", "No"]}],
    "after": [{"name": "remarks", "text": "Remarks?"}],
    "headphone_check": True,
    "trapping_trials": 1,
    "completion_code": "DONE",
}


def main() -> None:
    with tempfile.TemporaryDirectory() as scratch:
        out, data = Path(scratch, "out"), Path(scratch, "data")
        context = open_context(Settings(data=data, database_url=None, audio_url=None, token=TOKEN))
        with TestClient(create_app(context)) as client:
            made = _fill(context, client, Path(scratch, "audio"))
        out.mkdir()
        (out / "expected.zip").write_bytes(zipped(_exports(context, made)))
        create_app(Context(context.settings.model_copy(update={"token": None}), context.db, context.audio))
        backups.back_up(context, out / "backup.zip")  # with the token file that the line above generates
        exporting.export_experiment(context, made[WITH_MODEL]["id"], out / "experiment.zip")
        exporting.export_experiment(context, made["study"]["id"], out / "study.zip")
        context.db.close()
        with zipfile.ZipFile(out / "data.zip", "w", zipfile.ZIP_DEFLATED) as archive:
            for path in sorted(path for path in data.rglob("*") if path.is_file()):
                archive.write(path, path.relative_to(data))
        shutil.copytree(out, FOLDER, dirs_exist_ok=True, copy_function=shutil.copyfile)
    print(f"{FOLDER}: {sum(path.stat().st_size for path in FOLDER.iterdir()) // 1024} KB")


def _fill(context: Context, client: TestClient, audio: Path) -> dict[str, dict]:
    recorded = {system: _record(audio / system, speaker) for system, speaker in SPEAKERS.items()}
    _record(later := audio.parent / "later", SPEAKERS["near"], seed=1)
    write_folder(audio, _table_and_prompts())
    made, rng = {}, Random(1)
    methods = {name: name for name in all_methods()} | {"study": "mos"}
    for name, method in (methods | {name: grown[0] for name, grown in GROWN.items()}).items():
        parts = PARTS if name == "study" else []
        texts = {"texts": {f"s{n}": text for n, text in SENTENCES.items()}}
        design = {"practice_trials": 0} | SYSTEMS | texts | (EVERYTHING if name == "dmos" else {})
        design |= {"order": "balanced"} if parts else {}
        design |= GROWN[name][1] if name in GROWN else {}
        created = open_demo(context, audio, f"Fixture: {name}", method, design, parts)
        experiment = Experiment(client, created.id)
        if name == WITH_MODEL:
            _annotate(experiment, recorded["reference"])
        _simulate(context, created.id, rng)
        if name in GROWN:
            uploads.add_folder(context, created.id, later, anchors=GROWN[name][2])
            _simulate(context, created.id, rng)
            steer(context, created.id)
        score_here(context, experiment)
        halfway = experiment.join(PROLIFIC_PID="fixture", STUDY_ID=name)
        halfway.answer(any_answer, limit=1)
        waiting = [trial["id"] for trial in halfway.page()["trials"]]
        made[name] = {"id": created.id, "code": created.code, "listener": halfway.url, "trials": waiting}
    return made


def _record(folder: Path, speaker: int, seed: int = 0) -> dict[str, bytes]:
    """Writes a system's clips. Returns them as they were made, with their articulation."""
    files = articulated_corpus(SENTENCES, speaker=speaker, seed=seed, seconds=0.6)
    write_folder(folder, {f"s{number}.flac": _small(files[f"s{number}.wav"]) for number in SENTENCES})
    return files


def _simulate(context: Context, experiment_id: str, rng: Random) -> None:
    for _ in range(LISTENERS):
        simulate_listener(context, lifecycle.get(context, experiment_id), [CLOSENESS] * 2, rng)


def _table_and_prompts() -> dict[str, bytes]:
    clips = articulated_corpus([13, 14], seconds=0.6)
    prompts = {"prompts/ann.flac": _small(clips["s13.wav"]), "prompts/bob.flac": _small(clips["s14.wav"])}
    return prompts | {"utterances.csv": TABLE.encode()}


def _small(clip: bytes) -> bytes:
    samples, rate = soundfile.read(io.BytesIO(clip))
    return wav(np.round(soxr.resample(samples, rate, 8000) * 512) / 512, 8000, "FLAC")


def _annotate(experiment: Experiment, reference: dict[str, bytes]) -> None:
    model = train_on(as_entries(articulated_corpus(3, seconds=0.8)), method="gsc").encode()
    stored = experiment.client.post("/api/v1/models", files={"file": ("tiny.model", model)}, headers=AUTH)
    for response in (
        experiment.call("PATCH", "/scoring", json={"inversion": stored.json()["id"]}),
        experiment.call("POST", "/ema", files={"file": ("ema.zip", zipped(reference))}),
        experiment.call("POST", "/labels", files={"file": ("s11.txt", b"0.2\t0.6\tH*\n")}),
        experiment.call(
            "POST", "/contours", files={"file": ("c.zip", zipped({"near/s11.f0": "0.2 140\n0.7 160\n"}))}
        ),
    ):
        assert response.is_success, response.text


def _exports(context: Context, made: dict[str, dict]) -> dict[str, str]:
    account = {"name": "anna", "password": PASSWORD, "headers": colleague(context, "anna", PASSWORD)}
    about = {"exported": WITH_MODEL, "experiments": made, "account": account}
    files = {"experiments.json": json.dumps(about, indent=2)}
    for name, experiment in made.items():
        files[f"{name}/ratings.csv"] = experiment_report.ratings_csv(context, experiment["id"])
        files[f"{name}/scores.csv"] = experiment_report.scores_csv(context, experiment["id"])
        files[f"{name}/report.json"] = experiment_report.report_file(context, experiment["id"], "report.json")
        files[f"{name}/utterances.csv"] = utterances.utterances_csv(context, experiment["id"])
        for part in lifecycle.get(context, experiment["id"]).parts:
            files[f"{name}/{part.name}/ratings.csv"] = experiment_report.ratings_csv(context, part.id)
    return files


if __name__ == "__main__":
    main()

"""An experiment's metrics with models, from ticking them to the report."""

from pathlib import Path

import numpy as np
import soundfile

from earmark import analyze
from tests.support.api import Experiment
from tests.support.processes import Server
from tests.support.sounds import wav

TINY = "openai/whisper-tiny"
MODELS = ("wer", "cer", "speaker_similarity", "predicted_mos")


def graded_files(zeroshot):
    """Short recordings: whole, a little damaged, and cut and noisy. The table names no language."""
    paths = sorted(zeroshot.recordings, key=lambda path: soundfile.info(path).duration)[:4]
    files, rng = {}, np.random.default_rng(0)
    lines = ["utterance\ttext\tprompt"]
    for path in paths:
        samples, rate = soundfile.read(path)
        for system, kept, noise in (("good", 1, 0), ("fair", 0.8, 0.1), ("poor", 0.55, 0.4)):
            part = samples[: int(kept * len(samples))]
            files[f"{system}/{path.stem}.wav"] = wav(
                part + rng.normal(0, noise * part.std(), len(part)), rate
            )
        files[f"prompts/{path.name}"] = zeroshot.prompts[path.stem].read_bytes()
        lines.append(f"{path.stem}\t{zeroshot.texts[path.stem]}\tprompts/{path.name}")
    return files | {"utterances.tsv": "\n".join(lines).encode()}


def test_from_the_queue_to_the_report(zeroshot, tmp_path, new_database):
    files, allowed = graded_files(zeroshot), {"EARMARK_MODELS": f"{TINY}, resemblyzer, distillmos"}
    with Server(tmp_path, new_database("postgresql"), workers=1, env=allowed) as server:
        experiment = Experiment.opened(server.client, files=files, practice_trials=0)
        assert experiment.wait_for_scores()["done"] == 12 and experiment.status()["workers"] == 1
        assert experiment.call("PATCH", "/scoring", json={"metrics": ["tts"], "asr": TINY}).is_success
        assert experiment.status()["lacks_model_worker"]
        assert experiment.wait_for_scores(300) == {"total": 12, "done": 12, "failed": 0}
        status, rows = experiment.status(), experiment.table("scores")
        assert status["workers"] == 2 and not status["lacks_model_worker"]
        assert all(row[name] for row in rows for name in MODELS)
        assert {row["transcript_language"] for row in rows} == {"en"}
        assert "libtorch" not in Path(f"/proc/{server.process.pid}/maps").read_text()

        # Simulated listeners, who know how much of each clip is left.
        ratings = {}
        for row in rows:
            clip = {"system": row["system"], "utterance": row["utterance"]}
            heard = experiment.call("GET", "/audio", params=clip).content
            ratings[heard] = {"good": 5, "fair": 3, "poor": 1}[row["system"]]
        for _ in range(3):
            listener = experiment.join()
            listener.answer(lambda trial: ratings[server.client.get(trial["audio"][0]["url"]).content])
        report = experiment.report()
        for name in ("ratings", "scores"):
            (tmp_path / f"{name}.csv").write_text(experiment.call("GET", f"/{name}.csv").text)
    found = {one["metric"]: one for one in report["correlations"] if one["level"] == "stimulus"}
    for name, sign in zip(MODELS, (-1, -1, 1, 1), strict=True):
        assert found[name]["sign_as_expected"] and sign * found[name]["pearson"] > 0.5, found[name]
    exported = analyze(tmp_path / "ratings.csv", scores=tmp_path / "scores.csv").to_dict()
    assert exported["correlations"] == report["correlations"]

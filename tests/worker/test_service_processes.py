"""The service as real processes: scoring, crashes and restarts."""

import io
import os

import numpy as np
import pytest
import soundfile
from scipy import stats

from tests.support import processes
from tests.support.api import AUTH, Experiment, rows_of, wait_for
from tests.support.processes import Server
from tests.support.reports import assert_analyze_agrees
from tests.support.sounds import corpus, voice, wav, write_folder

METRICS = ["mcd", "vuv_error", "f0_rmse", "f0_corr", "f0_tangent", "f0_warp"]


def test_the_papers_experiment(tmp_path, database_url):
    # Every clip has a length of its own, by which the simulated listeners know it.
    systems = ["reference", "s1", "s2", "s3", "s4"]
    length = {(s, f"u{u}"): 6400 + 500 * u + 10 * at for at, s in enumerate(systems) for u in range(5)}
    files = {
        f"{s}/{u}.wav": wav(voice((130, 170 + 14 * systems.index(s), 140 + 5 * int(u[1])), 0.6)[:n])
        for (s, u), n in length.items()
    }
    clip_of = {n: key for key, n in length.items()}

    def opinion(number, system, utterance, identical):
        """Listeners 15 and 16 mishear the controls; 17 and 18 use three categories."""
        noise = np.random.default_rng([number, systems.index(system), int(utterance[1])]).integers(-1, 2)
        if identical:
            return 3 if number in {15, 16} else int(noise > 0)
        highest = 2 if number >= 17 else 3 + number % 2
        return int(np.clip(systems.index(system) - number % 3 // 2 + noise * (utterance != "u0"), 0, highest))

    def take_part(listener, number):
        def choose(trial):
            a, b = sorted(clip_of[soundfile.info(io.BytesIO(clip)).frames] for clip in listener.hear(trial))
            answers[(*b, a == b)] = opinion(number, *b, a == b)
            return answers[(*b, a == b)]

        answers = {}
        sizes = []
        while not (page := listener.page())["done"]:
            sizes.append(len(listener.answer(choose, limit=len(page["trials"]))))
        assert sizes == [2, 6, 6, 6, 6]
        return answers

    with Server(tmp_path, database_url, workers=1) as server:
        experiment = Experiment.opened(server.client, "intonation", files)
        assert experiment.wait_for_scores() == {"total": 20, "done": 20, "failed": 0}
        identical, farthest = experiment.join().page()["introduction"]["examples"]
        example = server.client.get(farthest["audio"][1]["url"]).content
        given = [take_part(experiment.join(), number) for number in range(19)]
        report = experiment.report()
        for name in ("ratings", "scores"):
            (tmp_path / f"{name}.csv").write_bytes(experiment.call("GET", f"/{name}.csv").content)

    scores = {
        (row["system"], row["utterance"]): row for row in rows_of((tmp_path / "scores.csv").read_text())
    }
    assert (identical["rating"], farthest["rating"]) == (0, None)
    errors = {key: float(row["f0_rmse"]) for key, row in scores.items()}
    chosen = clip_of[soundfile.info(io.BytesIO(example)).frames]
    assert errors[chosen] == pytest.approx(max(errors.values()), rel=0.01)  # the next pair is 0.3 % behind
    pairs = sorted(given[0])
    assert (len(pairs), sum(control for *_, control in pairs)) == (24, 4)
    assert [listener["included"] for listener in report["listeners"]] == [True] * 15 + [False] * 4
    kept = np.array([[answers[pair] for pair in pairs] for answers in given[:15]])
    assert report["friedman"]["df"] == 23
    assert report["friedman"]["chi2"] == pytest.approx(stats.friedmanchisquare(*kept.T).statistic)
    means = (4 * (kept - kept.min(1, keepdims=True)) / np.ptp(kept, axis=1, keepdims=True)).mean(0)
    real = np.array([not control for *_, control in pairs])
    for row in report["systems"]:
        assert row["rescaled_mean"] == pytest.approx(
            means[real & [pair[0] == row["system"] for pair in pairs]].mean()
        )
    for metric in METRICS:
        values = np.array(
            [float(metric == "f0_corr" if control else scores[s, u][metric]) for s, u, control in pairs]
        )
        (found,) = (c for c in report["correlations"] if (c["metric"], c["level"]) == (metric, "stimulus"))
        assert (found["n"], found["pearson"], found["p"]) == pytest.approx(
            (24, *stats.pearsonr(values, means))
        )
        assert found["pearson_without_controls"] == pytest.approx(
            stats.pearsonr(values[real], means[real])[0]
        )
    assert_analyze_agrees(report, tmp_path / "ratings.csv", tmp_path / "scores.csv")


def test_kill_9_loses_neither_a_rating_nor_a_job(tmp_path, database_url):
    with Server(tmp_path, database_url, workers=1) as server:
        experiment = Experiment.opened(
            server.client, files=corpus(utterances=12, seconds=1), practice_trials=0
        )
        listener = experiment.join()
        listener.answer(limit=7)
        eighth = listener.page()
        wait_for(lambda: experiment.status()["scoring"]["done"])
        server.kill()
        server.start()
        assert listener.page() == eighth
        assert (eighth["before"], len(experiment.table("ratings"))) == (7, 7)
        assert experiment.wait_for_scores() == {"total": 24, "done": 24, "failed": 0}


def test_a_file_that_kills_its_worker_fails_alone(tmp_path):
    # Stands in for a crash in native code: any process that decodes an 11,111 Hz file for scoring dies.
    (tmp_path / "sitecustomize.py").write_text(
        "import os, soxr\n"
        "resample = soxr.resample\n"
        "soxr.resample = lambda x, *rates, **options: (\n"
        "    os._exit(9) if rates == (11111, 16000) else resample(x, *rates, **options))\n"
    )
    fatal = wav(voice(rate=11_111, f0=(300, 320)), 11_111)
    files = corpus(utterances=2) | {
        "alpha/utt1.wav": fatal,
        "beta/utt0.wav": wav(np.zeros(4000)),
        "beta/x.wav": wav(voice()),
    }
    env = {"PYTHONPATH": str(tmp_path)}
    with Server(tmp_path, workers=2, env=env) as server:
        experiment = Experiment.opened(server.client, files=files)
        assert experiment.wait_for_scores(240) == {"total": 5, "done": 4, "failed": 1}
        exported = experiment.call("GET", "/scores.csv").text

        def score(test):
            return server.client.post(
                "/api/v1/score", files={"reference": files["reference/utt0.wav"], "test": test}, headers=AUTH
            )

        assert score(fatal).status_code == score(b"words").status_code == 422
        assert score(files["alpha/utt0.wav"]).json()["mcd"] == float(rows_of(exported)[0]["mcd"])
    assert [(bool(row["mcd"]), row["note"]) for row in rows_of(exported)] == [
        (True, ""),
        (False, "the analysis crashed, or ran out of time, on this pair"),
        (False, "the file is silent"),
        (True, ""),
        (False, "the reference has no file for this utterance"),
    ]
    audio = write_folder(tmp_path / "audio", files)
    offline = processes.earmark(
        "score", *(audio / s for s in ("reference", "alpha", "beta")), "--jobs", 2, env=os.environ | env
    )
    assert offline.stdout == exported


def test_create_needs_no_server_and_scoring_waits_for_one(tmp_path):
    folder, env = write_folder(tmp_path / "audio", corpus()), processes.environment(tmp_path / "data")
    created = processes.earmark("create", folder, "--method", "preference", "--set", "max_trials=2", env=env)
    assert "EARMARK_PUBLIC_URL" in created.stderr
    failed = processes.earmark("create", folder, "--method", "mos", "--reference", "nobody", env=env)
    assert (failed.returncode, failed.stderr) == (
        1,
        "Error: the reference 'nobody' is not among the systems: alpha, beta, reference\n",
    )
    with Server(tmp_path, workers=1) as server:
        (listed,) = server.client.get("/api/v1/experiments", headers=AUTH).json()
        assert created.stdout == f"http://127.0.0.1:8000/listen/{listed['code']}\n"
        experiment = Experiment(server.client, listed["id"])
        assert len(experiment.join().answer()) == 2 + 2
        assert experiment.wait_for_scores()["done"] == 6
        without_reference = Experiment.opened(server.client, files=corpus(("a", "b")))
        assert without_reference.wait_for_scores() == {"total": 6, "done": 6, "failed": 0}
        assert without_reference.table("scores")[0]["duration"] == "0.3"

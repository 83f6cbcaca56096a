"""Which jobs wait for a worker with earmark[models], and which models may run. No model is loaded here."""

from earmark.services.archives import exporting, importing
from earmark.services.scoring import workers
from earmark.services.scoring.jobs import save_failure
from earmark.services.scoring.progress import to_do
from earmark.worker import jobs
from tests.support.api import AUTH, Experiment
from tests.support.sounds import corpus


def with_metrics(client, files=None, **scoring):
    experiment = Experiment.opened(client, files=files)
    assert experiment.call("PATCH", "/scoring", json=scoring).is_success
    return experiment


def test_the_quick_metrics_do_not_wait_and_the_dashboard_says_what_does(context, client):
    assert not workers.models_are_wanted(context)
    experiment = with_metrics(client, metrics=["duration", "predicted_mos"])
    assert workers.models_are_wanted(context)
    for job in to_do(context, experiment.id):
        assert {task.metrics for task in job} == {("duration",)} and not job[0].needs_models
        jobs.score(context, job)
    assert experiment.status()["scoring"] == {"total": 9, "done": 0, "failed": 0}
    assert all(
        row["duration"] and row["note"] == "predicted_mos: not scored yet"
        for row in experiment.table("scores")
    )
    [job] = to_do(context, experiment.id)
    assert {task.metrics for task in job} == {("predicted_mos",)} and job[0].needs_models

    def dashboard():
        return client.get(f"/experiments/{experiment.id}/progress", headers=AUTH).text

    workers.report_alive(context, "plain")
    assert "need a worker that has <code>earmark[models]" in dashboard()
    workers.report_alive(context, "other", takes_models=True)
    assert "earmark[models]" not in dashboard()


def test_a_half_done_job_does_not_change_the_others(context, client):
    """Or each search for work would queue all that is left once more."""
    experiment = with_metrics(client, corpus(utterances=14), metrics=["predicted_mos"])
    first, *others = to_do(context, experiment.id)
    save_failure(context, first[:7], "crashed")
    assert others and to_do(context, experiment.id) == [first[7:], *others]
    assert experiment.status()["scoring"]["failed"] == 7


def test_only_the_owners_models_can_be_chosen(install):
    experiment = Experiment.draft(install("site", models="small, resemblyzer").client)
    for scoring, refused in [
        ({"metrics": ["wer"]}, "openai/whisper-large-v3-turbo"),
        ({"metrics": ["wer"], "asr": "/etc"}, "/etc"),
        ({"metrics": ["tts"], "asr": "small"}, "distillmos"),
    ]:
        answer = experiment.call("PATCH", "/scoring", json=scoring)
        assert answer.is_client_error and f"does not allow the model {refused}." in answer.text
    assert experiment.call(
        "PATCH", "/scoring", json={"metrics": "wer,speaker_similarity", "asr": "small"}
    ).is_success


def test_an_import_brings_no_model_past_the_list(context, client, install, tmp_path):
    experiment = with_metrics(client, metrics=["predicted_mos"])
    exporting.export_experiment(context, experiment.id, tmp_path / "export.zip")
    strict = install("strict", models="resemblyzer")
    copy = Experiment(
        strict.client, importing.import_experiment(strict.context, tmp_path / "export.zip", "x")
    )
    jobs.score(strict.context, *to_do(strict.context, copy.id))
    assert copy.status()["scoring"]["failed"] == 9
    assert all("does not allow the model distillmos" in row["note"] for row in copy.table("scores"))

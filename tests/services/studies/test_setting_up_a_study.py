"""A study's parts follow it through every change, copy and archive."""

import pytest
import sqlalchemy as sa
import yaml

from earmark.errors import BadInput, Conflict
from earmark.services.archives import backups, exporting, importing
from earmark.services.experiments import experiment_files, lifecycle
from earmark.services.experiments.creation import Overrides, create_from_disk
from earmark.services.results import experiment_report, listener_review
from earmark.services.results.overview import overviews
from earmark.services.scoring import progress
from earmark.storage.schema import experiments, items, listeners, stimuli
from tests.support.accounts import colleague, on_sqlite
from tests.support.api import AUTH, Experiment, Listener
from tests.support.archives import altered, members
from tests.support.sounds import corpus, voice, wav, write_folder, zipped
from tests.support.studies import SHORT, drafted, opened, walk


def count(context, table):
    with context.db.read() as connection:
        return connection.scalar(sa.select(sa.func.count()).select_from(table))


def tables(context, study_id):
    tests = lifecycle.get(context, study_id).tests
    ratings = {test.test_name: experiment_report.ratings_csv(context, test.id) for test in tests}
    return ratings, listener_review.listeners_csv(context, study_id)


def test_parts_follow_the_audio_and_settings_of_their_study(client, context):
    tests = study, smos, _ = opened(client, SHORT | {"max_trials": 20})
    early = study.join()
    assert study.upload(corpus(("reference", "alpha", "beta", "gamma"), 2)).is_success
    assert study.call("PATCH", json={"language": "de"}).is_success
    assert client.get(f"{early.url}/page").status_code == 404 and count(context, listeners) == 0
    pages = walk(study.join())[:-1]
    assert {page["trials"][0]["audio"][0]["label"] for page in pages if page["part"]["test"] == 1} == {
        "Referenz"
    }
    for test in tests:
        assert any("gamma" in row["systems"] and row["ratings"] for row in test.status()["coverage"])
    assert count(context, stimuli) == smos.status()["n_stimuli"] == 8
    assert list(progress.revisions(context)) == [study.id]
    assert smos.status()["scoring"] == study.status()["scoring"]
    assert [(part["name"], part["n_ratings"]) for part in study.status()["parts"]] == [
        ("SMOS", 8),
        ("CMOS", 6),
    ]


@on_sqlite
def test_prompts_are_played_at_the_level_of_the_whole_study(client, context):
    table = "utterance,prompt\nutt0,prompts/p.wav\nutt1,prompts/p.wav\n"
    files = corpus(utterances=2) | {"utterances.csv": table, "prompts/p.wav": wav(voice((150, 160), 0.3) / 8)}
    study = Experiment.opened(client, files=files, **SHORT)
    smos = study.add_part("similarity", **SHORT)
    setup = lifecycle.get_setup(context, smos.id)
    assert setup.prompts["utt0"].gain > 4 * setup.stimuli[0].gain
    (listener := study.join()).answer(limit=2)
    assert [clip[:4] for clip in listener.hear(listener.page()["trials"][0])] == [b"fLaC"] * 2


@on_sqlite
def test_a_part_refuses_what_is_its_studys_and_names_the_study(client, context):
    study, smos, _ = drafted(client)
    colleague(context, "ben")
    audio, clip = {"file": ("a.zip", zipped(corpus()))}, {"system": "alpha", "utterance": "utt0"}
    before = study.status(), smos.status()
    for verb, path, options in [
        ("POST", "/stimuli", {"files": audio}),
        ("PUT", "/stimuli", {"files": {"file": ("a.wav", corpus()["beta/utt0.wav"])}, "params": clip}),
        ("DELETE", "/stimuli", {"params": clip}),
        ("POST", "/utterances", {"files": {"file": ("u.csv", "utterance,text\nutt0,Hi\n")}}),
        ("POST", "/labels", {"files": {"file": ("utt0.txt", "0.1\t0.2\tH*\n")}}),
        ("PATCH", "/scoring", {"json": {"sweep": True}}),
        ("POST", "/parts", {"json": {"method": "abx"}}),
        ("PUT", "/shares/ben", {}),
        *(("DELETE", path, {}) for path in ("/utterances", "/texts", "/labels", "/outside-scores")),
        *(("POST", path, {}) for path in ("/open", "/close", "/copy")),
        *(
            ("PATCH", "", {"json": {name: None}})
            for name in ("consent", "completion_code", "metrics", "order")
        ),
    ]:
        refused = smos.call(verb, path, **options)
        assert refused.status_code == 409, (verb, path, refused.text)
        assert f"the study 'Trial' ({study.id})" in refused.json()["detail"]
    assert (study.status(), smos.status()) == before
    assert smos.call("PATCH", json=smos.status()["settings"] | {"name": "Voice"}).json()["name"] == "Voice"


@on_sqlite
def test_a_clip_of_one_tests_checks_is_rated_in_no_test(client):
    tests = study, smos, _ = drafted(client)
    assert study.upload({"checks/utt0.wav": wav(voice((90, 90), 0.3))}).is_success
    assert smos.call(
        "PATCH", json={"gold_clips": [{"system": "checks", "utterance": "utt0", "answer": 5}]}
    ).is_success
    assert study.call("POST", "/open").is_success
    rated = [{system for row in test.status()["coverage"] for system in row["systems"]} for test in tests]
    assert rated == [{"reference", "alpha", "beta"}] * 3


def test_a_study_opens_whole_or_not_at_all(client, context):
    study, _, cmos = drafted(client)
    assert cmos.call("PATCH", json={"anchor": "absent"}).is_success
    refused = study.call("POST", "/open")
    assert refused.status_code == 409 and refused.json()["detail"].startswith("the part 'CMOS': ")
    assert {test.state for test in lifecycle.get(context, study.id).tests} == {"draft"}
    assert cmos.call("DELETE").status_code == 204
    assert study.call("POST", "/open").is_success
    assert study.call("POST", "/parts", json={"method": "cmos", "anchor": "absent"}).status_code == 409
    study.add_part("preference", **SHORT)
    assert [page["part"]["test"] for page in walk(study.join())[:-1]] == [0, 0, 1, 1, 2, 2]


def test_a_rating_in_any_part_fixes_them_all(client, context):
    study, smos, cmos = opened(client, order="balanced")
    study.join()
    study.join().answer(limit=1)
    assert [test.status()["n_ratings"] for test in (study, smos, cmos)] == [0, 1, 0]
    for refused in (
        study.call("POST", "/parts", json={"method": "abx"}),
        study.call("PATCH", json={"max_trials": 3}),
        cmos.call("PATCH", json={"max_trials": 3}),
        cmos.call("DELETE", params={"confirm": True}),
        study.call("DELETE"),
    ):
        assert refused.status_code == 409 and "has ratings" in refused.json()["detail"]
    twin = Experiment(client, study.call("POST", "/copy").json()["id"])
    assert study.call("DELETE", params={"confirm": True}).status_code == 204
    assert [count(context, table) for table in (experiments, listeners, items)] == [3, 0, 0]
    assert twin.call("POST", "/open").is_success and len(twin.join().answer()) == 6


@on_sqlite
def test_tests_that_cannot_stand_together_are_refused(client):
    study, *_ = drafted(client)
    typing = Experiment.draft(client, "transcription")
    typing.add_part("mos")
    for refused, cause in (
        (study.call("POST", "/parts", json={"method": "transcription"}), "only be the first test"),
        (typing.call("PATCH", json={"order": "balanced"}), "order is fixed"),
        (study.call("POST", "/parts", json={"method": "mos"}), "would be called 'MOS'"),
        (study.call("POST", "/parts", json={"method": "abx", "name": "smos"}), "would be called"),
        (study.call("POST", "/parts", json={"method": "abx", "scale": "1-5"}), "scale"),
    ):
        assert refused.status_code == 422 and cause in refused.json()["detail"]
    assert len(study.status()["parts"]) == 2


def test_parts_are_shared_and_listed_with_their_study(client, context):
    study, smos, cmos = drafted(client)
    ben, url = colleague(context, "ben"), f"/api/v1/experiments/{smos.id}"
    assert client.get(url, headers=ben).status_code == 404
    assert study.call("PUT", "/shares/ben").is_success
    assert client.get(url, headers=ben).json()["study_id"] == study.id
    assert client.delete(url, headers=ben).status_code == 403
    for headers in (ben, AUTH):
        assert [one["id"] for one in client.get("/api/v1/experiments", headers=headers).json()] == [study.id]
    assert [(one.id, bool(one.link)) for one in overviews(context)] == [
        (study.id, True),
        (smos.id, False),
        (cmos.id, False),
    ]


def test_an_export_and_a_backup_hold_the_whole_study(client, context, install, database_url, tmp_path):
    study, smos, _ = opened(client, order="balanced")
    study.join().answer()
    (halfway := study.join(participant="p1")).answer(limit=3)
    assert exporting.export_experiment(context, study.id, tmp_path / "study.zip").experiments == 1
    assert (
        members(tmp_path / "study.zip")["part2/ratings.csv"].decode() == tables(context, study.id)[0]["SMOS"]
    )
    with pytest.raises(Conflict, match=study.id):
        exporting.export_experiment(context, smos.id, tmp_path / "part.zip")
    backups.back_up(context, tmp_path / "backup.zip")
    restored = install("restored", "postgresql" if database_url else "sqlite")
    backups.restore(restored.context, tmp_path / "backup.zip")
    imported = Experiment(client, importing.import_experiment(context, tmp_path / "study.zip", "study.zip"))
    assert tables(context, imported.id) == tables(restored.context, study.id) == tables(context, study.id)
    assert imported.call("POST", "/open").is_success
    assert len(imported.join(participant="p1").answer()) == 3
    assert len(Listener(restored.client, halfway.url.rpartition("/")[2]).answer()) == 3


@on_sqlite
def test_an_archive_whose_parts_are_not_its_studys_is_refused(client, context, tmp_path):
    study, smos, cmos = drafted(client)
    exporting.export_experiment(context, study.id, tmp_path / "study.zip")
    for sql in (
        f"UPDATE experiments SET study_id = '{smos.id}' WHERE id = '{cmos.id}'",
        f"UPDATE experiments SET study_id = 'elsewhere' WHERE id = '{study.id}'",
        f"UPDATE stimuli SET experiment_id = '{smos.id}' WHERE system = 'beta'",
    ):
        with pytest.raises(BadInput, match=r"exactly one experiment|of its own"):
            importing.import_experiment(context, altered(tmp_path / "study.zip", tmp_path, sql=sql), "a.zip")
    assert count(context, experiments) == 3


FILE = """method: mos
audio: audio
order: balanced
parts:
  - method: similarity
    scale: 1-5
  - name: Against the recording
    method: cmos
"""


@on_sqlite
def test_a_file_makes_a_study_and_a_fault_in_a_part_names_its_line(context, tmp_path):
    def create(text):
        (tmp_path / "study.yaml").write_text(text)
        return create_from_disk(context, [tmp_path / "study.yaml"], Overrides()).experiment

    write_folder(tmp_path / "audio", corpus(utterances=1))
    for line, cause in (
        ("consent: Sure?", "line 9: consent: this holds for the whole study"),
        ("max_trials: many", "line 9: max_trials"),
        ("anchor: absent", "line 4: the part 'Against the recording'"),
    ):
        with pytest.raises((BadInput, Conflict), match=cause):
            create(f"{FILE}    {line}\n")
    with pytest.raises(BadInput, match="line 9: two tests"):
        create(f"{FILE}  - method: mos\n")
    assert count(context, experiments) == 0
    made = create(FILE)
    assert [(test.test_name, test.state) for test in made.tests] == [
        (name, "open") for name in ("MOS", "SMOS", "Against the recording")
    ]
    described = experiment_files.describe(context, made.id)
    assert yaml.safe_load(described)["parts"][0]["scale"] == "1-5"
    assert experiment_files.describe(context, create(described).id) == described

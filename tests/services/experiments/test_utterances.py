"""Utterance tables, the settings that fill the same records, and single stimuli."""

import hashlib

import pytest
import yaml

from earmark.errors import BadInput
from earmark.formats.corpus.utterances import read_utterances
from earmark.services.archives import backups, exporting, importing
from earmark.services.experiments import editing, lifecycle
from earmark.services.experiments.creation import Overrides, create_from_disk
from earmark.services.experiments.experiment_files import describe
from tests.support.accounts import on_sqlite
from tests.support.api import AUTH, Experiment, rows_of
from tests.support.archives import altered, everything, members
from tests.support.hearing import served
from tests.support.sounds import corpus, voice, wav, write_folder, zipped

AUDIO = corpus(("alpha", "beta"))
ANN, BOB = wav(voice((210, 230), 0.4)), wav(voice((90, 100), 0.5))
PROMPTS = {"prompts/ann.wav": ANN, "prompts/bob.wav": BOB}
TABLE = """utterance,text,speaker,prompt,language,emotion
utt0,"- Hello, <b>you</b>",ann,prompts/ann.wav,en,glad
utt1,Two,007,prompts/bob.wav,,
utt2,,ann,prompts/ann.wav,pt,3
"""
FILES = AUDIO | PROMPTS | {"utterances.csv": TABLE.encode()}


def send_table(experiment, data, name="table.csv"):
    return experiment.call("POST", "/utterances", files={"file": (name, data)})


def put(experiment, path, data):
    system, utterance = path.split("/")
    params = {"system": system, "utterance": utterance}
    return experiment.call("PUT", "/stimuli", params=params, files={"file": ("take 2.wav", data)})


def column(experiment, name):
    return [row[name] for row in experiment.table("utterances")]


def stored(context):
    return {path.read_bytes() for path in (context.settings.data / "audio").iterdir()}


def test_a_table_in_the_zip_is_stored_with_each_prompt_once(client, context):
    experiment = Experiment.draft(client)
    reply = experiment.upload(FILES).json()
    assert (reply["added"], reply["ignored"]) == (6, [])
    assert "2 systems: alpha, beta" in reply["notes"][0] and "2 speakers, 2 prompts" in reply["notes"][1]
    expected = rows_of(TABLE.replace('"-', "\"'-"))  # a spreadsheet must not take the text for a formula
    assert experiment.table("utterances") == expected
    assert sorted(everything(context)["audio"]) == sorted(
        hashlib.sha256(data).hexdigest() for data in (*AUDIO.values(), ANN, BOB)
    )
    assert experiment.status()["settings"]["texts"] == {"utt0": "- Hello, <b>you</b>", "utt1": "Two"}

    before = experiment.table("utterances")
    assert send_table(experiment, experiment.call("GET", "/utterances.csv").content).is_success
    assert experiment.table("utterances") == before
    assert experiment.call("DELETE", "/utterances").status_code == 204
    assert (column(experiment, "speaker"), stored(context)) == ([""] * 3, set(AUDIO.values()))


@on_sqlite
def test_listeners_see_a_tables_texts_only_if_asked(client):
    experiment = Experiment.opened(client, files=FILES)
    assert "Hello" not in experiment.call("GET", "/preview").text
    experiment.call("PATCH", json={"show_texts": True})
    assert "Hello" in experiment.call("GET", "/preview").text


@on_sqlite
def test_a_table_comes_before_the_audio_after_it_or_beside_it(client):
    packed = zipped(PROMPTS | {"my list.csv": TABLE})
    first, later, beside = (Experiment.draft(client) for _ in range(3))
    assert send_table(first, packed, "t.zip").json()["added"] == 0
    first.upload(AUDIO)
    later.upload(AUDIO)
    send_table(later, packed, "t.zip")
    files = {"file": ("a.zip", zipped(AUDIO | PROMPTS)), "utterances": ("t.csv", TABLE)}
    assert beside.call("POST", "/stimuli", files=files).status_code == 201
    for experiment in (first, later, beside):
        assert column(experiment, "prompt") == ["prompts/ann.wav", "prompts/bob.wav", "prompts/ann.wav"]
        assert experiment.call("GET", "/stimuli").json()["systems"] == ["alpha", "beta"]


@on_sqlite
def test_a_kaldi_folder_as_a_zip(client):
    experiment = Experiment.opened(client, files=AUDIO)
    folder = {"test/text": "utt0 One\nutt9 Unused", "test/utt2spk": "utt0 ann\nutt1 bob"}
    notes = send_table(experiment, zipped(folder), "kaldi.zip").json()["notes"]
    assert (column(experiment, "text"), column(experiment, "speaker")) == (
        ["One", "", ""],
        ["ann", "bob", ""],
    )
    assert any(note.endswith("have no audio: 1.") for note in notes)


def test_settings_and_tables_fill_one_record(client):
    experiment = Experiment.draft(client, texts={"utt0": "Set", "utt2": "Stays"}, groups={"alpha": "neural"})
    experiment.upload(FILES)
    assert column(experiment, "text")[1:] == ["Two", "Stays"]  # an empty cell changes nothing
    changed = experiment.call("PATCH", json={"texts": {"utt1": "New"}, "steps": {"alpha": 2**40, "beta": 0}})
    assert (column(experiment, "text"), column(experiment, "speaker")) == (
        ["", "New", ""],
        ["ann", "007", "ann"],
    )
    settings = changed.json()["settings"]
    assert (settings["groups"], settings["steps"]) == ({"alpha": "neural"}, {"alpha": 2**40, "beta": 0})
    assert experiment.call("PATCH", json={"steps": {"alpha": "late"}}).status_code == 422
    assert {"texts", "groups", "steps"} < set(
        client.get("/api/v1/methods", headers=AUTH).json()["mos"]["properties"]
    )


@on_sqlite
def test_steps_are_read_across_uploads_unless_they_were_set(client):
    free, by_hand = Experiment.draft(client), Experiment.draft(client, steps={"run_5000": 1})
    for experiment in (free, by_hand):
        for system in ("run_5000", "run_10k"):
            experiment.upload({f"{system}/u.wav": ANN})
    assert by_hand.status()["settings"]["steps"] == {"run_5000": 1}
    free.call("DELETE", "/stimuli", params={"system": "run_5000"})
    free.upload({"run_20k/u.wav": ANN})
    assert free.status()["settings"]["steps"] == {"run_5000": 5000, "run_10k": 10_000, "run_20k": 20_000}


@on_sqlite
def test_a_bad_table_names_its_fault_and_stores_nothing(client, context, tmp_path):
    write_folder(tmp_path, {"on the server.wav": ANN})
    experiment = Experiment.draft(client)
    before = everything(context)
    for row, more, cause in [
        (f"utt0,{tmp_path}/on the server.wav,", {}, "no such file in audio.zip"),
        ("utt0,../on the server.wav,", {}, "no such file in audio.zip"),
        ("utt0,prompts/p.wav,", {"prompts/p.wav": b"words"}, "prompts/p.wav: not audio"),
        ("utt0,," + "x" * 201, {}, "utt0, speaker: is longer than 200"),
        ("other,,ann", {}, "its lines start with other"),
        ("utt0,,ann", {"(prompt)/utt0.wav": ANN}, "cannot be called (prompt)"),
    ]:
        refused = experiment.upload(AUDIO | more | {"utterances.csv": f"utterance,prompt,speaker\n{row}"})
        assert (refused.status_code, cause in refused.json()["detail"]) == (422, True), refused.text
    alone = send_table(experiment, f"utterance,prompt\nutt0,{tmp_path}/on the server.wav")
    assert "did not come with it" in alone.json()["detail"]
    assert everything(context) == before


@on_sqlite
def test_with_ratings_only_what_listeners_do_not_get_can_change(client):
    mos, similarity = (
        Experiment.opened(client, method, FILES, practice_trials=0) for method in ("mos", "similarity")
    )
    other_prompt = zipped({"utterances.csv": "utterance,prompt\nutt0,p.wav", "p.wav": BOB})
    for experiment in (mos, similarity):
        experiment.join().answer(limit=1)
        assert send_table(experiment, "utterance,text,speaker,set\nutt2,Late,cy,test").is_success
        assert experiment.status()["n_ratings"] == 1
        assert "its texts cannot change" in experiment.call("PATCH", json={"show_texts": True}).text
        assert put(experiment, "alpha/utt0", BOB).status_code == 409
    assert send_table(mos, other_prompt, "t.zip").is_success
    assert "its prompts cannot change" in send_table(similarity, other_prompt, "t.zip").text
    assert similarity.call("DELETE", "/utterances").status_code == 409


def test_one_stimulus_is_added_replaced_and_removed(client, context):
    files = corpus()
    experiment = Experiment.opened(client, files=files)
    assert [put(experiment, path, ANN).status_code for path in ("alpha/new", "alpha/utt0")] == [201, 204]
    assert len(served(experiment, "alpha/utt0")[0]) == 6400
    assert stored(context) == {*files.values(), ANN} - {files["alpha/utt0.wav"]}
    assert "take 2.wav: not audio" in put(experiment, "alpha/utt0", b"words").json()["detail"]
    assert [
        put(experiment, path, data).status_code for path, data in [("alpha/", ANN), ("a/b", zipped(files))]
    ] == [422] * 2
    assert experiment.call("DELETE", "/stimuli", params={"system": "beta", "utterance": "utt1"}).is_success
    for _ in range(3):
        experiment.join().answer()
    rated = {f"{row['system']}/{row['utterance']}.wav" for row in experiment.table("ratings")}
    assert rated == {*files, "alpha/new.wav"} - {"beta/utt1.wav"}


@on_sqlite
def test_an_edit_runs_again_after_another_and_yields_to_a_first_rating(client, context, monkeypatch):
    experiment = Experiment.opened(client, practice_trials=0)
    levels, meanwhile = editing.with_new_levels, [lambda: experiment.call("PATCH", json={"thanks": "Bye"})]

    def interrupted(setup):
        if meanwhile:
            meanwhile.pop()()
        return levels(setup)

    monkeypatch.setattr(editing, "with_new_levels", interrupted)
    assert put(experiment, "alpha/new", ANN).status_code == 201
    assert (experiment.status()["settings"]["thanks"], experiment.status()["n_stimuli"]) == ("Bye", 10)
    meanwhile.append(lambda: experiment.join().answer(limit=1))
    assert put(experiment, "alpha/newer", BOB).status_code == 409
    assert (experiment.status()["n_ratings"], BOB in stored(context)) == (1, False)


@pytest.mark.parametrize(("here", "there"), [("sqlite", "postgresql"), ("postgresql", "sqlite")])
def test_records_and_prompts_follow_a_copy_an_export_and_a_backup(install, tmp_path, here, there):
    source, importer, restorer = install("here", here), install("import", there), install("restore", there)
    original = Experiment.opened(
        source.client, "similarity", FILES, groups={"beta": "g"}, steps={"beta": 2**40}
    )

    def state(experiment):
        prompts = [served(experiment, f"(prompt)/utt{n}")[0].tobytes() for n in range(3)]
        return experiment.table("utterances"), experiment.status()["settings"], prompts

    expected = state(original)
    exporting.export_experiment(source.context, original.id, archive := tmp_path / "e.zip")
    inside = members(archive)
    assert [inside[row["file"]] for row in rows_of(inside["prompts.csv"].decode())] == [ANN, BOB, ANN]
    assert (
        state(Experiment(importer.client, importing.import_experiment(importer.context, archive, "e")))
        == expected
    )
    backups.back_up(source.context, tmp_path / "b.zip")
    backups.restore(restorer.context, tmp_path / "b.zip")
    assert state(Experiment(restorer.client, original.id)) == expected

    copy = Experiment(source.client, original.call("POST", "/copy").json()["id"])
    original.call("DELETE")
    assert state(copy) == expected and {ANN, BOB} < stored(source.context)
    copy.call("DELETE")
    left = everything(source.context)
    assert [left[name] for name in ("audio", "utterances", "systems", "prompts")] == [[]] * 4


@on_sqlite
def test_an_archives_records_and_prompts_are_checked(client, context, tmp_path):
    exporting.export_experiment(
        context, Experiment.opened(client, "similarity", FILES, groups={"beta": "g"}).id, tmp_path / "e.zip"
    )
    words, before = hashlib.sha256(b"words").hexdigest(), everything(context)
    for sql, cause in [
        (f"UPDATE prompts SET audio = '{words}'", "not audio"),
        ("UPDATE prompts SET audio = '../token'", "is missing"),
        ("UPDATE prompts SET gain = -1", "prompts.gain cannot be"),
        ("UPDATE utterances SET extra = '[1]'", "utterances.extra cannot be"),
        (f"UPDATE utterances SET text = '{'x' * 2001}'", "text: is longer than 2000"),
        ("UPDATE systems SET step = -1", "systems.step cannot be"),
    ]:
        path = altered(tmp_path / "e.zip", tmp_path, sql=sql, files={f"files/{words}": b"words"})
        with pytest.raises(BadInput, match=cause):
            importing.import_experiment(context, path, "e.zip")
    assert everything(context) == before


def test_prompts_are_kept_in_a_bucket_and_leave_it(install, bucket):
    site = install("site", audio_url=bucket.url)
    experiment = Experiment.opened(site.client, "similarity", FILES)
    for cached in site.context.settings.data.glob(f"*/{hashlib.sha256(BOB).hexdigest()}"):
        cached.unlink()
    assert len(served(experiment, "(prompt)/utt1")[0]) == 8000
    experiment.call("DELETE")
    with pytest.raises(FileNotFoundError):
        next(site.context.audio.chunks(hashlib.sha256(BOB).hexdigest()))


@on_sqlite
@pytest.mark.parametrize("table", ["inside", "named"])
def test_a_described_experiment_comes_back_with_its_records(client, context, tmp_path, table):
    folder = write_folder(tmp_path / "set", {f"audio/{path}": data for path, data in AUDIO.items()})
    write_folder(folder, PROMPTS | {"utterances.csv": TABLE.encode()})
    if table == "inside":
        path, home, overrides = folder, tmp_path, Overrides({"method": "similarity"})
    else:
        path, home = folder / "audio", folder
        overrides = Overrides(
            {"method": "similarity"}, utterances=read_utterances(str(folder / "utterances.csv"))
        )
    first = create_from_disk(context, [path], overrides).experiment
    (home / "e.yaml").write_text(text := describe(context, first.id))
    second = create_from_disk(context, [home / "e.yaml"], Overrides()).experiment
    one, other = (Experiment(client, experiment.id) for experiment in (first, second))
    assert (other.table("utterances"), other.status()["settings"]) == (
        one.table("utterances"),
        one.status()["settings"],
    )
    assert yaml.safe_load(text)["utterances"]["utt1"]["speaker"] == "007"
    draft = client.post("/api/v1/experiment-files", files={"file": ("e.yaml", text)}, headers=AUTH).json()
    assert (draft["state"], "prompts are left out" in " ".join(draft["notes"])) == ("draft", True)


@on_sqlite
def test_create_takes_named_folders_and_lists(context, tmp_path):
    write_folder(tmp_path, AUDIO | {"wav.scp": f"utt0 {tmp_path}/beta/utt2.wav".encode()})
    made = create_from_disk(
        context, [f"mine={tmp_path}/alpha", f"theirs={tmp_path}/wav.scp"], Overrides({"method": "mos"})
    )
    setup = lifecycle.get_setup(context, made.experiment.id)
    assert setup.grid.utterances == {"mine": {"utt0", "utt1", "utt2"}, "theirs": {"utt0"}}
    assert setup.clips["theirs", "utt0"].audio == hashlib.sha256(AUDIO["beta/utt2.wav"]).hexdigest()
    assert (made.experiment.name, made.experiment.state) == ("mine, theirs", "open")

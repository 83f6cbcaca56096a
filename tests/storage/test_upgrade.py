"""What migration 0002 and the first start do to the data of 0.1.0, by every way in which it can arrive."""

import hashlib
import io
import json
import sqlite3
import zipfile
from contextlib import closing
from functools import cache
from types import SimpleNamespace

import numpy as np
import pyloudnorm
import pytest
import soundfile
import sqlalchemy as sa

from earmark.services.archives import backups, exporting, importing
from earmark.services.core.context import Context
from earmark.settings import Settings
from earmark.storage.schema import erasures, listeners, metadata, scores, stimuli
from tests.support.api import Experiment, Listener, rows_of
from tests.support.archives import RELEASES, altered, any_answer, expected
from tests.support.hearing import loudness, marks, notes, peak, served
from tests.support.old_data import move_unmigrated
from tests.support.sounds import voice, wav

RELEASE = RELEASES[0]
ABOUT, EXPORTS = expected(RELEASE)
IDS = {method: made["id"] for method, made in ABOUT["experiments"].items()}
KINDS = pytest.mark.parametrize("kind", ["sqlite", "postgresql"])
WAYS = pytest.mark.parametrize(
    ("way", "kind"),
    [(way, kind) for way in ("folder", "backup", "archive") for kind in ("sqlite", "postgresql")],
)


@pytest.fixture
def upgrade(install, new_database, tmp_path):
    """Opens the release's data as `sql` and `files` leave it. Its `experiment` is the exported one."""

    def opener(way, kind, sql="", files=()):
        stored = {hashlib.sha256(data).hexdigest(): data for data in files}
        experiment_id = IDS[ABOUT["exported"]]
        if way == "folder":
            write_old_folder(tmp_path / "own", sql, stored)
            if url := new_database(kind):
                move_unmigrated(tmp_path / "own", url)
            own = install("own", database_url=url)
        else:
            own, name = install("own", kind), "backup.zip" if way == "backup" else "experiment.zip"
            path = altered(
                RELEASE / name, tmp_path, sql=sql, files={f"files/{k}": v for k, v in stored.items()}
            )
            if way == "backup":
                backups.restore(own.context, path)
            else:
                experiment_id = importing.import_experiment(own.context, path, name)
        return SimpleNamespace(**vars(own), experiment=Experiment(own.client, experiment_id))

    return opener


def write_old_folder(folder, sql="", stored=None):
    zipfile.ZipFile(RELEASE / "data.zip").extractall(folder)
    with closing(sqlite3.connect(folder / "earmark.sqlite")) as connection:
        connection.executescript(sql)
    for digest, data in (stored or {}).items():
        (folder / "audio" / digest).write_bytes(data)


def stored_as(data, path, heard):
    """SQL that puts a file in a clip's place, with the figures of `heard` and a score."""
    (system, utterance), digest = path.split("/"), hashlib.sha256(data).hexdigest()
    samples, rate = heard
    own = f"system = '{system}' AND utterance = '{utterance}'"
    return f"""
        UPDATE scores SET test_audio = '{digest}' WHERE test_audio IN (SELECT audio FROM stimuli WHERE {own});
        UPDATE stimuli SET audio = '{digest}', seconds = {len(samples) / rate},
            peak = {np.abs(samples).max()}, loudness = {pyloudnorm.Meter(rate).integrated_loudness(samples)}
            WHERE {own};"""


@cache
def joined_mp3():
    """The file, and its first part, at which 0.1.0 stopped. The later parts are louder."""
    parts = [wav(voice(rate=16_000)[::2] * gain, 8000, "MP3") for gain in (0.2, 1, 1)]
    return b"".join(parts), soundfile.read(io.BytesIO(parts[0]))


def at_level(lufs):
    return f"UPDATE experiments SET playback = json_set(playback, '$.loudness', {lufs});"


UNRATED = """UPDATE trials SET rating = NULL, answered_at = NULL WHERE page IS NOT NULL;
    UPDATE listeners SET reached = 0;"""


def scored_systems(experiment):
    return {(row["system"], row["utterance"]) for row in experiment.table("scores") if row["mcd"]}


@KINDS
def test_every_row_is_kept_and_the_new_columns_are_filled(upgrade, kind, tmp_path):
    own = upgrade("folder", kind)
    write_old_folder(tmp_path / "before")
    old = sa.create_engine(f"sqlite:///{tmp_path}/before/earmark.sqlite", poolclass=sa.NullPool)
    (old_schema := sa.MetaData()).reflect(old, only=lambda name, _: name != "alembic_version")
    rewritten = {"playback", "revision", "peak", "loudness", "design", "scoring"}
    renamed = {"recipe": "key"}
    with old.connect() as before, own.context.db.read() as after:
        for name, table in old_schema.tables.items():
            kept = [column.name for column in table.c if column.name not in rewritten]
            then, now = (
                sorted(map(repr, connection.execute(sa.select(*columns))))
                for connection, columns in (
                    (before, table.c[*kept]),
                    (after, metadata.tables[name].c[*(renamed.get(column, column) for column in kept)]),
                )
            )
            assert now == then, name
        clips = after.execute(sa.select(stimuli).order_by(*stimuli.primary_key)).all()
        table = old_schema.tables["stimuli"]
        for then, now in zip(
            before.execute(sa.select(table).order_by(*table.primary_key)), clips, strict=True
        ):
            assert (now.peak, now.loudness) == pytest.approx((then.peak, then.loudness), abs=0.01)
            assert now.gain == pytest.approx(10 ** ((-23 - then.loudness) / 20))
            assert (now.measured, len(now.melody), now.fault, now.cut_until) == (True, 24, None, None)
        runs = after.execute(sa.select(listeners.c.sealed, listeners.c.remaining == 0)).all()
        assert set(runs) == {(True, True), (False, False)}
    for experiment_id in IDS.values():
        experiment = Experiment(own.client, experiment_id)
        assert marks(experiment) == {}
        assert notes(own.context, experiment) == ["Clips are played at -23.0 LUFS (ITU-R BS.1770)."]


@KINDS
def test_the_migration_mends_scores_and_has_the_disk_cleared(kind, new_database, tmp_path):
    sql = """UPDATE scores SET value = NULL, reason = 'the metric failed (ValueError)' WHERE rowid = 1;
        UPDATE scores SET value = NULL, reason = 'the clip is silent' WHERE rowid = 2;
        UPDATE scores SET test_audio = 'removed' WHERE rowid = 3;"""
    write_old_folder(tmp_path, sql)
    if url := new_database(kind):
        move_unmigrated(tmp_path, url)
    with closing(Context.connect(Settings(data=tmp_path, database_url=url)).db) as db:
        db.migrate()
        with db.read() as connection:
            assert connection.scalars(sa.select(scores.c.reason).where(scores.c.failed)).all() == [
                "the metric failed (ValueError)"
            ]
            assert "removed" not in connection.scalars(sa.select(scores.c.test_audio)).all()
            assert connection.scalars(sa.select(erasures.c.steps_done)).all() == [0]


@WAYS
def test_a_rated_test_keeps_its_level_and_its_cut_clip_is_played_whole_and_named(upgrade, way, kind):
    data, first_part = joined_mp3()
    own = upgrade(way, kind, at_level(-31) + stored_as(data, "far/s11", first_part), [data])
    experiment = own.experiment
    kept, whole = served(experiment, "near/s12"), served(experiment, "far/s11")
    assert (loudness(kept), loudness(whole)) == pytest.approx((-31, -31), abs=0.1)
    assert len(whole[0]) == 3 * 8000
    assert scored_systems(experiment) == {("near", "s11"), ("near", "s12"), ("far", "s12")}

    ratings = rows_of(EXPORTS[f"{ABOUT['exported']}/ratings.csv"])
    count = sum(row["utterance"] == "s11" and "far" in (row["system_a"], row["system_b"]) for row in ratings)
    assert experiment.call("POST", "/open").is_success
    experiment.join().answer(any_answer)  # who hears it whole, and is not counted
    ((path, faults),) = marks(experiment).items()
    assert (path, list(faults)) == ("far/s11", ["cut"])
    assert faults["cut"].startswith("cut to 1.0 s until") and faults["cut"].endswith(f"in {count} ratings")
    level, cut = notes(own.context, experiment)
    assert "-31.0 LUFS" in level and f"far/s11 ({faults['cut']})" in cut

    copy = Experiment(own.client, experiment.call("POST", "/copy").json()["id"])
    assert (marks(copy), loudness(served(copy, "far/s11"))) == ({}, pytest.approx(-23, abs=0.1))


@pytest.mark.parametrize("way", ["folder", "archive"])
def test_a_test_without_ratings_gets_todays_levels_and_keeps_its_listeners(upgrade, way):
    data, first_part = joined_mp3()
    own = upgrade(way, "sqlite", UNRATED + at_level(-51) + stored_as(data, "far/s11", first_part), [data])
    whole = served(own.experiment, "far/s11")
    assert (len(whole[0]), loudness(whole)) == (3 * 8000, pytest.approx(-23, abs=0.1))
    assert (marks(own.experiment), own.experiment.status()["listeners"]["total"]) == ({}, 5)


def test_a_rated_test_keeps_its_stereo_level_and_its_headroom(upgrade):
    stereo = wav(np.outer(voice()[::2], [1, 1]), 8000)
    sql = (
        stored_as(stereo, "far/s11", (voice()[::2], 8000))
        + """
        UPDATE experiments SET playback = json_set(playback, '$.channels', 2);
        UPDATE experiments SET design = json_set(design, '$.match_loudness', json('false')),
            playback = json_set(playback, '$.loudness', NULL, '$.headroom_gain', 0.5) WHERE method = 'mos';"""
    )
    own = upgrade("folder", "sqlite", sql, [stereo])
    assert [loudness(served(own.experiment, p)) for p in ("far/s11", "near/s11")] == pytest.approx(
        [-20] * 2, abs=0.1
    )
    assert "-20.0 LUFS" in notes(own.context, own.experiment)[0]
    assert peak(served(Experiment(own.client, IDS["mos"]), "far/s11")) == pytest.approx(
        np.abs(voice()[::2]).max() / 2, abs=1e-4
    )


def test_the_file_that_was_cached_from_a_cut_clip_is_not_served(install, tmp_path):
    data, first_part = joined_mp3()
    digest, gain = hashlib.sha256(data).hexdigest(), 10 ** ((-23 - loudness(first_part)) / 20)
    unmatched = """UPDATE experiments SET design = json_set(design, '$.match_loudness', json('false')),
        playback = json_set(playback, '$.loudness', NULL) WHERE method = 'mos';"""
    write_old_folder(tmp_path / "own", unmatched + stored_as(data, "far/s11", first_part), {digest: data})
    (cached := tmp_path / "own/playback" / digest).mkdir(parents=True)
    for name in ("8000-1-1.wav", f"8000-1-{gain:.6g}.wav"):
        (cached / name).write_bytes(wav(*first_part))
    client = install("own").client
    assert [len(served(Experiment(client, IDS[m]), "far/s11")[0]) for m in ("mos", "abx")] == [3 * 8000] * 2


@pytest.mark.parametrize("way", ["folder", "archive"])
def test_a_clip_that_is_now_refused_still_plays_but_opens_no_new_test(upgrade, install, tmp_path, way):
    data = wav(voice()[::2], 8000) + b"stray" * 200
    own = upgrade(way, "sqlite", stored_as(data, "far/s11", soundfile.read(io.BytesIO(data))), [data])
    assert len(served(own.experiment, "far/s11")[0]) == 8000
    assert list(marks(own.experiment)["far/s11"]) == ["damaged"]
    assert "far/s11 (the file is truncated or damaged" in notes(own.context, own.experiment)[1]
    assert ("far", "s11") not in scored_systems(own.experiment)
    assert own.experiment.call("POST", "/open").is_success
    refused = Experiment(own.client, own.experiment.call("POST", "/copy").json()["id"]).call("POST", "/open")
    assert (refused.status_code, "far/s11.flac" in refused.json()["detail"]) == (409, True)
    exporting.export_experiment(own.context, own.experiment.id, tmp_path / "again.zip")
    other = install("other")
    twin = Experiment(
        other.client, importing.import_experiment(other.context, tmp_path / "again.zip", "again.zip")
    )
    assert marks(twin) == marks(own.experiment)


def test_a_file_that_is_away_is_marked_and_checked_at_a_later_start(install, tmp_path):
    data, first_part = joined_mp3()
    write_old_folder(tmp_path / "own", stored_as(data, "far/s11", first_part))
    experiment = Experiment(install("own").client, IDS["mos"])
    assert {path: list(faults) for path, faults in marks(experiment).items()} == {"far/s11": ["unchecked"]}
    assert ("far", "s11") not in scored_systems(experiment)
    (tmp_path / "own/audio" / hashlib.sha256(data).hexdigest()).write_bytes(data)
    install("own")
    assert list(marks(experiment)["far/s11"]) == ["cut"]


def example_heard(client, listener):
    """The name of the second example's second clip."""
    url = listener.page()["introduction"]["examples"][1]["audio"][1]["url"]
    heard, experiment = (
        soundfile.read(io.BytesIO(client.get(url).content))[0],
        Experiment(client, IDS["intonation"]),
    )
    paths = [f"{system}/{utterance}" for system in ("near", "far") for utterance in ("s11", "s12")]
    return next(path for path in paths if np.array_equal(served(experiment, path)[0], heard))


def given_example(system, utterance, numbers):
    clips = json.dumps([{"system": "reference", "label": "A"}, {"system": system, "label": "B"}])
    return f"""UPDATE trials SET utterance = '{utterance}', clips = '{clips}' WHERE kind = 'example'
        AND position = 2 AND listener_id IN (SELECT id FROM listeners WHERE number IN {numbers});"""


@KINDS
def test_an_open_test_settles_on_the_examples_that_most_have_heard(upgrade, kind):
    own = upgrade("folder", kind, given_example("near", "s11", (1, 2, 3)))
    experiment = Experiment(own.client, IDS["intonation"])
    assert example_heard(own.client, experiment.join()) == "near/s11"
    assert notes(own.context, experiment)[1].startswith("2 listeners heard other examples")


def test_before_any_answer_those_who_have_joined_get_the_settled_examples_too(upgrade):
    own = upgrade("folder", "sqlite", UNRATED + given_example("near", "s11", (4, 5)))
    waiting = Listener(own.client, ABOUT["experiments"]["intonation"]["listener"].rpartition("/")[2])
    newcomer = Experiment(own.client, IDS["intonation"]).join()
    assert example_heard(own.client, waiting) == example_heard(own.client, newcomer) != "near/s11"


def test_an_archives_gain_cannot_make_a_clip_clip(upgrade):
    assert peak(served(upgrade("archive", "sqlite", at_level(40)).experiment, "far/s11")) == pytest.approx(
        1, abs=0.03
    )

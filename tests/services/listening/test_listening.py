import io
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta

import numpy as np
import pytest
import soundfile

from earmark.methods import all_methods
from earmark.storage.schema import items, listeners, now
from tests.support.api import Experiment
from tests.support.sounds import corpus, voice, wav


def test_an_answer_is_checked_repeatable_and_changeable_until_the_next_page(client):
    experiment = Experiment.opened(client, practice_trials=0)
    listener = experiment.join()
    (trial,) = listener.page()["trials"]
    for wrong in (0, 6, 2.5, "3", True, None, [3]):
        response = listener.rate(trial, wrong)
        assert (response.status_code, "off the scale" in response.json()["detail"]) == (422, True)
    assert experiment.join().rate(trial, 3).status_code == 404
    assert experiment.table("ratings") == []
    assert [listener.rate(trial, value, seconds=2.5, plays=[3]).status_code for value in (2, 2, 4.0)] == [
        200
    ] * 3
    listener.answer(limit=1)
    assert [listener.rate(trial, value).status_code for value in (4, 5)] == [409, 409]
    first, second = experiment.table("ratings")
    assert [first[column] for column in ("rating", "position", "seconds", "plays", "finished")] == [
        "4",
        "1",
        "2.5",
        "3",
        "0",
    ]
    assert second["position"] == "2"


def test_unknown_unopened_and_closed_links(client):
    closed = Experiment.opened(client)
    listener = closed.join()
    (trial,) = listener.page()["trials"]
    closed.call("POST", "/close")
    for code, status, cause in (
        ("nope", 404, "no listening test"),
        ("a%00", 404, "no listening test"),
        (Experiment.draft(client).code, 409, "not open yet"),
        (closed.code, 410, "closed"),
    ):
        for response in (client.post(f"/api/v1/listen/{code}"), client.get(f"/listen/{code}")):
            assert (response.status_code, cause in response.text) == (status, True)
    assert listener.rate(trial, 3).status_code == 410
    assert client.get("/api/v1/listeners/nobody/page").status_code == 404


def test_practice_comes_first_and_is_never_scored(client):
    experiment = Experiment.opened(client)
    answered = experiment.join().answer(lambda trial: 1 if trial["practice"] else 5)
    assert [trial["practice"] for trial in answered] == [True] * 2 + [False] * 9
    assert [row["rating"] for row in experiment.table("ratings")] == ["5"] * 9


@pytest.mark.parametrize("method", all_methods())
def test_nothing_tells_the_listener_what_they_hear(client, method):
    tagged = io.BytesIO()
    with soundfile.SoundFile(tagged, "w", 22_050, 2, format="FLAC") as file:
        file.title = "alpha"
        file.write(np.tile(voice(rate=22_050, seconds=0.3), (2, 1)).T)
    files = corpus(("reference", "beta", "gamma"), 1) | {"alpha/utt0.flac": tagged.getvalue()}
    texts = {"texts": {"utt0": "alpha"}} if all_methods()[method].hides_text else {}
    experiment = Experiment.opened(client, method, files, name="alpha against beta", **texts)
    seen, urls, formats = [client.get(f"/listen/{experiment.code}").text], [], set()
    for listener in (experiment.join(), experiment.join()):
        seen.append(client.get(f"{listener.url}/page").text)
        for url in (a["url"] for trial in listener.answer() for a in trial["audio"] if not a["shared"]):
            response = client.get(url)
            info = soundfile.info(io.BytesIO(response.content))
            formats.add(
                (
                    info.samplerate,
                    info.channels,
                    info.subtype,
                    response.headers["etag"],
                    response.headers["last-modified"],
                )
            )
            seen += [url, str(response.headers), response.content[:200].decode("latin-1")]
            urls.append(url)
    assert not [name for name in ("alpha", "beta", "reference", "utt0") if name in "".join(seen)]
    assert (len(formats), len(set(urls))) == (1, len(urls))
    part = client.get(urls[0], headers={"range": "bytes=0-3"})
    assert (part.status_code, part.content) == (206, b"fLaC")


def test_the_export_names_the_side_that_was_really_played(client):
    files = {
        f"{s}/u{u}.wav": wav(voice(seconds=length))
        for s, length in (("long", 0.5), ("short", 0.3))
        for u in range(4)
    }
    experiment = Experiment.opened(client, "preference", files)
    for listener in (experiment.join(), experiment.join()):
        listener.answer(
            lambda trial, listener=listener: "ab"[
                int(np.argmax([len(clip) for clip in listener.hear(trial)]))
            ]
        )
    assert set(
        Counter((row["utterance"], row["system_a"]) for row in experiment.table("ratings")).values()
    ) == {1}
    (shares,) = experiment.report()["preferences"]
    assert (shares["a"], shares["n_a"], shares["n_b"]) == ("long", 8, 0)


def test_a_perfect_ear_scores_all_in_discrimination(client):
    experiment = Experiment.opened(client, "abx", corpus(("reference", "codec"), 8), task="discrimination")
    for listener in [experiment.join() for _ in range(4)]:
        assert listener.page()["trials"][0]["choices"] == ["a", "b"]
        listener.answer(lambda trial, own=listener: "ab"[(clips := own.hear(trial)).index(clips[2])])
    (found,) = experiment.report()["discriminations"]
    assert (found["n"], found["share_correct"], found["significant"]) == (32, 1, True)
    assert {row["x"] for row in experiment.table("ratings")} == {"a", "b"}


def test_a_dropouts_share_returns_to_the_pool_and_they_can_come_back(client, context):
    experiment = Experiment.opened(client, files=corpus(("a", "b"), 6), max_trials=6, practice_trials=0)
    dropout = experiment.join()
    dropout.answer(limit=2)
    experiment.join().answer()
    with context.db.write() as connection:
        connection.execute(listeners.update().values(seen_at=now() - timedelta(minutes=31)))
    experiment.join().answer()
    status = experiment.status()
    assert (status["listeners"]["dropped_out"], [row["fewest"] for row in status["coverage"]]) == (1, [1, 1])
    assert len(dropout.answer()) == 4
    with context.db.read() as connection:
        loads = {(row.systems[0], row.utterance): row.load for row in connection.execute(items.select())}
    assert loads == Counter((row["system"], row["utterance"]) for row in experiment.table("ratings"))


def test_listeners_at_once_lose_nothing_and_stay_balanced(client):
    experiment = Experiment.opened(client, files=corpus(("a", "b"), 6), max_trials=6, practice_trials=0)
    with ThreadPoolExecutor(12) as threads:
        assert list(threads.map(lambda _: len(experiment.join().answer()), range(12))) == [6] * 12
    assert set(
        Counter((row["system"], row["utterance"]) for row in experiment.table("ratings")).values()
    ) == {6}

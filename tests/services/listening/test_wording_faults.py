"""Settings that are taken, corrected or refused with their reason."""

import unicodedata
from urllib.parse import quote

import pytest

from earmark.storage.schema import experiments
from tests.support.answering import attentive, opened, stored
from tests.support.api import AUTH, Experiment
from tests.support.sounds import corpus


def test_a_question_may_be_named_in_any_script(install):
    client, name, other = install("own").client, "Ähnlichkeit", "स्पष्टता"
    typed = unicodedata.normalize("NFD", name)
    experiment = Experiment.opened(
        client,
        questions=[{"name": typed, "text": "How alike?"}, {"name": other, "text": "How good?"}],
        after=[{"name": typed, "text": "Why?"}],
    )
    for turn in (0, 1):
        experiment.join().answer(lambda t, turn=turn: (t["id"] + turn) % 5 + 1 if t["choices"] else "so")
    assert {row["question_name"] for row in experiment.table("ratings")} == {name, other}
    assert [row[name] for row in experiment.table("listeners")] == ["so", "so"]
    table = experiment.call("GET", f"/report/{quote(name)}.systems.csv")
    assert table.headers["content-disposition"] == f"attachment; filename*=UTF-8''{quote(name)}.systems.csv"
    assert "alpha" in table.text
    assert f'download="{other}.systems.csv"' in experiment.call("GET", "/report.html").text


def test_a_language_without_a_translation_needs_the_experimenters_own(client):
    new = {"name": "Trial", "method": "mos", "language": "it"}
    experiment = Experiment.draft(client, language="de-CH")
    for refused in (
        client.post("/api/v1/experiments", json=new, headers=AUTH),
        experiment.call("PATCH", json={"language": "it"}),
    ):
        assert refused.status_code == 422
        assert "no translation for 'it'" in refused.text and "en, de, es, fr, ja, zh" in refused.text
    assert experiment.call("PATCH", json={"language": "it", "messages": {"Next": "Avanti"}}).is_success


def test_a_stored_test_in_such_a_language_goes_on(client, context):
    experiment = Experiment.opened(client)
    with context.db.write() as connection:
        design = connection.execute(experiments.select()).one().design
        connection.execute(experiments.update().values(design=design | {"language": "it"}))
    assert experiment.call("PATCH", json={"thanks": "Grazie"}).is_success
    assert experiment.call("POST", "/copy").is_success
    assert experiment.join().answer()


@pytest.mark.parametrize(
    ("utterances", "max_trials", "advice"), [(1, 60, "add systems or utterances"), (9, 4, "raise max_trials")]
)
def test_an_intonation_test_that_would_exclude_everyone_does_not_open(client, utterances, max_trials, advice):
    experiment = Experiment.draft(client, "intonation", max_trials=max_trials)
    experiment.upload(corpus(utterances=utterances))
    blocker = experiment.call("GET", "/stimuli").json()["blocker"]
    assert "only 3 pairs" in blocker and advice in blocker
    refused = experiment.call("POST", "/open")
    assert (refused.status_code, refused.json()["detail"]) == (409, blocker)


def test_an_intonation_test_of_four_pairs_can_keep_a_listener(client):
    experiment = Experiment.opened(client, "intonation", corpus(("reference", "alpha"), 3), practice_trials=0)
    assert len(experiment.join().answer()) == 4


def test_corrected_texts_judge_gold_trials_again(client, context):
    experiment = opened(client, "transcription", gold_trials=1, practice_trials=0)
    spoken, usual = "what was really said", attentive(context)
    careful, careless, under_way = (experiment.join() for _ in range(3))

    def hearing_it_right(trial):
        return spoken if stored(context, trial).kind == "gold" else usual(trial)

    def gold_passed():
        return [row["passed"] for row in experiment.table("checks")]

    careful.answer(hearing_it_right)
    careless.answer(usual)
    assert gold_passed() == ["0", "1"]
    assert experiment.call("PATCH", json={"texts": {f"utt{u}": spoken for u in range(6)}}).is_success
    under_way.answer(hearing_it_right)
    assert gold_passed() == ["1", "0", "1"]
    assert [row["state"] for row in experiment.table("listeners")] == ["finished", "screened out", "finished"]

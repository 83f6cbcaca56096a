"""Several questions, and what else a table can state about its own test."""

import re
from base64 import b64decode

import pytest

from earmark.errors import BadInput
from earmark.offline.planning import plan
from earmark.report.power.plan_text import plan_sentences

MOS = "listener,system,utterance,rating"
TRUTH = {"SIG": {"a": 4, "b": 2}, "BAK": {"a": 1, "b": 3}}
TRIALS = [(who, s, u) for who in range(4) for s in "ab" for u in range(4)]


def answer(question, who, system, u):
    return TRUTH[question][system] + (who + u) % 2


LONG = [(*trial, answer(question, *trial), question) for trial in TRIALS for question in TRUTH]


def means(report):
    return {own["question"]: [one["mean"] for one in own["systems"]] for own in report["questions"]}


@pytest.mark.parametrize(
    ("header", "rows", "options"),
    [
        (f"{MOS},question_name", LONG, {}),
        (f"{MOS},Attribute", LONG, {"questions": "attribute"}),
        (
            "listener,system,utterance,SIG,BAK",
            [(*t, *(answer(q, *t) for q in TRUTH)) for t in TRIALS],
            {"questions": "sig, bak"},
        ),
        (
            "listener,utterance,scale,a,b",
            [(w, u, q, *(answer(q, w, s, u) for s in "ab")) for w, s, u in TRIALS if s == "a" for q in TRUTH],
            {"questions": "scale"},
        ),
        (
            "session_uuid,trial_id,stimuli,stimuli_rating1,stimuli_rating2",
            [(w, u, s, *(answer(q, w, s, u) for q in TRUTH)) for w, s, u in TRIALS],
            {"questions": "stimuli_rating1,stimuli_rating2"},
        ),
    ],
)
def test_questions_are_never_pooled(analyze, header, rows, options):
    report = analyze(header, rows, **options)
    assert list(means(report).values()) == [[4.5, 2.5], [1.5, 3.5]]
    assert report == report | report["questions"][0]
    assert [own["n_ratings"] for own in report["questions"]] == [32, 32]


def test_each_question_has_its_own_scale_unless_an_option_overrides_it(analyze):
    scales = {"SIG": ("from 1 to 7", 2), "BAK": ("from 0 to 10 in steps of 0.5", 1)}
    header = f"{MOS},question_name,test_scale,question_number,test_method"
    rows = [(*row, *scales[row[-1]], "dmos") for row in LONG]

    def read(**options):
        return [
            (own["question"], own["method"], own["scale"])
            for own in analyze(header, rows, **options)["questions"]
        ]

    assert read() == [("BAK", "dmos", [0, 10]), ("SIG", "dmos", [1, 7])]
    assert read(method="mos", scale="SIG=1-9") == [("BAK", "mos", [0, 10]), ("SIG", "mos", [1, 9])]
    alone = analyze(header, rows, where="question_name=BAK")
    assert (alone["question"], alone["questions"]) == ("BAK", [])
    assert "from 0 to 10 in steps of 0.5" in alone["methods_paragraph"]
    assert "b is rated higher than a" in " ".join(
        alone["summary"]
    )  # not "less degraded": the scale is another


def test_files_and_plans_name_their_question(analyze, tmp_path):
    names = {"SIG": "../<b>", "BAK": "..?<B>"}
    out = tmp_path / "out"
    analyze(
        f"{MOS},question_name",
        [(*row[:-1], names[row[-1]]) for row in LONG],
        html=tmp_path / "r.html",
        csv=out,
        latex=out,
    )
    page = (tmp_path / "r.html").read_text()
    links = re.findall(r'base64,([^"]*)" download="([^"]*\.(?:csv|tex))"', page)
    assert {name: b64decode(data).decode() for data, name in links} == {
        p.name: p.read_text() for p in out.iterdir()
    }
    assert "a,16,1.5," in (out / "2__B_.systems.csv").read_text()
    assert "<b>" not in page.lower()
    made = plan(pilot=tmp_path / "ratings.csv", difference=1, scale="..?<B>=1-9")
    assert [one["difference"] for one in made.to_dict()["questions"]] == [1, 2]
    assert [line.partition(":")[0] for line in plan_sentences(made)[:2]] == list(names.values())


@pytest.mark.parametrize(
    ("column", "cells", "options", "cause"),
    [
        ("question_name", ["x", "y", ""], {}, "row 4: the question_name is empty"),
        ("question_name", ["x", "y"], {"scale": "z=1-7"}, "names the question 'z'; it has x, y"),
        ("question_name", ["x", "y"], {"question": "Good?"}, "--question words one question"),
        ("question_name", ["x"], {"questions": "sig,bak"}, "no column named sig;"),
        ("test_scale", ["from 1 to 5", "from 1 to 7"], {}, "must be one scale"),
        ("test_scale", ["big"], {}, "test_scale is big"),
        ("test_method", ["mos", "dmos"], {}, "test_method is mos, dmos"),
    ],
)
def test_a_table_that_contradicts_itself_names_the_cause(analyze, column, cells, options, cause):
    with pytest.raises(BadInput, match=rf"ratings\.csv.*{cause}"):
        analyze(f"{MOS},{column}", [("L", "a", u, 3, cell) for u, cell in enumerate(cells)], **options)

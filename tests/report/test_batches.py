"""Crowd platforms' files, and several files as one test."""

import pytest

import earmark
from earmark.errors import BadInput

EXPORT = "listener,system,utterance,rating,position,answered_at,test_method"
P808 = "workerid,assignmentstatus,file,short_file_name,vote,question_type"


def means(report):
    return {one.system: one.mean for one in report.questions[0].findings.systems}


def test_each_answer_of_a_batch_file_rates_its_own_clip(write):
    header = (
        "WorkerId,AssignmentStatus,MaxAssignments,Input.url1,Input.url2,Answer.mos2,Answer.mos1,Answer.age"
    )
    rows = [
        ("W1", "Approved", 3, "https://x.org/a/1.wav", "https://x.org/b/1.wav", 1, 5, 30),
        ("W2", "Submitted", 3, "https://x.org/b/2.wav", "https://x.org/a/2.wav", 4, 2, 40),
        ("W2", "Approved", 3, "https://x.org/a/3.wav", "", 1, 3, 40),
        ("W3", "Rejected", 3, "https://x.org/a/1.wav", "https://x.org/b/1.wav", 5, 1, 50),
    ]
    report = earmark.analyze(write("batch.csv", [[header], *rows]))
    assert (means(report), report.questions[0].n_ratings) == ({"a": 4, "b": 1.5}, 5)
    assert "Rows left out as rejected: 1." in report.questions[0].notes
    assert report.reading.endswith("ignored: `AssignmentStatus`, `MaxAssignments`, `Answer.age`.")
    with pytest.raises(BadInput, match="numbered differently"):
        earmark.analyze(write("batch.csv", [[header.replace("mos2", "mos0")], *rows]))


def votes(kinds):
    return [
        (who, "Submitted", f"https://x.org/{s}/{u}.wav", f"{u}.wav", own[at], kind)
        for kind, own in kinds.items()
        for who in "KL"
        for at, s in enumerate("ab")
        for u in range(2)
    ]


def test_p835s_questions_stay_apart(write):
    report = earmark.analyze(write("v.csv", [[P808], *votes({"MOS_SIG": (5, 3), "MOS_BAK": (1, 4)})]))
    assert {
        own.question: {one.system: one.mean for one in own.findings.systems} for own in report.questions
    } == {
        "MOS_SIG": {"a": 5, "b": 3},
        "MOS_BAK": {"a": 1, "b": 4},
    }


def test_a_ccr_vote_is_for_the_clip_against_its_reference(write):
    report = earmark.analyze(write("v.csv", [[P808], *votes({"CMOS": (2, -1)})]))
    assert (report.questions[0].method.name, means(report)) == ("cmos", {"a": 2, "b": -1, "reference": 0})


def test_a_folder_with_a_file_for_each_listener(write, tmp_path):
    for who, own in {"anna": (5, 1), "ben": (5, 1), "cem": (2, 4)}.items():
        write(f"{who}.csv", [["system,item,rating"], ("a", "u", own[0]), ("b", "u", own[1])])
    (tmp_path / "._anna.csv").write_bytes(b"\0\5")
    report = earmark.analyze(tmp_path)
    assert (means(report), [one.listener for one in report.questions[0].listeners]) == (
        {"a": 4, "b": 2},
        ["anna", "ben", "cem"],
    )
    with pytest.raises(BadInput, match="would overwrite its own input"):
        earmark.analyze(tmp_path, html=tmp_path / "ben.csv")


def test_a_file_for_each_system_is_asked_about(write, tmp_path):
    for system, rating in (("vits", 5), ("taco", 2)):
        write(f"{system}.csv", [["listener,item,rating"], *((who, u, rating) for who in "KL" for u in "uv")])
    with pytest.raises(BadInput, match="--system source_file"):
        earmark.analyze(tmp_path)
    assert means(earmark.analyze(tmp_path, system="source_file")) == {"taco": 2, "vits": 5}


def test_in_batches_equal_ids_are_one_person(write):
    first = write(
        "1.csv", [["listener,system,utterance,rating"], ("L001", "a", "u", 5), ("L002", "a", "u", 4)]
    )
    second = write("2.csv", [["Score;Rater;Item;Condition"], ["3;L001;v;a"]])
    report = earmark.analyze([first, second])
    assert ([one.n for one in report.questions[0].listeners], means(report)) == ([2, 1], {"a": 4})
    assert "2 files, in which equal ids are one person (1 in several files)" in report.reading
    with pytest.raises(BadInput, match=r"3\.csv: it is a copy of .*1\.csv"):
        earmark.analyze([first, write("3.csv", [[first.read_text()]])])
    with pytest.raises(BadInput, match=r"3\.csv: it has no column for the utterance"):
        earmark.analyze([first, write("3.csv", [["listener,system,rating"], ("L", "a", 1)])])


def test_in_exports_l001_is_one_person_only_within_an_experiment(write):
    def export(name, day, ratings):
        rows = [
            ("L001", "a", at, rating, at, f"2026-01-0{day}T10:00:0{at}Z", "mos") for at, rating in ratings
        ]
        return write(name, [[EXPORT], *rows])

    early, late = export("early.csv", 1, [(0, 5), (1, 4)]), export("late.csv", 1, [(0, 5), (1, 4), (2, 3)])
    other = export("other.csv", 2, [(0, 5), (1, 1)])
    assert [(one.listener, one.n) for one in earmark.analyze([early, late]).questions[0].listeners] == [
        ("L001", 3)
    ]
    report = earmark.analyze([late, other, early])
    assert [(one.listener, one.n) for one in report.questions[0].listeners] == [
        ("L001 (late)", 3),
        ("L001 (other)", 2),
    ]
    assert "exports of 2 experiments, whose listeners are different people" in report.reading

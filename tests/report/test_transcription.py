import jiwer
import numpy as np
import pytest
from scipy import stats

from earmark.errors import BadInput
from earmark.offline.planning import plan

TYPED = "listener,system,utterance,transcript,expected_text"
SHORT, LONG = "good day", "the cat sat on the old red mat"
ANSWERS = {
    "clear": [("good day", SHORT), ("the cat sat on the old mat", LONG)],
    "muffled": [("would they say so", SHORT), ("the cat sat on a mat", LONG)],
}
ROWS = [
    (who, s, len(text), typed, text) for who in "KLM" for s, own in ANSWERS.items() for typed, text in own
]


def test_rates_come_from_the_texts_and_are_not_capped(analyze, tmp_path):
    report = analyze(TYPED, ROWS, html=tmp_path / "report.html")
    assert (report["method"], report["higher_is_better"]) == ("transcription", False)
    assert [one["mean"] for one in report["systems"]] == [(0 + 12.5) / 2, (200 + 37.5) / 2]
    assert report["systems"][1]["ci_high"] > report["systems"][1]["mean"]
    assert [(one["count"], one["total"]) for one in report["rates"]] == [(3, 30), (21, 30)]
    for rate, own in zip(report["rates"], ANSWERS.values(), strict=True):
        assert rate["percent"] == pytest.approx(
            100 * jiwer.wer([text for _, text in own], [typed for typed, _ in own])
        )
    assert report["summary"][0].startswith("Of the 2 systems, clear has the lowest word error rate: 6.25 %")
    assert "lower is better" in report["methods_paragraph"]
    page = (tmp_path / "report.html").read_text()
    assert "80 or more" in page
    assert "escal" not in page


def test_fewer_errors_win(analyze, tmp_path):
    rows = [
        (who, s, u, wer + (who + u) % 3)
        for who in range(6)
        for u in range(6)
        for s, wer in (("a", 60), ("b", 5))
    ]
    scores = [
        ["system,utterance,stoi"],
        *((s, u, stoi + u / 100) for u in range(6) for s, stoi in (("a", 0.5), ("b", 0.9))),
    ]
    report = analyze("listener,system,utterance,rating", rows, scores, method="transcription", latex=tmp_path)
    assert "b is understood better than a, by 55.00 percentage points" in " ".join(report["summary"])
    assert "B has fewer errors" in (tmp_path / "comparisons.tex").read_text()
    assert (report["correlations"][0]["pearson"] < 0, report["correlations"][0]["sign_as_expected"]) == (
        True,
        True,
    )
    assert (report["rates"], report["notes"]) == (
        [],
        ["There is no pooled word error rate without the texts."],
    )


def test_with_sentences_of_one_length_the_pooled_interval_is_students(analyze):
    kept = [4, 3, 3, 2, 1, 2, 3, 2]
    rows = [(who, "a", "u", " ".join("wxyz"[:n]), "w x y z") for who, n in enumerate(kept)]
    (rate,) = analyze(TYPED, rows)["rates"]
    expected = stats.ttest_1samp(100 - 25 * np.array(kept), 0).confidence_interval()
    assert (rate["ci_low"], rate["ci_high"]) == pytest.approx(expected)


def test_other_tools_columns_and_no_sentence_id(analyze):
    report = analyze(
        "Subject,Condition,Hypothesis,Reference,WER",
        [(w, s, typed, text, ord(w)) for w, s, _, typed, text in ROWS],
    )
    assert (report["n_sentences"], report["systems"]) == (2, analyze(TYPED, ROWS)["systems"])
    named = analyze("listener,system,utterance,answer,line", ROWS, transcript="answer", expected_text="line")
    assert named["rates"] == report["rates"]


def test_who_typed_nothing_usable_is_excluded(analyze):
    rows = ROWS + [("blank", "clear", u, typed, SHORT) for u, typed in enumerate(["", "?", "asdf"])]
    rows += [("brief", "muffled", 8, "NA", SHORT)]
    report = analyze(TYPED, rows)
    assert {one["listener"]: (one["included"], one["n"]) for one in report["listeners"] if one["reason"]} == {
        "blank": (False, 3),
        "brief": (True, 1),
    }


def test_a_rating_that_is_not_the_error_rate_may_be_the_answer(analyze):
    rows = [(*row, 4) for row in ROWS]
    with pytest.raises(BadInput, match=r"(?s)--method transcription.*--ignore transcript"):
        analyze(f"{TYPED},rating", rows)
    assert (
        analyze(f"{TYPED},rating", rows, method="transcription")["systems"] == analyze(TYPED, ROWS)["systems"]
    )
    assert analyze(f"{TYPED},rating", rows, ignore="transcript")["method"] == "mos"
    assert analyze("listener,system,utterance,transcript,text,rating", rows)["method"] == "mos"


@pytest.mark.parametrize(
    ("header", "row", "options", "cause"),
    [
        (TYPED, ("L", "a", "u", "hello", "..."), {}, "row 2: the expected text has no words"),
        (TYPED, ROWS[0], {"scale": "1-5"}, "leave out --scale"),
        ("listener,system,answer", ("L", "a", "hello"), {"transcript": "answer"}, "with --expected-text"),
        ("listener,system,rating", ("L", "a", -1), {"method": "transcription"}, "row 2: .* is negative"),
    ],
)
def test_a_table_that_gives_no_rate_names_the_cause(analyze, header, row, options, cause):
    with pytest.raises(BadInput, match=rf"ratings\.csv.*{cause}"):
        analyze(header, [row], **options)


def test_a_plan_lets_nobody_hear_a_sentence_twice():
    assert plan(method="transcription", systems=4, sentences=40, listeners=30).size.trials == 40

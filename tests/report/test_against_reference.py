"""DMOS, speaker similarity and MUSHRA's anchors."""

import pytest

MOS = "listener,system,utterance,rating"


@pytest.mark.parametrize(("method", "lowest"), [("dmos", 4), ("similarity", 3)])
def test_who_mostly_faults_the_reference_itself_is_excluded(analyze, method, lowest):
    slips = {"half": (1, 1, 0, 0), "most": (1, 1, 0), "brief": (1, 1)}
    rows = [(who, "reference", u, lowest - slip) for who, own in slips.items() for u, slip in enumerate(own)]
    assert [one["reason"] for one in analyze(MOS, rows, method=method)["listeners"]] == [
        None,
        None,
        f"rated the reference itself below {lowest} on 2 of 3 trials",
    ]
    assert analyze(MOS, rows, method=method, scale="1-9")["screening"]["rule"] is None


def test_the_share_of_same_speaker_answers(analyze):
    answers = {"near": (4, 3, 3, 2), "far": (1, 2, 2, 3)}
    rows = [(who, s, who % 2, own[who]) for s, own in answers.items() for who in range(4)]
    report = analyze(MOS, rows, method="similarity")
    assert [(one["system"], one["count"], one["percent"]) for one in report["rates"]] == [
        ("far", 1, 25),
        ("near", 3, 75),
    ]
    assert "Judged the same speaker: near 75.0 %, far 25.0 %." in report["summary"]
    relabelled = [(*row, "effort", "1 = None") for row in rows]
    assert analyze(f"{MOS},question_name,test_labels", relabelled, method="similarity")["rates"] == []


def test_anchors_need_no_scores_and_mushra_no_reference(analyze):
    rows = [("L", s, u, 20 * u + len(s)) for s in ("a", "bb", "anchor35", "anchor70") for u in range(3)]
    scores = [["system,utterance,mcd"], *(("a", u, u) for u in range(3)), ("bb", 0, 5), ("bb", 1, 6)]
    report = analyze(MOS, rows, scores, method="mushra")
    assert ([one["name"] for one in report["unjoined"]], report["warnings"]) == (["bb/2"], [])
    assert "anchors have no scores: anchor35, anchor70" in report["notes"][-1]

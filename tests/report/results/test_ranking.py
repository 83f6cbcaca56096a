"""How the report shows a ranking, the joint model and a rule for stopping. All ratings are simulated."""

from itertools import combinations

import pytest

import earmark
from earmark.cli.terminal import print_report
from earmark.methods import find_method
from earmark.methods.analysing.findings import Procedure, Rating
from earmark.report.build import build_report
from earmark.report.ingest.ratings import Intake
from earmark.report.ingest.reading import Sources
from earmark.report.output.exports import export
from earmark.report.tables.results import results_tables
from earmark.report.tables.systems import text_tables

MOS, PAIRS = "listener,system,utterance,rating", "listener,system_a,system_b,utterance,rating"
LOOKS = f"{PAIRS},test_goal,test_budget,test_looks"
# The twins of each tier get the same ratings from other listeners, so they share a rank.
LEVELS = {"z": 4.5, "m1": 3, "m2": 3, "m3": 3, "a1": 1.5, "a2": 1.5, "a3": 1.5}


def votes(wins, sentences=10):
    """Of 10 listeners, so many prefer a pair's first system on each sentence."""
    return [
        (who, a, b, u, "a" if (who + 3 * u + at) % 10 < count else "b")
        for at, ((a, b), count) in enumerate(wins.items())
        for who in range(10)
        for u in range(sentences)
    ]


def said(report, key="summary"):
    return " ".join(report[key])


def bold(report):
    return {row["system"]: row["best"] for row in report["results"]}


@pytest.fixture
def tiered(write):
    rows = [
        (who, system, u, level + (0.5 if (who + u * at + at) % 3 else -0.5))
        for at, (system, level) in enumerate(LEVELS.items())
        for who in range(9)
        for u in range(6)
    ]
    return earmark.analyze(write("ratings.csv", [[MOS], *rows]))


def test_the_systems_table_is_the_ranking(tiered):
    table = text_tables(tiered.questions[0])["systems"]
    assert table.headings[:5] == ["Tier", "Rank", "System", "Rank interval", "Mean rating"]
    assert [row[:5] for row in table.rows[:2]] == [
        ["1", "1", "z", "1", "4.67"],
        ["2", "2", "m1", "2 to 4", "3.17"],
    ]
    assert table.rows[-1][:4] == ["3", "5", "a3", "5 to 7"]
    assert table.rules == {1, 4}
    assert export(tiered, "systems.tex", title="").count(r"\midrule") == 3


def test_the_results_and_the_summary_give_the_tiers(tiered):
    assert [row[0] for row in results_tables(tiered.results)["results"].rows] == [*LEVELS]
    report = tiered.to_dict()
    tiers = "There are 3 tiers: (1) z; (2) m1, m2 and m3; (3) a1, a2 and a3."
    assert report["results_summary"][0] == f"MOS: z is the best. {tiers}"
    assert "z alone, which is rated higher than every other system. The next is m1, m2 and m3." in said(
        report
    )
    assert "differ: 15 of" in said(report)  # 6 + 3 * 3
    assert (report["joint_model"], report["stopping"], report["goal"], report["round"]) == (
        None,
        None,
        "balanced",
        1,
    )
    for plot in ("results.svg", "ranking.svg"):
        assert export(tiered, plot, title="").count(">5–7<") == 3


def test_the_terminal_leaves_out_long_tables_of_pairs(tiered, capsys):
    print_report(tiered)
    printed = capsys.readouterr().out
    assert "Differences: 21 pairs, which --csv" in printed and "A − B" not in printed
    assert "Rank interval" in printed
    assert "B is higher" in export(tiered, "report.html", title="")


def test_rock_paper_scissors_has_no_best(analyze):
    report = analyze(
        PAIRS, votes({("rock", "scissors"): 9, ("scissors", "paper"): 8, ("paper", "rock"): 8}, 30)
    )
    assert (report["joint_model"]["used"], report["joint_model"]["df"]) == (False, 1)
    circle = "hides a circle: rock beats scissors, scissors beats paper, and paper beats rock."
    assert circle in report["summary"][0] and circle in report["results_summary"][0]
    assert set(bold(report).values()) == {None}
    assert {one["n"] for one in report["result_comparisons"]} == {300}
    assert "so each pair was tested on its own answers" in report["methods_paragraph"]


def test_groups_that_never_met_have_no_best(analyze):
    report = analyze(PAIRS, votes({("a", "b"): 8, ("b", "c"): 8, ("a", "c"): 9, ("x", "y"): 10}))
    assert "never met. There is no verdict on the 6 pairs that never met." in report["summary"][0]
    assert report["ranking"][0]["system"] == "x" and set(bold(report).values()) == {None}
    assert "tier" not in said(report) + said(report, "results_summary")


def test_a_system_that_never_lost_has_a_rank_but_no_worth(analyze):
    report = analyze(PAIRS, votes({("top", "b"): 10, ("top", "c"): 10, ("b", "c"): 5}))
    assert report["ranking"][0] == {"system": "top", "rank": 1, "rank_low": 1, "rank_high": 1, "tier": 1}
    assert {one["system"]: one["worth"] for one in report["bradley_terry"]}["top"] is None
    assert bold(report) == {"top": True, "b": False, "c": False}
    assert "It passes a test of its fit" in said(report)


def test_a_chain_of_pairs_shows_the_model_beside_their_own_votes(write):
    """Odds of 4 twice over are 16, so a leads c by (16 - 1) / (16 + 1)."""
    report = earmark.analyze(write("chain.csv", [[PAIRS], *votes({("a", "b"): 8, ("b", "c"): 8})]))
    tables, figures = text_tables(report.questions[0]), report.to_dict()
    assert tables["comparisons"].rows[1][:3] == ["a", "c", "0.88"]
    own = dict(zip(tables["preferences"].headings, tables["preferences"].rows[1], strict=True))
    assert [own[name] for name in ("A", "Chose A", "Own A − B", "Verdict")] == [
        "b",
        "80 % (80)",
        "0.60",
        "A is higher",
    ]
    assert figures["joint_model"] == {"used": True, "reason": None, "df": 0, "p": None}
    assert "the 1 pair that never met. Any answers to these pairs would fit it" in said(figures)
    assert [one["n"] for one in figures["result_comparisons"]] == [200, 200, 200]
    assert "never surer" not in export(report, "report.html", title="")


def test_the_top_of_the_results_is_the_first_of_the_ranking(analyze):
    """Against c, a has odds of 9 and b of 4. Thanks to d, b's votes have the higher mean: 0.87 to 0.8."""
    report = analyze(
        PAIRS, votes({("a", "c"): 9}, 2) + votes({("b", "c"): 8}, 20) + votes({("b", "d"): 10}, 40)
    )
    assert [one["system"] for one in report["ranking"]] == ["a", "b", "c", "d"]
    assert report["results_summary"][0].startswith("Net preference: a is at the top, but b")
    assert [one["n"] for one in report["result_comparisons"][:2]] == [20 + 200 + 400, 20 + 200]


@pytest.mark.parametrize(
    ("wins", "budget", "look", "threshold", "ending", "sentence"),
    [
        (9, 750, 2, 0.0075, "answered", "look 2 of 5. The rule says stop: every pair"),
        (5, 750, 2, 0.0075, None, "go on, to the look at 450 ratings"),
        (5, 375, 4, 0.0225, "hopeless", "stop: the rest of the budget is very unlikely"),
        (5, 300, 5, 0.031, "spent", "stop: the budget is spent"),
        (9, 2000, 0, 0.0033, None, "short of the first of 5 looks"),
    ],
)
def test_a_test_with_looks_says_where_it_stands(analyze, wins, budget, look, threshold, ending, sentence):
    rows = votes(dict.fromkeys(combinations("abc", 2), wins))
    report = analyze(LOOKS, [(*row, "best", budget, 5) for row in rows])
    assert [*report["stopping"].values()] == [budget, 300, 5, look, threshold, ending]
    assert sentence in said(report) and f"needs p under {threshold}" in said(report)
    assert f"multiplied by 0.05/{threshold}" in report["methods_paragraph"]
    assert (
        "Thompson sampling" in report["methods_paragraph"] and "Friedman" not in report["methods_paragraph"]
    )


def test_headings_and_captions_own_up_to_the_looks(write):
    rows = [(*row, "balanced", 750, 5) for row in votes(dict.fromkeys(combinations("abc", 2), 8))]
    report = earmark.analyze(write("looks.csv", [[LOOKS], *rows]))
    page = export(report, "report.html", title="")
    assert "p (Holm, looks)" in page and "p (Holm)" not in page
    assert "allow for stopping early" in export(report, "results.tex", title="")
    assert "the Friedman test's p does not" in said(report.to_dict())


def test_a_budget_without_looks_keeps_the_usual_threshold(analyze):
    report = analyze(f"{PAIRS},test_budget", [(*row, 150) for row in votes({("a", "b"): 8})])
    assert [*report["stopping"].values()] == [150, 100, None, None, 0.05, None]
    assert "has used 100 of its budget of 150 ratings." in said(report)


def built(rounds, notes=()):
    ratings = [
        Rating(f"{number}-{who}", (a, b), str(u), 1 if answer == "a" else -1, round=number)
        for number, wins in enumerate(rounds, 1)
        for who, a, b, u, answer in votes(wins)
    ]
    intake = Intake.of(find_method("preference"), Procedure((-1, 1)), ratings)
    return build_report([(intake, [])], Sources([], []), notes)


def test_the_methods_name_the_round_in_which_a_system_joined():
    report = built([{("a", "b"): 8}, {("a", "new"): 3, ("b", "new"): 1}]).to_dict()
    assert report["round"] == 2
    assert "2 rounds, which were analysed together: new joined in round 2." in report["methods_paragraph"]


def test_a_provisional_note_comes_first_and_changes_only_the_notes(capsys):
    notes = ["Provisional_v2 is clipped.", "Provisional: the test is still open."]
    report = built([{("a", "b"): 8}], notes)
    assert report.to_dict() == built([{("a", "b"): 8}]).to_dict() | {"notes": notes}
    print_report(report)
    for text in (capsys.readouterr().out, export(report, "report.html", title="")):
        assert text.count(notes[1]) == 1
        assert text.index(notes[1]) < text.index("Read 100 ratings") < text.index(notes[0])

import io

import openpyxl
import pytest

from earmark.errors import BadInput, TooLarge
from earmark.formats.ratings.reader import read_ratings
from earmark.formats.tables.sheets import File
from earmark.offline.ratings import reading
from earmark.offline.ratings.options import Options

RATINGS = [
    (who, s, u, 1 + (3 * at + len(s) + int(u[1])) % 5)
    for at, who in enumerate(("001", "002"))
    for s in ("fast_2", "vits")
    for u in ("u1", "u2")
]
WIDE = "001,3,4,1,2\n002,1,2,4,5\n"


def table_of(data, name="r.csv", **options):
    return read_ratings(
        [File(name, data if isinstance(data, bytes) else data.encode())], Options(**options).layout()
    )


def read(*arguments, **options):
    rows = table_of(*arguments, **options).rows
    return sorted(
        (r.text("listener"), r.text("system"), r.text("utterance"), r.number("rating")) for r in rows
    )


def long(header, spelling):
    return header + "\n" + "".join(spelling.format(*rating) + "\n" for rating in RATINGS)


@pytest.mark.parametrize(
    ("text", "options"),
    [
        (long("Subject,Condition,Item,Score", "{0},{1},{2},{3}"), {}),
        (long(",rater_id,model,sentence_id,sentence,MOS", "7,{0},{1},{2},Say {2},{3}"), {}),
        (long("session_id,system,item,rating", "{0},{1},{2},{3}"), {}),
        (long("listener,system,utterance,naturalness,age", "{0},{1},{2},{3},40"), {}),
        (
            long("wer;was;satz;note;rating", "{0};{1};{2};{3},0;9"),
            {"listener": "Wer", "system": "was", "utterance": "satz", "rating": "note"},
        ),
        (long("workerid,short_file_name,vote,condition_num", "{0},{2}.wav,{3},{1}"), {}),
        (
            long(
                "workerid,file,short_file_name,vote",
                "{0},https://example.org/{1}/{2}.wav?sig=a/b,{2}.wav,{3}",
            ),
            {},
        ),
        (
            long("workerid,short_file_name,vote", "{0},{1}_{2}.wav,{3}"),
            {"pattern": "{system}_{utterance}.wav"},
        ),
        (long("listener,clip,score", "{0},set/{2}-x-{1}.wav,{3}"), {"pattern": "{utterance}-*-{system}"}),
        (
            long("listener,stim,score", "{0},{1}{2},{3}"),
            {"file": "stim", "pattern": r"(?P<system>.+)(?P<utterance>u\d)"},
        ),
        (
            long("listener,system,utterance,question,rating", "{0},{1},{2},nat,{3}\n{0},{1},{2},sim,1"),
            {"where": "question=nat"},
        ),
        (
            long(
                "session_test_id,Rating,session_uuid,trial_id,rating_stimulus,rating_score",
                "t,good,{0},{2},{1},{3}",
            ),
            {},
        ),
        (
            long("session_test_id,name,trial_id,stimuli_rating,stimuli", "t,{0},{1}_{2}.wav, {3} ,C1"),
            {"pattern": "{system}_{utterance}"},
        ),
        (
            long(
                "session_test_id,code,trial_id,stimuli_rating1,stimuli_rating2,stimuli",
                "t,{0},{2}, NA , {3} ,{1}",
            ),
            {"listener": "code", "rating": "stimuli_rating2"},
        ),
        (
            long(
                "responses_score;wm_id;wm_type;questionaire_uuid;responses_stimulus", "{3};{2};mushra;{0};{1}"
            )
            + "1;age;likert;001;x\n",
            {},
        ),
        ("listener,fast_2/u1,fast_2/u2,vits/u1,vits/u2\n" + WIDE + "Mean,2,3,2.5,3.5\n", {}),
        ("Test 3\n\nRater,fast_2_u1,fast_2_u2,vits_u1,vits_u2\n" + WIDE, {}),
        (",u1@fast_2,u2@fast_2,u1@vits,u2@vits\n" + WIDE, {"pattern": "{utterance}@{system}"}),
        (
            "listener,item,Age,fast_2,vits,shoes\n001,u1,30,3,1,9\n001,u2,30,4,2,9\n002,u1,20,1,4,8\n002,u2,20,2,5,8",
            {"ignore": "shoes"},
        ),
        (long("stimuli_rating,stimuli,rating_time,trial_id,name", "{3},{1},9{3},{2},{0}"), {}),
        (long("listener,system,file,rating", "{0},{1},{1}_{2}.wav,{3}"), {}),
        (long("listener,item,stimulus,score", "{0},{2},{1},{3}"), {}),
        (long("listener,item,path,score", "{0},{2},{1}/x.wav,{3}"), {}),
        ("listener,fast_2/u1,fast_2/u2,vits/u1,vits/u2,MOS\n001,3,4,1,2,2.5\n002,1,2,4,5,3\n", {}),
        ("listener,system,u1,u2\n001,fast_2,3,4\n001,vits,1,2\n002,fast_2,1,2\n002,vits,4,5", {}),
    ],
)
def test_every_layout_gives_the_same_ratings(text, options):
    assert read(text, **options) == RATINGS


def test_a_wide_table_of_systems():
    text = "Timestamp,System A,System B,Comment,Average\n1/2/2025,4,NA,fine,4\n1/2/2025,3,5,,4\n"
    assert read(text) == [("L1", "System A", "", 4), ("L2", "System A", "", 3), ("L2", "System B", "", 5)]
    assert table_of(text).notes[0] == "Average is each row's mean of the others."


def workbook(**sheets):
    book, saved = openpyxl.Workbook(), io.BytesIO()
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    if "merged" in sheets:
        book["merged"].merge_cells("A4:A7")
    book.save(saved)
    return saved.getvalue()


def test_workbooks():
    rows = [["Listening test"], [], ["listener", "system", "utterance", "rating"], *RATINGS]
    assert read(workbook(notes=[["Made", "in May"]], merged=rows), "r.xlsx") == RATINGS
    assert read(workbook(one=[rows[2], [12, 1.5, 7, 4.0]]), "r.XLSX") == [("12", "1.5", "7", 4)]
    twice = workbook(lab=rows, crowd=rows[:4])
    assert read(twice, "r.xlsx", sheet="crowd") == RATINGS[:1]
    with pytest.raises(BadInput, match="the sheets lab, crowd all hold such a table"):
        read(twice, "r.xlsx")
    with pytest.raises(BadInput, match=r"r\.xlsx: not a readable workbook"):
        read(twice[:500], "r.xlsx")


@pytest.mark.parametrize(
    ("trials", "listeners"),
    [
        ("ab ba ab", "112233"),
        ("abc ab abcd", "111223333"),
        ("ab ab ab ba cd", "1122334455"),  # the last two share no sentence
        ("ab ab ab bc ad ef", "112233445566"),
    ],
)
def test_webmushra_listeners_are_inferred_from_blocks(trials, listeners):
    rows = "".join(f"t,{trial},C1,50\n" for trial in trials.replace(" ", ""))
    table = table_of("session_test_id,trial_id,rating_stimulus,rating_score\n" + rows)
    assert "".join(row.text("listener")[1:] for row in table.rows) == listeners
    assert "inferred" in table.notes[0]


def test_a_change_in_the_questionnaire_starts_a_new_listener():
    text = (
        "session_test_id,age,trial_id,rating_stimulus,rating_score\nt,30,a,C1,1\nt,41,b,C1,1\nt,30,c,C1,1\n"
    )
    assert table_of(text).values("listener") == ["L1", "L2", "L3"]


def report_of(text, **options):
    return reading.report([File("r.csv", text.encode())], [], Options(**options)).to_dict()


def test_webmushras_paired_comparison_is_a_discrimination_test():
    answers = ["correct"] * 3 + ["incorrect", "undecided"]
    rows = "".join(f"t,mp3_{n},reference,C1,{answer}\n" for n, answer in enumerate(answers))
    text = "session_test_id,trial_id,choice_reference,choice_non_reference,choice_answer\n" + rows * 2
    report = report_of(text, pattern="{system}_{utterance}")
    (found,) = report["discriminations"]
    assert (found["a"], found["n"], found["n_undecided"], found["share_correct"]) == ("mp3", 8, 2, 0.75)
    assert (report["preferences"], report["side_bias"]["p"]) == ([], None)


@pytest.mark.parametrize(
    ("header", "systems", "answers"),
    [
        ("session_id,item,system_a,system_b,winner", "x,y", ["a", "a", "b", "="]),
        ("listener,sentence,A,B,preferred", "x,y", ["x", "x", "y", "No preference"]),
        ("listener,sentence,system_a,system_b,choice", "1,2", ["1", "1", "2", "tie"]),
        ("listener,utterance,system_a,system_b,rating", "b,c", ["a", "a", "b", "equal"]),
    ],
)
def test_preferences_by_side_or_by_name(header, systems, answers):
    rows = "".join(f"L,u{n},{systems},{answer}\n" for n, answer in enumerate(answers))
    (found,) = report_of(f"{header}\n{rows}")["preferences"]
    assert (found["n_a"], found["n_b"], found["n_equal"]) == (2, 1, 1)


def test_webmushras_placeholder_is_not_taken_for_the_one_system():
    text = long("session_test_id,name,trial_id,stimuli_rating,stimuli", "t,{0},{1}_{2}.wav,{3},C1")
    with pytest.raises(BadInput, match=r"right:\n  --pattern '{system}_{utterance}'\n.*\(fast_2, vits\)"):
        report_of(text)


@pytest.mark.parametrize(
    ("text", "options", "cause"),
    [
        ("just words\n", {}, "found no header"),
        (
            "listener,system,score,mos\nL,a,1,2\n",
            {},
            "score, mos could each be the rating.*--rating score.*--rating mos",
        ),
        ("listener,system,natural,similar\nL,a,1,2\n", {}, "--questions natural,similar"),
        ("who,system,utterance,rating\nK,a,u,1\nL,a,u,2\n", {}, "no column is plainly the listener"),
        ("listener,system,rating\nL,a,1\n", {"utterance": "line"}, "no column named line"),
        ("listener,system,question,rating\nL,a,nat,1\nL,a,sim,2\n", {}, "--where question=nat"),
        (
            "listener,file,rating\nL,a_1,1\nL,b,1\n",
            {"pattern": "{system}_{utterance}"},
            "row 3: 'b' does not fit",
        ),
        ("wer,was,note\nK,x,1\nK,y,2\n", {}, "no column is plainly the rating.*--rating note"),
        ("listener,x,y\nK,1,2\nL,3,7\n", {}, "row 3, column y: the rating 7 is off the scale"),
        ("listener,x,y\nK,1,2\nL,3,good\n", {}, "row 3, column y: the rating 'good' is not a number"),
        ("listener,a,b,preferred\nL,B,A,A\n", {}, "sides or the systems' names"),
        ("listener,a,b,preferred\nL,x,y,z\n", {}, "row 2: the rating 'z' is not a, b, equal or one of"),
        (
            "t,trial_id,stimuli_rating1,stimuli_rating2,stimuli\nt,u,1,2,C1\n",
            {},
            "--questions stimuli_rating1,stimuli_rating2.*--rating stimuli_rating1",
        ),
    ],
)
def test_an_ambiguous_file_names_the_cause(text, options, cause):
    with pytest.raises(BadInput, match=rf"(?s)r\.csv.*{cause}"):
        report_of(text, **options)


def test_a_system_called_average_is_no_summary():
    assert len(read("system,listener,rating\nvits,1,3\naverage,1,4\naverage,2,4\nTotal,,11\n")) == 3


def test_numbers_beside_the_ratings_are_no_wide_table():
    assert read("listener,vocoder,take,rating\nK,1,2,5\n") == [("K", "all", "", 5)]


def test_too_many_rows_are_refused():
    with pytest.raises(TooLarge, match="1,000,000 rows"):
        table_of("listener,rating\n" + "L,1\n" * 1_000_001)

"""Whatever the answers are, there is a report: no crash, no NaN, and a reason for every missing verdict."""

import json

from hypothesis import given
from hypothesis import strategies as st

from earmark.formats.tables.sheets import File
from earmark.offline.ratings import reading
from earmark.offline.ratings.options import Options
from earmark.report.output.exports import files_of
from earmark.report.power.plan import Goal, make_plan

TASKS = [
    ("mos", "system,rating", ["{a},1", "{a},4", "{a},5", "{a},NA"]),
    ("mushra", "system,rating", ["{a},100", "{a},95", "{a},20.5"]),
    ("intonation", "system,rating,control", [*(f"{{a}},{n},0" for n in range(5)), "{a},0,1"]),
    ("preference", "system_a,system_b,rating", ["{a},{b},a", "{a},{b},b", "{a},{b},equal"]),
    ("cmos", "system_a,system_b,rating", ["{a},{b},-3", "{a},{b},0", "{a},{b},2", "{a},{a},1"]),
    ("similarity", "system,rating", ["{a},1", "{a},3", "{a},4"]),
    (
        "transcription",
        "system,transcript,expected_text",
        ["{a},,a b", "{a},a,a b c", "{a},x y z,a", "{a},a,a"],
    ),
    ("abx", "system_a,system_b,rating", ["{a},{b},correct", "{a},{b},incorrect", "{a},{b},undecided"]),
]
SYSTEMS = ["a1", "b1", "reference", "c1"]


@st.composite
def tables(draw):
    method, columns, answers = draw(st.sampled_from(TASKS))
    rng = draw(st.randoms(use_true_random=True))
    listeners, sentences, systems = (rng.choice(sizes) for sizes in ((1, 2, 3, 6), (1, 2, 3, 6), (2, 3, 4)))
    answers, values = (
        rng.sample(own, rng.randint(1, len(own))) for own in (answers, ["", "0", "1", "2.5", "1e9"])
    )
    ratings = [f"listener,utterance,{columns}"]
    for _ in range(rng.choice((0, 1, 3, 10, 40, 150))):
        a, b = rng.sample(SYSTEMS[:systems], 2)
        ratings.append(
            f"{rng.randrange(listeners)},{rng.randrange(sentences)}," + rng.choice(answers).format(a=a, b=b)
        )
    scores = ["system,utterance,f0_rmse,f0_warp,other,f0_warp@1,f0_warp@10"]
    scores += [f"{s},{u}," + ",".join(rng.choices(values, k=5)) for s in SYSTEMS for u in range(6)]
    options = Options(
        method=method,
        positive="b",
        scale="0-100" if method == "mushra" else None,
        no_screening=rng.random() < 0.6,
    )
    return File("r.csv", "\n".join(ratings).encode()), File("s.csv", "\n".join(scores).encode()), options


@given(tables())
def test_there_is_always_a_report_and_a_plan(drawn):
    ratings, scores, options = drawn
    report = reading.report([ratings], [(scores, None)], options)
    data = json.loads(report.to_json())
    for table, figure in {
        "systems": "ci_low",
        "rates": "ci_low",
        "comparisons": "p",
        "correlations": "ci_low",
        "fits": "r_curved",
        "metric_comparisons": "p",
        "regressions": "cv_r2",
        "ceilings": "ceiling",
        "bradley_terry": "ci_low",
    }.items():
        assert all(row[figure] is not None or row["reason"] for row in data[table])
    assert "–" not in " ".join(data["summary"])
    assert not any("None" in text for text in files_of(report, "tex").values())
    (pilot,) = reading.RatingFiles([ratings]).read(options)
    assert (
        0
        <= make_plan(pilot.method, pilot.procedure.scale, Goal(listeners=9, sentences=9), pilot).size.power
        <= 1
    )

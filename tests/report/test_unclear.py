"""A table is read by itself only if it allows one reading. Otherwise each reading that works is offered."""

import shlex
import subprocess
import sys

import pytest

from earmark.errors import BadInput, TooLarge
from earmark.formats.corpus.ids import Pattern
from earmark.formats.tables.sheets import File
from earmark.offline.ratings import reading
from earmark.offline.ratings.advice import Undecided
from earmark.offline.ratings.options import Options

# Each of 3 listeners rates 4 sentences: vits 4 or 5, taco 2 or 3.
TRIALS = [
    (who, s, u, base + (who + u) % 2)
    for who in range(3)
    for s, base in (("vits", 4), ("taco", 2))
    for u in range(4)
]
MEANS = {"taco": 2.5, "vits": 4.5}


def long(header, row):
    cells = (
        {"who": who, "s": s, "u": u, "r": r, "ms": 900 + 37 * who + 11 * u + r} for who, s, u, r in TRIALS
    )
    return header + "\n" + "".join(row.format(**own) + "\n" for own in cells)


def report_of(text, **options):
    return reading.report([File("r.csv", text.encode())], [], Options(**options))


def means(report):
    return {one.system: one.mean for one in report.questions[0].findings.systems}


def offers_for(text, **options):
    with pytest.raises(Undecided, match=r"^r\.csv") as asked:
        report_of(text, **options)
    return [offer.options for offer in asked.value.offers]


@pytest.mark.parametrize(
    "text",
    [
        long("participantId,voiceType,sentenceId,meanOpinionScore,responseTimeMs", "{who},{s},{u},{r},{ms}"),
        long("PARTICIPANTID,SYSTEMNAME,ITEMID,RATING", "{who},{s},{u},{r}"),
        long("listener,system,utterance,Bewertung,rt", "{who},{s},{u},{r},{ms}"),
        long("listener,stim,rating", "{who},out/{s}/wav/{u}.wav,{r}"),
        long("listener,sample,rating", "{who},{s}/{u},{r}"),
        long("listener,sample_id,naturalness", "{who},{s}_utt{u},{r}"),
        long("listener,system,utterance,rating,question", "{who},{s},{u},{r},Q{u}"),
        long("listener,system,utterance,rating,similarity,headphones", "{who},{s},{u},{r},{who},h{who}"),
        "item,system,rater1,rater2,mean\n1,vits,4,5,4.5\n2,vits,5,4,4.5\n1,taco,2,2,2\n2,taco,3,3,3\n",
        long("listener,system,rating", "{who},{s}/{u}.wav,{r}"),
        long("listener,system,speaker,utterance,rating", "{who},{s},spk{u},hello,{r}"),
        ",vits,taco\nL01,4,2\nL02,5,3\n",
        "Timestamp,vits,taco\n1/2/2025,4,2\n1/2/2025,5,3\n",
        "My list\nvits/a.wav,4.25,\nvits/b.wav,4.75,\ntaco/a.wav,NA,\ntaco/b.wav,2.5,\n",
        "Name,MOS,mcd\nvits,4.5,5.1\ntaco,2.5,7.3\n",
    ],
)
def test_a_table_with_one_reading_needs_no_option(text):
    assert means(report_of(text)) == MEANS


@pytest.mark.parametrize(
    ("text", "first"),
    [
        (long("listener,sample_id,sig,bak", "{who},{s}_{u},{r},1"), "questions=sig,bak pattern"),
        (long("listener,system,utterance,quality,similarity", "{who},{s},{u},{r},1"), "questions"),
        (
            long('listener,system,utterance,"Quality, overall",nat', "{who},{s},{u},{r},1"),
            "questions=column4,nat",
        ),
        (
            long("listener,system,utterance,zeit", "{who},{s},{u},{r}.0").replace(",4.0", ",4.001"),
            "rating=zeit",
        ),
        (long("listener,system,utterance,sure,said", "{who},{s},{u},{r},w{who}{u}"), "rating=sure"),
        (long("listener,vocoder,utterance,rating", "{who},{s},{u},{r}"), "system=vocoder"),
        (long("listener,system,line,rating", "{who},{s},{u},{r}"), "utterance=line"),
        (long("who,system,utterance,rating", "K{who},{s},{u},{r}"), "listener=who"),
        (long("listener,model,path,rating", "{who},mosnet,{s}/{u}.wav,{r}"), "pattern={system}/{utterance}"),
        (long("listener,file,rating", "{who},{s}/spk{who}/{u}.wav,{r}"), "pattern"),
        (long("listener,file,rating", "{who},{s}_F1_{u}_T{r}.wav,{r}").replace("T4", "T2"), "pattern"),
        (long("listener,system,utterance,task,rating", "{who},{s},{u},t{who},{r}"), "questions=task"),
        ("Model,Naturalness,Similarity\nvits,4.5,3.91\ntaco,2.5,3.12\n", "questions"),
        ("Model,MOS,SMOS\nvits,4.5,3.91\ntaco,2.5,3.12\n", "questions=MOS,SMOS"),
        (
            "listener,Quality [vits],Quality [taco],Similarity [vits]\nK,4,2,1\nL,5,3,1\n",
            "pattern={question} [{system}]",
        ),
        ("listener,item,vits_nat,taco_nat,vits_sim\nK,u,4,2,1\nK,v,5,3,1\n", "pattern={system}_{question}"),
        (long("listener,stimulus,rating", "{who},{s},{r}"), "system=stimulus"),
        ("Name,vits,taco\nAnna,4,2\nBen,5,3\n", "listener=Name system=vits,taco"),
        ("item,vits,taco\nhello,4.25,2.25\nbye,4.75,2.75\n", "system=vits,taco"),
        ("listener,vits_01,vits_02,taco_01,taco_02\nK,4,5,2,3\n", "pattern={system}_{utterance}"),
        (long("", "{s},{s}-{u}.wav,{r},who{who}"), "rating=column3"),
    ],
)
def test_any_other_is_offered_its_readings_and_each_works(text, first):
    offers = offers_for(text)
    assert " ".join(f"{name}={value}" for name, value in offers[0].items()).startswith(first)
    found = [means(report_of(text, **options)) for options in offers]
    assert found[0] == pytest.approx(MEANS, abs=1e-3)


def test_a_system_in_the_middle_of_a_name_is_offered_too():
    text = long("listener,file,rating", "{who},p{who}_{s}_{u}.wav,{r}")
    assert {"pattern": "*_{system}_*"} in offers_for(text)
    report = report_of(text, pattern="*_{system}_*")
    assert (means(report), report.questions[0].n_sentences) == (MEANS, 12)


def test_a_pair_of_files_is_a_pair_of_systems():
    report = report_of(long("listener,audio_a,audio_b,choice", "{who},{s}/{u}.wav,base/{u}.wav,A"))
    assert (
        [(p.a, p.b, p.n_b) for p in report.questions[0].findings.preferences],
        report.questions[0].n_sentences,
    ) == (
        [("base", "taco", 12), ("base", "vits", 12)],
        4,
    )


def test_systems_that_are_called_like_their_one_file_stay_systems():
    assert means(report_of("listener,system,rating\nK,a.wav,4\nK,b.wav,2\n")) == {"a.wav": 4, "b.wav": 2}


def test_a_wide_table_may_have_one_system():
    assert means(report_of("listener,item,vits,taco\nK,u,4,\nK,v,5,\n")) == {"vits": 4.5}


def test_a_header_of_numbers_is_offered():
    assert offers_for("Hörer,8,16\nAnna,2,3\nBen,1,3\n")[-1] == {"listener": "Hörer"}


def test_no_heading_is_taken_for_listeners_where_the_cells_are_means():
    offers = offers_for("speaker,dry,wet\nanna,4.13,3.91\nben,2.57,3.12\n")
    assert not any("," in options.get("listener", "") for options in offers)


@pytest.mark.parametrize("heading", ["responseTimeMs", "rt", "Response time (s)", "latency_ms", "plays"])
def test_times_are_no_ratings_though_they_are_the_only_numbers(heading):
    with pytest.raises(BadInput, match="no column is plainly the rating"):
        report_of(long(f"listener,system,utterance,{heading}", "{who},{s},{u},{r}"))


def test_a_reading_that_fails_is_not_offered():
    with pytest.raises(
        BadInput, match=r"No reading of it works: r\.csv, row 2: the rating 904 is off"
    ) as refused:
        report_of(long("listener,system,utterance,dauer", "{who},{s},{u},{ms}"))
    assert "--rating" not in str(refused.value)


def test_typed_answers_under_unknown_headings_are_offered_as_transcripts():
    text = long("listener,system,utterance,gehört,satz,dauer", "{who},{s},{u},a b {r},a b 4,{ms}")
    assert offers_for(text) == [{"transcript": "gehört", "expected_text": "satz"}]


def test_answers_to_several_questions_are_not_averaged():
    rows = long("listener,system,utterance,kind,rating", "{who},{s},{u},nat,{r}\n{who},{s},{u},sim,1")
    first, *_, last = offers_for(rows)
    assert (first, last) == ({"questions": "kind"}, {"ignore": "kind"})
    assert [
        {one.system: one.mean for one in own.findings.systems}
        for own in report_of(rows, questions="kind").questions
    ] == [
        MEANS,
        {"taco": 1, "vits": 1},
    ]


def test_a_scale_that_the_ratings_do_not_fit_is_asked_for():
    text = long("listener,system,utterance,rating", "{who},{s},{u},{r}")
    assert offers_for(text, method="mushra") == [{"scale": "1-5"}, {"scale": "0-100"}]
    assert offers_for(text.replace(",5\n", ",7\n")) == [{"scale": "1-7"}]
    fractions = text.replace(",5\n", ",0.5\n").replace(",4\n", ",0\n").replace(",3\n", ",1\n")
    assert offers_for(fractions, method="transcription") == [{"scale": "0-100"}]


@pytest.mark.parametrize("slip", ["VITS", "vits.", "ｖｉｔｓ"])
def test_names_that_look_alike_count_as_two_only_if_the_user_says_so(slip):
    text = f"listener,system,rating\n1,vits,3\n001,{slip},4\n"
    assert offers_for(text) == [{"system": "system"}]
    assert means(report_of(text, system="system")) == {"vits": 3, slip: 4}


def test_a_list_of_columns_may_be_a_range():
    names = [f"rater {name}" for name in "abcdefghij"]
    text = f"system,{','.join(names)}\nvits,{'4,5,' * 5}\ntaco,{'2,3,' * 5}\n"
    assert {"listener": "rater a..rater j"} in offers_for(text)
    report = report_of(text, listener="rater a..rater j")
    assert (means(report), len(report.questions[0].listeners)) == (MEANS, 10)


def test_the_reading_names_every_column():
    text = long("age,Rater,system,item,score,Comment,UTMOS", "3{who},{who},{s},{u},{r},fine,3.{u}")
    assert report_of(text, ignore="comment").reading == (
        "Read 24 ratings as mos on the scale 1-5: 3 listeners, 2 systems, 4 sentences; rating from `score`; "
        "listener from `Rater`; sentence from `item`; metrics: `UTMOS`; ignored: `age`, `Comment`."
    )


def test_printed_advice_can_be_pasted_into_a_shell(tmp_path):
    (tmp_path / "r.csv").write_text(long("listener,file,it's nat,sim", "{who},{s}_F1_{u}_x.wav,-{u},1"))
    command = f"{shlex.quote(sys.executable)} -m earmark analyze r.csv "

    def run(arguments):
        return subprocess.run(
            command + arguments, shell=True, cwd=tmp_path, capture_output=True, text=True, check=False
        )

    asked = run("")
    advice = next(line for line in asked.stderr.splitlines() if line.startswith("  --"))
    assert (asked.returncode, asked.stdout, "--scale=-3-3" in advice) == (1, "", True)
    assert run(advice).stdout.startswith("Read 48 ratings of 2 questions (it's nat, sim)")


def test_a_pattern_that_backtracks_or_unrolls_is_refused():
    with pytest.raises(TooLarge, match="takes too long on 'aaa"):
        Pattern(r"^(?P<system>(a|aa)+)+\1$").match("a" * 200 + "b")
    with pytest.raises(TooLarge, match="counts in braces"):
        Pattern("(?P<system>((a{200}){200}){200})")
    uuid = Pattern(r"(?P<system>\w+)_(?P<utterance>\w{8}-\w{4}-\w{4}-\w{4}-\w{12})")
    assert uuid.match("a_12345678-1234-1234-1234-123456789012")["system"] == "a"

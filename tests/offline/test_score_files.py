"""`earmark.score` on files and folders."""

import io
import logging
import re

import numpy as np
import pytest
import soxr
from matplotlib.image import imread

import earmark
from earmark.errors import BadInput
from tests.support.sounds import corpus, voice, wav, write_folder, zipped

SPEECH = voice((120, 200, 140))
RISING = 100 + np.arange(50.0)
K = 6.141851


def table(f0, step=0.01):
    return "".join(f"{step * at:.3f} {value}\n" for at, value in enumerate(f0)).encode()


def values(f0):
    return "\n".join(map(str, f0)).encode()


def pick(row, names):
    return [row[name] for name in names.split()]


def score(folder, files, *names, **options):
    write_folder(folder, files)
    return earmark.score(*(folder / name for name in names or files), **options)


def test_ready_contours_give_the_hand_worked_values(tmp_path):
    finer = np.arange(100, 149.1, 0.5) + 10
    (row,) = score(tmp_path, {"a.f0": table(RISING), "b.csv": table(finer, 0.005)}, sweep=True)
    assert pick(row, "f0_rmse f0_corr f0_tangent f0_warp vuv_error") == pytest.approx(
        [10, 1, 7.071068, 10, 0]
    )
    # At 20 ms a hertz, the slope is 2.
    assert pick(row, "f0_tangent@10 f0_tangent@20") == pytest.approx([7.071068, 4.472136])
    assert "mcd" not in row
    assert row["signature"].endswith("|f0:given|align:auto|ms_per_hz:10|max_distance:100")


def test_a_frame_step_is_never_assumed(tmp_path):
    files = {"a.f0": values(RISING), "b.f0": values(RISING + 10)}
    (row,) = score(tmp_path, files)
    assert pick(row, "f0_rmse f0_tangent") == [10, None]
    assert row["note"] == "f0_tangent, f0_warp: a contour has no times; give --frame-ms"
    assert score(tmp_path, files, frame_ms=5)[0]["f0_tangent"] == pytest.approx(4.472136)


def test_a_models_contour_against_a_recording(tmp_path):
    files = {"a.wav": wav(voice((120, 220))), "b.f0": table(135 + np.arange(101))}
    (row,) = score(tmp_path, files)
    assert (row["f0_rmse"], row["alignment"]) == (pytest.approx(15, abs=1), "none")
    assert "needs audio" in score(tmp_path, files, align="dtw")[0]["note"]


def test_contours_beside_audio_are_read_only_when_asked(tmp_path):
    files = {
        "r/u.wav": wav(SPEECH),
        "s/u.wav": wav(SPEECH),
        "r/u.f0": table(RISING),
        "s/u.f0": table(RISING + 7),
    }
    assert score(tmp_path, files, "r", "s")[0]["f0_rmse"] == 0
    assert pick(score(tmp_path, files, "r", "s", f0="given")[0], "mcd f0_rmse") == [0, 7]


def test_labels_restrict_the_metrics_and_a_bad_one_costs_only_its_events(tmp_path):
    test = RISING + np.where(np.abs(RISING - 125) <= 10, 10, 30)
    files = {f"{s}/{u}.f0": table(f0) for s, f0 in (("r", RISING), ("s", test)) for u in "abcde"}
    files |= {
        "labels/a.ton": b"#\n0.25 115 H*\n",
        "labels/b.lab": b"0.1 0.2 a\n7 8 a\n",
        "labels/c.lab": b"words",
        "labels/d.lab": b"0 0.5 sil\n",
    }
    good, *others = score(tmp_path, files, "r", "s", labels=tmp_path / "labels")
    names = "f0_rmse_events f0_corr_events f0_tangent_events f0_warp_events"
    assert pick(good, names) == pytest.approx([10, 1, 7.071068, 10])
    assert [row["f0_rmse"] for row in others] == [good["f0_rmse"]] * 4
    causes = ["past the reference's end", "c.lab, line 1", "no pitch event", "no label file"]
    for row, cause in zip(others, causes, strict=True):
        assert pick(row, names) == [None] * 4
        assert cause in row["note"]
    wider = score(tmp_path, files, "r/a.f0", "s/a.f0", labels=tmp_path / "labels/a.ton", point_ms=110)
    assert wider[0]["f0_rmse_events"] == pytest.approx(((21 * 100 + 2 * 900) / 23) ** 0.5)


def test_label_times_are_the_files_own_whatever_its_padding(tmp_path):
    reference, test = (np.pad(voice((150, 150, hz, hz), 1.5), 12_345) for hz in (150, 180))
    write_folder(tmp_path, {"early.lab": b"0.85 1.2 a", "late.lab": b"1.85 2.2 a"})
    for labels, expected in (("early.lab", 0), ("late.lab", 30)):
        (row,) = score(tmp_path, {"a.wav": wav(reference), "b.wav": wav(test)}, labels=tmp_path / labels)
        assert row["f0_rmse_events"] == pytest.approx(expected, abs=1)


def test_automatic_events_are_marked_and_drawn(tmp_path):
    files = {"r/u.wav": wav(voice((120, 120, 180, 180))), "s$/u.wav": wav(voice((150, 130, 190, 210)))}
    (row,) = score(tmp_path, files, labels="auto", plot=tmp_path / "plots")
    assert (row["events"], "|events:auto" in row["signature"]) == ("auto", True)
    assert row["f0_rmse_events"] == pytest.approx(10, abs=1)
    assert row["f0_rmse"] > 16
    pixels = imread(tmp_path / "plots/s$/u.png")[120:400, :, :3] * 255  # under the legend
    for colour in [(15, 111, 139), (217, 102, 26), (234, 232, 247)]:  # reference, test, events
        assert (np.abs(pixels - colour).max(axis=2) < 2).sum() > 300


def test_ready_cepstra_by_hand(tmp_path):
    def raw(frames):
        return np.array(frames, "<f4").tobytes()

    # With unit steps the path is (0, 0), (1, 1), (1, 2), at distances 5, 0 and 1. c0 does not count.
    files = {"a.mgc": raw([[9, 0, 0], [9, 20, 0]]), "b.mgc": raw([[1, 3, 4], [2, 20, 0], [3, 21, 0]])}
    (row,) = score(tmp_path, files, cepstra_width=3)
    assert pick(row, "mcd frames signature") == [
        pytest.approx(K * 3),
        2,
        "mcd:v1-cepstra|cepstra_width:3|align:auto",
    ]
    assert "2 frames against 3" in score(tmp_path, files, cepstra_width=3, align="none")[0]["note"]
    np.save(array := io.BytesIO(), [[0.0, 20, 0], [0, 0, 0]])
    (row,) = score(tmp_path, {"c.npy": array.getvalue()}, "a.mgc", "c.npy", cepstra_width=3, align="none")
    assert row["mcd"] == pytest.approx(K * 20)
    with pytest.raises(BadInput, match="against cepstra only"):
        score(tmp_path, {"d.wav": wav(SPEECH)}, "a.mgc", "d.wav")


@pytest.mark.parametrize(
    ("width", "cause"), [(None, "it looks like 24"), (12, "hold 24 values"), (7, "no whole")]
)
def test_a_wrong_width_is_no_score(tmp_path, width, cause):
    frames = np.random.default_rng(0).normal(0, 0.1, (200, 24)).cumsum(axis=0).astype("<f4").tobytes()
    (row,) = score(tmp_path, {"a.mgc": frames, "b.mgc": frames}, cepstra_width=width)
    assert row["mcd"] is None
    assert cause in row["note"]


def test_what_does_not_pair_is_listed(tmp_path, caplog):
    clip = wav(voice(seconds=0.3))
    files = dict.fromkeys(["r/utt1.wav", "r/utt2.wav", "s/v_utt1_gen.wav", "s/v_utt10_gen.WAV"], clip)
    with caplog.at_level(logging.WARNING):
        assert [row["mcd"] for row in score(tmp_path, files, "r", "s")] == [None, None]
        assert "would pair with --strip=v_ --strip=_gen" in caplog.text
        caplog.clear()
        rows = score(tmp_path, files, "r", "s", strip=["v_", "_gen"])
    assert [(row["utterance"], row["mcd"]) for row in rows] == [("utt1", 0), ("utt10", None)]
    assert [line.partition(": ")[2] for line in caplog.messages] == [
        "no reference for 1: utt10",
        "no file for 1 of the reference's utterances: utt2",
    ]


def test_any_number_of_processes_gives_the_same_rows(tmp_path):
    one, three = (score(tmp_path, corpus(), "reference", "alpha", "beta", jobs=jobs) for jobs in (1, 3))
    assert one == three
    assert len(one) == 6


TIME = np.arange(16_000) / 16_000
ODD = {
    "empty": (b"", "empty"),
    "no_samples": (wav(np.zeros(0)), "no samples"),
    "hundred": (wav(SPEECH[5000:5100]), "shorter than 100 ms"),
    "zeros": (wav(np.zeros(16_000)), "silent"),
    "dc": (wav(np.full(16_000, 0.5)), "silent"),
    "nan": (wav(np.where(TIME == 0.5, np.nan, SPEECH), subtype="FLOAT"), "NaN"),
    "long": (wav(np.zeros(601_000), 1000), "limit of 600 s"),
    "gap": (wav(np.insert(SPEECH, 8000, np.zeros(16_000))), None),
    "tone": (wav(0.5 * np.sin(2 * np.pi * 200 * TIME)), None),
    "nyquist": (wav(np.resize([0.5, -0.5], 16_000)), None),
    "click": (wav(0.9 * (TIME == 0)), None),
    "whisper": (wav(np.random.default_rng(0).normal(0, 0.05, 16_000)), None),
    "integer_scale": (wav(SPEECH * 2**31, subtype="FLOAT"), None),
    "tenth": (wav(SPEECH[5000:6600]), None),
    "8k": (wav(soxr.resample(SPEECH, 2, 1), 8000), None),
    "1k": (wav(soxr.resample(SPEECH, 16, 1), 1000), None),
}


@pytest.mark.parametrize(
    "options",
    [{"labels": "auto"}, {"f0": "dio"}, {"preset": "espnet"}, {"preset": "pymcd"}, {"preset": "versa"}],
    ids=lambda options: next(iter(options.values())),
)
def test_odd_files_get_a_value_or_a_reason_on_either_side(tmp_path, options):
    files = {f"odd/{name}.wav": data for name, (data, _) in ODD.items()}
    files |= dict.fromkeys(
        (f"48k/{name}.wav" for name in ODD), wav(soxr.resample(SPEECH[:8000], 1, 3), 48_000)
    )
    for row in score(tmp_path, files, "48k", "odd", **options) + score(
        tmp_path, files, "odd", "48k", **options
    ):
        assert not re.search("failed|crashed|not a finite", row["note"]), row
        if cause := ODD[row["utterance"]][1]:
            assert (row["mcd"], cause in row["note"]) == (None, True), row
        else:
            assert "ESPnet's MCD is defined at" in row["note"] or row["mcd"] >= 0, row


def tone(seconds):
    return 0.5 * np.sin(2 * np.pi * 200 * TIME[: round(seconds * 16_000)])


LENGTHS = {"reference/a": 0.4, "reference/b": 0.8, "run_1000/a": 0.2, "run_3000/a": 0.6, "run_3000/c": 0.3}
TABLE = b"utterance,text,speaker,prompt,duration\na,Four,7,prompts/p.wav,9\nb,,8,gone.wav,9\n"
SYSTEMS = {f"{name}.wav": wav(tone(seconds)) for name, seconds in LENGTHS.items()}


@pytest.fixture
def systems(tmp_path, monkeypatch):
    files = SYSTEMS | {"prompts/p.wav": wav(tone(1)), "utterances.csv": TABLE}
    write_folder(tmp_path / "all", files)
    monkeypatch.chdir(
        write_folder(tmp_path, {"all.zip": zipped(files), "run_1000.scp": b"a all/run_1000/a.wav"})
    )


def rounded(ratio):
    """The ends of speech are found only to within a frame."""
    return ratio and round(ratio * 2) / 2


def ratios(*arguments, **options):
    rows = earmark.score(*arguments, metrics="duration_ratio,duration", **options)
    return {f"{row['system']}/{row['utterance']}": rounded(row["duration_ratio"]) for row in rows}


@pytest.mark.parametrize("path", ["all", "all.zip"])
def test_a_folder_of_systems(systems, path):
    rows = earmark.score(path)
    assert {f"{row['system']}/{row['utterance']}": row["duration"] for row in rows} == LENGTHS
    assert [rounded(row["duration_ratio"]) for row in rows] == [None, None, 0.5, 1.5, None]
    assert [bool(row["speaking_rate"]) for row in rows] == [True, False, True, True, False]
    assert pick(rows[2], "text speaker meta_duration step") == ["Four", "7", "9", 1000]
    assert "the reference has no file" in rows[4]["note"]


def test_which_system_is_the_reference(systems):
    against_run = {"reference/a": 2, "reference/b": None, "run_1000/a": None}
    assert ratios("all/reference", "all/run_1000", reference="run_1000") == against_run
    assert ratios("all", reference="all/run_1000/")["run_3000/a"] == 3
    assert ratios("gt=all/reference", "run_1000.scp") == {"run_1000/a": 0.5}
    assert ratios("mine=all/run_1000", "reference=all/reference") == {"mine/a": 0.5}
    assert {row["system"] for row in earmark.score("all", metrics="duration_ratio")} == {
        "run_1000",
        "run_3000",
    }


def test_a_reference_is_named_in_any_letter_case(systems):
    assert ratios("mine=all/run_1000", "Reference=all/reference") == {"mine/a": 0.5}


def test_says_so_when_the_first_argument_is_not_the_folder_called_reference(systems, caplog):
    assert ratios("all/run_1000", "all/reference")["reference/a"] == 2
    assert "The reference is all/run_1000, not all/reference" in caplog.text


def test_another_folder_of_the_same_name_is_not_taken_for_the_reference(tmp_path):
    write_folder(tmp_path, dict.fromkeys(["out/test/a.wav", "data/test/a.wav"], wav(tone(0.2))))
    with pytest.raises(BadInput, match="To compare with other files, give them first"):
        earmark.score(tmp_path / "out/test", reference=tmp_path / "data/test")


def test_a_folder_without_files_is_no_table_of_utterances(tmp_path):
    write_folder(tmp_path, {"x/a.wav": wav(tone(0.2))})
    with pytest.raises(BadInput, match="not a Kaldi data folder"):
        earmark.score(tmp_path / "x", utterances=tmp_path)


def test_without_a_reference(systems):
    rows = earmark.score(
        "all/reference", "x=run_1000.scp", no_reference=True, utterances="all/utterances.csv"
    )
    assert [(row["system"], row["duration"]) for row in rows] == [
        ("reference", 0.4),
        ("reference", 0.8),
        ("x", 0.2),
    ]
    assert ("mcd" in rows[0], "speaking_rate" in rows[0]) == (False, True)
    assert earmark.score("all/reference/b.wav")[0]["f0_mean"] == pytest.approx(200, abs=2)


@pytest.mark.parametrize(
    ("arguments", "options", "cause"),
    [
        ([], {}, "give a folder of systems"),
        (["all"], {"reference": "gt"}, "no such system; choose from reference, run_1000, run_3000"),
        (["all"], {"reference": "run_1000", "no_reference": True}, "not both"),
        (["all"], {"no_reference": True}, "seems to be a folder of systems"),
        (["x" * 300], {}, "no such file or folder"),
        (["all"], {"utterances": "x" * 300}, "too long"),
        (["all/run_1000"], {"metrics": "mcd"}, "mcd needs a reference"),
        (["all/run_1000"], {"plot": "plots"}, "no clip has one"),
        (["all/run_1000"], {"labels": "all"}, "describe the reference, and there is none"),
        ([tone(0.2), tone(0.2)], {}, r"the reference must be a path or \(samples, rate\)"),
        ([{"../a": (tone(0.2), 16_000)}], {}, "cannot name an utterance"),
    ],
)
def test_mistakes(systems, arguments, options, cause):
    with pytest.raises(BadInput, match=cause):
        earmark.score(*arguments, **options)


def test_one_folder_without_a_reference_may_hold_systems_or_speakers(tmp_path):
    write_folder(tmp_path, dict.fromkeys(["ann/u.wav", "ben/u.wav"], wav(tone(0.2))))
    with pytest.raises(BadInput, match="ann, ben could be systems, or one system's speakers"):
        earmark.score(tmp_path, no_reference=True)
    rows = earmark.score(f"mine={tmp_path}", metrics="duration")
    assert [pick(row, "system utterance speaker") for row in rows] == [
        ["mine", "ann_u", "ann"],
        ["mine", "ben_u", "ben"],
    ]


def test_a_bad_file_in_a_zip_is_named_as_in_the_zip(tmp_path):
    rows = score(tmp_path, {"a.zip": zipped({"x/a.wav": b"words", "x/b.wav": wav(tone(0.2))})})
    assert (rows[0]["note"].startswith("x/a.wav: not audio"), rows[1]["duration"]) == (True, 0.2)


def test_arrays_score_as_their_files(tmp_path):
    other = voice((150, 170, 110)).astype(np.float32)
    reference = SPEECH.astype(np.float32)
    files = {"r.wav": wav(reference, subtype="FLOAT"), "test/clip.wav": wav(other, subtype="FLOAT")}
    (expected,) = score(tmp_path, files)
    assert expected["mcd"] > 0
    assert earmark.score((reference, 16_000), (other, 16_000)) == [expected]
    assert earmark.score({"clip": (other, 16_000)}, reference={"clip": tmp_path / "r.wav"}) == [expected]


def test_utterances_as_a_dataframe():
    pandas = pytest.importorskip("pandas")
    frame = pandas.DataFrame({"utterance": [1, 2], "text": ["Well, four", None], "speaker": [7, None]})
    clips = {1: (tone(0.5), 16_000), 2: (tone(0.5), 16_000)}
    rows = earmark.score(clips, utterances=frame, metrics="speaking_rate")
    assert [pick(row, "utterance speaker speaking_rate") for row in rows] == [
        ["1", "7", pytest.approx(16, rel=0.05)],
        ["2", None, None],
    ]

import subprocess
import sys
from pathlib import Path

import jiwer
import numpy as np
import pytest
import soundfile
import soxr

import earmark
from earmark.dsp.level import prepare
from earmark.errors import BadInput
from earmark.pretrained import files, recognisers, whisper_cpu
from earmark.pretrained.languages import detect_language, language_code, normalised_words
from earmark.pretrained.pieces import spoken_pieces
from tests.support.api import rows_of

TINY, BASE = "openai/whisper-tiny", "openai/whisper-base"


@pytest.fixture(scope="module")
def scorer():
    return earmark.Scorer(metrics="wer,cer", asr=BASE, language="en", device="cpu")


def read(path, rate=16_000):
    samples, own_rate = soundfile.read(path, dtype="float32")
    return soxr.resample(samples, own_rate, rate)


def longest(corpus, count):
    return sorted(corpus.recordings, key=lambda path: -soundfile.info(path).duration)[:count]


def test_the_counts_are_those_of_a_text_changed_by_hand(scorer, zeroshot):
    clip = zeroshot.audio / "reference/ll1_1.flac"
    heard = scorer.score(clip, text="It is this that is of interest to theory of knowledge.")
    assert (heard["wer"], heard["cer"], heard["wer_words"]) == (0, 0, 11)
    scores = scorer.score(clip, text="So it was this that is of interest to theory knowledge now!")
    counts = [scores[f"wer_{kind}"] for kind in ("words", "substitutions", "deletions", "insertions")]
    assert scores["wer"] == pytest.approx(100 * 4 / 12) and sum(counts[1:]) == 4
    assert counts[0] == 12 and counts[2] - counts[3] == 1
    written = "so it was this that is of interest to theory knowledge now"
    assert scores["cer"] == pytest.approx(100 * jiwer.cer(written, heard["transcript"].lower().strip(".")))
    assert (
        scores["signature"].startswith(f"wer:v1+cer:v1|asr:{BASE}@")
        and ",int8|normaliser:" in scores["signature"]
    )


def test_a_clip_without_its_last_third(scorer, zeroshot):
    for path in longest(zeroshot, 3):
        samples = read(path)
        scores = scorer.score((samples[: 2 * len(samples) // 3], 16_000), text=zeroshot.texts[path.stem])
        assert scores["wer"] > 20 and scores["wer_deletions"] > scores["wer_words"] / 5


@pytest.mark.parametrize("sound", ["silence", "faint noise", "loud noise", "hum", "click", "too short"])
def test_saying_nothing_is_all_errors(scorer, sound):
    noise, time = np.random.default_rng(0).normal(size=64_000), np.arange(64_000) / 16_000
    samples = {
        "silence": 0 * noise,
        "faint noise": 0.001 * noise,
        "loud noise": 0.2 * noise,
        "hum": 0.01 * np.sin(2 * np.pi * 100 * time),
        "click": 0.5 * (time == 1),
        "too short": 0.1 * noise[:800],
    }[sound]
    scores = scorer.score((samples, 16_000), text="Thank you.")
    assert (scores["transcript"], scores["wer"], scores["cer"], scores["wer_deletions"]) == ("", 100, 100, 2)


@pytest.mark.parametrize("gap_seconds", [0, 40])
def test_joined_clips_score_like_their_parts(scorer, zeroshot, gap_seconds):
    paths = longest(zeroshot, 3)
    parts = [scorer.score(path, text=zeroshot.texts[path.stem]) for path in paths]
    joined = np.concatenate([np.pad(read(path), (0, gap_seconds * 16_000)) for path in paths])
    assert len(joined) > 30 * 16_000
    whole = scorer.score((joined, 16_000), text=" ".join(zeroshot.texts[path.stem] for path in paths))
    pooled = np.average([part["wer"] for part in parts], weights=[part["wer_words"] for part in parts])
    assert whole["wer"] == pytest.approx(pooled, abs=3)


def test_portuguese_is_transcribed_as_portuguese(yourtts):
    clips = {path.stem: path for path in sorted(yourtts.audio.glob("exp2/*"))[::10]}
    rows = earmark.score(clips, utterances=yourtts.table, metrics="wer", asr=BASE)
    assert {row["transcript_language"] for row in rows} == {"pt"}
    assert detect_language(row["transcript"] for row in rows) == "pt"
    assert np.mean([row["wer"] for row in rows]) < 50


def test_a_ctc_model(zeroshot):
    scorer = earmark.Scorer(metrics="wer", asr="facebook/wav2vec2-base-960h")
    scores = scorer.score(zeroshot.audio / "reference/ll1_2.flac", text=zeroshot.texts["ll1_2"])
    assert scores["wer"] < 6 and scores["transcript"].isupper() and ",float32|" in scores["signature"]


def test_the_preset_is_the_plain_loop(zeroshot):
    paths = sorted(zeroshot.audio.glob("*/ll1_1.flac"))[:3] + longest(zeroshot, 1)
    command = [sys.executable, "-m", "benchmarks.models.stock_loop", TINY, *paths]
    loop = subprocess.run(command, capture_output=True, text=True, check=True, cwd=Path(__file__).parents[2])
    scorer = earmark.Scorer(preset="seed-tts-eval", asr=TINY, language="en", device="cpu")

    def bare(text):
        return text.translate(dict.fromkeys(map(ord, ',.!?;:"-'))).lower()

    for path, row in zip(paths, rows_of(loop.stdout), strict=True):
        scores = scorer.score(path, text=(text := zeroshot.texts[path.stem]))
        assert scores["transcript"] == row["transcript"].strip()
        assert scores["wer"] == pytest.approx(100 * jiwer.wer(bare(text), bare(row["transcript"])))
    assert "wer_words" not in scores and scores["signature"].startswith("wer:v1-seed-tts-eval|")
    assert "English only" in scorer.score(paths[0], text="Olá", language="pt")["note"]


@pytest.mark.parametrize("engine", ["CTranslate2", "transformers"])
def test_neighbours_in_a_batch_change_nothing(zeroshot, engine):
    """transformers is what a GPU runs."""
    model = (
        recognisers.load(TINY, "cpu")
        if engine == "CTranslate2"
        else recognisers.Whisper(files.fetch(TINY), "cpu", "float32")
    )
    pieces = [(spoken_pieces(prepare(read(path), 16_000))[0], "en") for path in zeroshot.recordings[:3]]
    pieces.append((pieces[0][0], "de"))
    assert model.transcribe(pieces) == [model.transcribe([piece])[0] for piece in pieces]


@pytest.mark.parametrize("seconds", [0.3, 4, 30])
def test_the_features_are_those_of_transformers(zeroshot, seconds):
    from transformers import WhisperFeatureExtractor

    extractor, samples = (
        WhisperFeatureExtractor(),
        np.resize(read(zeroshot.recordings[0]), int(seconds * 16_000)),
    )
    expected = extractor(samples, sampling_rate=16_000).input_features[0]
    assert (
        np.abs(whisper_cpu.log_mel(samples, extractor.mel_filters.astype(np.float32)) - expected).max() < 1e-3
    )


@pytest.mark.parametrize(
    ("language", "written", "heard"),
    [
        ("en", "Dr. Lee paid $5 for twenty-one.", "doctor Lee paid five dollars for 21"),
        ("en", "I don’t mind (not at all) the colour. [laughs]", "I do not mind, not at all, the color"),
        ("pt", "Tinha vinte e três anos.", "tinha 23 anos"),
        ("de", "Es waren dreiundzwanzig Äpfel.", "es waren 23 äpfel"),
        ("fr", "Il a vingt-trois ans.", "il a 23 ans"),
        ("zh", "他有二十三本书。", "他有23本書"),
    ],
)
def test_other_spellings_are_no_errors(language, written, heard):
    assert normalised_words(written, language) == normalised_words(heard, language)


def test_what_counts_as_a_word():
    assert normalised_words("今日は、晴れ。", "ja") == [*"今日は晴れ"]
    assert normalised_words("हिन्दी भाषा।", "hi") == ["हिन्दी", "भाषा"]  # with their vowel signs
    assert normalised_words("avó e avô", "pt") == ["avó", "e", "avô"]


def test_a_language_has_many_names():
    names = {
        "pt-BR": "pt",
        "EN_us": "en",
        "Portuguese": "pt",
        "deu": "de",
        "cmn": "zh",
        "nb": "no",
        "jw": "jw",
    }
    assert {name: language_code(name) for name in names} == names
    with pytest.raises(BadInput, match="'englsh' is no known language"):
        language_code("englsh")


def test_a_doubtful_language_is_asked_for(zeroshot, yourtts):
    english, portuguese = ([*filter(None, corpus.texts.values())] for corpus in (zeroshot, yourtts))
    assert (detect_language(english), detect_language(portuguese)) == ("en", "pt")
    for texts in (
        english + portuguese[:1],
        english[:1] + portuguese,
        [*english, "今天的天气很好，我们去公园散步吧。"],
    ):
        with pytest.raises(BadInput, match="several languages"):
            detect_language(texts)
    with pytest.raises(BadInput, match=r"do not show which language.*set `language`"):
        earmark.Scorer(metrics="wer", asr=TINY).score(zeroshot.recordings[0], text="123 ok")


def test_a_language_that_the_model_lacks(scorer, zeroshot):
    scores = scorer.score(zeroshot.recordings[0], text="Sawubona", language="zu")
    assert (scores["wer"], scores["note"]) == (None, "the recogniser does not know the language zu")

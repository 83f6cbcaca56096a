import numpy as np
import pytest

from earmark.errors import BadInput, TooLarge
from earmark.offline import inversion_training
from earmark.offline.inversion_training import check_corpus, evaluate, train_on
from earmark.voice.inversion import INVERTERS
from earmark.voice.inversion.model import METHODS, decode_model
from tests.support.articulation import CHANNELS, articulated, articulated_corpus, as_entries, mocha_track
from tests.support.sounds import wav

CORPUS = articulated_corpus(4)
_, TIMES, POSITIONS = articulated(1)


def gsc(files, **options):
    return train_on(as_entries(files), method="gsc", **options)


def test_every_method_is_listed():
    assert tuple(METHODS) == INVERTERS


@pytest.mark.parametrize("method", [None, "gsc"])
def test_a_saved_model_recovers_the_articulation_of_new_sentences(method):
    shown = []
    trained = train_on(as_entries(CORPUS), method=method, progress=lambda *step: shown.append(step))
    assert shown == sorted(shown)
    assert shown[-1] == (100, 100)
    model = decode_model(trained.encode(), "model")
    assert (model.method, model.channels, model.n_sentences) == (method or "mlp", CHANNELS, 4)
    assert model.n_frames == pytest.approx(4 * 150, abs=12)
    new = as_entries(articulated_corpus([20, 21]))
    assert evaluate(model, new) == evaluate(trained, new)
    for row in (*model.held_out, *evaluate(model, new).accuracy):
        assert row.correlation > 0.9
        assert row.rmse < 0.45 * row.sd


def test_repetitions_of_a_sentence_are_held_out_together():
    twice = CORPUS | {f"again_{name}": data for name, data in CORPUS.items()}
    honest, leaky = gsc(twice), gsc(twice, sentence=".+")
    assert honest.notes == (
        "Found 8 recordings of 4 sentences, by a number in their names: again_s01 is sentence 1.",
    )
    assert honest.held_out[2].rmse > 3 * leaky.held_out[2].rmse


def test_training_twice_gives_the_same_file():
    short = as_entries(articulated_corpus(3, seconds=0.7))
    assert train_on(short).encode() == train_on(short[::-1]).encode()


def test_gaps_short_ema_and_dead_channels_are_left_out_and_noted():
    files = {}
    for number in range(1, 6):
        samples, times, positions = articulated(number)
        positions = np.column_stack([positions, np.zeros(len(times)), np.full(len(times), np.nan)])
        positions[100:140, 0] = np.nan
        positions[:, 1] *= np.nan if number == 5 else 1
        files[f"s{number}.wav"] = wav(samples)
        files[f"s{number}.ema"] = mocha_track(times[:-70], positions[:-70], (*CHANNELS, "v_x", "v_y"))
    model = gsc(files)
    assert (model.channels, model.n_sentences) == (CHANNELS, 4)
    assert model.n_frames == pytest.approx(4 * (150 - 20 - 20), abs=10)
    assert min(row.correlation for row in model.held_out) > 0.85
    for note, said in zip(model.notes[1:], ["v_x, v_y", "s5.ema", "long gap or has ended"], strict=True):
        assert said in note


@pytest.mark.parametrize(
    ("changed", "cause"),
    [
        ({"s02.ema": CORPUS["s02.ema"][:-99]}, "s02.ema: the file is truncated"),
        ({"s02.wav": b"text"}, "s02.wav: not audio"),
        ({"s02.wav": wav(np.zeros(30_000))}, "s02.wav: the audio is silent"),
        ({"s01.ema": mocha_track(TIMES, POSITIONS[:, 1:], CHANNELS[1:])}, "s01.ema: lacks the channels ll_x"),
        ({"s01.ema": mocha_track(2 * TIMES, POSITIONS)}, "s01.ema: the EMA and the audio do not pair"),
        (articulated_corpus(4, seconds=0.4), "too little data: 1.[67] s"),
    ],
    ids=["truncated", "text", "silent", "channel", "length", "little"],
)
def test_a_bad_file_is_named_with_its_cause(changed, cause):
    with pytest.raises(BadInput, match=cause):
        gsc(CORPUS | changed)


def test_options_and_limits(monkeypatch):
    with pytest.raises(BadInput, match=r"needs 3 sentences.*4 recordings of 1 sentence,"):
        check_corpus(as_entries(CORPUS), sentence="s")
    with pytest.raises(BadInput, match="choose mlp or gsc"):
        train_on(as_entries(CORPUS), method="lstm")
    monkeypatch.setattr(inversion_training, "MAX_HOURS", 0.001)
    with pytest.raises(TooLarge, match="hours of speech"):
        gsc(CORPUS)

import json
from dataclasses import replace

import numpy as np
import pytest
import soxr
from scipy.stats import entropy

from earmark.errors import Undefined
from earmark.formats.ema.reader import Ema
from earmark.offline.inversion_training import train_on
from earmark.voice.inversion import INVERTERS
from earmark.voice.inversion.measures import Articulations, compare
from earmark.voice.inversion.summary import articulator_table, mutual_information, pack_codes
from tests.support.articulation import CHANNELS, RATE, SILENCE, articulated, articulated_corpus, as_entries

# Table 2 of the poster, for the male and then the female voice: RMSE_tt, RMSE_tv and the % change.
POSTER = """
0.6 1.11 0.77 1.36 1.28 2.09 2.83 3.5 2.66 2.56 2.35 2.67 0.56 1.19
0.63 1.21 0.81 1.47 1.39 2.35 3.19 3.87 2.91 2.86 2.58 2.94 0.62 1.29
5 9 5.2 8.1 8.6 12.4 12.7 10.6 9.4 11.7 9.8 10.1 10.7 8.4
0.87 1.36 1.01 1.36 1.32 2.92 2.72 2.89 2.49 2.61 2.29 2.7 0.45 0.49
0.93 1.5 1.1 1.41 1.42 3.22 3.2 3.36 2.88 2.99 2.61 2.94 0.52 0.54
6.9 10.3 8.9 3.7 7.6 10.3 17.6 16.3 15.7 14.6 14 8.9 15.6 10.2
"""


@pytest.fixture(scope="module", params=INVERTERS)
def model(request):
    return train_on(as_entries(articulated_corpus(6)), method=request.param)


def heard(model, number, speaker=0, change=lambda samples: samples, rate=RATE):
    return model.estimate(change(articulated(number, speaker=speaker)[0]).astype(np.float32), rate)


def measured(number):
    return Ema(*articulated(number)[1:], CHANNELS)


def test_a_hand_worked_pair():
    truth = np.array([[0, 0], [1, 1], [np.nan, 0]])
    natural, converted = np.array([[0, 1], [1, 4], [0, 0]]), np.array([[3, 4], [6, 13], [0, 0]])
    pair = Articulations(("a", "b"), np.arange(3), truth, natural, converted)
    assert (pair.ee, pair.ee_floor, pair.ee_excess) == ((5 + 13) / 2, (1 + 3) / 2, 7)
    assert pair.ee_estimated == pytest.approx((np.sqrt(18) + np.sqrt(106) + 0) / 3)
    a, b = articulator_table([pair.evidence()])
    assert (a.rmse_tt, a.change_percent, a.sd_tt, a.largest) == (0, None, None, False)
    assert (b.rmse_tt, b.rmse_tv, b.change_percent) == pytest.approx((np.sqrt(5), np.sqrt(80), 300))


def test_the_table_gives_means_and_sds_over_utterances():
    evidences = [{"channels": ["a"], "rmse_tt": [tt], "rmse_tv": [tv]} for tt, tv in [(1, 1), (2, 3), (3, 5)]]
    (row,) = articulator_table([*evidences, {}])
    assert (row.rmse_tt, row.sd_tt, row.rmse_tv, row.sd_tv, row.change_percent) == (2, 1, 3, 2, 50)
    assert not articulator_table([{"channels": ["a"], "rmse_tt": [2], "rmse_tv": [2]}])[0].largest


@pytest.mark.parametrize(("tt", "tv", "printed"), np.array(POSTER.split(), float).reshape(2, 3, 14))
def test_change_reproduces_the_posters_table_2(tt, tv, printed):
    channels = [f"{coil}_{axis}" for coil in ("li", "ul", "ll", "tt", "tb", "td", "v") for axis in "xy"]
    rows = articulator_table([{"channels": channels, "rmse_tt": tt, "rmse_tv": tv}])
    assert [round(row.change_percent, 1) for row in rows] == printed.tolist()
    assert [row.channel for row in rows if row.largest] == ["tt_x"]


def coded(*streams):
    return [{"channels": ["a"], "codes": pack_codes(*(np.tile(s, (5, 1)).astype(np.uint8) for s in streams))}]


def test_information_is_log_k_for_a_copy_and_nothing_for_chance():
    articulation, chance = np.random.default_rng(0).integers(16, size=(2, 2048))
    information = mutual_information(coded(articulation, (articulation + 3) % 16, chance))
    assert (information.codes, information.frames) == (16, 2048)
    assert information.plain_before == pytest.approx(entropy(np.bincount(articulation), base=2))
    bias = (16 - 1) ** 2 / (2 * 2048 * np.log(2))  # Miller and Madow's
    assert information.plain_after == pytest.approx(bias, abs=0.02)
    assert information.plain_before - information.before == pytest.approx(bias, abs=0.01)
    assert information.after == pytest.approx(0, abs=0.02)


def test_information_needs_enough_measured_frames():
    with pytest.raises(Undefined, match=r"needs 128 frames.*there are 127"):
        mutual_information(coded(*np.zeros((3, 127))))
    with pytest.raises(Undefined, match="needs measured EMA"):
        mutual_information([{}])


def test_ee_orders_natural_another_voice_and_a_wrong_sentence(model):
    systems = {"natural": [], "voice": [], "wrong": []}
    for number in range(20, 24):
        target = heard(model, number)
        tests = target, heard(model, number, speaker=2), heard(model, number + 10)
        for pairs, test in zip(systems.values(), tests, strict=True):
            pairs.append(compare(model, target, test, measured(number)))
    for natural, voice, wrong in zip(*systems.values(), strict=True):
        assert natural.ee == natural.ee_floor < 2
        assert natural.ee < voice.ee < wrong.ee
    stored = {name: json.loads(json.dumps([p.evidence() for p in pairs])) for name, pairs in systems.items()}
    natural, voice, wrong = map(mutual_information, stored.values())
    assert natural.after == voice.before == wrong.before > voice.after > wrong.after
    assert mutual_information(stored["voice"][::-1]) == voice


@pytest.mark.parametrize(
    ("change", "rate", "delay"),
    [
        (lambda x: x / 4, RATE, 0),
        (lambda x: np.pad(x, (8037, 5000)), RATE, 8037 / RATE),
        (lambda x: soxr.resample(x, RATE, 44_100), 44_100, 0),
    ],
    ids=["gain", "padding", "rate"],
)
def test_gain_padding_and_rate_change_nothing(model, change, rate, delay):
    plain, changed = heard(model, 20), heard(model, 20, change=change, rate=rate)
    assert (plain.times[0], plain.times[-1]) == pytest.approx((SILENCE, SILENCE + 1.5), abs=0.02)
    np.testing.assert_allclose(changed.times - delay, plain.times, atol=1e-3)
    assert compare(model, plain, changed, None).ee_estimated < 0.05


def test_the_alignment_undoes_a_change_of_timing(model):
    target = heard(model, 20)
    slow = np.repeat(np.arange(len(target.times)), 1 + (target.times < 0.8))
    stretched = replace(target.frames, cepstra=target.frames.cepstra[slow])
    pair = compare(model, target, replace(target, frames=stretched, positions=target.positions[slow]), None)
    assert pair.ee_estimated == 0
    assert pair.times.tolist() == target.times[slow].tolist()
    assert (pair.ee, pair.ee_floor, pair.ee_excess, pair.evidence()) == (None, None, None, {})


def test_channels_are_taken_by_name_and_missing_ones_are_named(model):
    target, ema = heard(model, 20), measured(20)
    reversed_ema = Ema(ema.times, ema.positions[:, ::-1], CHANNELS[::-1])
    assert compare(model, target, target, reversed_ema).ee == compare(model, target, target, ema).ee
    with pytest.raises(Undefined, match="lacks the channels ll_x, ll_y; it has tt_x"):
        compare(model, target, target, Ema(ema.times, ema.positions[:, 2:], CHANNELS[2:]))
    with pytest.raises(Undefined, match="less than 100 ms"):
        compare(model, target, target, replace(ema, positions=ema.positions * [np.nan, 1, 1, 1, 1, 1]))
    with pytest.raises(Undefined, match="silent"):
        model.estimate(np.zeros(RATE, np.float32), RATE)

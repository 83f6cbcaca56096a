import numpy as np
import pytest
import soundfile
import soxr

import earmark
from earmark.dsp.level import prepare
from earmark.errors import BadInput
from earmark.pretrained import quality, speakers
from earmark.pretrained.pieces import spoken_pieces, whole
from earmark.pretrained.running import without_torchaudio


def heard(path):
    return whole(prepare(*soundfile.read(path, dtype="float32")))


def test_recordings_are_closest_to_their_own_speakers_prompt(yourtts):
    scorer, prompts = earmark.Scorer(metrics="speaker_similarity"), sorted(set(yourtts.prompts.values()))
    embed = speakers.load("resemblyzer", "cpu")
    voices = np.array([embed(heard(prompt)) for prompt in prompts])
    nearest = [prompts[(voices @ embed(heard(path))).argmax()] for path in yourtts.recordings]
    right = [
        prompt == yourtts.prompts[path.stem] for prompt, path in zip(nearest, yourtts.recordings, strict=True)
    ]
    print(f"{sum(right)} of {len(right)} recordings, among {len(prompts)} prompts")
    assert len(prompts) > 5 and np.mean(right) >= 0.9

    clip = yourtts.recordings[0]
    cosines = [scorer.score(clip, prompt=prompt)["speaker_similarity"] for prompt in prompts]
    assert cosines == pytest.approx(voices @ embed(heard(clip)), abs=0.02)
    assert scorer.score(clip, reference=clip)["speaker_similarity"] == pytest.approx(1)
    assert scorer.score(clip, reference=clip, prompt=prompts[-1])["speaker_similarity"] == cosines[-1]
    noise = (np.random.default_rng(0).normal(size=48_000) / 100, 16_000)
    assert scorer.score(noise, prompt=clip)["note"] == "the file has less than 0.5 s of speech"


def test_a_changed_copy_scores_nearly_the_same(zeroshot, request):
    scorer = earmark.Scorer(metrics="wer,speaker_similarity,predicted_mos", asr="openai/whisper-base")
    most = {"wer": 3, "speaker_similarity": 0.01, "predicted_mos": 0.2}
    for path in zeroshot.recordings[: request.config.getoption("--copies")]:
        samples, rate = soundfile.read(path)
        copies = {
            "20 dB quieter": ((samples * 3276.7).round().astype(np.int16), rate),
            "48 kHz": (soxr.resample(samples, rate, 48_000), 48_000),
            "padded": (np.pad(samples, (rate + 123, 3 * rate)), rate),
        }
        inputs = {"text": zeroshot.texts[path.stem], "prompt": zeroshot.prompts[path.stem]}
        original = scorer.score(path, **inputs)
        for change, copy in copies.items():
            scores = scorer.score(copy, **inputs)
            print(change, *(f"{name} {abs(scores[name] - original[name]):.3f}" for name in most), sep=", ")
            assert {m: scores[m] for m in most} == {
                m: pytest.approx(original[m], abs=most[m]) for m in most
            }, change


def test_an_x_vector_model_in_a_folder(zeroshot, tmp_path):
    """Its weights are random, so this checks the path to it and not its judgement."""
    import torch
    from transformers import Wav2Vec2FeatureExtractor, WavLMConfig, WavLMForXVector

    torch.manual_seed(0)
    sizes = {"hidden_size": 32, "num_hidden_layers": 1, "num_attention_heads": 2, "intermediate_size": 32}
    model = WavLMForXVector(
        WavLMConfig(**sizes, conv_dim=[16] * 7, tdnn_dim=[16] * 5, initializer_range=0.5)
    ).eval()
    model.save_pretrained(tmp_path / "mine")
    (extractor := Wav2Vec2FeatureExtractor()).save_pretrained(tmp_path / "mine")
    clip, prompt = zeroshot.recordings[0], zeroshot.prompts["ll1_2"]
    sounds = [spoken_pieces(prepare(*soundfile.read(path, dtype="float32")))[0] for path in (clip, prompt)]
    with torch.no_grad():
        inputs = (extractor(sound, sampling_rate=16_000, return_tensors="pt") for sound in sounds)
        vectors = [model(**one).embeddings[0] for one in inputs]
    scores = earmark.Scorer(metrics="speaker_similarity", speaker_model=tmp_path / "mine").score(
        clip, prompt=prompt
    )
    assert scores["speaker_similarity"] == pytest.approx(
        torch.cosine_similarity(*vectors, dim=0).item(), abs=1e-4
    )
    assert "|speaker_model:mine@" in scores["signature"] and str(tmp_path) not in scores["signature"]

    (tmp_path / "mine/model.safetensors").rename(tmp_path / "mine/pytorch_model.bin")
    with pytest.raises(BadInput, match=r"loads no \.bin or \.pt file"):
        earmark.Scorer(metrics="speaker_similarity", speaker_model=f"{tmp_path}/./mine")


def test_an_onnx_model_gets_kaldis_filter_banks(zeroshot, tmp_path):
    """The model takes each band's maximum. transformers has its own version of Kaldi's features."""
    import onnx
    from transformers.audio_utils import mel_filter_bank, spectrogram, window_function

    graph = "g (float[B,T,80] feats) => (float[B,80] embs) { embs = ReduceMax<axes=[1], keepdims=0>(feats) }"
    onnx.save(
        onnx.parser.parse_model(f'<ir_version: 8, opset_import: ["": 13]> {graph}'), tmp_path / "m.onnx"
    )
    filters = mel_filter_bank(257, 80, 20, 8000, 16_000, mel_scale="kaldi", triangularize_in_mel_space=True)
    settings = {"power": 2, "center": False, "preemphasis": 0.97, "remove_dc_offset": True, "log_mel": "log"}
    window, samples = window_function(400, "hamming", periodic=False), heard(zeroshot.recordings[0])
    bands = spectrogram(
        samples * 2**15, window, 400, 160, 512, mel_filters=filters, mel_floor=1.19e-7, **settings
    )
    embedding = speakers.load(str(tmp_path / "m.onnx"), "cpu")(samples)
    assert embedding == pytest.approx(bands.max(axis=1) - bands.mean(axis=1), abs=0.02)
    scorer = earmark.Scorer(metrics="speaker_similarity", speaker_model=tmp_path / "m.onnx")
    assert 0 < scorer.score(zeroshot.recordings[0], prompt=zeroshot.recordings[1])["speaker_similarity"] < 1


def test_distill_mos_equals_its_package_whatever_the_batch(zeroshot):
    import torch

    with without_torchaudio():
        from distillmos import ConvTransformerSQAModel

    clips, package = (
        [heard(path)[:150_000] for path in zeroshot.recordings[:3]],
        ConvTransformerSQAModel().eval(),
    )
    assert min(map(len, clips)) < 122_880 < max(map(len, clips))  # of one window, and of several
    with torch.no_grad():
        expected = [package(torch.from_numpy(clip)[None]).item() for clip in clips]
    assert [scores["mos"] for scores in quality.load("distillmos", "cpu")(clips)] == pytest.approx(
        expected, abs=1e-3
    )


def test_every_predictor_dislikes_noise(zeroshot):
    import torch

    names = ["predicted_mos", "dnsmos", "dnsmos_p808", "audiobox_pq", "audiobox_ce"]
    state, scorer = torch.random.get_rng_state(), earmark.Scorer(metrics=names)
    samples, rate = soundfile.read(zeroshot.recordings[0])
    noisy = samples + np.random.default_rng(0).normal(scale=samples.std() / 2, size=len(samples))
    clean, noisy = (scorer.score((sound, rate)) for sound in (samples, noisy))
    assert [name for name in names if clean[name] > noisy[name] + 0.5] == names
    assert "|mos_model:distillmos@0.9.1,float32|" in clean["signature"]
    assert torch.equal(state, torch.random.get_rng_state())  # a training run stays repeatable

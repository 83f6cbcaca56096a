import io

import jsonschema
import pytest
import yaml

from earmark.errors import EarmarkError
from earmark.formats.corpus.sources import Uploaded
from earmark.formats.tables.sheets import File
from earmark.methods import all_methods
from earmark.services.experiments import lifecycle, uploads
from earmark.services.experiments.creation import Overrides, create_from_disk
from earmark.services.experiments.experiment_files import describe
from earmark.services.experiments.experiment_schema import file_schema
from tests.support.designs import RICH, TEXTS
from tests.support.sounds import corpus, write_folder, zipped

AUDIO = corpus()
PROMPTS = "\n".join(f"{name} {text}" for name, text in (TEXTS | {"unused": "More"}).items()).encode()
START = "method: mos\naudio: clips\n"


def texts_of(context, experiment_id):
    return lifecycle.get_setup(context, experiment_id).grid.texts


@pytest.fixture
def database_url():
    return None


@pytest.fixture
def create(context, tmp_path):
    write_folder(tmp_path / "clips", AUDIO)

    def run(text, **overrides):
        (tmp_path / "e.yaml").write_text(text)
        return create_from_disk(context, [tmp_path / "e.yaml"], Overrides(**overrides))

    return run


def test_every_method_comes_back_from_its_file_which_meets_the_schema(context, create, tmp_path):
    jsonschema.Draft202012Validator.check_schema(schema := file_schema())
    validator = jsonschema.Draft202012Validator(schema)
    others = [("mos", RICH), ("intonation", {"examples": [], "scoring": {"sweep": False, "f0": "dio"}})]
    for method, settings in [*((method, {"texts": TEXTS}) for method in all_methods()), *others]:
        values = {"method": method, "name": "No", **settings}
        first = create_from_disk(context, [tmp_path / "clips"], Overrides(values)).experiment
        second = create(text := describe(context, first.id)).experiment
        assert (second.name, second.method, second.design, second.scoring, second.state) == (
            ("No", first.method, first.design, first.scoring, "open")
        )
        validator.validate(yaml.safe_load(text))
    assert (second.scoring.auto_events, second.scoring.sweep, second.design.examples) == (True, False, [])
    validator.validate(yaml.safe_load("method: mos\naudio: {1: {2: a.wav}}\nlabels: [No, 2, 3, 4, Yes]"))
    for wrong in ("method: moss", "audio: a", START + "anchor35: true", START + "scoring: {f0: yin}"):
        assert not validator.is_valid(yaml.safe_load(wrong))


def test_a_map_of_paths_with_names_as_typed(context, create, tmp_path):
    (tmp_path / "p.csv").write_text("id,text\n001,One\n")
    made = create(
        "method: MOS\nmatch_loudness: No\ntexts: p.csv\nmax_trials: 9\nquestion:\n"
        "completion_code: 1_2\naudio:\n"
        "  No: {001: clips/alpha/utt0.wav, 1.10: clips\\alpha\\utt1.wav}\n",
        values={"max_trials": "5"},
    )
    file = yaml.safe_load(describe(context, made.experiment.id))
    assert file["audio"] == {"No": {"001": "clips/alpha/utt0.wav", "1.10": "clips/alpha/utt1.wav"}}
    keys = ("name", "match_loudness", "texts", "max_trials", "completion_code")
    assert [file[key] for key in keys] == ["e", False, {"001": "One"}, 5, "1_2"]
    assert made.notes[-1] == "There is no text for 1.10."


GOLD = "gold_clips:\n  - {system: alpha, utterance: utt0, answer: 1}\n"


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (
            START + "max_trails: 3",
            "line 3: max_trails: there is no such setting here; did you mean max_trials",
        ),
        (START + "anchor35: no", "line 3: anchor35: .*it is one of mushra"),
        (
            START + "comments: maybe\nmax_trials: 1",
            "line 3: comments: must be true .*\n.*line 4: .*at least 2, not '1'",
        ),
        (
            START + "before:\n  - name: a\n    text: b\n  - name: c",
            "line 6: before, item 2, text: is required$",
        ),
        (START + "question: [Good]", "line 3: question: must be text, not a list; .*in quotes"),
        (START + "language: German", "line 3: language: must be a language code"),
        (START + "language: it\ncomments: yes", "line 3: language: there is no translation for 'it'"),
        (
            START.replace("mos", "intonation") + "max_trials: 3\ncomments: yes",
            "line 3: each listener would rate only 3 pairs",
        ),
        (START + "completion_url: example.org", "line 3: completion_url: must be a web address"),
        (
            START + GOLD.replace("alpha", "[a, '']"),
            "line 4: gold_clips, item 1, system, item 2: must not be empty$",
        ),
        (START + "question: A\nquestions: [{name: a, text: b}]\ncomments: yes", "line 4: give question or"),
        (
            START + "questions:\n- {name: a, text: b}\n- {name: c, text: d, step: 3}",
            "line 5: questions: c: steps",
        ),
        (START + "scoring:\n  sweep: yes\n  f0_floor: 5", "line 5: the F0 range"),
        (START + "scoring:\n  inversion: abc", "line 4: there is no such model"),
        (START + "reference: natural\ncomments: yes", "line 3: the reference 'natural' is not among"),
        (START + GOLD + "  - {system: beta, utterance: x, answer: 1}", "line 5: the gold clip beta/x is not"),
        (START + "texts: absent.txt", "line 3: .*absent.txt: No such file"),
        ("method: transcription\naudio: clips\ntexts: {utt0: Hi}", "line 3: .*none for utt1, utt2"),
        ("name: a\nmethod: moss", "line 2: there is no method 'moss'"),
        ("method: mos\naudio: absent", "line 2: .*absent: no such file"),
        (
            "method: mos\naudio:\n  a:\n    u: clips/alpha/utt0.wav\n    v: gone.wav",
            "line 5: .*gone.wav: No such",
        ),
        ("method: mos\naudio:\n  a: clips/alpha", "line 3: audio, a: must be keys with values"),
        (
            "method: mos\naudio:\n  a:\n    u: clips/alpha/utt0.wav\n    v: e.yaml",
            "line 5: e.yaml: not audio",
        ),
        ("method: mos", "give the audio"),
    ],
)
def test_a_mistake_names_its_line_and_leaves_nothing(context, create, text, message):
    with pytest.raises(EarmarkError, match=f"e.yaml[,:] {message}"):
        create(text)
    assert lifecycle.list_all(context) == []


def test_an_option_is_not_blamed_on_the_file(create):
    with pytest.raises(EarmarkError, match=r"^max_trials: must be a whole number"):
        create(START + "max_trials: 9", values={"max_trials": "many"})


@pytest.mark.parametrize("packed", [False, True])
def test_a_prompt_file_among_the_audio_serves_only_as_an_answer_key(context, tmp_path, packed):
    files = AUDIO | {"Prompts.data": PROMPTS}
    path = (
        write_folder(tmp_path, {"a.zip": zipped(files)}) / "a.zip"
        if packed
        else write_folder(tmp_path / "a", files)
    )
    made = [
        create_from_disk(context, [path], Overrides({"method": method}))
        for method in ("transcription", "mos")
    ]
    assert [texts_of(context, one.experiment.id) for one in made] == [TEXTS, {}]
    assert ["Left out" in one.notes[-1] for one in made] == [False, True]
    asked = Overrides({"method": "mos"}, File("p.txt", b"utt1 Shown"))
    assert texts_of(context, create_from_disk(context, [path], asked).experiment.id) == {"utt1": "Shown"}


def test_an_upload_brings_its_prompt_file_or_nothing(context):
    id = lifecycle.create(context, "T", "transcription", {}).id
    files = AUDIO | {"texts.txt": PROMPTS}
    with pytest.raises(EarmarkError, match="not audio"):
        uploads.add_upload(
            context, id, Uploaded(io.BytesIO(zipped(files | {"beta/utt0.wav": b"x"})), "a.zip")
        )
    assert texts_of(context, id) == {}
    added = uploads.add_upload(context, id, Uploaded(io.BytesIO(zipped(files)), "a.zip"))
    assert (added.added, added.ignored, texts_of(context, id)) == (9, [], TEXTS)


def test_the_web_root_is_found_or_named(context, tmp_path):
    config = b"pages:\n- type: mushra\n  reference: r/reference/utt0.wav\n  stimuli: {a: r/alpha/utt0.wav}"
    write_folder(tmp_path / "web/r", AUDIO)
    write_folder(tmp_path, {"web/configs/mine/c.yaml": config, "c.yaml": config})
    assert create_from_disk(context, [tmp_path / "web/configs/mine/c.yaml"], Overrides()).clips == 2
    with pytest.raises(EarmarkError, match=r"line 3: r/reference/utt0.wav .* --web-root"):
        create_from_disk(context, [tmp_path / "c.yaml"], Overrides())
    assert create_from_disk(context, [tmp_path / "c.yaml"], Overrides(web_root=tmp_path / "web")).clips == 2

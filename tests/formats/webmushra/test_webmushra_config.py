import pytest
from markdown_it import MarkdownIt

from earmark.errors import BadInput, TooLarge
from earmark.formats.experiment.documents import read_document, write_yaml
from earmark.formats.tables.sheets import File
from earmark.formats.webmushra.config import convert_config
from earmark.formats.webmushra.markup import Html
from earmark.services.experiments.experiment_files import read_experiment_file


def convert(*pages, method=None, task=None):
    """The settings as the method reads them, the audio and the notes."""
    config = read_document(File("c.yaml", write_yaml({"testname": "T", "pages": list(pages)}).encode()))
    converted = convert_config(config, method, task)
    parsed = read_experiment_file(converted.document)
    return parsed.settings | {"method": parsed.method.name}, parsed.audio, "\n".join(converted.notes)


def page(kind, id, files=("x", "y"), **more):
    stimuli = {f"C{at}": f"/a/{id}-{file}.wav" for at, file in enumerate(files, 1)}
    return {"type": kind, "id": id, "reference": f"a/{id}.wav", "stimuli": stimuli, **more}


def scale(*values):
    return [{"value": value, "label": f"<b>is</b> {value}"} for value in values]


def test_words_go_to_their_places_and_the_rest_is_listed():
    settings, audio, notes = convert(
        {"type": "consent", "content": "I <i>agree</i><img src=a.png>", "mustConsent": True},
        {"type": "generic", "name": "Hello", "content": "Listen"},
        {"type": "volume", "stimulus": "v.wav"},
        page("mushra", "training_1", content="Try it"),
        page("mushra", "001", name="The train left at noon", content="Rate", createAnchor70=True),
        {"type": "generic", "id": "pause", "content": "Rest"},
        page("mushra", "001", name="Practice makes a man perfect", content="Rate", showConditionNames=True),
        page("bs1116", "other"),
        {"type": "spatial"},
        {
            "type": "finish",
            "name": "Bye",
            "questionnaire": [{"type": "number", "name": "your Größe", "max": 9}],
        },
        task="all",
    )
    assert audio["C2"] == {"001": "a/001-y.wav", "001-2": "a/001-y.wav"}
    assert settings == {
        "method": "mushra",
        "match_loudness": False,
        "practice_trials": 1,
        "sentences": 2,
        "anchor35": False,
        "anchor70": True,
        "question": "Rate",
        "texts": {"001": "The train left at noon", "001-2": "Practice makes a man perfect"},
        "consent": "I *agree*",
        "instructions": "## Hello\n\nListen\n\nTry it",
        "thanks": "Bye",
        "after": [
            {"name": "your_Größe", "text": "your_Größe", "options": None, "numeric": True, "optional": False}
        ],
    }
    for named in (
        "training_1",
        "pause",
        "dmos: other",
        "spatial",
        "volume",
        "<img>",
        "1 of 2",
        "showConditionNames, max",
    ):
        assert named in notes


@pytest.mark.parametrize(
    "names", [("Page 1 of the test", "Page 2 of the test"), ("Here C1 is the new one", "Now it is not")]
)
def test_names_that_are_no_sentences_are_not_shown(names):
    settings, _, notes = convert(*(page("mushra", f"p{at}", name=name) for at, name in enumerate(names)))
    assert ("texts" in settings, "each page's own name" in notes) == (False, True)


def test_a_name_that_changes_its_meaning_gives_way_to_the_files():
    files = [("lpc", "lpc-post"), ("lpc-post", "lpc"), ("wave", "lpc"), ("wave", "lpc-post")]
    _, audio, notes = convert(["random", *(page("mushra", f"p{at}", own) for at, own in enumerate(files))])
    assert audio["lpc"] == {f"p{at}": f"a/p{at}-lpc.wav" for at in range(3)}
    assert "C1 is lpc or lpc-post or wave" in notes
    assert "random order" not in notes
    _, audio, notes = convert(page("mushra", "p", ("7f", "c3")), page("mushra", "q", ("e1", "09")))
    assert (list(audio), "Check that each of C1, C2" in notes) == (["reference", "C1", "C2"], True)


def test_paired_comparison_sets_each_stimulus_against_the_reference_only():
    pages = [page("paired_comparison", "p", unforced="Unsure"), page("bs1116", "q"), page("bs1116", "r")]
    settings, audio, notes = convert(*pages, method="abx")
    assert {system: list(own) for system, own in audio.items()} == {
        "reference": ["p-C1", "p-C2"],
        "C1": ["p-C1"],
        "C2": ["p-C2"],
    }
    assert (settings["task"], settings["max_trials"], "unforced" in notes) == ("discrimination", 2, True)
    assert [convert(*pages)[0][key] for key in ("method", "max_trials")] == ["dmos", 6]


def two_tasks(key, first, second, sentences=("ab", "ab")):
    return [
        page("mushra", said, **{key: words.format(said=said)})
        for words, own in zip((first, second), sentences, strict=True)
        for said in own
    ]


@pytest.mark.parametrize(
    "pages",
    [
        two_tasks("content", "Wie gut?", "Wie ähnlich?"),
        two_tasks("content", "Wie gut?", "Wie ähnlich?", ("ab", "cd")),
        two_tasks("name", "Klang 1", "Stimme 2"),
        two_tasks("content", "Wie gut ist {said}?", "Wie ähnlich ist {said}?", ("abcd", "abcd")),
        two_tasks("content", "How natural is {said}?", "How similar is {said}?", ("ab", "cd")),
    ],
)
def test_two_questions_are_not_merged(pages):
    with pytest.raises(BadInput, match=r"(?s)ask 2 questions.*--task 1 .*--task 2 .*--task all"):
        convert(*pages)
    counts = [convert(*pages, task=task)[0]["sentences"] for task in ("1", "2", "all")]
    assert counts == [len(pages) / 2, len(pages) / 2, len(pages)]


def test_a_task_keeps_its_own_question_and_introduction():
    first, second, third, fourth = two_tasks("content", "Good?", "Alike?")
    welcome, one, two, bye = ({"type": "generic", "name": name} for name in ("Hi", "One", "Two", "Bye"))
    training = page("mushra", "training", content="Try")
    for task, expected in {"1": ["Good?", "Hi\n\nOne", 0], "2": ["Alike?", "Hi\n\nTwo", 0]}.items():
        settings, audio, _ = convert(welcome, one, first, second, two, third, fourth, bye, task=task)
        assert [settings[key] for key in ("question", "instructions", "practice_trials")] == expected
        assert (settings["thanks"], list(audio["C1"])) == ("Bye", ["a", "b"])
    trained = (convert(first, second, training, third, fourth, task=task)[0] for task in "12")
    assert [settings["practice_trials"] for settings in trained] == [0, 1]


def test_numbered_pages_and_a_repeat_are_one_task():
    pages = [
        page("mushra", said, content=f"Rate ({at} of 4)", name="xyzw"[at]) for at, said in enumerate("abca")
    ]
    assert convert(*pages)[0]["sentences"] == 4


def test_two_scales_are_two_tasks():
    pages = [page("likert_single_stimulus", "p", response=scale(*range(points))) for points in (4, 7)]
    with pytest.raises(BadInput, match=r"--task 2 [^\n]*$"):
        convert(*pages)
    assert convert(*pages, task="2")[0]["questions"][0]["high"] == 6


def test_likert_scales():
    files = {f"{system}{said}": f"{system}/{said}.wav" for system in "ab" for said in "12"}
    likert = {"type": "likert_single_stimulus", "content": "Good?", "stimuli": files}
    settings, audio, _ = convert(likert | {"response": scale(5, 4, 3, 2, 1)})
    assert (settings["labels"][0], settings["question"], audio["b"]["1"]) == ("is 1", "Good?", "b/1.wav")
    settings, _, notes = convert(likert | {"response": [scale("No", "Yes"), scale(-2, 0, 2)]})
    assert [(own["low"], own["high"], own["step"]) for own in settings["questions"]] == [
        (1, 2, 1),
        (-2, 2, 2),
    ]
    assert "No, Yes are stored as 1 to 2" in notes


@pytest.mark.parametrize(
    ("broken", "message"),
    [
        ({"type": "generic"}, "line 2: no page is of mushra"),
        ({"id": "x"}, "line 3: a page needs a type"),
        (page("mushra", "p", reference=None), "line 3: this page needs a reference"),
        (page("mushra", "p", stimuli=["a.wav"]), "line 6: this page needs stimuli"),
        (page("mushra", "p", C3="z.wav"), "line 9: `C3:` names audio outside stimuli; .* indent it"),
        (page("mushra", "p", content={"Note": "this"}), "line 9: content must be text"),
        (page("likert_single_stimulus", "p", response="5"), "line 9: response must be a list"),
    ],
)
def test_a_broken_page_is_named(broken, message):
    with pytest.raises(BadInput, match=f"^c.yaml, {message}"):
        convert(broken)


@pytest.mark.parametrize(
    ("html", "shown"),
    [
        ("<b>Bold </b>2*3*4 a_b &lt;i&gt; [x](y)", "<p><strong>Bold</strong> 2*3*4 a_b &lt;i&gt; [x](y)</p>"),
        ("1. One<br/># Two</br>- Three<script>x()</script>", "<p>1. One# Two- Three</p>"),
        (
            "<ol><li>A<ul><li>B</ul><li>C</ol>",
            "<ol><li>A<ul><li>B</li></ul></li><li>C</li></ol>",
        ),
        ("<b>One<br><br>Two</b>", "<p><strong>One</strong></p><p><strong>Two</strong></p>"),
        (
            "<center>a\n b</center>c<hr><audio>x</audio><a href=d.html>d</a>",
            "<p>a b</p><p>c</p><hr /><p>d</p>",
        ),
        (
            "<h3>T</h3><a href='https://x.org/a (b)'>L</a>",
            '<h3>T</h3><p><a href="https://x.org/a%20%28b%29">L</a></p>',
        ),
    ],
)
def test_html_looks_the_same_as_markdown(html, shown):
    assert MarkdownIt().render(Html(html).markdown()).replace("\n", "") == shown


@pytest.mark.parametrize(
    ("html", "cause"), [("<br>" * 1001, "1,000 HTML tags"), ("<b>" * 600, "within each other")]
)
def test_html_past_the_limits(html, cause):
    with pytest.raises(TooLarge, match=cause):
        Html(html).markdown()

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from earmark.errors import BadInput
from earmark.formats.experiment.documents import read_document, write_yaml
from earmark.formats.tables.sheets import File


def read(text, encoding="utf-8"):
    return read_document(File("e.yaml", text.encode(encoding)))


def test_scalars_stay_as_typed_and_know_their_lines():
    text = "---\r\nNo: [No, 001, 1_2, 1.10, 2024-01-02, 'null', ~]\r\n"
    text += "b:\r\n  - &x {c: 好}\r\n  - <<: *x\r\n    d:\r\n---"
    document = read(text, "utf-16")
    assert document.values == {
        "No": ["No", "001", "1_2", "1.10", "2024-01-02", "null", None],
        "b": [{"c": "好"}, {"c": "好", "d": None}],
    }
    assert [document.line(path) for path in [("No", 3), ("b", 1, "d"), ("b", 0, "absent"), ("z",)]] == [
        2,
        6,
        4,
        None,
    ]


BOMB = "a0: &a0 [x, x]\n" + "".join(f"a{n}: &a{n} [*a{n - 1}, *a{n - 1}]\n" for n in range(1, 60))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("a: 1\nb: 2\na: 3", "line 3: a is given twice, first on line 1"),
        (
            "a: 1\ncontent: Note: rate it",
            "line 2: text with `: ` in it is not YAML; put the whole text in quotes",
        ),
        ("a: 1\n  b: 2", "line 2: wrong indentation; `b:` needs 2 fewer spaces$"),
        ("a:\nb: 1\n  c: 2", "line 2: wrong indentation; `b:` needs 2 more spaces$"),
        (
            "a:\nb: 1\nc: 1\n  d: 2",
            "line 2: wrong indentation; `b:` and the lines up to 3 need 2 more spaces$",
        ),
        ("a:\n  b: 1\n c: 2", "line 3: .* 1 fewer space. Or else line 3: .* 1 more space$"),
        ("p:\n- a: 1\n  b: 2\n- a: 1\n b: 2", "line 5: wrong indentation; `b:` needs 1 more space$"),
        ("a: |\n  One\nTwo words\nb: 1", "line 3: wrong indentation; `Two words` needs 2 more spaces"),
        ("a: Listen.\n  Note: use headphones\nb: 1", "line 1: text with `: ` in it"),
        ("a: 1\nb: 'It's fine'", "line 2: the text has ' inside its quotes"),
        ('a: "open\nb: 1\nc: "shut"', 'line 1: a quote is not closed; add " at its end'),
        ("a: 1\nmethod mos\nc: 3", "line 2: a colon is missing after `method`"),
        ("a: x: y\nb: 1\n  c: 2", "line 1: text with `: ` in it"),
        ('{\n "a": "1"\n "b": "2"\n}', "line 2: a comma is missing"),
        ("```yaml\na: 1\n```", "line 1: a code fence"),
        ('// mine\n{\n "a": "1"\n}', "line 1: a comment with //"),
        ("a:\xa01\nb: 2", "line 1: a no-break space"),
        ("a:\n\tb: 2", "line 2: indented with a tab"),
        ('a: 1\nb: "open\nc: 2\n', "line 2: a quote is not closed"),
        ('a: "C:\\Users\\me"', "line 1: a backslash"),
        ("a: 1\nb:2\nc: 3", "line 2: expected `key: value`"),
        ("a: [1, 2\nb: 3", "line 1: a bracket"),
        ("a: 1\nb: *Loud* words", r"line 2: text that starts with \* is not YAML"),
        ("a: &a [*a]", r"line 1: \*a refers to nothing"),
        ("a: !!python/name:os.getcwd", "line 1: tags"),
        ("a: 好好好好 words and more words\nb: \x7f", "line 2: a control character"),
        ("a: 1\n---\nb: 2", "line 3: a second document"),
        ("a: " + "[" * 99 + "]" * 99, "line 1: nested more than"),
        (BOMB, "line 16: more than the limit"),
        (f"a: &a {'x' * 20_000}\nb: [{'*a, ' * 1000}]", "line 2: more than the limit"),
        ("a: [" + "x," * 200_000 + "]]", "line 1: more than the limit"),  # found before the slip
        ("- a", "expected lines of `key: value`"),
    ],
    ids=lambda value: value[:20],
)
def test_bad_yaml_names_the_line(text, message):
    with pytest.raises(BadInput, match=f"^e.yaml[,:] {message}"):
        read(text)


def test_json_may_escape_an_emoji_in_two_halves():
    assert read(json.dumps({"thanks": "好 🎧"}, indent="\t")).values == {"thanks": "好 🎧"}


WORDS = st.text() | st.text("a :#-\n\t\r\x85\u2028'\"|~") | st.sampled_from(["null", "~", "<<", "No", "08"])


@given(st.dictionaries(WORDS, WORDS | st.lists(WORDS, max_size=3), min_size=1, max_size=3))
def test_what_is_written_is_read_back(values):
    assert read(write_yaml(values)).values == values

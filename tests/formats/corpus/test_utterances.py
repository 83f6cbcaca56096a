import io

import openpyxl
import pytest

from earmark.errors import BadInput
from earmark.formats.corpus.records import Utterance
from earmark.formats.corpus.utterances import read_utterances
from earmark.formats.tables.sheets import File
from earmark.formats.tables.table import write_csv
from tests.support.sounds import write_folder

FIRST, SECOND = '"Well, no; 2 cafés," he said', 'She said "go, now'
QUOTED = ['"' + text.replace('"', '""') + '"' for text in (FIRST, SECOND)]
ESCAPED = [text.replace('"', '\\"') for text in (FIRST, SECOND)]
FORMS = {
    "kaldi": f"001 {FIRST}\n\nb.2   {SECOND}  \n",
    "ljspeech": f"001|{FIRST.replace('cafés', 'caf.')}|{FIRST}\nb.2|{SECOND}|\n",
    "bars with paths": f"wavs/001.wav|{FIRST}\nC:\\wavs\\b.2.FLAC|{SECOND}",
    "festival": f'( 001 "{ESCAPED[0]}" )\n(b.2 "{ESCAPED[1]}")\n',
    "tabs": f"001\t{FIRST}\r\nb.2\t{SECOND}\r\n",
    "tabs from a spreadsheet": f"001\t{QUOTED[0]}\nb.2\t{QUOTED[1]}\n",
    "common voice": f"who\tpath\tsentence_id\tsentence\nx\t001.mp3\t7\t{FIRST}\ny\tb.2.mp3\t8\t{SECOND}",
    "csv": f"\ufeff001,{QUOTED[0]},\nb.2, {QUOTED[1]},\n,,\n",
    "titled csv": f"Mine, 2024\n\nText;Speaker;File name\n{QUOTED[0]};a;001\n{QUOTED[1]};b;b.2\n",
    "repeated rows": f"file,text\na/001.wav,{QUOTED[0]}\nb/001.wav,{QUOTED[0]}\nb.2,{QUOTED[1]}\nc,\n",
}


def texts(file):
    return {name: utterance.text for name, utterance in read_utterances(file).utterances.items()}


@pytest.mark.parametrize("form", FORMS)
def test_every_form_keeps_commas_and_quotes(form):
    assert texts(File("p.txt", FORMS[form].encode())) == {"001": FIRST, "b.2": SECOND}


def test_a_quote_that_spans_two_sentences_joins_nothing():
    assert texts(File("p.csv", b'a|"One\nb|two"\n')) == {"a": '"One', "b": 'two"'}


def test_a_quoted_cell_may_have_two_lines():
    assert texts(File("p.csv", b'id,text\na,"Well, one\ntwo"')) == {"a": "Well, one\ntwo"}
    assert texts(File("p.csv", b'id,text\na,"One\nWell, two"')) == {"a": "One\nWell, two"}


def test_what_earmark_writes_is_read_back():
    written = {"a": "- Hello", "-b": "'=1", "c": "'Tis\u00a0!", "d": 'One,\n"two", three'}
    table = write_csv(["utterance", "text"], [{"utterance": u, "text": text} for u, text in written.items()])
    assert texts(File("u.csv", table.encode())) == written


def test_json():
    assert texts(File("texts.json", b'{"a.wav": "No"}')) == {"a": "No"}


@pytest.mark.parametrize("header", [[], [["Prompts"], ["ID", "Transcript"]]])
def test_a_workbook(header):
    book, data = openpyxl.Workbook(), io.BytesIO()
    for row in [*header, [12, FIRST], [], ["b", 1984]]:
        book.active.append(row)
    book.save(data)
    assert texts(File("p.xlsx", data.getvalue())) == {"12": FIRST, "b": "1984"}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("id,text\na,One\nb,Two, three", "line 3: the ',' before a space"),
        ("id,text,speaker\na,One, two\n", "line 2: the ',' before a space"),
        ("a,One, two\nb,Three, four", "line 1: 3 cells in place of 2"),
        ("a,One\nb,It costs 1,500", "line 2: 3 cells in place of 2"),
        ("a,One\nb,And then,", "line 2: 3 cells in place of 2"),
        ('a,One\nb,"Go," he said', "line 2: broken quoting"),
        ('a,"One\nb,two"', "line 1: broken quoting"),
        ("a.wav|Some words|12\nb.wav|More words|13", "line 1: 3 cells in place of 2; name all columns"),
        ("The first sentence\nThe second", "line 2: 'The' has another text on line 1"),
        ('( a "One" )\n( b "Two )', "line 2: expected"),
        ("a\tOne\ntwo\nb\tThree", "line 2: .* keep each sentence on one line"),
        ('a, "One\nb, two"', "line 1: broken quoting"),
        ("a,One\n,Two", "line 2: the utterance's name is empty"),
        ("utterance,text\n", "no texts found"),
        ("utterance,text,Text\na,b,c", "line 1: two columns are named text"),
        ("utterance,prompt\na,p.wav\na,q.wav", "line 3: 'a' has another prompt on line 2"),
        ("a|Hi|p.wav|One\nb|Hi|p.wav|Two|three", "line 2: 5 cells in place of 4"),
        ("a|Hi|p.wav|One\nb|Hi|p.wav|Two\nc|Hi|p.wav", "line 3: 3 cells in place of 4"),
        ('{"id": "a", "text": "One"}\n{"id": "b", "text": "Two}', "line 2: not JSON"),
        ('{"id": "a", "text": "One"}\n"b"', "line 2: expected an object"),
        ('{"id": "a", "text": "\\ud83d"}', "line 1: .* broken"),
    ],
)
def test_what_could_be_misread_is_refused(text, message):
    with pytest.raises(BadInput, match=f"^p.csv[,:] {message}"):
        texts(File("p.csv", text.encode()))


@pytest.mark.parametrize("mark", "|\t")
def test_a_quoted_line_break_between_bars_or_tabs(mark):
    table = 'id|text|speaker\na|"One\n\n# two ""x"""|ann\nb|Three|ben\n'.replace("|", mark)
    found = read_utterances(File("p.txt", table.encode())).utterances
    assert list(found.values()) == [Utterance("a", 'One\n\n# two "x"', "ann"), Utterance("b", "Three", "ben")]
    assert texts(File("p.txt", f'a{mark}"One\ntwo"\nb{mark}Three'.encode())) == {
        "a": "One\ntwo",
        "b": "Three",
    }


RECORDS = [
    Utterance("007", "Well, yes", "01", "p/a.wav", "en", {"emotion": "none", "length": "1.50"}),
    Utterance("b", None, "02"),
]
OBJECTS = [
    '{"id": "007", "text": "Well, yes", "spk": "01", "prompt_wav": "p/a.wav", "lang": "en", '
    '"Emotion": "none", "length": 1.50, "codes": [1, 2]}',
    '{"id": "b", "text": null, "spk": "02", "length": NaN}',
]
RECORD_FORMS = {
    "u.csv": "Utterance;Text;Speaker;Prompt;Language;Emotion;Length\n"
    "007;Well, yes;01;p/a.wav;en;none;1.50\nb;;02;NA;NA;;",
    "u.md": "| utterance | text | speaker | prompt | language | emotion | length |\n|--|--|--|--|--|--|--|\n"
    "| 007 | Well, yes | 01 | p/a.wav | en | none | 1.50 |\n| b | | 02 | | | | |",
    "u.jsonl": "\n\n".join(OBJECTS),
    "manifest.json": "\n".join(OBJECTS),
    "list.json": "[\n" + ",\n".join(OBJECTS) + "\n]",
}


@pytest.mark.parametrize("name", RECORD_FORMS)
def test_every_form_fills_the_same_record(name):
    assert list(read_utterances(File(name, RECORD_FORMS[name].encode())).utterances.values()) == RECORDS


def test_a_kaldi_data_folder(tmp_path):
    files = {
        "text": b"007 Well, yes\nb\n",
        "utt2spk": b"007 01\nb 02",
        "utt2prompt": b"007 p/a.wav",
        "utt2lang": b"007 en",
        "utt2length": b"007 1.50",
        "spk2emotion": b"01 none",
        "spk2utt": b"01 007",
        "utt2dur": b"007 2",
        "wav.scp": b"007 false |",
        "p/a.wav": b"voice",
    }
    table = read_utterances(write_folder(tmp_path, files))
    assert list(table.utterances.values()) == RECORDS
    assert table.prompt_entry("p/a.wav").read() == b"voice"
    with pytest.raises(BadInput, match="not a Kaldi data folder"):
        read_utterances(tmp_path / "p")


def test_seed_tts_evals_list():
    lines = b'a|"Said", before|prompt-wavs/p.wav|Say "this\nb|Other|prompt-wavs/q.wav|That|wavs/b.wav\n'
    assert list(read_utterances(File("meta.lst", lines)).utterances.values()) == [
        Utterance("a", 'Say "this', prompt="prompt-wavs/p.wav", columns={"prompt_text": '"Said", before'}),
        Utterance("b", "That", prompt="prompt-wavs/q.wav", columns={"prompt_text": "Other"}),
    ]
    short = read_utterances(File("meta.lst", b"a.wav|Say this|p.wav"))
    assert short.utterances == {"a": Utterance("a", "Say this", prompt="p.wav")}


def test_a_prompt_column_without_audio_is_text():
    assert texts(File("p.csv", b"id,prompt\na,Say this")) == {"a": "Say this"}
    table = read_utterances(File("p.csv", b"id,text,prompt\na,Say this,Speak sadly"))
    assert table.utterances["a"] == Utterance("a", "Say this", columns={"prompt_text": "Speak sadly"})
    assert "names no audio file" in table.notes[0]


def test_a_table_with_a_row_for_each_clip():
    table = read_utterances(File("p.csv", b"path,text,system,set\nx/a.wav,Hi,x,hard\ny/a.wav,Hi,y,hard"))
    assert table.utterances == {"a": Utterance("a", "Hi", columns={"set": "hard"})}
    assert table.notes == ["Left out of p.csv, as they vary within an utterance: system."]

import io

import openpyxl
import pytest

from earmark.errors import BadInput
from earmark.formats.corpus.texts import read_prompts
from earmark.formats.tables.sheets import File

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


@pytest.mark.parametrize("form", FORMS)
def test_every_form_keeps_commas_and_quotes(form):
    assert read_prompts(File("p.txt", FORMS[form].encode())) == {"001": FIRST, "b.2": SECOND}


def test_a_quote_that_spans_two_sentences_joins_nothing():
    assert read_prompts(File("p.csv", b'a|"One\nb|two"\n')) == {"a": '"One', "b": 'two"'}


def test_a_quoted_cell_may_have_two_lines():
    assert read_prompts(File("p.csv", b'id,text\na,"Well, one\ntwo"')) == {"a": "Well, one\ntwo"}


def test_json():
    assert read_prompts(File("texts.json", b'{"a.wav": "No"}')) == {"a": "No"}


@pytest.mark.parametrize("header", [[], [["Prompts"], ["ID", "Transcript"]]])
def test_a_workbook(header):
    book, data = openpyxl.Workbook(), io.BytesIO()
    for row in [*header, [12, FIRST], [], ["b", 1984]]:
        book.active.append(row)
    book.save(data)
    assert read_prompts(File("p.xlsx", data.getvalue())) == {"12": FIRST, "b": "1984"}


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
        ('a\t"One\ntwo"\nb\tThree', "line 2: .* keep each sentence on one line"),
        ("a,One\n,Two", "line 2: the utterance's name is empty"),
        ("utterance,text\n", "no texts found"),
    ],
)
def test_what_could_be_misread_is_refused(text, message):
    with pytest.raises(BadInput, match=f"^p.csv[,:] {message}"):
        read_prompts(File("p.csv", text.encode()))

"""Every table of a report compiles, and the results table fits a page."""

import subprocess

import numpy as np
import pandas

import earmark
from tests.support.fixtures import require_program

SYSTEMS = ["vits_10k", "vits_20k", r"50% & $\x{#}^~", "[b]--é", "reference"]
PAPER = r"""\documentclass[twocolumn]{article}
\usepackage{booktabs,longtable}
\begin{document}
%s
\end{document}
"""


def compiled(folder, body):
    (folder / "paper.tex").write_text(PAPER % body)
    command = [
        require_program("pdflatex", "TeX Live"),
        "-interaction=nonstopmode",
        "-halt-on-error",
        "paper.tex",
    ]
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True, errors="replace", check=False)
    assert done.returncode == 0, done.stdout
    return done.stdout


def test_the_tables_compile(tmp_path):
    rng = np.random.default_rng(0)
    clips = [(system, f"u_{u}") for system in SYSTEMS for u in range(8 if system == SYSTEMS[1] else 12)]
    rated = [(f"L{who}", *clip, rng.integers(1, 6)) for who in range(6) for clip in clips]
    ratings = pandas.DataFrame(rated, columns=["listener", "system", "utterance", "rating"])
    scores = pandas.DataFrame(clips, columns=["system", "utterance"]).assign(
        speaker=[int(utterance[2:]) % 4 for _, utterance in clips],
        wer=rng.poisson(0.5, len(clips)) * 10,
        wer_words=10,
        speaker_similarity=rng.normal(0, 0.2, len(clips)),
        predicted_mos=rng.normal(4, 0.3, len(clips)),
        signature="wer:v1+speaker_similarity:v1+predicted_mos:v1|asr:openai/whisper_base@1,int8",
    )
    earmark.analyze({"MOS": ratings, "SMOS": ratings}, scores=scores, by="speaker", latex=tmp_path)
    tables = {path.name: path.read_text() for path in sorted(tmp_path.glob("*.tex"))}
    assert {"results.tex", "results_by_4.tex", "checkpoints.tex", "MOS.systems.tex"} <= tables.keys()

    # With the methods paragraph, which the file has as a comment.
    log = compiled(tmp_path, tables["results.tex"].replace("% Methods: ", ""))
    assert "in alignment" not in log and "Float too large" not in log
    assert "Overfull" not in compiled(tmp_path, tables["results.tex"])
    compiled(tmp_path, "\\onecolumn\n" + "\\clearpage\n".join(tables.values()))

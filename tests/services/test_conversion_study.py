import logging
from statistics import fmean

import pytest

from earmark.errors import BadInput
from earmark.offline.parallel_corpus import parallel_corpus
from earmark.services.conversion_study import run_study
from tests.support.api import Experiment, rows_of
from tests.support.articulation import articulated_corpus
from tests.support.sounds import write_folder
from tests.support.working import score_here


@pytest.mark.parametrize("database_url", [None])
def test_from_a_corpus_named_like_mocha_to_tests_ready_to_open(tmp_path, context, client):
    files = {
        f"{name}/{name}0_{file[1:]}": data
        for speaker, name in enumerate(["msak", "fsew"])
        for file, data in articulated_corpus(8, speaker=speaker, seconds=1).items()
    }
    write_folder(tmp_path, files | {"msak/msak0_01.lar": b"x", "msak/README": b"x"})
    speakers = (tmp_path / "msak", tmp_path / "fsew")
    options = {"out": tmp_path / "out", "sizes": [3, 6], "mixtures": 2, "inverter": "gsc"}
    forth, back = run_study(context, *speakers, **options)
    assert (forth.folder.name, back.folder.name) == ("msak_to_fsew", "fsew_to_msak")
    groups = {"blfw_3_2": "BLFW+AS", "blfw_6_2": "BLFW+AS", "gmm_3_2": "GMM", "gmm_6_2": "GMM"}
    for direction, target in ((forth, "fsew"), (back, "msak")):
        assert (direction.folder / "audio/reference/03.wav").read_bytes() == files[
            f"{target}/{target}0_03.wav"
        ]
        assert [(row["system"], row["utterance"]) for row in direction.rows] == [
            (s, u) for s in groups for u in ("03", "07")
        ]
        assert fmean(row["ee_excess"] for row in direction.rows) > 0
        assert max(row["f0_rmse_st"] for row in direction.rows) < 3  # the speakers are 10 semitones apart
        assert [draft.method.name for draft in direction.experiments] == ["mos", "preference", "abx"]
        for draft in direction.experiments:
            experiment = Experiment(client, draft.id)
            status = experiment.status()
            assert (status["state"], status["n_ratings"], status["settings"]["groups"]) == (
                "draft",
                0,
                groups,
            )
            assert experiment.call("POST", "/open").is_success
        written = rows_of((direction.folder / "scores.csv").read_text())
        assert score_here(context, experiment) == [row | {"group": groups[row["system"]]} for row in written]
    with pytest.raises(BadInput, match="exists already"):
        next(run_study(context, *speakers, **options))


def test_no_test_sentence_is_ever_trained_on(tmp_path, caplog):
    def corpus(**folders):
        root = tmp_path / str(len(folders))
        names = (f"{s}/{part}/{stem}" for s in "ab" for part, stems in folders.items() for stem in stems)
        write_folder(
            root, {f"{name}.{kind}".replace("/flat", ""): b"x" for name in names for kind in ("wav", "ema")}
        )
        return parallel_corpus(root / "a", root / "b", sentence=None)

    flat = corpus(flat=[f"{style}{n:02}" for style in ("IA", "NE") for n in range(1, 9)])
    assert (flat.test, len(flat.training)) == (["IA03", "IA07", "NE03", "NE07"], 12)
    with caplog.at_level(logging.WARNING):
        split = corpus(train=["IA01", "IA02", "NE03"], test=["IA03"])
    assert (split.training, split.test, "NE03" in caplog.text) == (["IA01", "IA02"], ["IA03"], True)

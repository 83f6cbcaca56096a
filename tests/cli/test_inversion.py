from tests.support.articulation import CHANNELS, articulated_corpus
from tests.support.processes import earmark
from tests.support.sounds import write_folder, zipped


def figures(output):
    return {name: [*map(float, rest)] for name, *rest in map(str.split, output.splitlines()[2:])}


def test_train_on_a_zip_and_test_on_a_folder(tmp_path):
    files = articulated_corpus(5) | {"s01.lab": b"0 1 sil"}
    del files["s05.ema"]
    (tmp_path / "corpus.zip").write_bytes(zipped({f"speaker/{name}": data for name, data in files.items()}))
    model = tmp_path / "models" / "speaker.model"
    trained = earmark("inversion", "train", tmp_path / "corpus.zip", "--out", model, "--method", "gsc")
    assert "4 recordings of 4 sentences" in trained.stderr
    assert "no EMA file of the same stem: s05.wav" in trained.stderr
    tested = earmark("inversion", "test", model, write_folder(tmp_path / "new", articulated_corpus([20])))
    for table in map(figures, (trained.stdout, tested.stdout)):
        assert list(table) == [*CHANNELS, "mean"]
        rmse, correlation, sd = table["mean"]
        assert rmse < 0.4 * sd
        assert correlation > 0.9


def test_a_failed_run_leaves_every_file_as_it_was(tmp_path):
    files = articulated_corpus(3) | {"s02.ema": b"EST_File Track\n"}
    write_folder(tmp_path, files)
    for arguments, cause in [
        (["train", tmp_path, "--out", tmp_path / "s01.wav"], "s01.wav: it exists already"),
        (["train", tmp_path, "--out", tmp_path / "model"], "s02.ema: the file is truncated"),
        (["train", tmp_path / "nowhere", "--out", tmp_path / "model"], "nowhere: No such file"),
        (["test", tmp_path / "s01.wav", tmp_path], "s01.wav: not an Earmark model"),
    ]:
        result = earmark("inversion", *arguments)
        assert (result.returncode, result.stdout) == (1, "")
        assert cause in result.stderr
    assert {path.name: path.read_bytes() for path in tmp_path.iterdir()} == files

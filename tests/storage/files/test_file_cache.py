import os

from earmark.storage.files.file_cache import FileCache


def add(cache, folder, name, size, *, used):
    (made := folder / "made").write_bytes(bytes(size))
    os.utime(made, (used, used))
    file = cache.add(made, path := folder / "cache" / name / "clip")
    if path.exists():
        os.utime(path, (used, used))
    return file


def names(folder):
    return sorted(path.name for path in (folder / "cache").iterdir())


def test_the_file_used_longest_ago_goes_first(tmp_path):
    cache = FileCache(tmp_path / "cache", 1000)
    for used, name in enumerate("abc"):
        add(cache, tmp_path, name, 300, used=used).close()
    cache.open(tmp_path / "cache/a/clip").close()
    add(cache, tmp_path, "d", 300, used=5).close()
    assert names(tmp_path) == ["a", "c", "d"]
    assert cache.open(tmp_path / "cache/b/clip") is None


def test_a_file_larger_than_the_cache_is_read_once_and_pushes_nothing_out(tmp_path):
    cache = FileCache(tmp_path / "cache", 1000)
    add(cache, tmp_path, "small", 300, used=1).close()
    with add(cache, tmp_path, "large", 5000, used=2) as file:
        assert (names(tmp_path), len(file.read())) == (["small"], 5000)

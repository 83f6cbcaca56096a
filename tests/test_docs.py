"""The manual's links, and the source files and names that it mentions, exist."""

import re
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted((ROOT / "docs").rglob("*.md"))]
SOURCE_ROOTS = [ROOT, ROOT / "app/earmark"]
SOURCE_FOLDERS = {"app", "benchmarks", "checks", "migrations", "scripts", "static", "templates", "tests"}
SOURCE_FOLDERS |= {path.name for path in (ROOT / "app/earmark").iterdir() if path.is_dir()}


def prose(page):
    return re.sub(r"```.*?```", "", page.read_text(encoding="utf-8"), flags=re.DOTALL)


def links(page):
    """Each relative link, with the file and the anchor that it leads to."""
    for link in re.findall(r"\]\((?!https?:)([^)]+)\)", prose(page)):
        path, _, anchor = link.partition("#")
        yield link, (page.parent / path).resolve() if path else page, anchor


def anchors(page):
    """As GitHub makes them from headings."""
    headings = re.findall(r"^#+ (.+)", prose(page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def broken_links(page):
    return [
        link
        for link, file, anchor in links(page)
        if not file.exists() or (anchor and anchor not in anchors(file))
    ]


def source_exists(mention):
    """A mention is a path, or `path.py:name` for a name that the file defines."""
    path, _, name = mention.partition(":")
    files = [root / path for root in SOURCE_ROOTS if (root / path).exists()]
    if not (files and name):
        return bool(files)
    return bool(re.search(rf"^(async def |def |class )?{name}\b", files[0].read_text("utf-8"), re.MULTILINE))


def missing_sources(page):
    code = " ".join(re.findall(r"`([^`]+)`", prose(page)))
    mentions = [
        word
        for word in code.split()
        if re.search(r"\.py\b", word) or ("/" in word and word.split("/")[0] in SOURCE_FOLDERS)
    ]
    modules = (module.replace(".", "/") for module in re.findall(r"python -m (\w+(?:\.\w+)+)", code))
    mentions += [path + ("/__main__.py" if (ROOT / path).is_dir() else ".py") for path in modules]
    return [mention for mention in mentions if not source_exists(mention)]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))
def test_links_and_source_paths_exist(page):
    assert broken_links(page) == []
    assert missing_sources(page) == []


def test_the_readme_links_to_every_page():
    readme, *others = PAGES
    assert set(others) - {file for _, file, _ in links(readme)} == set()


def test_each_kind_of_fault_is_found(tmp_path):
    page = tmp_path / "page.md"
    page.write_text(
        "# A, b\n[1](#a-b) [2](#c) [3](gone.md) `errors.py:BadInput` `errors.py:Gone` `web/gone/`"
        " `python -m benchmarks.gone`"
    )
    assert broken_links(page) == ["#c", "gone.md"]
    assert missing_sources(page) == ["errors.py:Gone", "web/gone/", "benchmarks/gone.py"]

"""The guides' commands run as they are written, on a made-up corpus, and the manual's links lead somewhere."""

import re
import shlex
import shutil
from pathlib import Path

import pytest

from palato import SAMPLE

ROOT = Path(__file__).parents[1]


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", (ROOT / page).read_text(encoding="utf-8"), re.S)


def anchors(page):
    headings = re.findall(r"^#+ (.+)", page.read_text(encoding="utf-8"), re.M)
    return [re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings]


@pytest.fixture
def folders(cli, corpus, encoder):
    for name in ("corpus", "aligned"):
        shutil.copytree(corpus / "talker0", f"{name}/talker0")
    for name, speaker in {"epg": "talker1", "last-week": "talker2", "this-week": "talker3"}.items():
        shutil.copytree(corpus / speaker, name)
    shutil.copy(corpus / "talker0/take0.wav", "word.wav")


@pytest.mark.parametrize("guide", ["comparing", "epg", "page"])
def test_a_guides_commands(cli, folders, guide, monkeypatch):
    monkeypatch.setattr("uvicorn.Server.run", lambda *_: None)
    monkeypatch.setattr("webbrowser.open", lambda _: None)
    commands = [
        shlex.split(line, comments=True) for block in blocks(f"docs/{guide}.md", "sh") for line in block.splitlines()
    ]
    assert len(commands) >= 3
    for words in commands:
        assert words[0] == "palato"
        cli(*words[1:])


def test_the_aligning_guides_commands(cli, encoder):
    Path("corpus").mkdir()
    for suffix in (".flac", ".txt"):
        shutil.copy(SAMPLE.with_suffix(suffix), "corpus")
    for command in blocks("docs/aligning.md", "sh")[0].splitlines():
        cli(*shlex.split(command)[1:])
    assert Path("out/sample.TextGrid").exists() and Path("heard/sample.TextGrid").exists()


def test_the_python_page(folders):
    names = {}
    for block in blocks("docs/python.md", "python"):
        exec(block, names)
    assert len(names["result"]) == pytest.approx(100 * len(names["samples"]) / names["rate"], abs=1)


def test_links():
    for page in (ROOT / "README.md", *ROOT.glob("docs/*.md")):
        for file, heading in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text(encoding="utf-8")):
            target = page.parent / file if file else page
            assert target.exists(), (page, file)
            assert not heading or heading in anchors(target), (page, file, heading)

"""The README and each page of the manual, run from top to bottom in a folder with the examples.

Seedscope's commands in `sh` blocks and all `python` blocks are run. Commands in `console` blocks
need a camera, a cluster or the like, so only their options are checked. A block with
title="NAME" is a file that the reader is told to write.

The examples of each released manual are run too, where today's pages no longer hold them.
"""

import glob
import re
import shlex
import shutil
from itertools import dropwhile, groupby
from pathlib import Path

import pytest
from markdown_it import MarkdownIt

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
every_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)


def tokens(page):
    return MarkdownIt("commonmark").enable("table").parse(page.read_text("utf-8"))


def commands(block):
    """The arguments of each call of seedscope in a shell block."""
    for line in block.content.replace("\\\n", " ").splitlines():
        if block.info == "console" and not line.startswith("$ "):
            continue
        words = shlex.split(line.removeprefix("$ "), comments=True)
        for _, part in groupby(words, lambda word: word in ("&&", "&", "|")):
            program, *arguments = [*dropwhile(lambda word: "=" in word, part)] or [""]
            if program in ("uv", "uvx") and "seedscope" in arguments:
                yield arguments[arguments.index("seedscope") + 1 :]
            elif Path(program).name == "seedscope":
                yield arguments


def expanded(arguments):
    return [path for word in arguments for path in sorted(glob.glob(word)) or [word]]  # noqa: PTH207


def anchors(page):
    parts = tokens(page)
    titles = [parts[i + 1].content for i, part in enumerate(parts) if part.type == "heading_open"]
    return {re.sub(r"[^\w\- ]", "", title.lower()).replace(" ", "-") for title in titles}


def fences(page):
    return [token for token in tokens(page) if token.type == "fence"]


def outdated(released):
    """Whether a released page has an example that today's page of that name does not run."""
    old, new = (
        [(block.info, block.content) for block in fences(page)]
        for page in (released, next((p for p in PAGES if p.name == released.name), PAGES[0]))
    )
    remaining = iter(new)
    return not all(block in remaining for block in old)


RELEASED = [*filter(outdated, sorted(ROOT.glob("tests/releases/*/manual/*.md")))]


@pytest.mark.parametrize("page", PAGES + RELEASED, ids=lambda p: f"{p.parent.name}-{p.stem}")
def test_the_commands_and_code_of_a_page_run(page, cli, examples, tmp_path, monkeypatch):
    blocks = fences(page)
    calls = [call for block in blocks if block.info == "sh" for call in commands(block)]
    if not any(call[:2] == ["examples", "examples"] for call in calls):
        shutil.copytree(examples, tmp_path / "examples")
    monkeypatch.chdir(tmp_path)
    names = {}
    for block in blocks:
        if title := re.search(r'title="(.+)"', block.info):
            Path(title[1]).write_text(block.content, "utf-8")
        elif block.info == "python":
            exec(compile("\n" * (block.map[0] + 1) + block.content, page, "exec"), names)
        elif block.info in ("sh", "console"):
            for call in commands(block):
                # The server never ends. The package's tests start it.
                runs = block.info == "sh" and call[0] != "serve"
                cli(*expanded(call), *([] if runs else ["--help"]))


@every_page
def test_the_links_and_scripts_that_a_page_names_exist(page):
    inline = [child for token in tokens(page) for child in token.children or ()]
    links = [child.attrs.get("href") or child.attrs.get("src") for child in inline]
    for link in (link for link in links if link and "://" not in link):
        path, _, anchor = link.partition("#")
        target = page.parent / path if path else page
        assert target.exists(), link
        assert not anchor or anchor in anchors(target), link
    for script in re.findall(r"\b(?:benchmarks|tools)/[\w/]+\.py", page.read_text("utf-8")):
        assert (ROOT / script).is_file()

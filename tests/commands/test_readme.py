"""Checks the README and the manual: their examples give the answers shown, and their links resolve."""

import re
import shlex
from pathlib import Path

import pytest

from tests.helpers import cli

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted((ROOT / "docs").rglob("*.md"))]


def examples_in(page):
    """List the commands of a page that read the bundled samples, each with its answer."""
    examples = re.findall(r"```console\n\$ irlens-tui (.*?)\n(.*?)```", page.read_text(), re.DOTALL)
    return [example for example in examples if re.search("irlens_tui/demo|tests/data", example[0])]


EXAMPLES = sorted({example for page in PAGES for example in examples_in(page)})


def squeezed(line):
    return " ".join(line.split())


def prose_of(page):
    return re.sub(r"```.*?```", "", page.read_text(), flags=re.DOTALL)


def anchors_of(page):
    headings = re.findall(r"^#+ (.*)", prose_of(page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


def test_the_readme_has_examples():
    assert len(examples_in(ROOT / "README.md")) >= 5


@pytest.mark.parametrize(("command", "answer"), EXAMPLES, ids=[command for command, _ in EXAMPLES])
def test_an_example_gives_its_answer(command, answer, monkeypatch):
    monkeypatch.chdir(ROOT)
    printed = [squeezed(line) for line in cli(*shlex.split(command)).out.splitlines()]
    for line in answer.splitlines():
        pattern = ".*".join(map(re.escape, squeezed(line).split("…")))
        assert any(re.fullmatch(pattern, each) for each in printed), (line, printed)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_the_links_of_a_page_resolve(page):
    for link in re.findall(r"\]\((?!https://)([^)]+)\)", prose_of(page)):
        file, _, anchor = link.partition("#")
        target = page.parent / file if file else page
        assert target.exists(), link
        if anchor:
            assert anchor in anchors_of(target), link

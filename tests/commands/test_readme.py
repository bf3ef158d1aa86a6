"""The answers that the README shows are the ones that the commands give."""

import re
import shlex
from pathlib import Path

import pytest

from tests.helpers import cli

ROOT = Path(__file__).parents[2]
EXAMPLES = re.findall(
    r"```console\n\$ irlens-tui (.*?)\n(.*?)```", (ROOT / "README.md").read_text(), re.DOTALL
)


def squeezed(line):
    return " ".join(line.split())


def test_there_are_examples():
    assert len(EXAMPLES) >= 5


@pytest.mark.parametrize(("command", "answer"), EXAMPLES, ids=[command for command, _ in EXAMPLES])
def test_an_example_gives_its_answer(command, answer, monkeypatch):
    monkeypatch.chdir(ROOT)
    printed = [squeezed(line) for line in cli(*shlex.split(command)).out.splitlines()]
    for line in answer.splitlines():
        pattern = ".*".join(map(re.escape, squeezed(line).split("…")))
        assert any(re.fullmatch(pattern, each) for each in printed), printed

"""A slow command says how far it has come, on a terminal only."""

import contextlib
import io
import re

import pytest

from irlens_tui.cli.dispatch import run
from irlens_tui.model import progress
from tests.helpers import DATA, cli

LOG = DATA / "mlir/gpu_after.log.gz"
_PROGRESS_THEN_ERASED = re.compile(r"(?:\rirlens-tui: [^\r\n]*\x1b\[K)+\r\x1b\[K")


class Screen(io.TextIOWrapper):
    def isatty(self):
        return True


@pytest.fixture(autouse=True)
def every_report_is_due(monkeypatch):
    monkeypatch.setattr(progress, "_SECONDS_BETWEEN_REPORTS", 0)
    monkeypatch.setenv("TERM", "xterm")
    monkeypatch.setenv("NO_COLOR", "1")


@pytest.mark.parametrize("command", [["ls", "--changes"], ["blame", "--find", "tt.dot"]])
def test_progress_is_erased_before_each_line_of_the_answer(command):
    screen = Screen(io.BytesIO(), encoding="utf-8", newline="", write_through=True)
    with contextlib.redirect_stdout(screen), contextlib.redirect_stderr(screen):
        run([*command, str(LOG)])
    shown = screen.buffer.getvalue().decode()
    assert "reading " in shown
    assert "steps looked at" in shown
    assert "\r" not in _PROGRESS_THEN_ERASED.sub("", shown)


def test_a_log_file_gets_no_progress():
    assert "\r" not in cli("ls", "--changes", LOG).err

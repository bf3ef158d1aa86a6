"""A slow command says how far it has come, on a terminal only."""

import contextlib
import io
import re

import pytest

from irlens_tui.cli.dispatch import run
from irlens_tui.model import progress
from irlens_tui.report import output
from tests.helpers import DATA, cli

LOG = DATA / "mlir/gpu_after.log.gz"
_PROGRESS_THEN_ERASED = re.compile(r"(?:\rirlens-tui: [^\r\n]*\x1b\[K)+\r\x1b\[K")


class Screen(io.TextIOWrapper):
    def isatty(self):
        return True


def on_terminal(*arguments):
    screen = Screen(io.BytesIO(), encoding="utf-8", newline="", write_through=True)
    with contextlib.redirect_stdout(screen), contextlib.redirect_stderr(screen):
        run(list(map(str, arguments)))
    return screen.buffer.getvalue().decode()


@pytest.fixture(autouse=True)
def every_report_is_due(monkeypatch):
    monkeypatch.setattr(progress, "_SECONDS_BETWEEN_REPORTS", 0)
    monkeypatch.setenv("TERM", "xterm")
    monkeypatch.setenv("NO_COLOR", "1")


@pytest.mark.parametrize("command", [["ls", "--changes"], ["blame", "--find", "tt.dot"]])
def test_progress_is_erased_before_each_line_of_the_answer(command):
    shown = on_terminal(*command, LOG)
    assert "reading " in shown
    assert "steps looked at" in shown
    assert "\r" not in _PROGRESS_THEN_ERASED.sub("", shown)


def test_work_that_reports_nothing_is_shown_to_go_on(monkeypatch):
    monkeypatch.setattr(output, "_SILENT_SECONDS", 0)
    monkeypatch.setattr(output, "_SECONDS_BETWEEN_CHECKS", 0.005)
    screen = Screen(io.BytesIO(), encoding="utf-8", newline="", write_through=True)
    with contextlib.redirect_stderr(screen), output.progress_on_terminal():
        for _ in range(100_000):
            sum(range(10_000))
            if screen.buffer.getvalue():
                break
    shown = screen.buffer.getvalue().decode()
    assert re.search(r"working \(\d+ s\)", shown)
    assert _PROGRESS_THEN_ERASED.fullmatch(shown)


def test_only_a_terminal_is_told_of_the_summary():
    runs = [DATA / f"triton/norm_{name}.ndjson.gz" for name in ("before", "after")]
    assert "--summary" in on_terminal("diff", "--stat", *runs)
    assert "--summary" not in on_terminal("diff", "--stat", runs[0], runs[0])
    assert "--summary" not in cli("diff", "--stat", *runs).err


def test_a_log_file_gets_no_progress():
    assert "\r" not in cli("ls", "--changes", LOG).err


def test_progress_stays_up_while_the_answer_goes_to_a_file(tmp_path):
    screen = Screen(io.BytesIO(), encoding="utf-8", newline="", write_through=True)
    with (
        (tmp_path / "out").open("w") as file,
        contextlib.redirect_stdout(file),
        contextlib.redirect_stderr(screen),
    ):
        run(["ls", "--changes", str(LOG)])
    assert _PROGRESS_THEN_ERASED.fullmatch(screen.buffer.getvalue().decode())

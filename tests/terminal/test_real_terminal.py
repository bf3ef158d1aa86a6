import os
import re
import shlex
import shutil
import signal
import subprocess
import sys
import tempfile
import termios

import pytest

from tests.helpers import DATA
from tests.terminal.pty_terminal import Terminal

PROGRAM = [sys.executable, "-m", "irlens_tui"]
TRACE = DATA / "triton/norm_before.ndjson.gz"
BROWSE = [*PROGRAM, str(TRACE)]
READY = "hunk 1/"


def copy_a_hunk(terminal):
    terminal.wait_for(READY)
    terminal.send("y")
    terminal.wait_until(lambda: terminal.clipboard)
    terminal.wait_for("Sent ")
    header = terminal.clipboard[0].partition("\n")[0]
    assert re.fullmatch(r"# copy_kernel ▸ .*: ttir → ttgir, hunk 1 of \d", header)
    assert "Copied" not in terminal.text
    return terminal.clipboard[0]


def test_a_hunk_arrives_over_plain_ssh():
    with Terminal(BROWSE) as terminal:
        assert "\n+#blocked = " in copy_a_hunk(terminal)


@pytest.mark.skipif(not shutil.which("tmux"), reason="tmux is not installed")
def test_a_hunk_arrives_through_tmux_with_its_default_settings():
    with tempfile.TemporaryDirectory() as folder:  # A socket's path must be short.
        tmux = ["tmux", "-S", f"{folder}/socket", "-f", "/dev/null"]
        try:
            with Terminal([*tmux, "new", shlex.join(BROWSE)]) as terminal:
                assert copy_a_hunk(terminal).encode() == subprocess.check_output([*tmux, "show-buffer"])
        finally:
            subprocess.run([*tmux, "kill-server"], capture_output=True)


@pytest.mark.skipif(not shutil.which("screen"), reason="screen is not installed")
def test_a_hunk_arrives_through_screen():
    with tempfile.TemporaryDirectory() as folder:
        try:
            with Terminal(
                ["screen", "-U", "-c", "/dev/null", "-S", "irlens", *BROWSE], SCREENDIR=folder
            ) as terminal:
                assert "\n+#blocked = " in copy_a_hunk(terminal)
        finally:
            subprocess.run(
                ["screen", "-S", "irlens", "-X", "quit"],
                env={**os.environ, "SCREENDIR": folder},
                capture_output=True,
            )


@pytest.mark.parametrize("how,code", [("q", 0), ("\x03", 0), (signal.SIGTERM, 143), (signal.SIGHUP, 129)])
def test_leaving_restores_the_terminal(how, code):
    with Terminal(BROWSE) as terminal:
        terminal.wait_for(READY)
        terminal.send(how) if isinstance(how, str) else terminal.process.send_signal(how)
        assert terminal.exit_code() == code
        for mode in (b"?1049", b"?1000", b"?1003"):
            assert terminal.output.rfind(mode + b"l") > terminal.output.rfind(mode + b"h") >= 0
        assert termios.tcgetattr(terminal.fd) == terminal.settings_before


def test_it_ends_when_its_terminal_goes_away_even_under_nohup():
    with Terminal(["sh", "-c", f"trap '' HUP; exec {shlex.join(BROWSE)}"]) as terminal:
        terminal.wait_for(READY)
        os.close(terminal.fd)
        assert terminal.process.wait(30) is not None


def test_it_ends_when_its_terminal_goes_away_without_a_signal():
    with Terminal(BROWSE, controlling=False) as terminal:
        terminal.wait_for(READY)
        os.close(terminal.fd)
        assert terminal.process.wait(30) == 129


@pytest.mark.parametrize("wrapper", ["sh -c '{}; true'", "time {}", "sleep 60 | {}"])
def test_ctrl_z_gives_the_prompt_and_fg_the_browser(wrapper):
    with Terminal(["bash", "--norc", "-i"], PS1="READY> ", HISTFILE="/dev/null") as terminal:
        terminal.send(wrapper.format(" ".join(BROWSE)) + "\r")
        terminal.wait_for(READY)
        job = os.tcgetpgrp(terminal.fd)
        try:
            terminal.send("\x1a")
            terminal.wait_for("Stopped")
            terminal.send("fg\r")
            terminal.wait_until(lambda: terminal.output.count(b"\x1b[?1049h") == 2)
            terminal.send("]")
            terminal.wait_for("linked by source location")
        finally:
            os.killpg(job, signal.SIGKILL)


def test_ctrl_z_with_no_shell_to_return_to_leaves_the_browser_up():
    with Terminal(BROWSE) as terminal:
        terminal.wait_for(READY)
        terminal.send("\x1a")
        terminal.wait_until(lambda: terminal.output.count(b"\x1b[?1049h") == 2)
        terminal.send("]")
        terminal.wait_for("linked by source location")


@pytest.mark.parametrize("locale", [{"LANG": "C"}, {"LANG": ""}, {"LC_ALL": "POSIX"}])
def test_without_a_utf8_locale_the_marks_are_ascii(locale):
    with Terminal(BROWSE, **locale) as terminal:
        terminal.wait_for(READY)
        assert (terminal.output.isascii(), "- Tree -" in terminal.text) == (True, True)


def test_a_pipe_is_browsed_while_it_is_open_and_keys_come_from_the_terminal():
    with Terminal(
        ["sh", "-c", f"(gzip -dc {shlex.quote(str(TRACE))}; sleep 60) | {shlex.join(PROGRAM)} -"]
    ) as terminal:
        terminal.wait_for(READY)
        assert "following" in terminal.text
        terminal.send("]")
        terminal.wait_for("linked by source location")


def test_a_pipe_that_ends_unrecognised_gives_the_error():
    with Terminal(["sh", "-c", f"(sleep 2; echo hello) | {shlex.join(PROGRAM)} -"]) as terminal:
        assert terminal.exit_code() == 2
        assert b"stdin: is text that is no known trace" in terminal.output


@pytest.mark.parametrize(
    "environment,present,absent",
    [
        ({}, rb"48;5;22m", rb"[34]8;2;"),
        ({"TERM": "alacritty"}, rb"48;5;22m", rb"[34]8;2;"),
        ({"COLORFGBG": "0;15"}, rb"48;5;194m", rb"48;5;22m"),
        ({"IRLENS_COLORS": "colorblind"}, rb"48;5;17m", rb"48;5;22m"),
        ({"TERM": "xterm"}, rb"[\[;]32[;m]", rb"[34]8;[25];"),
        ({"NO_COLOR": ""}, rb"\+", rb"[\[;](?:[34][0-8]|9[0-7]|10[0-7])(?:;\d+)*m"),
    ],
)
def test_colours(environment, present, absent):
    with Terminal(BROWSE, **environment) as terminal:
        terminal.wait_for(READY)
        assert re.search(present, terminal.output)
        assert not re.search(absent, terminal.output)
        assert re.search(r"\d \+ #blk", terminal.text)


@pytest.mark.parametrize("variable", ["IRLENS_TEST_INSTALLED", "IRLENS_TEST_LOWEST"])
def test_the_demo_says_that_its_gpu_was_emulated(variable):
    # CI's wheel, which must hold the samples and styles, on the newest dependencies and on the lowest.
    installed = os.environ.get(variable)
    with Terminal([*([installed] if installed else PROGRAM), "--demo"], (80, 24)) as terminal:
        terminal.wait_for("timings are invented")
        terminal.send("\r")
        terminal.wait_for("enter unfolds all 32 sites")
        assert "divide → multiply" in terminal.text


def test_the_editor_opens_on_the_source_line_and_the_browser_comes_back(tmp_path):
    (source := tmp_path / "model.py").touch()
    (ir := tmp_path / "a.mlir").write_text(f'module {{\n  %0 = test.op : i32 loc("{source}":12:3)\n}}\n')
    with Terminal([*PROGRAM, ir], EDITOR="echo opened") as terminal:
        terminal.wait_for("test.op")
        terminal.send("jE")
        terminal.wait_until(lambda: terminal.output.count(b"\x1b[?1049h") == 2)
        assert f"opened +12 {source}".encode() in terminal.output

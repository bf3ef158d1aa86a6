"""Whatever runs out or is killed, the user's job, files and terminal stay intact."""

import os
import resource
import subprocess
import sys
import termios
import threading
from contextlib import contextmanager

import pytest

from irlens_tui.model.problem import Problem
from irlens_tui.storage.raw import TemporaryCopy
from irlens_tui.workspace.facts import MAX_PROBLEMS, Facts
from tests.helpers import DATA, cli, read_bytes
from tests.terminal.pty_terminal import Terminal

PROGRAM = [sys.executable, "-m", "irlens_tui"]
TRACE = DATA / "triton/norm_before.ndjson.gz"
MORE_THAN_A_PIPE_HOLDS = b"\n" * (4 << 20)

WITH_FEW_THREADS = """
import sys, threading
from irlens_tui.cli import main

start, limit = threading.Thread.start, int(sys.argv.pop(1))

def start_if_allowed(thread):
    if threading.active_count() >= limit:
        raise RuntimeError("can't start new thread")
    start(thread)

threading.Thread.start = start_if_allowed
main()
"""

SLOW_WORKERS = """
import os, time
from irlens_tui.workspace.parallel import in_parallel

os.sched_getaffinity = lambda _: range(3)
parent = os.getpid()

def work(number):
    if os.getpid() != parent:
        os.write(1, b"working\\n")
    time.sleep(600 if number else 0.1)

list(in_parallel(work, range(10)))
"""


@contextmanager
def files_limited_to(size):
    before = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, before[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, before)


@pytest.mark.parametrize("command", ["ls", "diff", "stats"])
def test_a_pipe_that_does_not_fit_is_drained_and_fails_the_command(command):
    reading_end, writing_end = os.pipe()
    data = read_bytes(TRACE)
    written = []

    def job():
        with open(writing_end, "wb") as pipe:
            written.append(pipe.write(data + MORE_THAN_A_PIPE_HOLDS))

    threading.Thread(target=job).start()
    with files_limited_to(len(data)):
        result = cli(command, f"/dev/fd/{reading_end}")
    os.close(reading_end)
    assert written
    assert result.code == 2
    assert "rmsnorm_kernel" in result.out
    assert f"all after the first {len(data):,} bytes of the pipe was dropped" in result.err


def test_the_job_can_go_on_writing_after_the_reader_is_killed():
    with subprocess.Popen([*PROGRAM, "ls", "-"], stdin=subprocess.PIPE) as reader:
        reader.stdin.write(MORE_THAN_A_PIPE_HOLDS)
        reader.kill()
        reader.wait()
        assert reader.stdin.write(MORE_THAN_A_PIPE_HOLDS) == len(MORE_THAN_A_PIPE_HOLDS)


def test_a_copy_leaves_room_on_the_disk_for_the_job(monkeypatch):
    monkeypatch.setattr(TemporaryCopy, "_free_bytes", lambda copy: 1000 - copy.size())
    copy = TemporaryCopy()
    copy.append(bytes(901))
    with pytest.raises(OSError, match="almost full"):
        copy.append(b"x")


def test_forked_workers_end_with_their_parent():
    with subprocess.Popen([sys.executable, "-c", SLOW_WORKERS], stdout=subprocess.PIPE) as parent:
        assert parent.stdout.readline() == b"working\n"
        parent.kill()
        parent.communicate(timeout=30)  # The pipe closes only when every worker has ended.


def test_a_page_replaces_the_previous_one_whole_or_not_at_all(tmp_path):
    page = tmp_path / "page.html"
    page.write_text("previous")
    page.chmod(0o640)
    with files_limited_to(100):
        result = cli("diff", TRACE, "--html", page)
    assert result.code == 2
    assert page.read_text() == "previous"
    assert list(tmp_path.iterdir()) == [page]
    cli("diff", TRACE, "--html", page)
    assert "rmsnorm_kernel" in page.read_text()
    assert page.stat().st_mode & 0o777 == 0o640


@pytest.mark.parametrize("limit", [1, 3, 4])
def test_without_threads_the_browser_says_so_and_leaves_the_terminal_alone(limit):
    with Terminal([sys.executable, "-c", WITH_FEW_THREADS, limit, TRACE]) as terminal:
        assert terminal.exit_code() == 2
        assert terminal.text.strip().startswith("irlens-tui: no more threads can be started")
        assert termios.tcgetattr(terminal.fd) == terminal.settings_before


def test_a_repeated_problem_is_no_news():
    facts = Facts()
    problems = [Problem("trace", "is damaged", line) for line in range(MAX_PROBLEMS + 5)]
    for problem in problems * 2:
        facts.add(problem)
    assert facts.version == len(problems)
    assert facts.problem_count == len(problems)

"""The command line forgives a slip, and completes what is typed."""

import os
import subprocess
import sys

import pytest

from tests.helpers import DEMO, cli

PROGRAM = [sys.executable, "-m", "irlens_tui"]


@pytest.mark.parametrize(("typed", "meant"), [("dif", "diff"), ("stat", "stats"), ("list", "ls")])
def test_a_mistyped_command_is_named(typed, meant):
    result = cli(typed, DEMO)
    assert result.code == 2
    assert f"Did you mean `irlens-tui {meant}`?" in result.err


def test_a_file_with_such_a_name_is_no_slip(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "dif").mkdir()
    assert "Did you mean" not in cli("dif").err


def test_a_command_after_the_path_is_sent_to_the_front():
    assert "the command comes first" in cli(DEMO, "diff").err


def test_help_is_a_command():
    assert cli("help").out == cli("--help").out
    assert "Usage: irlens-tui diff" in cli("help", "diff").out


@pytest.mark.parametrize(
    ("arguments", "printed"),
    [
        ("ls --demo", "matmul_kernel"),
        ("--demo ls", "matmul_kernel"),
        ("show --demo --at 49b85173/ttir", "tt.func"),
        ("diff --demo --at 49b85173/ttgir", "+#blocked"),
        ("stats --demo", "softmax_kernel"),
        ("blame --demo --at gram_sm80.log.gz --find async_copy_global", "tritongpu-pipeline"),
        ("layout --demo", "warp"),
    ],
)
def test_every_command_takes_the_demo(arguments, printed):
    result = cli(*arguments.split())
    assert result.code != 2
    assert printed in result.out


def test_two_folders_say_that_they_are_merged():
    assert f"{DEMO / 'mlir'} --against {DEMO / 'triton'}" in cli("ls", DEMO / "triton", DEMO / "mlir").err
    assert "merged" not in cli("diff", DEMO / "triton", DEMO / "triton", "--stat").err


@pytest.mark.parametrize(
    ("line", "offered"),
    [
        ("d", ["plain,diff", "plain,dump"]),
        ("du", ["file,du"]),
        ("--fol", ["plain,--follow"]),
        ("--colors lig", ["plain,light"]),
        ("dump --against du", ["file,du"]),
        ("diff du", ["file,du"]),
        ("stats dump --table laun", ["plain,launches"]),
    ],
)
def test_completion(line, offered, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "dump").mkdir()
    monkeypatch.setenv("_IRLENS_TUI_COMPLETE", "bash_complete")
    monkeypatch.setenv("COMP_WORDS", f"irlens-tui {line}")
    monkeypatch.setenv("COMP_CWORD", str(len(line.split())))
    assert cli().out.split() == offered


@pytest.mark.parametrize("arguments", ["ls --no-such-option -", "diff missing -", "dif -", "- --help"])
def test_a_job_goes_on_after_a_failure_before_its_pipe_was_opened(arguments):
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    with subprocess.Popen([*PROGRAM, *arguments.split()], stdin=subprocess.PIPE, **quiet) as reader:
        reader.wait()
        assert reader.stdin.write(bytes(1 << 20)) == 1 << 20


def test_a_pipe_that_is_not_named_is_left_for_the_next_command():
    script = f"'{sys.executable}' -m irlens_tui ls missing 2>{os.devnull}; cat"
    assert subprocess.run(script, shell=True, input=b"next", capture_output=True).stdout == b"next"

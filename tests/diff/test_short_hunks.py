"""Long hunks are split, and lose nothing by it."""

import shutil
import subprocess
from random import Random

import pytest

from irlens_tui.diff.comparison import compare_texts
from irlens_tui.diff.result import QUIET
from irlens_tui.diff.short_hunks import evenly_framed, short_hunks
from irlens_tui.model.text import Text
from irlens_tui.report.unified import hunk_lines, plain, unified


def diff_of(old, new, dialect="text"):
    return compare_texts(lambda: Text(old, dialect), lambda: Text(new, dialect)).diff


def edited(seed):
    random = Random(seed)
    old = [f"line {n}\n" for n in range(300)]
    edits = ("{}", "{}", "{}", "other {}", "", "{}new {}")
    return "".join(old), "".join(random.choice(edits).format(line, line) for line in old)


@pytest.mark.parametrize("seed", range(20))
def test_the_pieces_are_short_and_cover_the_hunks(seed):
    diff = diff_of(*edited(seed))
    pieces = short_hunks(diff)
    assert [at for piece in pieces for at in piece] == [at for hunk in diff.hunks() for at in hunk]
    for piece in pieces:
        assert any(diff.shown[at].change not in QUIET for at in piece)
        assert len(list(hunk_lines(diff, [piece]))) <= 50


@pytest.mark.skipif(not shutil.which("patch"), reason="patch is not installed")
def test_each_piece_of_a_plain_diff_applies(tmp_path):
    old, new = edited(1)
    diff = diff_of(old, new)
    (tmp_path / "old").write_text(old)
    for piece in short_hunks(diff):
        text = plain(unified(diff, "old", "new", [evenly_framed(diff, piece)]))
        done = subprocess.run(
            ["patch", "--dry-run", "-F0", tmp_path / "old"], input=text, text=True, capture_output=True
        )
        assert done.returncode == 0, done.stdout


def test_added_functions_are_a_hunk_each():
    def function(name):
        body = "".join(f"    %{n} = test.{name}{n} %a : i32\n" for n in range(20))
        return f"  func.func @{name}(%a: i32) {{\n{body}    return\n  }}\n"

    diff = diff_of("module {\n}\n", f"module {{\n{''.join(map(function, 'fgh'))}}}\n", "mlir")
    assert [diff.unit_name(diff.shown[piece.start : piece.stop]) for piece in short_hunks(diff)] == [
        "@f",
        "@g",
        "@h",
    ]

"""What all the commands share: bad input, pipes, ids, and output that is safe to show."""

import csv
import gzip
import io
import subprocess
import sys

import pytest

from irlens_tui import __version__
from tests.commands.samples import BEFORE, HLO, MATMUL, write
from tests.helpers import DATA, DEMO, ROOT, cli, read_bytes, records

PROGRAM = [sys.executable, "-m", "irlens_tui"]


def test_version_and_help():
    assert cli("--version").out == f"irlens-tui {__version__}\n"
    assert "irlens-tui diff  golden.txt new.txt" in cli("--help").out


@pytest.mark.parametrize(
    "content,cause",
    [
        (None, "No such file"),
        (b"", "is empty"),
        (b"\x7fELF\0\0\1" * 50, "binary"),
        (b"\xfd\x2f\xc5\x30" + b"\0" * 99, "CLP"),
        (b"PK\3\4 and no more", "zip archive is cut off"),
        (b"BC\xc0\xde\0\0", "llvm-dis"),
        (b"*** IR Dump After GVNPass on f ***\n-  %a = add\n", "without =diff"),
        (b"dear diary\n", "no known trace"),
        (gzip.compress(b"x" * 999)[:12], "cut off"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
@pytest.mark.parametrize("command", [["ls"], ["stats"], []])
def test_bad_input_gets_one_line_and_exit_2(tmp_path, command, content, cause):
    result = cli(*command, tmp_path / "input" if content is None else write(tmp_path, "input", content))
    assert (result.code, result.out, result.err.count("\n")) == (2, "", 1)
    assert f"{tmp_path}/input: " in result.err
    assert cause in result.err


def test_a_folder_opens_what_it_recognises_and_counts_the_rest(tmp_path):
    write(tmp_path, "trace", BEFORE.read_bytes())
    write(tmp_path, "notes.txt", "hello")
    (tmp_path / "loop").symlink_to(tmp_path)
    result = cli("ls", tmp_path)
    assert (result.code, result.out) == (0, cli("ls", BEFORE).out)
    assert "1 file not recognised and left out: notes.txt" in result.err


def test_without_a_terminal_the_browser_points_to_the_commands():
    done = subprocess.run([*PROGRAM, MATMUL], cwd=ROOT, capture_output=True, text=True)
    assert done.returncode == 2
    assert "needs a terminal" in done.stderr
    assert "irlens-tui ls" in done.stderr


def test_stdin_can_be_compressed():
    done = subprocess.run([*PROGRAM, "ls", "-"], cwd=ROOT, input=BEFORE.read_bytes(), capture_output=True)
    assert done.stdout.decode() == cli("ls", BEFORE).out


def test_a_closed_pipe_is_no_error():
    with subprocess.Popen(
        [*PROGRAM, "show", MATMUL, "--at", "15b3be54/ptx"],
        cwd=ROOT,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
    ) as child:
        child.stdout.close()
        assert (child.stderr.read(), child.wait()) == (b"", 0)


def test_the_commands_never_load_textual():
    check = "import sys, irlens_tui.cli.commands.diff; sys.exit('textual' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", check], cwd=ROOT).returncode == 0


def test_ids_are_found_exactly_then_by_suffix_then_by_substring():
    texts = {
        cli("show", MATMUL, "--at", at).out
        for at in ("matmul_kernel/15b3be54/ttgir", "be54/ttgir", "15b3be54/ttg")
    }
    assert len(texts) == 1
    assert texts.pop().startswith("#blocked")
    assert len(records("diff", MATMUL, "--at", "15b3")) == 4
    ambiguous = cli("show", MATMUL, "--at", "ttgir")
    assert (ambiguous.code, ambiguous.err.count("/ttgir\n")) == (2, 5)
    assert "no id matches" in cli("show", MATMUL, "--at", "nowhere").err


def test_a_repeated_id_gets_a_number(tmp_path):
    for folder in "ab":
        (tmp_path / folder).mkdir()
        write(tmp_path / folder, "m.txt", HLO)
    assert [row["id"] for row in records("ls", tmp_path)] == ["m.txt", "m.txt~2"]


def test_stats_of_two_runs_come_worst_first(tmp_path):
    worse = write(tmp_path, "t", read_bytes(BEFORE).replace(b'"shared":16', b'"shared":64'))
    first = records("stats", worse, "--against", BEFORE)[0]
    assert (first["name"], first["old_shared_bytes"], first["delta_shared_bytes"]) == (
        "rmsnorm_kernel",
        16,
        48,
    )


def test_blame_names_the_steps_that_add_and_remove():
    found = records("blame", MATMUL, "--at", "15b3be54", "--find", r"ttg\.convert_layout")
    assert [
        (row["name"], row["before"], row["after"], len(row["gained"]), len(row["lost"])) for row in found
    ] == [
        ("ttgir", 0, 1, 1, 0),
        ("llir", 1, 0, 0, 1),
    ]
    assert "not a valid regular expression" in cli("blame", MATMUL, "--find", "(").err


def test_a_step_that_sums_up_earlier_passes_is_not_blamed_for_them():
    found = records("blame", DEMO / "torch", "--find", "reduce_scatter.default")
    assert {row["name"] for row in found if row["gained"]} <= {
        "SequenceParallelismPass",
        "inductor_output_code",
    }
    assert "SequenceParallelismPass" in {row["name"] for row in found}


HOSTILE = (
    read_bytes(BEFORE)
    .replace(b"copy_kernel", rb"=1+1<script>[/]\u001b]0;x\u0007")
    .replace(b"tt.load", rb"<b>\u001b[2J")
)


def test_trace_text_stays_text(tmp_path):
    trace = write(tmp_path, "t", HOSTILE)
    for command in (
        ["ls"],
        ["stats"],
        ["stats", "--csv"],
        ["stats", "--json"],
        ["diff"],
        ["blame", "--find", "."],
    ):
        out = cli(*command, trace).out
        assert "script" in out
        assert "\x1b" not in out
    assert next(csv.DictReader(io.StringIO(cli("stats", trace, "--csv").out)))["name"].startswith("'=1+1")


def test_html_is_self_contained_and_escaped(tmp_path):
    result = cli("diff", write(tmp_path, "t", HOSTILE), "--html", tmp_path / "page.html")
    page = (tmp_path / "page.html").read_text()
    assert (result.code, page.count('<table class="diff">')) == (1, 3)
    assert page.index("Changed the most") < page.index('<a href="#step-') < page.index("<section")
    assert not any(word in page for word in ("<script", "<b>", "\x1b", "http://", "https://", "src="))


def test_an_input_is_never_written_to(tmp_path):
    trace = write(tmp_path, "t", BEFORE.read_bytes())
    assert cli("diff", trace, "--html", trace).code == 2
    assert trace.read_bytes() == BEFORE.read_bytes()


def test_limits_refuse_one_record_and_open_the_rest(tmp_path):
    huge = b'{"event_type":"launch","x":"' + b"a" * (3 << 20) + b'"}\n'
    deep = b'{"event_type":"launch","x":' + b"[" * 100_000 + b"]" * 100_000 + b"}\n"
    trace = write(tmp_path, "t", gzip.compress(huge + deep + read_bytes(BEFORE)))
    result = cli("stats", trace, "--max-record-mb", 1)
    assert result.out == cli("stats", BEFORE).out
    assert "t:1: a record or text is over the limit of 1 MB" in result.err
    assert "t:2: a record was skipped: JSON nested too deeply" in result.err


def test_an_empty_table_says_why():
    assert "No launches were recorded" in cli("stats", DATA / "ir/fused.hlo.gz", "--table", "launches").out

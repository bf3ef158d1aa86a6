import csv
import gzip
import io
import subprocess
import sys

import pytest

from irlens_tui import __version__
from tests.diff.samples import sample
from tests.helpers import DATA, DEMO, ROOT, cli, read_bytes, records

MATMUL = DEMO / "triton/matmul_fused.ndjson.gz"
BEFORE, AFTER = DATA / "triton/norm_before.ndjson.gz", DATA / "triton/norm_after.ndjson.gz"
HLO = read_bytes(DATA / "ir/ppermute.hlo.gz").decode()
PROGRAM = [sys.executable, "-m", "irlens_tui"]


def write(folder, name, content):
    (folder / name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return folder / name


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
    assert "1 file(s) not recognised and left out: notes.txt" in result.err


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


def test_statuses_and_exit_codes_of_steps():
    lowered, changed = (
        cli("diff", MATMUL, "--at", f"15b3be54/{stage}", "--json") for stage in ("llir", "ttgir")
    )
    assert (lowered.code, lowered.records[0]["status"], lowered.records[0]["added"]) == (0, "lowered", None)
    assert (changed.code, changed.records[0]["old"]) == (1, "matmul_kernel/15b3be54/ttir")
    assert changed.records[0]["added"] == len(changed.records[0]["added_lines"]) > 0


def test_base_compares_two_steps_or_two_variants():
    (step,) = records("diff", MATMUL, "--at", "fb1ccc4e/ttir", "--base", "15b3be54/ttir")
    assert records("diff", MATMUL, "--at", "fb1ccc4e", "--base", "15b3be54")[0] == step


def test_golden_check(tmp_path):
    golden = write(tmp_path, "golden.txt", HLO)
    renamed = write(
        tmp_path, "renamed.gz", gzip.compress(HLO.replace("%constant.", "%k.").replace("\n", "\r\n").encode())
    )
    result = cli("diff", golden, renamed, "--json")
    assert (result.code, [result.records[0][key] for key in ("old", "new", "status")]) == (
        0,
        [str(golden), str(renamed), "cosmetic"],
    )
    assert cli("diff", renamed, "--against", golden, "--raw").code == 1
    stat = cli("diff", golden, DATA / "ir/slicepad.hlo.gz", "--stat")
    assert (stat.code, "collective-permute 2 → 5" in stat.out, "\x1b" in stat.out) == (1, True, False)


def test_a_broken_file_never_passes_a_golden_check(tmp_path):
    golden, packed = write(tmp_path, "golden", HLO), gzip.compress(HLO.encode())
    for broken in (
        HLO[: HLO.index("add(", 9000) + 6],
        HLO[: HLO.index(", metadata", 9000)],
        packed[:-200],
        b"",
    ):
        assert cli("diff", golden, write(tmp_path, "new", broken)).code == 2
    assert cli("diff", golden, write(tmp_path, "new", "module {\n}\n")).code == 1


@pytest.mark.parametrize("limit", [120, 150, 201, 260])
def test_what_only_slid_past_the_cut_is_no_change(tmp_path, limit):
    lines = HLO.splitlines(keepends=True)
    at = next(number for number, line in enumerate(lines) if line.startswith("  ROOT"))
    longer = [*lines[:at], *(f"  %extra.{n} = f32[] constant({n}.5)\n" for n in range(9)), *lines[at:]]
    old, new = write(tmp_path, "old", "".join(lines[:limit])), write(tmp_path, "new", "".join(longer[:limit]))
    (record,) = records("diff", old, new)
    assert (record["added"], record["removed"], record["ops"], record["partial"]) == (
        9,
        0,
        {"constant": record["ops"]["constant"]},
        True,
    )
    assert cli("diff", old, write(tmp_path, "whole", HLO)).code == 0


def test_a_check_that_compared_nothing_does_not_pass(tmp_path):
    files = [write(tmp_path, name, HLO) for name in "abc"]
    assert (cli("diff", *files).code, cli("diff", files[0]).code) == (2, 2)
    assert cli("diff", files[0], write(tmp_path, "header", HLO.partition("\n")[0] + "\n")).code == 2


@pytest.mark.parametrize(
    "name,stop", [("ptx", "DW_TAG"), ("ttgir", "callsite"), ("llir", "nounwind"), ("llama.fx", "torch.ops")]
)
def test_any_ir_that_is_cut_in_mid_line_is_damaged(tmp_path, name, stop):
    whole = sample(name).content
    cut = write(tmp_path, "cut", whole[: whole.rindex(stop) + 2])
    assert cli("diff", write(tmp_path, "whole", whole), cut, "--json").records[0]["status"] == "unknown"


@pytest.mark.parametrize("start", ["[rank0]:", "\x1b[0m"])
def test_a_bare_file_may_have_prefixes_or_colours(tmp_path, start):
    marked = "".join(start + line for line in HLO.splitlines(keepends=True))
    assert cli("diff", write(tmp_path, "a", HLO), write(tmp_path, "b", marked)).code == 0


def test_text_of_no_dialect_gets_the_plain_diff(tmp_path):
    result = cli("diff", write(tmp_path, "a", "one\ntwo\n"), write(tmp_path, "b", "one\n2\n"))
    assert (result.code, result.out.endswith("@@ -1,2 +1,2 @@\n one\n-two\n+2\n")) == (1, True)


def test_two_runs():
    statuses = {}
    for record in records("diff", BEFORE, AFTER):
        statuses.setdefault(record["new"].split("/")[0], set()).add(record["status"])
    assert statuses == {
        "copy_kernel": {"same"},
        "rmsnorm_kernel": {"changed"},
        "residual_kernel": {"cosmetic"},
    }
    part = cli("diff", AFTER, "--against", BEFORE, "--at", "rmsnorm_kernel/62a4025c/ttir")
    assert part == cli("diff", AFTER, "--against", BEFORE, "--at", "rmsnorm_kernel/1a65c9c2/ttir")
    assert "+    %inv_9 = math.rsqrt %inv : f32\n" in part.out


def test_what_has_no_partner_is_added_or_removed():
    found = {
        (record["status"], record["old"] is None, record["new"] is None)
        for record in records("diff", BEFORE, MATMUL)
    }
    assert found == {("added", True, False), ("removed", False, True)}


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
    assert "TRITON_TRACE_LAUNCH" in cli("stats", DATA / "ir/fused.hlo.gz", "--table", "launches").out


def test_a_warning_is_given_once_for_all_its_steps(tmp_path):
    text = "HloModule m\n\nENTRY e {\n  ROOT c = f32[16] constant({...})\n}\n"
    for number in range(4):
        (tmp_path / f"{number}_pass.hlo").write_text(text)
    (warning,) = cli("diff", tmp_path).err.splitlines()
    assert "1_pass.hlo and 2 more: " in warning


@pytest.mark.parametrize("sides", [("whole", "holed"), ("holed", "whole")])
def test_a_record_that_was_lost_is_not_called_removed_or_added(tmp_path, sides):
    lines = read_bytes(DATA / "triton" / "planted.ndjson.gz").splitlines(keepends=True)
    (tmp_path / "whole").write_bytes(b"".join(lines))
    lost = max(n for n, line in enumerate(lines) if b'"compilation"' in line[:60])
    lines[lost] = bytes(len(lines[lost]) - 1) + b"\n"
    (tmp_path / "holed").write_bytes(b"".join(lines))
    result = cli("diff", *(tmp_path / side for side in sides), "--json")
    assert (result.code, {row["status"] for row in result.records}) == (2, {"same", "unknown"})
    assert "may have lost it" in result.err

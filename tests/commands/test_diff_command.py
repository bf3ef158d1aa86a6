"""What `diff` says and how it exits: for steps, golden files and two runs."""

import gzip

import pytest

from tests.commands.samples import AFTER, BEFORE, HLO, MATMUL, write
from tests.diff.samples import sample
from tests.helpers import DATA, cli, read_bytes, records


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
    golden = write(tmp_path, "golden", HLO)
    packed = gzip.compress(HLO.encode())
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
    old = write(tmp_path, "old", "".join(lines[:limit]))
    new = write(tmp_path, "new", "".join(longer[:limit]))
    (record,) = records("diff", old, new)
    assert (record["added"], record["removed"], record["ops"], record["partial"]) == (
        9,
        0,
        {"constant": record["ops"]["constant"]},
        True,
    )


def test_a_cut_golden_file_passes_against_a_longer_text_only_on_request(tmp_path):
    lines = HLO.splitlines(keepends=True)
    golden = write(tmp_path, "golden", "".join(lines[:150]))
    for longer in (write(tmp_path, "whole", HLO), write(tmp_path, "cut later", "".join(lines[:200]))):
        refused = cli("diff", golden, longer)
        assert refused.code == 2
        assert "--partial" in refused.err
        assert cli("diff", golden, longer, "--partial").code == 0
        assert cli("diff", longer, golden, "--partial").code == 2
    assert cli("diff", golden, golden).code == 0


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

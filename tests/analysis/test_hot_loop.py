"""The weight of findings, recompiles, loops and shared memory of compiled kernels."""

import gzip
import json
from functools import cache

import pytest

from irlens_tui.analysis.findings.search import findings_in
from irlens_tui.views import findings
from irlens_tui.views.view import Request
from tests.analysis.kernel_rules.samples import rows_of
from tests.helpers import DATA, DEMO, opened, records

OVERLAP = DATA / "triton" / "overlap.ndjson.gz"
SPECIALISED = DATA / "triton" / "specialised_tuning.ndjson.gz"
TUNED = DEMO / "triton" / "matmul_fused.ndjson.gz"


@cache
def table(name):
    return records("stats", OVERLAP, "--table", name)


def rows(name, kernel):
    return [row for row in table(name) if row["id"].startswith(kernel)]


def edited(tmp_path, kernel, edit):
    events = map(json.loads, gzip.decompress(OVERLAP.read_bytes()).splitlines())
    event = next(event for event in events if event["payload"]["metadata"]["name"] == kernel)
    edit(event["payload"])
    path = tmp_path / "trace.ndjson"
    path.write_text(json.dumps(event) + "\n")
    return path


def test_each_fault_is_major_and_its_twin_is_clean():
    assert {(row["id"], row["rule"], *row["cause"]) for row in table("findings")} == {
        ("product/b8d6fbca", "serialised-wgmma", "call"),
        ("specialised/9237a7a1", "warp-specialize-ignored", "num_warps"),
        ("column_sum/f7bc89b7", "uncoalesced", "pitch"),
        ("bump", "needless-recompiles", "m", "n"),
    }
    assert {row["severity"] for row in table("findings")} == {"major"}


def test_a_narrow_side_vector_is_minor_and_a_narrow_block_is_major():
    assert [row["severity"] for row in rows_of("row_scale")] == ["minor"]
    assert {row["severity"] for row in rows_of("scale_ragged/")} == {"major"}


def test_a_config_that_lost_says_so_and_folds_into_one_row():
    workspace = opened(TUNED)
    (finding,) = findings_in(workspace).findings
    assert finding.severity == "minor"
    assert finding.message.endswith("This config lost the autotuning.")
    first = next(iter(findings.VIEW.sections(workspace, Request())))
    assert first.parts[0][0] == "1 minor finding"
    assert not first.open


@pytest.mark.parametrize(("shared", "severities"), [(232_448, []), (232_449, ["error"])])
def test_shared_memory_over_the_limit_is_an_error(tmp_path, shared, severities):
    path = edited(tmp_path, "product", lambda payload: payload["metadata"].update(shared=shared))
    assert [row["severity"] for row in records("stats", path, "--table", "findings")] == severities


def test_a_recompile_names_its_cause_and_its_twin():
    first, *later = rows("compiles", "bump")
    assert first["recompile_reason"] is None
    assert [row["recompile_reason"] for row in later] == [
        "m: i32/16 → i32",
        "m: i32 → 1",
        "n: i32/16 → i32",
    ]
    assert {row["same_code_as"] for row in later} == {first["id"]}
    assert [row["same_code_as"] for row in rows("compiles", "product")] == [None, None]
    assert "do_not_specialize for `m`" in rows("findings", "bump")[0]["message"]


def test_a_loop_counts_one_iteration_without_the_pipelines_prologue():
    (loop,) = rows("loops", "product/b36c552b")
    assert loop["line"] == 10
    assert loop["flops"] == 2 * 64 * 64 * 64
    assert loop["load_bytes"] == 2 * 64 * 64 * 2
    assert loop["store_bytes"] == 0
    assert loop["barriers"] == 2
    assert loop["spill_instructions"] == 0


def test_the_partitions_of_a_specialised_loop_are_one_row():
    work = [(row["flops"], row["load_bytes"]) for row in rows("loops", "specialised")]
    assert work == [(2 * 128 * 64 * 64, (128 + 64) * 64 * 2)] * 2


def test_the_barriers_of_specialised_warps_are_found_behind_their_jump_table():
    assert [loop["barriers"] for loop in records("stats", SPECIALISED, "--table", "loops")] == [3, 3]


def test_each_specialised_config_leads_to_its_compilation():
    configs = records("stats", SPECIALISED, "--table", "autotune")
    assert [config["id"] for config in configs] == ["product/85f2e167", "product/89b2ea63"]


def test_a_specialised_kernel_is_labelled_with_the_warps_that_were_asked_for():
    labels = [row["label"] for row in records("ls", OVERLAP) if row["parent"] == "specialised"]
    assert labels == ["warps=4", "warps=8"]


def test_each_pipelined_load_has_a_buffer():
    buffers = [(row["line"], row["bytes"], row["copies"]) for row in rows("memory", "product/b36c552b")]
    assert buffers == [(11, 3 * 64 * 64 * 2, 3), (12, 3 * 64 * 64 * 2, 3)]


def test_an_mma_of_the_sass_counts_for_its_dot():
    lines = {(row["stage"], row["line"], row["mma"]) for row in rows("lines", "product") if row["mma"]}
    assert lines == {("ptx", 13, 4), ("sass", 13, 4)}


def test_amd_has_the_occupancy_that_its_amdgcn_states():
    path = DATA / "triton" / "attention_gfx942.ndjson.gz"
    stated = gzip.decompress(path.read_bytes()).decode().partition("; Occupancy: ")[2][0]
    assert records("stats", path)[0]["occupancy_pct"] == 100 * int(stated) / 8


def test_two_runs_compare_their_lines_and_lead_with_the_hot_loop(tmp_path):
    def halve_the_columns(payload):
        files = payload["file_content"]
        files["product.ttgir"] = files["product.ttgir"].replace("tensor<64x64xf32", "tensor<64x32xf32")
        payload["metadata"]["hash"] = "0" * 64

    (tmp_path / "old").mkdir()
    old = edited(tmp_path / "old", "product", lambda payload: None)
    new = edited(tmp_path, "product", halve_the_columns)
    (loop,) = records("stats", new, "--against", old, "--table", "loops")
    assert loop["delta_flops"] == -64 * 64 * 64
    lines = records("stats", new, "--against", old, "--table", "lines")
    assert {(row["status"], row["delta_instructions"]) for row in lines} == {("paired", 0)}
    effects = [row for row in records("diff", old, new, "--summary") if row["section"] == "effect"]
    assert next(row["kind"] for row in effects if row["kind"] != "code") == "loops"

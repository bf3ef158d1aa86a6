"""An answer does not lead with good news that it did not check."""

import re

from irlens_tui.analysis.change_counts import ChangeCounts
from irlens_tui.views.overview.passes import passes
from tests.commands.test_summary_command import dump, hlo
from tests.helpers import DATA, DEMO, cli, opened
from tests.readers.test_profile_kineto import event, trace
from tests.ui.driver import browsing


def test_an_empty_table_of_findings_says_first_that_nothing_was_checked():
    assert cli("stats", DEMO / "xla", "--table", "findings").out.startswith("Nothing was checked")


def test_stages_in_other_languages_are_not_counted_as_unchanged():
    workspace = opened(DEMO / "triton/matmul_fused.ndjson.gz")
    variant = workspace.tree.children(workspace.tree.root.children[0])[0]
    *_, page = passes(workspace, ChangeCounts(workspace), variant)
    said = " ".join(text for section in page for text, _ in section.parts)
    assert "1 of 1 compared step changed something; 3 lowered to another language" in said


def test_blame_prints_only_the_part_of_a_very_long_line_that_matches(tmp_path):
    after = hlo("tanh").replace("tanh(v0)", f'custom-call(v0), custom_call_target="{"x" * 3000}needle"')
    folder = dump(tmp_path / "dump", hlo("tanh"), {"lower": after})
    text = cli("blame", folder, "--find", "needle").out
    assert "xneedle" in text
    assert "cut from 3," in text
    assert len(text) < 600
    assert "x" * 3000 in cli("blame", folder, "--find", "needle", "--json").out


def test_a_table_that_a_profile_cannot_fill_names_the_one_with_the_answer(tmp_path):
    (tmp_path / "p.json").write_bytes(trace(event("kernel", "gemm", 0, 10, device=0)))
    for table in ("time", "collectives"):
        assert "see the steps table" in cli("stats", tmp_path / "p.json", "--table", table).out
    assert "steps table" not in cli("stats", DEMO / "xla", "--table", "time").out


def test_an_empty_kernel_table_points_to_the_compiles():
    assert "It has compiles: see that table" in cli("stats", DATA / "torch/breaks.log.gz").out


async def test_a_long_graph_break_ends_in_an_ellipsis_where_it_is_cut():
    async with browsing(DATA / "torch/breaks.log.gz", size=(400, 35)) as ui:
        await ui.press("tab", "g")
        assert re.search(r"graph breaks  .{199}…", ui.screen)


def test_a_pass_that_only_moves_lines_says_so_in_the_overview(tmp_path):
    before = hlo("tanh", "abs").replace("abs(v1)", "add(v0, v1)")
    before = before.replace("  v1 =", "  v9 = f32[4] sine(v0)\n  v1 =").replace("add(v0,", "add(v9,")
    lines = before.split("\n")
    lines[4:6] = reversed(lines[4:6])
    workspace = opened(dump(tmp_path / "dump", before, {"schedule": "\n".join(lines)}))
    *_, page = passes(workspace, ChangeCounts(workspace), workspace.tree.root.children[0])
    rows = ["".join(text for text, _ in row.parts) for section in page for row in section.children]
    assert any("schedule" in row and row.endswith("1 moved") for row in rows), rows


async def test_kernels_whose_long_names_start_alike_are_told_apart(tmp_path):
    names = [f"sm80_xmma_gemm_f32f32_f32f32_f32_tn_n_cublas_stage3_tile{size}_ffma" for size in (64, 128)]
    (tmp_path / "p.json").write_bytes(trace(*(event("kernel", name, 0, 10, device=0) for name in names)))
    text = cli("stats", tmp_path / "p.json").out
    assert "sm80_xmma_gemm_f32f32_f32f32_f32_tn_…tile64_ffma" in text
    assert "…tile128_ffma" in text
    async with browsing(tmp_path / "p.json", size=(80, 24)) as ui:
        await ui.press(")")
        await ui.until("…tile128")

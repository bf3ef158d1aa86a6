"""The overview, and what the tree and the tabs say of where to look."""

import os
import re
import shutil

import pytest

from irlens_tui.ui.panes.tree_row import RowText
from irlens_tui.views.overview.demo import SAMPLES
from tests.commands.test_summary_command import dump, hlo
from tests.helpers import DATA, DEMO
from tests.ui.driver import browsing

XLA = DEMO / "xla"
MATMUL = DEMO / "triton/matmul_fused.ndjson.gz"


async def test_a_module_has_its_size_and_its_largest_passes_and_each_row_leads_there():
    async with browsing(XLA, size=(120, 35)) as ui:
        step = ui.at
        await ui.press("O")
        assert re.search(r"0 jit_train_step +XLA module.*Written by XLA to block_train", ui.screen, re.DOTALL)
        assert re.search(r"\d+ [▁-█]{32} \d+ lines", ui.screen)
        assert re.search(r"dot_decomposer +\+\d+ +-\d+.*\n.*×\d+ +dot → ", ui.screen)
        await ui.press("/dot_decomposer", "enter", "G", "enter")
        assert ui.at.endswith("dot_decomposer")
        await ui.press("ctrl+o")
        assert "─ Overview" in ui.screen
        await ui.press("escape", "escape")
        assert ui.at == step


async def test_the_tree_shows_a_containers_overview_and_steps_go_on_from_there():
    async with browsing(MATMUL) as ui:
        await ui.press("tab", "g")
        assert re.search(r"Kernels\s.*launches.*Inside\s.*stages=1 BM=32", ui.screen, re.DOTALL)
        await ui.press("y")
        assert ui.written == []
        await ui.press("]")
        assert (ui.at.startswith("matmul_kernel/15b3be54/"), "Overview" in ui.screen) == (True, False)


@pytest.mark.parametrize("number", range(len(SAMPLES)))
async def test_each_sample_of_the_demo_opens_on_a_change_or_a_finding(number):
    async with browsing(DEMO, demo=True, size=(80, 24)) as ui:
        assert all(sample.producer in ui.screen for sample in SAMPLES)
        await ui.press("jj" * number, "enter")
        if SAMPLES[number].producer == "Triton":
            assert ("def softmax_kernel" in ui.screen, "pad sizes and strides" in ui.screen) == (True, True)
        else:
            assert ui.app.browser.session.step.sheet.comparison.status == "changed"
        await ui.press("OOOO")
        assert "timings are invented" in ui.screen


async def test_two_runs_start_with_the_end_result_and_do_not_repeat_a_difference(tmp_path):
    old = dump(tmp_path / "old", hlo("tanh"), {"b": hlo("tanh")})
    new = dump(tmp_path / "new", hlo("sine"), {"b": hlo("sine")})
    async with browsing(new, against=old) as ui:
        await ui.until("unknown: measured time")
        assert re.search(r"End result +the final code differs.*Cause.*Change.*Effect", ui.screen, re.DOTALL)
        assert ui.screen.count("tanh → sine") == 1
        assert "carried through 3 later steps" in ui.screen
        await ui.press("M")
        assert ui.clipboard.startswith("```\nCause    none found")
        await ui.press("q")
        assert ui.at.endswith("before_optimizations")


async def test_closed_groups_count_their_changes_and_one_key_hides_the_quiet():
    async with browsing(XLA) as ui:
        assert re.search(r"▸ HLO_passes_after_layout_assignment +\d+ changed│", ui.screen)
        assert re.search(r"async-collective.* ·│", ui.screen)
        await ui.press("H")
        assert ("·│" in ui.screen, "HLO_passes_after_layout_assignment" in ui.screen) == (False, True)


async def test_several_runs_in_one_folder_show_their_time_and_file(tmp_path):
    for name, seconds in (("first.log.gz", 1e9), ("second.log.gz", 1.1e9)):
        os.utime(shutil.copy(DEMO / "torch/vllm_passes.log.gz", tmp_path / name), (seconds, seconds))
    async with browsing(tmp_path, size=(200, 70)) as ui:
        assert re.search(r"0/0  Sep 0\d \d\d:\d\d first.log.gz", ui.screen)
        assert re.search(r"0/0  Nov 0\d \d\d:\d\d second.log.gz", ui.screen)


def test_a_narrow_row_keeps_what_tells_it_from_its_neighbours():
    names = ("HLO_passes_after_layout_assignment", "HLO_passes_after_scheduling")
    rows = [RowText("▸ ", name, "", names, "", False, "", (), ()).fitted(22) for name in names]
    assert [row[1][0] for row in rows] == ["…r_layout_assignment", "…es_after_scheduling"]


async def test_tabs_without_rows_are_left_out_but_keep_their_keys():
    async with browsing(XLA) as ui:
        await ui.press("5")
        assert "Launches" not in ui.screen
        await ui.press("2")
        assert re.search(r"Launches .*Details.*No launches were recorded", ui.screen, re.DOTALL)
        await ui.press(")")
        assert "Launches" not in ui.screen


async def test_a_message_leaves_the_footer_in_view():
    async with browsing(DATA / "triton/norm_before.ndjson.gz", size=(80, 24)) as ui:
        await ui.press(">")
        assert "no other config" in ui.screen.split("\n")[-2]
        assert ui.footer.endswith("? menu  q quit")


async def test_a_closed_pass_counts_the_passes_inside_it_and_is_not_hidden():
    async with browsing(DEMO / "mlir", at="gram/cse") as ui:
        await ui.press("H")
        assert re.search(r"▸ Inliner +3 changed", ui.screen)


async def test_a_diff_opens_on_an_op_and_not_on_its_aliases():
    async with browsing(DEMO / "triton", at="49b85173/ttgir", size=(80, 24)) as ui:
        assert ("make_range" in ui.cursor_line, "sizePerThread = [1], thr" in ui.screen) == (True, False)


async def test_renaming_one_op_is_not_the_first_thing_to_show():
    async with browsing(DEMO / "torch") as ui:
        assert "NoOpElimination" in ui.at


async def test_between_runs_a_folder_of_reports_is_not_called_unknown():
    trace = DATA / "torch/breaks.log.gz"
    async with browsing(trace, against=trace, at="6_3/recompile_reasons") as ui:
        assert re.search(r"▸ artifacts +│", ui.screen)


async def test_a_setting_leads_to_its_line_in_the_record(tmp_path):
    old = dump(tmp_path / "old", hlo("tanh"), flags="xla_a: 1\n")
    new = dump(tmp_path / "new", hlo("sine"), flags="xla_a: 1\nxla_b: 2\n")
    async with browsing(new, against=old) as ui:
        await ui.until("unknown: measured time")
        await ui.press("enter")
        assert ui.at.endswith("debug_options")
        assert "xla_b: 2" in ui.cursor_line

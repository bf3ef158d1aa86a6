"""Where the viewer opens, what it keeps in sight, and the ways out of it."""

import re

from tests.helpers import cli
from tests.ui.driver import browsing
from tests.ui.samples import MATMUL, VLLM


async def test_it_opens_past_the_aliases_and_n_walks_short_hunks():
    async with browsing(MATMUL, size=(120, 35)) as ui:
        assert not re.match(r"\s*(#|module|func)", ui.cursor_line)
        count = int(re.search(r"hunk \d+/(\d+)", ui.screen)[1])
        await ui.press("g")
        for number in range(2, count + 1):
            await ui.press("n", "y")
            assert f"hunk {number} of {count}" in ui.clipboard
            assert ui.clipboard.count("\n") <= 52
        assert "ttgir  in @matmul_kernel" in ui.screen


async def test_the_scrollbar_marks_changes_and_matches():
    async with browsing(MATMUL, size=(120, 35)) as ui:
        await ui.press("/tt.dot", "enter")
        assert {"┃", "•"} <= {row[119:] for row in ui.screen.split("\n")}
        await ui.press("escape")
        assert "•" not in ui.screen


async def test_a_step_with_no_change_has_one_column_unless_two_are_asked_for():
    async with browsing(VLLM, at="submod_0/size_8/1.SequenceParallelismPass") as ui:
        assert "┬" not in ui.screen
        await ui.press("uuu")
        assert "┬" in ui.screen


async def test_the_aot_graph_is_linked_to_its_python_graph_and_r_diffs_them():
    async with browsing(VLLM, at="submod_2/size_8/aot_inference_graph") as ui:
        assert "translated to other ops" in ui.status
        assert "linked by source location" in ui.screen
        await ui.press("r")
        assert "hunk 1/" in ui.screen


async def test_stepping_from_an_unlinked_line_keeps_near_it():
    async with browsing(MATMUL) as ui:
        await ui.press("G", "]")
        assert ui.app.browser.session.viewer.cursor > ui.app.browser.session.viewer.row_count // 2


def test_an_old_line_keeps_its_name_if_the_new_one_is_named_after_another_op():
    out = cli("diff", VLLM, "--at", "submod_2/size_8/1.SequenceParallelismPass").out
    assert re.search(r"\n- +all_reduce: .*= demo.all_reduce\(", out)


async def test_markdown_names_the_producer_and_the_config():
    async with browsing(MATMUL) as ui:
        await ui.press("M")
        assert re.search(r"\nTriton 3\.9\.0, .*BM=64", ui.clipboard)


async def test_a_click_on_a_line_that_is_gone_but_still_drawn_does_nothing():
    async with browsing(MATMUL) as ui:
        viewer = ui.app.browser.session.viewer
        viewer.sheet.lines = viewer.sheet.lines[:1]  # As when a shorter step has arrived, before its redraw.
        assert not viewer.click_at(10, 20)

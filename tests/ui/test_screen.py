"""The four parts of the screen, the inspector and the menus."""

import re

import pytest

from irlens_tui.ui.keys.menu import FIRST_KEYS
from irlens_tui.ui.panes.heights import BOX_ROWS, MIN_CODE_ROWS, Need, lower_heights
from tests.helpers import DATA, DEMO
from tests.ui.driver import browsing
from tests.ui.samples import MATMUL

PLANTED = DATA / "triton/planted.ndjson.gz"


def panes(ui):
    return ui.app.browser.panes


async def test_the_first_screen_has_all_four_parts_and_the_footer_names_their_keys():
    async with browsing(MATMUL, size=(120, 35)) as ui:
        assert "╭─ Tree" in ui.screen
        assert re.search(r"╭─ ttir ─+┬─ ttgir", ui.screen)
        assert re.search(r"▸ Stack +matmul_fused.py:22  rows = ", ui.screen)
        assert re.search(r"Kernels .*\n.*launches.*\n.*matmul_kernel", ui.screen)
        for hint in ("enter inspect", "s stack", "t table", "T tree", "? menu"):
            assert hint in ui.footer
        await ui.press("ssttT")
        assert ui.screen.count("╭") == 1


async def test_a_small_screen_keeps_its_code_and_has_one_lower_pane():
    async with browsing(MATMUL, size=(80, 24)) as ui:
        for key in ("j", "s", "d", "t", "escape", "B", "S", "escape", "escape"):
            await ui.press(key)
            assert sum(row.startswith("╭") for row in ui.screen.split("\n")) == 2
            if panes(ui).active is panes(ui).viewer:
                assert panes(ui).viewer.page >= MIN_CODE_ROWS


@pytest.mark.parametrize("room", range(3, 70))
def test_the_lower_panes_leave_the_code_its_rows(room):
    unfocused = sum(lower_heights(room, 0, Need(40), Need(40)))
    assert unfocused == 0 or room - unfocused - BOX_ROWS >= MIN_CODE_ROWS
    for needs in ((Need(40, True), Need(40)), (Need(40), Need(40, True))):
        assert room - sum(lower_heights(room, 0, *needs)) > BOX_ROWS


async def test_the_stack_starts_at_the_innermost_frame_and_folds_the_library():
    async with browsing(MATMUL) as ui:
        await ui.press("s")
        assert re.search(r"py:22 .*py:47 in matmul.*py:56 in main", ui.screen, re.DOTALL)
        assert "autotuner.py" not in ui.screen
        await ui.press("enter")
        await ui.press("enter")
        await ui.press("j", "enter")
        assert ui.at.endswith("/python")
        assert ui.cursor_line.strip().startswith("rows = ")


async def test_enter_inspects_a_line_its_rows_lead_on_and_escape_goes_back():
    async with browsing(MATMUL) as ui:
        start = ui.cursor_line
        await ui.press("enter")
        assert re.search(r"▸ History +ttgir  \w+", ui.screen)
        assert re.search(r"▸ Values +used by arith.addi", ui.screen)
        assert re.search(r"▸ Type +%\w+  64 i32 #ttg.slice<", ui.screen)
        assert re.search(r"Cost +matmul_fused.py:\d+ became \d+ PTX instructions", ui.screen)
        await ui.press("jj", "enter")
        await ui.press("/└▶", "enter", "enter")
        assert "arith.addi" in ui.cursor_line
        await ui.press("escape", "escape")
        assert "History" not in ui.screen
        await ui.press("escape")
        assert ui.cursor_line == start


async def test_the_type_section_defines_the_layouts_and_draws_them():
    async with browsing(PLANTED, at="gemm_while/c239a94e/ttgir") as ui:
        await ui.press("/convert_layout", "enter", "enter")
        await ui.press("jjj", "enter")
        assert "#mma = #ttg.nvidia_mma<" in ui.screen
        await ui.press("j", "enter")
        assert "warp:lane:its first register" in ui.screen
        await ui.press("escape")
        assert panes(ui).active is panes(ui).inspector


async def test_the_findings_section_has_the_finding_of_the_line():
    async with browsing(PLANTED, at="gemm_while/c239a94e/ttgir") as ui:
        await ui.press("/scf.while", "enter", "o", "enter")
        assert re.search(r"▸ Findings +⚠ ", ui.screen)


async def test_a_row_of_a_table_shows_its_code_and_its_stack():
    async with browsing(MATMUL) as ui:
        await ui.press("t")
        await ui.press("G", "enter")
        assert ui.at.startswith("fused_op_kernel/9bca494f")
        assert re.search(r"▸ Stack +compiled from matmul_fused.py:\d+", ui.screen)
        await ui.press("escape")
        assert panes(ui).active is panes(ui).tabs.table


async def test_a_row_of_a_profile_is_inspected_above_its_table():
    async with browsing(DEMO / "profiles", size=(80, 24)) as ui:
        await ui.press("1")
        await ui.press("enter")
        assert re.search(r"▸ Details +launches \d", ui.screen)
        await ui.press("escape")
        assert "▸ Details" not in ui.screen


async def test_the_row_in_place_of_the_passes_replays():
    async with browsing(MATMUL, python="no-such-python") as ui:
        assert re.search(r"ttir .*\n.*passes: enter replays.*\n.*ttgir ", ui.screen)
        await ui.press("tab", "k")
        assert "enter replay" in ui.footer
        assert ui.at.endswith("/ttgir")
        await ui.press("enter")
        assert "a replay needs a Python with Triton" in ui.message


async def test_the_menu_runs_a_row_on_enter_or_on_its_key():
    async with browsing(MATMUL, size=(80, 24)) as ui:
        await ui.press("?")
        assert len(re.findall(r"│ {4}\S+ +\w", ui.screen.partition("In this pane")[0])) >= len(FIRST_KEYS)
        await ui.press("jj", "enter")
        assert ui.at.endswith("/llir")
        await ui.press("[", "V")
        assert "View options" in ui.screen
        await ui.press("r")
        assert "raw" in ui.status
        assert "View options" not in ui.screen
        await ui.press("C", "y")
        assert "hunk " in ui.clipboard


async def test_the_menu_and_the_footer_say_what_a_key_does_here():
    async with browsing(MATMUL) as ui:
        await ui.press("t", "?")
        assert re.search(r" q +quit", ui.screen)
        assert re.search(r" y +copy these rows", ui.screen)
        assert "copy the hunk" not in ui.screen
        await ui.press("q", "escape", "enter")
        assert "q quit" not in ui.footer
        await ui.press("?")
        assert re.search(r" esc q +leave the inspector", ui.screen)

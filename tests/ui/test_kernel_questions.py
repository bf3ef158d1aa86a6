"""Findings, layouts, line costs and configs, by key."""

from tests.helpers import DATA, DEMO
from tests.ui.driver import browsing

PLANTED = DATA / "triton" / "planted.ndjson.gz"
MATMUL = DEMO / "triton" / "matmul_fused.ndjson.gz"


def row_with(ui, text):
    return next(row for row in ui.screen.split("\n") if text in row)


async def test_a_finding_is_marked_in_the_tree_and_leads_to_its_marked_line():
    async with browsing(PLANTED) as ui:
        assert "⚠1" in row_with(ui, "▸ gemm_while") and "⚠" not in row_with(ui, "▸ gemm_for")
        await ui.press("7")
        await ui.press("/", "while", "enter")
        await ui.press("enter")
        assert ui.at.endswith("/ttgir") and "scf.while" in ui.cursor_line
        assert "scf.while" in row_with(ui, "⚠+")


async def test_python_has_a_gutter_of_static_counts():
    async with browsing(PLANTED, at="gemm_while/c239a94e/python", size=(80, 24)) as ui:
        assert "static counts of SASS" in ui.screen
        assert "75⚠   78   19 █░░░░░" in row_with(ui, "while k <")


async def test_the_lines_tab_leads_to_the_machine_code():
    async with browsing(PLANTED, at="gemm_while/c239a94e/python") as ui:
        await ui.press("8")
        assert "not time" in ui.screen
        await ui.press("enter")
        assert ui.at.endswith("/sass")


async def test_a_conversion_draws_both_layouts_and_an_operand_its_own():
    async with browsing(PLANTED, at="gemm_while/c239a94e/ttgir", size=(80, 24)) as ui:
        await ui.press("/", "convert_layout", "enter")
        await ui.press("#")
        assert "0:00:0 0:01:0 0:02:0 0:03:0  │ 0:00:0 0:00:2" in ui.screen
        await ui.press("escape", "/", "tt.store", "enter")
        await ui.press("#")
        assert "#blocked1  4 warps" in ui.screen and "#mma" not in ui.screen
        await ui.press("escape", "g", "#")
        assert "There is no tensor" in ui.screen


async def test_a_config_is_shown_beside_the_winner_and_then_diffed():
    async with browsing(MATMUL, size=(80, 24)) as ui:
        await ui.press("3")
        await ui.press("/", "15b3be54", "enter")
        await ui.press("enter")
        assert "the winner" in ui.screen and "only here" in ui.screen and "older mma" in ui.screen
        await ui.press("enter")
        assert "15b3be54" in ui.at and ui.app.browser.session.selection.basis.pinned


async def test_the_layout_key_on_python_says_where_it_works():
    async with browsing(PLANTED, at="gemm_while/c239a94e/python") as ui:
        await ui.press("#")
        assert ui.message == "Put the cursor on a line of ttgir first"

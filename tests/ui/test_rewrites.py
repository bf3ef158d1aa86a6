"""A step as its rewrites in the browser: walking, unfolding, going in place, and copying."""

from tests.helpers import DEMO
from tests.ui.driver import browsing

XLA = DEMO / "xla"
FOLDING = "0026.transpose-folding"


async def test_a_repeated_edit_is_shown_once_and_unfolds():
    async with browsing(XLA, at=FOLDING) as ui:
        assert "1 rewrite at 7 sites" in ui.status
        assert "×7  transpose + dot → dot   in attn and mlp   block_train.py:13, 14" in ui.screen
        assert (ui.screen.count(" transpose("), "⋯ 5 more sites" in ui.screen) == (2, True)
        assert "odd one out: other operands" in ui.screen
        await ui.press("enter")
        assert (ui.screen.count(" transpose("), "site 7 of 7" in ui.screen) == (7, True)
        await ui.press("enter")
        assert ui.screen.count(" transpose(") == 2


async def test_a_narrow_screen_still_says_what_varies():
    async with browsing(XLA, at=FOLDING, size=(80, 24)) as ui:
        assert "1 rewrite at 7 sites" in ui.status
        assert (" vary" in ui.screen, "D full diff" in ui.footer) == (True, True)


async def test_n_walks_the_rewrites_and_y_copies_one_with_its_count():
    async with browsing(XLA, at="0009.algsimp") as ui:
        await ui.press("nnN", "y")
        assert "rewrite 2/" in ui.screen
        (heading,) = [line for line in ui.clipboard.split("\n") if line.startswith("@@ ×")]
        assert heading.split("  ")[1] in ui.screen
        await ui.press("jv", "y")
        assert ("selected lines" in ui.clipboard, "\n-  %" in ui.clipboard) == (True, True)


async def test_p_shows_each_site_in_place_and_ctrl_o_comes_back():
    async with browsing(XLA, at=FOLDING) as ui:
        lines = set()
        for _ in range(8):
            await ui.press("p")
            lines.add(ui.cursor_line)
        assert (len(lines), "unchanged lines" in ui.screen) == (7, True)
        assert " of 7: transpose + dot → dot" in ui.message
        await ui.press("ctrl+o")
        assert "⋯ 5 more sites" in ui.screen


async def test_the_full_diff_is_one_key_away_and_stays():
    async with browsing(XLA, at=FOLDING) as ui:
        await ui.press("D")
        assert ("hunk " in ui.screen, "D rewrites" in ui.footer) == (True, True)
        await ui.press("}")
        assert ("hunk " in ui.screen, "rewrites at" in ui.status) == (True, True)
        await ui.press("D", "{")
        assert "rewrite 1/1" in ui.screen


async def test_where_nothing_repeats_the_full_diff_comes_first():
    async with browsing(DEMO / "mlir", at="tritongpu-accelerate-matmul") as ui:
        assert ("hunk " in ui.screen, "rewrite" in ui.status) == (True, False)
        await ui.press("D")
        assert "×1  tt.dot → " in ui.screen


async def test_what_needs_an_unchanged_line_opens_the_full_diff():
    for keys in (("/rsqrt(", "enter"), ("z",), ("j", "^")):
        async with browsing(XLA, at=FOLDING) as ui:
            await ui.press(*keys)
            assert "hunk " in ui.screen
            await ui.press("D")
            assert "⋯ 5 more sites" in ui.screen


async def test_the_next_changed_step_opens_on_its_rewrites_but_the_next_step_keeps_the_place():
    for key, position in (("}", "rewrite 1/"), ("]", "hunk ")):
        async with browsing(XLA, at=FOLDING) as ui:
            await ui.press("/rsqrt(", "enter", "escape", key)
            assert position in ui.screen


async def test_the_list_and_the_markdown_lead_with_the_rewrites():
    async with browsing(XLA, at=FOLDING) as ui:
        await ui.press("M")
        assert ui.clipboard.split("\n")[3].startswith("×7 in attn and mlp  transpose + dot → dot")
        assert ui.clipboard.index("# and 5 more sites") < ui.clipboard.index("<details>")
        await ui.press("S")
        await ui.press("enter", "jjj", "enter")
        assert (" dot(" in ui.cursor_line, "hunk " in ui.screen) == (True, True)

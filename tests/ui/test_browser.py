"""Moving through a trace: steps, pins, the tree, two runs and a growing file."""

import re

from tests.helpers import DATA, DEMO, read_bytes
from tests.ui.driver import browsing
from tests.ui.samples import AFTER, BEFORE, MATMUL, VLLM


async def test_it_opens_on_the_winner_and_steps_through_stages_and_variants():
    async with browsing(MATMUL) as ui:
        assert ui.at == "matmul_kernel/fb1ccc4e/ttgir"
        assert re.search(r"─ ttir ─+┬─ ttgir", ui.screen)
        await ui.pilot.press("right_square_bracket", "right_square_bracket")
        await ui.press(">")
        assert ui.at == "matmul_kernel/0847e00b/ptx"
        await ui.press("[[[<<<")
        assert (ui.at, ui.message) == ("matmul_kernel/15b3be54/ttir", "This is the first of 3")


async def test_a_pin_compares_like_step_with_like():
    async with browsing(MATMUL, at="15b3be54/ttgir") as ui:
        await ui.press("m>]")
        assert re.search(r"stages=1 BM=32 BN=32 ▸ llir ─+┬─ stages=2 BM=64 BN=32 ▸ llir", ui.screen)
        assert "pinned" in ui.status
        await ui.press("m")
        assert "pinned" not in ui.status
        assert "lowered" in ui.status


async def test_the_tree_filters_and_counts():
    async with browsing(MATMUL) as ui:
        await ui.until("+127 -60│")
        await ui.press("tab", "/relu", "enter")
        assert "▸ stages=" not in ui.screen
        assert (ui.at, "─ Overview" in ui.screen) == ("fused_op_kernel/9bca494f", True)
        await ui.press("escape")
        assert "matmul_kernel" in ui.screen


async def test_a_new_user_reaches_a_pass_that_changed_something_by_the_footer_alone():
    async with browsing(VLLM, size=(80, 24)) as ui:
        assert all(hint in ui.footer for hint in ("} changed", "y copy"))
        for _ in range(40):
            await ui.press("}")
            if "SequenceParallelismPass" in ui.at:
                break
        await ui.press("y")
        assert re.search(r"SequenceParallelismPass, hunk 1 of \d", ui.clipboard)
        assert "reduce_scatter" in ui.clipboard


async def test_a_pass_that_did_nothing_here_says_where_it_did():
    async with browsing(VLLM, at="submod_0/size_8/1.SequenceParallelismPass") as ui:
        assert "It changed nothing here; e goes to where it did: submod_2" in ui.screen
        await ui.press("e")
        assert ui.at.endswith("submod_2/size_8/1.SequenceParallelismPass")


async def test_two_runs_open_on_an_overview():
    async with browsing(AFTER, against=BEFORE) as ui:
        await ui.until("unknown: measured time")
        assert re.search(r"Cause.*edited: .*Change.*first in ttir of rmsnorm_kernel", ui.screen, re.DOTALL)
        await ui.press("enter")
        assert "old: python" in ui.screen
        await ui.press("]")
        assert "old: ttir" in ui.screen
        await ui.until("≈│")
        await ui.press("]a")
        assert re.search(r"─ ttir ─+┬─ ttgir", ui.screen)
        await ui.press("t")
        assert re.search(r"compile.*→", ui.screen, re.DOTALL)


async def test_two_ranks_are_compared_from_the_menu():
    async with browsing(DATA / "triton/two_ranks", at="rank_0") as ui:
        await ui.press("ctrl+p", "compare this rank", "enter", "enter")
        await ui.until("rank_0 → rank_1")
        await ui.until("shard_sum_kernel")
        await ui.press("escape", "q")
        assert ui.at.startswith("rank_0/")


async def test_following_adds_kernels_without_moving_the_user(tmp_path):
    lines = read_bytes(MATMUL).splitlines(keepends=True)
    (tmp_path / "t").write_bytes(b"".join(lines[:2]) + lines[2][:100])
    async with browsing(tmp_path / "t", follow=True) as ui:
        await ui.until("following")
        await ui.press("jjjjjjj")
        place = (ui.at, ui.cursor_line)
        with (tmp_path / "t").open("ab") as file:
            file.write(lines[2][100:] + b"".join(lines[3:]))
        await ui.until("fused_op_kernel")
        assert (ui.at, ui.cursor_line, "problem" in ui.status) == (*place, False)


async def test_the_mouse_moves_the_cursor_and_chooses_in_the_tree():
    async with browsing(MATMUL) as ui:
        await ui.pilot.click("#tree", offset=(8, 8))
        await ui.settle()
        assert ui.at.endswith("/llir")
        before = ui.cursor_line
        await ui.pilot.click("#viewer", offset=(120, 20))
        await ui.settle()
        assert (ui.cursor_line != before, "o other side" in ui.footer) == (True, True)


async def test_a_key_that_cannot_act_says_why():
    async with browsing(BEFORE) as ui:
        await ui.press(">")
        assert "no other config" in ui.message


async def test_a_crashed_pass_is_named_and_its_input_shown():
    async with browsing(next((DATA / "mlir").glob("pass_crashed*"))) as ui:
        assert "the input of ConvertTritonGPUToLLVM" in ui.screen
        assert "func public" in ui.screen


async def test_the_tree_follows_the_pin_and_an_unrelated_jump_clears_it():
    async with browsing(MATMUL, at="15b3be54/ttgir") as ui:
        await ui.press("m>")
        await ui.until(re.search(r"\+\d+ -\d+", ui.status)[0] + "│")
        await ui.press("1")
        await ui.press("G", "enter")
        assert ("pinned" in ui.status, ui.at.startswith("fused_op_kernel")) == (False, True)


async def test_a_nested_pass_has_its_own_note_and_not_its_hosts():
    async with browsing(DEMO / "mlir/gram_sm80.log.gz") as ui:
        assert ui.at == "gram/inline/canonicalize"
        assert "run by the inliner" in ui.screen
        assert "runs others" not in ui.screen

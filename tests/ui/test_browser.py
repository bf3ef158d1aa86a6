import os
import re
import stat
import tempfile

import pytest

from tests.helpers import DATA, DEMO, read_bytes
from tests.ui.driver import browsing

MATMUL, ATTENTION = DEMO / "triton/matmul_fused.ndjson.gz", DEMO / "triton/attention_sm80.ndjson.gz"
BEFORE, AFTER = DATA / "triton/norm_before.ndjson.gz", DATA / "triton/norm_after.ndjson.gz"
PAIRS, VLLM = DATA / "xla/pairs", DEMO / "torch/vllm_passes.log.gz"


@pytest.fixture(autouse=True)
def private_temporary_folder(tmp_path, monkeypatch):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))


def two_texts(folder, old, new):
    (folder / "old").write_text(old)
    (folder / "new").write_text(new)
    return browsing(folder / "new", against=folder / "old")


def numbered(changed=()):
    return "".join(f"line {n}{' changed' * (n in changed)}\n" for n in range(1, 101))


async def test_it_opens_on_the_first_diff_and_steps_through_stages_and_variants():
    async with browsing(MATMUL) as ui:
        assert ui.at == "matmul_kernel/15b3be54/ttgir"
        assert re.search(r"─ ttir ─+┬─ ttgir", ui.screen)
        await ui.pilot.press("right_square_bracket", "right_square_bracket")
        await ui.press(">")
        assert ui.at == "matmul_kernel/fb1ccc4e/ptx"
        await ui.press("[[[<<")
        assert (ui.at, ui.message) == ("matmul_kernel/15b3be54/ttir", "This is the first of 3")


async def test_a_narrow_terminal_is_unified_and_still_complete():
    async with browsing(MATMUL, size=(80, 24)) as ui:
        assert "ttir → ttgir" in ui.screen
        assert "matmul_kernel" in ui.screen
        assert ui.footer.endswith("? help  q quit")


async def test_a_pin_compares_like_step_with_like():
    async with browsing(MATMUL) as ui:
        await ui.press("m>]")
        assert re.search(r"stages=1 BM=32 BN=32 ▸ llir ─+┬─ stages=2 BM=64 BN=32 ▸ llir", ui.screen)
        assert "pinned" in ui.status
        await ui.press("m")
        assert "pinned" not in ui.status
        assert "lowered" in ui.status


async def test_linked_columns_light_and_level_the_source_line():
    async with browsing(ATTENTION, at="49b85173/ttir") as ui:
        await ui.press("/math.exp", "enter")
        (level,) = [row for row in ui.screen.split("\n") if "math.exp" in row]
        assert "tl.exp(" in level
        await ui.press("]")
        assert "math.exp" in ui.cursor_line
        await ui.press("]")
        assert "linked by source location" in ui.screen
        assert "tl.exp(" in (await ui.press("s") or ui.screen)


async def test_raw_shows_the_locations():
    async with browsing(MATMUL) as ui:
        assert "loc(" not in ui.screen
        await ui.press("r")
        assert "loc(" in ui.screen
        assert "raw" in ui.status


async def test_hunks_folds_and_copying(tmp_path):
    async with two_texts(tmp_path, numbered(), numbered({10, 60})) as ui:
        assert re.search(r"⋯ \d+ unchanged lines", ui.screen)
        assert "line 17 " in ui.screen  # More context than a hunk has, since there is room.
        await ui.press("ny")
        assert "hunk 2/2" in ui.screen
        assert "hunk 2 of 2" in ui.clipboard
        assert ui.clipboard.endswith(
            "@@ -57,7 +57,7 @@\n line 57\n line 58\n line 59\n"
            "-line 60\n+line 60 changed\n line 61\n line 62\n line 63\n"
        )
        assert ui.message.startswith("Sent 12 lines")
        await ui.press("W")
        path = ui.message.rpartition(" ")[2]
        assert (read_bytes(path).decode(), stat.S_IMODE(os.stat(path).st_mode)) == (ui.clipboard, 0o600)
        await ui.press("n")
        assert "last hunk" in ui.message
        await ui.press("vjy")
        assert ui.clipboard.endswith("@@ -60,2 +60,2 @@\n-line 60\n+line 60 changed\n line 61\n")
        await ui.press("Y")
        assert ui.clipboard.count("@@ -") == 2
        await ui.press("z")
        assert "unchanged lines" not in ui.screen.rpartition("\n")[0]


async def test_search_reaches_into_folds_and_n_follows_it_until_escape(tmp_path):
    async with two_texts(tmp_path, numbered(), numbered({10, 60})) as ui:
        await ui.press("/line 3", "enter", "n")
        assert (ui.cursor_line, "n N match" in ui.footer) == ("line 31", True)
        await ui.press("escape", "n")
        assert ui.cursor_line == "line 60 changed"


async def test_a_change_beyond_the_edge_is_signalled_and_n_goes_there(tmp_path):
    start = "word " * 1000
    async with two_texts(tmp_path, f"a {start}before\n", f"b {start}after\n") as ui:
        assert "»" in ui.screen
        assert "after" not in ui.screen
        await ui.press("n")
        assert "after" in ui.screen


async def test_a_line_of_five_megabytes_opens_at_its_change(tmp_path):
    half = "x" * 2_500_000
    async with two_texts(tmp_path, f"{half} before {half}\n", f"{half} after {half}\n") as ui:
        assert "after" in ui.screen
        await ui.press("lwwu")
        assert "xxxx" in ui.screen


async def test_definitions_uses_and_going_back():
    async with browsing(PAIRS / "change_operands_swapped.txt.gz", against=PAIRS / "base.txt.gz") as ui:
        assert "subtract(%exp.4, %exp.6)" in ui.cursor_line
        assert "operands swapped" in ui.screen
        await ui.press("..", "enter")
        assert "%exp.6 = " in ui.cursor_line
        await ui.press("c")
        assert "%exp.6)" in ui.cursor_line
        await ui.press("ctrl+o", "ctrl+o", "s")
        assert "subtract(" in ui.cursor_line
        assert all(text in ui.screen for text in ("old op_name", "new op_name", "pair_model.py:"))
        await ui.press("d")
        assert re.search(r"1: %exp\.4 = exponential.*2: %exp\.6 = exponential.*┃ %sub", ui.screen, re.DOTALL)


async def test_an_alias_shows_its_definition_and_types_can_be_folded():
    async with browsing(MATMUL) as ui:
        await ui.press("/tt.load", "enter", "escape")
        assert re.search(r"#blocked\d* = #ttg.blocked<.*hunk \d/4", ui.screen)
        await ui.press("Z")
        assert re.search(r"types folded.*hunk \d/6", ui.screen, re.DOTALL)


async def test_an_extent_is_not_explained_by_the_tensor_that_first_has_it():
    async with browsing(DEMO / "nvfuser") as ui:
        (bottom,) = [row for row in ui.screen.split("\n") if "hunk 1/" in row]
        assert "iS" in ui.cursor_line
        assert "iS" not in bottom


async def test_the_summary_leads_to_its_lines_and_copies_as_markdown():
    async with browsing(AFTER, against=BEFORE, at="rmsnorm_kernel/62a4025c/ttir") as ui:
        await ui.press("S")
        assert "math.rsqrt 0 → 1" in ui.screen
        await ui.press("/divf → arith.mulf", "enter", "enter")
        assert "arith.mulf" in ui.cursor_line
        await ui.press("M")
        assert "math.sqrt 1 → 0\n" in ui.clipboard
        assert "```diff" in ui.clipboard


async def test_the_tree_filters_and_counts():
    async with browsing(MATMUL) as ui:
        await ui.until("+74 -59│")
        await ui.press("tab", "/relu", "enter")
        assert "stages=2" not in ui.screen
        assert (ui.at, "─ Overview" in ui.screen) == ("fused_op_kernel/9bca494f", True)
        await ui.press("escape")
        assert "matmul_kernel" in ui.screen


async def test_stacks_fold_the_library():
    async with browsing(MATMUL) as ui:
        await ui.press("s")
        assert "matmul_fused.py:56 in main" in ui.screen
        assert "autotuner.py" not in ui.screen
        await ui.press("tab", "tab", "jjjjj", "enter")
        assert "autotuner.py" in ui.screen


async def test_the_kernel_table_sorts_filters_and_leads_to_the_kernel():
    async with browsing(MATMUL) as ui:
        await ui.press("t")
        await ui.press(".......", "enter")
        assert ("shared▾" in ui.screen, ui.at) == (True, "matmul_kernel/0847e00b/ttgir")
        await ui.press("/relu", "enter", "enter", "5")
        assert ui.at.startswith("fused_op_kernel/9bca494f")
        assert re.search(r"config\.ACTIVATION +relu", ui.screen)


async def test_enter_on_a_config_diffs_it_against_the_winner():
    async with browsing(MATMUL) as ui:
        await ui.press("3")
        await ui.press("enter")
        await ui.press("enter")
        assert re.search(r"stages=3 BM=64 BN=64 ▸ ttir ─+┬─ stages=1 BM=32 BN=32 ▸ ttir", ui.screen)


async def test_launches_hide_benchmarks_and_any_two_can_be_diffed():
    async with browsing(MATMUL) as ui:
        await ui.press("2")
        assert "3 launches and 27 benchmarks (hidden" in ui.screen
        assert "a_ptr.shape  [64, 64] ×1" in ui.screen
        await ui.press("x")
        assert "a_ptr.shape  [64, 64] ×10" in ui.screen
        await ui.press("/each launch", "enter", "j", "enter")
        await ui.press("enter", "m", "L", "G", "enter")
        assert re.search(r"launch 0 ─+┬─ launch 29", ui.screen)
        assert re.search(r"\+\d+ -\d+", ui.status)


async def test_problems_are_listed_with_file_and_line(tmp_path):
    (tmp_path / "t").write_bytes(read_bytes(BEFORE)[:-50])
    async with browsing(tmp_path / "t") as ui:
        assert "⚠ 1 problem" in ui.status
        await ui.press("6")
        assert re.search(r"t:\d+: a cut or corrupt record", ui.screen)


async def test_markup_and_escapes_are_shown_as_text(tmp_path):
    (tmp_path / "t").write_bytes(read_bytes(BEFORE).replace(b"copy_kernel", rb"[/]x[bold]\u001b[2J"))
    async with browsing(tmp_path / "t") as ui:
        await ui.press("st")
        assert ui.screen.count("[/]x[bold]␛[2J") >= 3
        assert "\x1b" not in ui.screen


async def test_a_new_user_reaches_a_pass_that_changed_something_by_the_footer_alone():
    async with browsing(VLLM, size=(80, 24)) as ui:
        assert all(hint in ui.footer for hint in ("} { changed pass", "y copy"))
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


async def test_blame_history_and_search_open_their_results():
    async with browsing(VLLM) as ui:
        await ui.press("ctrl+p", "blame a pattern", "enter", "reduce_scatter", "enter")
        await ui.press("enter")
        assert (ui.at.endswith("SequenceParallelismPass"), "reduce_scatter" in ui.cursor_line) == (True, True)
        await ui.press("]]B")
        assert re.search(
            r"before_pre_grad_graph  already here.*SequenceParallelismPass  op changed", ui.screen, re.DOTALL
        )
        await ui.press("escape", "Frms_norm_quant", "enter")
        await ui.press("G", "enter")
        assert "Lines that match" in (await ui.press("L") or ui.screen)


async def test_two_runs_open_on_an_overview():
    async with browsing(AFTER, against=BEFORE) as ui:
        assert re.search(r"rmsnorm_kernel .* parts at python\n.*python  \+2 -1\n.*ttir", ui.screen)
        assert "math.rsqrt 0 → 1" in ui.screen
        await ui.press("enter")
        assert "old: ttir" in ui.screen
        await ui.until("≈│")
        await ui.press("]a")
        assert re.search(r"─ ttir ─+┬─ ttgir", ui.screen)
        await ui.press("t")
        assert re.search(r"compile.*→", ui.screen, re.DOTALL)


async def test_two_ranks_are_compared_from_the_palette():
    async with browsing(DATA / "triton/two_ranks") as ui:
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
        await ui.pilot.click("#tree", offset=(8, 6))
        await ui.settle()
        assert ui.at.endswith("/llir")
        before = ui.cursor_line
        await ui.pilot.click("#viewer", offset=(120, 20))
        await ui.settle()
        assert (ui.cursor_line != before, "o other side" in ui.footer) == (True, True)


async def test_help_lists_the_keys_and_a_key_that_cannot_act_says_why():
    async with browsing(BEFORE) as ui:
        await ui.press(">")
        assert "no other config" in ui.message
        await ui.press("?")
        assert re.search(r"y +copy hunk", ui.screen)


@pytest.mark.parametrize("start,key", [("g", "space"), ("G", "b")])
async def test_paging_passes_over_no_wrapped_line(tmp_path, start, key):
    def text(word):
        return "".join(f"<{n}> {word} {'long ' * (n % 40)}\n" for n in range(60))

    async with two_texts(tmp_path, text("old"), text("new")) as ui:
        await ui.pilot.resize_terminal(80, 24)
        await ui.press(start)
        seen = set()
        for _ in range(25):
            seen.update(re.findall(r"<\d+> (?:old|new)", ui.screen))
            await ui.press(key)
        assert len(seen) == 120


async def test_a_crashed_pass_is_named_and_its_input_shown():
    async with browsing(next((DATA / "mlir").glob("pass_crashed*"))) as ui:
        assert "the input of ConvertTritonGPUToLLVM" in ui.screen
        assert "tt.func" in ui.screen


async def test_the_tree_follows_the_pin_and_an_unrelated_jump_clears_it():
    async with browsing(MATMUL) as ui:
        await ui.press("m>")
        await ui.until(re.search(r"\+\d+ -\d+", ui.status)[0] + "│")
        await ui.press("1")
        await ui.press("G", "enter")
        assert ("pinned" in ui.status, ui.at.startswith("fused_op_kernel")) == (False, True)


async def test_a_profile_opens_on_its_table_and_the_names_stay_in_view():
    async with browsing(DEMO / "profiles", size=(80, 24)) as ui:
        assert "GPUs were busy for 83% to 84%" in ui.screen.split("\n")[2]
        titles, first = (row.rstrip() for row in ui.screen.split("\n")[4:6])
        assert (titles[-1], first.endswith("…")) == ("›", False)
        name = first.split()[0]
        await ui.press("l" * 30)
        assert (ui.screen.split("\n")[5].split()[0], "launches" in ui.screen) == (name, False)
        await ui.press("o")
        assert ui.screen.split("\n")[5].split()[0] != name
    async with browsing(next((DATA / "profiles").glob("*cpu_train*"))) as ui:
        assert ui.app.browser.panes.tabs.view.name == "ops"


async def test_a_nested_pass_has_its_own_note_and_not_its_hosts():
    async with browsing(DEMO / "mlir/gram_sm80.log.gz") as ui:
        assert ui.at == "gram/inline/canonicalize"
        assert "run by the inliner" in ui.screen
        assert "runs others" not in ui.screen


async def test_questions_count_the_steps_that_they_could_not_compare():
    async with browsing(DATA / "mlir/opt14_changed_diff.log.gz") as ui:
        await ui.press("}")
        assert "steps could not be compared" in ui.screen
        await ui.press("falloca", "enter")
        assert re.search(r"None of the steps that were compared.*leave\W+out\W+=diff", ui.screen, re.DOTALL)


async def test_the_overview_counts_the_steps_that_it_could_not_compare():
    log = DEMO / "mlir/gram_sm80.log.gz"
    async with browsing(log, against=log) as ui:
        assert "1 step could not be compared" in ui.screen

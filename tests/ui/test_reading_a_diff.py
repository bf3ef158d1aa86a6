"""Folds, search, values, paging and copying, within one step."""

import os
import re
import stat
import tempfile

import pytest

from tests.helpers import DEMO, read_bytes
from tests.ui.driver import browsing
from tests.ui.samples import AFTER, ATTENTION, BEFORE, MATMUL, PAIRS, numbered, two_texts


@pytest.fixture(autouse=True)
def private_temporary_folder(tmp_path, monkeypatch):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))


async def test_a_narrow_terminal_is_unified_and_still_complete():
    async with browsing(MATMUL, size=(80, 24)) as ui:
        assert "ttir → ttgir" in ui.screen
        assert "matmul_kernel" in ui.screen
        assert ui.footer.endswith("? menu  q quit")


async def test_linked_columns_light_and_level_the_source_line():
    async with browsing(ATTENTION, at="49b85173/ttir") as ui:
        await ui.press("/math.exp", "enter")
        (level,) = [row for row in ui.screen.split("\n") if "math.exp" in row and "││" in row]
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
        await ui.press("..", "^")
        assert "%exp.6 = " in ui.cursor_line
        await ui.press("c")
        assert "%exp.6)" in ui.cursor_line
        await ui.press("ctrl+o", "ctrl+o", "s")
        assert "subtract(" in ui.cursor_line
        assert all(text in ui.screen for text in ("old op_name", "new op_name", "pair_model.py:"))
        await ui.press("d")
        assert re.search(r"┌─ %exp\.4 = .*├─ %exp\.6 = .*◆ (ROOT )?%sub", ui.screen, re.DOTALL)


async def test_an_alias_shows_its_definition_and_types_can_be_folded():
    async with browsing(MATMUL, at="15b3be54/ttgir") as ui:
        await ui.press("/%a_42 = ", "enter", "escape")
        assert "load" in ui.cursor_line
        assert re.search(r"#blocked\d* = #ttg.blocked<.*hunk \d/4", ui.screen)
        await ui.press("Z")
        assert re.search(r"types folded.*hunk \d/5", ui.screen, re.DOTALL)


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


async def test_markup_and_escapes_are_shown_as_text(tmp_path):
    (tmp_path / "t").write_bytes(read_bytes(BEFORE).replace(b"copy_kernel", rb"[/]x[bold]\u001b[2J"))
    async with browsing(tmp_path / "t") as ui:
        await ui.press("st")
        assert ui.screen.count("[/]x[bold]␛[2J") >= 3
        assert "\x1b" not in ui.screen

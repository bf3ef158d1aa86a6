"""The tabs at the bottom, and where their rows lead."""

import re
import threading

from irlens_tui.ui.browser import Browser
from irlens_tui.workspace.run import Run
from tests.helpers import DATA, DEMO, read_bytes
from tests.ui.driver import browsing
from tests.ui.samples import BEFORE, MATMUL


async def test_the_kernel_table_sorts_filters_and_leads_to_the_kernel():
    async with browsing(MATMUL) as ui:
        await ui.press("t")
        await ui.press(".......", "enter")
        assert ("shared▾" in ui.screen, ui.at) == (True, "matmul_kernel/0847e00b/ttgir")
        await ui.press("escape", "/relu", "enter")
        await ui.press("enter", "5")
        assert ui.at.startswith("fused_op_kernel/9bca494f")
        assert re.search(r"config\.ACTIVATION +relu", ui.screen)


async def test_enter_on_a_config_diffs_it_against_the_winner():
    async with browsing(MATMUL) as ui:
        await ui.press("3")
        await ui.press("enter")
        await ui.press("enter")
        assert re.search(r"stages=3 BM=64 BN=64 ▸ ttir ─+┬─ stages=1 BM=32 BN=32 ▸ ttir", ui.screen)


async def test_launches_hide_benchmarks_and_any_two_are_compared_in_a_table():
    async with browsing(MATMUL) as ui:
        await ui.press("2")
        assert "3 launches and 27 benchmarks (hidden" in ui.screen
        assert "a_ptr.shape  [64, 64] ×1" in ui.screen
        await ui.press("x")
        assert "a_ptr.shape  [64, 64] ×10" in ui.screen
        await ui.press("/each launch", "enter", "enter")
        await ui.press("enter")
        assert "launch 0 of matmul_kernel" in ui.screen
        assert re.search(r"field +launch 0 +launch \d", ui.screen)
        assert re.search(r"grid +\[\d\] +\[\d\]", ui.screen)
        assert "{" not in ui.app.browser.panes.inspector.as_text()
        await ui.press("G", "enter")
        assert ui.at.endswith("launch_0")


async def test_problems_are_listed_with_file_and_line(tmp_path):
    (tmp_path / "t").write_bytes(read_bytes(BEFORE)[:-50])
    async with browsing(tmp_path / "t") as ui:
        assert "⚠ 1 problem" in ui.status
        await ui.press("6")
        assert re.search(r"t:\d+: a cut or corrupt record", ui.screen)


async def test_a_profiles_kernel_names_stay_in_view():
    async with browsing(DEMO / "profiles", size=(80, 24)) as ui:
        await ui.press("1")
        assert "The time of 2 GPUs: 82% compute" in ui.screen.split("\n")[2]
        titles, first = (row.strip("│ ") for row in ui.screen.split("\n")[3:5])
        assert (titles[-1], first.endswith("…")) == ("›", False)
        name = first.split()[0]
        await ui.press("l" * 30)
        assert (ui.screen.split("\n")[4].split()[1], "launches" in ui.screen) == (name, False)
        await ui.press("o")
        assert ui.screen.split("\n")[4].split()[1] != name
    async with browsing(next((DATA / "profiles").glob("*cpu_train*"))) as ui:
        assert ui.app.browser.panes.tabs.tab.name == "ops"


async def test_a_table_says_that_it_is_partial_and_the_tab_chosen_meanwhile_stays(monkeypatch):
    ended = threading.Event()
    is_reading = Run.is_reading
    at_rest = Browser.is_at_rest
    monkeypatch.setattr(Run, "is_reading", lambda run: is_reading(run) or not ended.is_set())
    monkeypatch.setattr(Browser, "is_at_rest", property(lambda browser: not browser.session.tasks.running()))
    # This profile has no GPU steps, so the browser waits for the end before it chooses a tab.
    async with browsing(next((DATA / "profiles").glob("*cpu_train*"))) as ui:
        await ui.press("1")
        await ui.until("still being read")
        monkeypatch.setattr(Browser, "is_at_rest", at_rest)
        ended.set()
        ui.app.workspace.tree.notify()
        await ui.until("No kernels")
        assert "still being read" not in ui.screen
        assert ui.app.browser.panes.tabs.tab.name == "kernels"

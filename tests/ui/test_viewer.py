"""Where the viewer opens, what it keeps in sight, and the ways out of it."""

import re

import pytest

from irlens_tui.model.problem import TraceError
from irlens_tui.terminal.editor import editor_command
from tests.helpers import DEMO, cli
from tests.ui.driver import browsing

MATMUL, VLLM = DEMO / "triton/matmul_fused.ndjson.gz", DEMO / "torch/vllm_passes.log.gz"


async def test_it_opens_past_the_aliases_and_n_walks_short_hunks():
    async with browsing(MATMUL, size=(120, 35)) as ui:
        assert not re.match(r"\s*(#|module|tt.func)", ui.cursor_line)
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
        assert ("translated to other ops" in ui.status, "linked by source location" in ui.screen) == (
            True,
            True,
        )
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
        assert re.search(r"\nTriton 3\.9\.0, .*BM=32", ui.clipboard)


def test_the_editor_gets_the_path_as_one_argument(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "-c $(x); y.py").touch()
    command = editor_command("-c $(x); y.py", 7, {"EDITOR": "emacs -nw"})
    assert command == ["emacs", "-nw", "+7", str(tmp_path / "-c $(x); y.py")]
    with pytest.raises(TraceError, match="does not exist on this machine"):
        editor_command("elsewhere.py", 7, {})

"""The job is run again while the browser is open."""

import asyncio
import gc
import json
import re
import shutil
import weakref

from tests.helpers import DATA, read_bytes
from tests.storage.test_prefixes import pass_log, prefixed, saved
from tests.ui.driver import browsing

BEFORE, AFTER = (read_bytes(DATA / f"triton/norm_{name}.ndjson.gz") for name in ("before", "after"))
HLO = "HloModule m\n\nENTRY e {{\n  ROOT c = f32[] constant({})\n}}\n"


def dump(folder, first, second):
    folder.mkdir()
    (folder / "module_0000.m.before_optimizations.txt").write_text(HLO.format(first))
    (folder / "module_0000.m.cpu_after_optimizations.txt").write_text(HLO.format(second))


async def test_a_rewritten_log_is_announced_and_one_key_reloads_it_in_place(tmp_path):
    (trace := tmp_path / "t").write_bytes(BEFORE)
    async with browsing(trace, at="copy_kernel") as ui:
        await ui.press("]", "jjj", "r")
        place = (ui.at, ui.cursor_line)
        trace.write_bytes(AFTER)
        await ui.until("rewritten: ctrl+r reloads")
        await ui.press("ctrl+r")
        await ui.until("Reloaded")
        assert (ui.at, "raw" in ui.status, "rewritten" in ui.status) == (place[0], True, False)
        assert ui.cursor_line.partition(" loc")[0] == place[1].partition(" loc")[0]


async def test_an_edited_kernel_is_found_again_under_its_new_hash(tmp_path):
    (trace := tmp_path / "t").write_bytes(BEFORE)
    async with browsing(trace, at="rmsnorm_kernel") as ui:
        await ui.press("]")
        old = ui.at
        trace.write_bytes(AFTER)
        await ui.press("ctrl+r")
        await ui.until("Reloaded")
        assert (ui.at != old, ui.at.split("/")[::2]) == (True, ["rmsnorm_kernel", "llir"])


async def test_reloading_an_emptied_file_says_why_and_stays(tmp_path):
    (trace := tmp_path / "t").write_bytes(BEFORE)
    async with browsing(trace) as ui:
        trace.write_bytes(b"")
        await ui.press("ctrl+r")
        assert ("is empty" in ui.message, ui.app.is_running) == (True, True)


async def test_following_reloads_a_refilled_folder_unasked(tmp_path):
    dump(tmp_path / "dump", 1, 2)
    async with browsing(tmp_path / "dump", follow=True) as ui:
        await ui.until("constant(2)")
        shutil.rmtree(tmp_path / "dump")
        dump(tmp_path / "dump", 1, 345)
        await ui.until("constant(345)")
        assert not ui.app.workspace.health().damaged


async def test_following_keeps_the_place_when_a_second_rank_begins(tmp_path):
    path = saved(tmp_path, prefixed(pass_log("addi", "muli"), "0: "))
    async with browsing(path, follow=True) as ui:
        await ui.until("muli")
        with path.open("a") as file:
            file.writelines(prefixed(pass_log("subi", "subi"), "1: "))
        await ui.until("rank 1")
        assert ui.at == "rank_0/f/p1"
        assert "▾ rank 0" in ui.screen


async def test_two_runs_notice_a_rewrite_of_either(tmp_path):
    for name in ("old", "new"):
        (tmp_path / name).write_text(HLO.format(name.count("o")))
    async with browsing(tmp_path / "new", against=tmp_path / "old") as ui:
        (tmp_path / "old").write_text(HLO.format(77))
        await ui.until("ctrl+r reloads")
        await ui.press("ctrl+r")
        await ui.until("constant(77)")


async def test_a_profile_that_was_seen_half_written_and_then_renamed_counts_once(tmp_path):
    event = {"ph": "X", "cat": "cpu_op", "name": "aten::mm", "pid": 1, "tid": 1, "dur": 5}
    data = json.dumps({"traceEvents": [event | {"ts": 10 * n} for n in range(20)]})
    (tmp_path / "part.json").write_text(data[: len(data) // 2])
    (tmp_path / "other.json.tmp").write_text(data)
    async with browsing(tmp_path, follow=True) as ui:
        await ui.until("aten::mm")
        (tmp_path / "part.json").write_text(data)
        await ui.until("aten::mm      20")
        (tmp_path / "part.json").rename(tmp_path / "whole.json")
        (tmp_path / "other.json.tmp").rename(tmp_path / "other.json")
        await ui.until("other.json")
        counts = re.findall(r"aten::mm +(\w+\.json) +(\d+)", ui.screen)
        assert sorted(counts) == [("other.json", "20"), ("whole.json", "20")]
        assert "problem" not in ui.status


async def test_a_reload_frees_the_old_reading():
    async with browsing(DATA / "xla/sharded.tar.xz") as ui:
        old = weakref.ref(ui.app.workspace)
        copies = [archive.copy for archive in old()._inputs._archives.values()]
        await ui.press("ctrl+r")
        await ui.until("Reloaded")
        assert [copy.size() for copy in copies] == [0]
        for _ in range(100):  # The old scan's thread takes a moment to end.
            gc.collect()
            if old() is None:
                break
            await asyncio.sleep(0.2)
        assert old() is None

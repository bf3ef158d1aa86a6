"""The dump grows while the browser is open."""

import asyncio
import shutil

from tests.helpers import DATA, unpack
from tests.ui.driver import browsing


async def test_a_step_that_gains_a_parent_stays_on_screen(tmp_path):
    source = unpack(DATA / "xla" / "loop_jax0.4.30.tar.xz", tmp_path / "whole") / "loop_jax0.4.30"
    files = sorted(source.glob("module_0000.*"))
    first = [file for file in files if ".0009." in file.name or ".0008." in file.name]
    (tmp_path / "dump").mkdir()
    for file in first:
        shutil.copy(file, tmp_path / "dump")
    async with browsing(tmp_path / "dump", follow=True, at="0009.algsimp") as ui:
        await ui.until("following")
        await ui.press("jjj")
        earlier_id = ui.at
        line = ui.cursor_line
        for file in set(files) - set(first):
            shutil.copy(file, tmp_path / "dump")
        for _ in range(200):
            await ui.settle()
            if ui.at != earlier_id:
                break
            await asyncio.sleep(0.05)
        await ui.settle()
        assert ui.at.count("/") > earlier_id.count("/")
        assert ui.at.endswith("/0009.algsimp")
        assert ui.cursor_line == line


async def test_the_tree_shows_the_passes_of_every_write_to_a_log(tmp_path):
    log = tmp_path / "log"
    dumps = [f"// -----// IR Dump After Pass{n} (pass-{n}) //----- //\nmodule {{\n}}\n\n" for n in range(6)]
    log.write_text("".join(dumps[:2]))
    async with browsing(log, follow=True) as ui:
        await ui.until("Pass1")
        await ui.press("j")  # Once the user has moved, only the tree asks for the steps.
        for number in range(2, 6):
            with log.open("a") as out:
                out.write(dumps[number])
            await ui.until(f"Pass{number}")
        assert all(f"Pass{number}" in ui.screen for number in range(6))

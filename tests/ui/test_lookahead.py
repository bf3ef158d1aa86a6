"""The next step is prepared while the user reads."""

import asyncio
import gc
import weakref

import pytest

from irlens_tui.ui.session import session
from tests.helpers import DATA, unpack
from tests.ui.driver import browsing


async def reading(ui):
    await asyncio.sleep(0.2)
    await ui.settle()


@pytest.mark.parametrize("key", ["}", "]", "["])
async def test_a_repeated_key_loads_nothing_and_shows_the_same(key, tmp_path, monkeypatch):
    dump = unpack(DATA / "xla/block_train_changed_passes.tar.xz", tmp_path)
    async with browsing(dump, at="dynamic-dimension-simplifier") as ui:
        await ui.press(key)
        await reading(ui)
        with monkeypatch.context() as patched:
            patched.setattr(session, "load_step", None)
            await ui.press(key)
        prepared = ui.app.browser.session.step
        await ui.press("r", "r")
        loaded = ui.app.browser.session.step
        assert loaded is not prepared
        assert (loaded.entry, loaded.verdict) == (prepared.entry, prepared.verdict)


async def test_a_step_that_was_left_is_freed(tmp_path):
    dump = unpack(DATA / "xla/block_train_changed_passes.tar.xz", tmp_path)
    async with browsing(dump, at="0006.call-inliner") as ui:
        full_diff = weakref.ref(ui.app.browser.session.viewer.sheet)
        await ui.press("}")
        await reading(ui)
        assert ui.app.browser.session.viewer.by_rewrite
        gc.collect()
        assert full_diff() is None

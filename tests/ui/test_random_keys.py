"""Whatever is pressed, on any family and at any size, the browser neither crashes nor hangs."""

import tempfile
from random import Random

import pytest

from irlens_tui.ui.kit.canvas import CANNOT_DRAW
from tests.helpers import DATA, DEMO
from tests.ui.driver import browsing

LEAVING = {"q", "ctrl+c", "ctrl+z", "ctrl+r", "E", "R"}
"""These end the browser, replace it, or start another program."""
FAVOURED = [*"]]}}jjjk", *["enter"] * 10, *["escape"] * 6, *["tab"] * 3]
TYPED = ["a", "[(", "add", "(", "previous re", "x.py:1"]
INPUTS = {family.name: ([family], None) for family in DEMO.iterdir()} | {
    "awkward": ([DATA / "triton/awkward.ndjson.gz", DATA / "triton/two_ranks"], None),
    "two runs": ([DATA / "triton/norm_after.ndjson.gz", DEMO / "xla"], DATA / "triton/norm_before.ndjson.gz"),
    "two files": ([DATA / "ir/slicepad.hlo.gz"], DATA / "ir/ppermute.hlo.gz"),
}
SIZES = [(200, 50), (80, 24), (40, 10)]


def random_keys(ui, random):
    """Choose one of the keys that the browser has now. A prompt gets a text and Enter."""
    if ui.app.browser.footer.prompt:
        return [random.choice(TYPED), "enter"]
    actions = (action for group in ui.app.browser.keys.groups() for action in group.actions)
    keys = [key for action in actions for key in action.keys.split() if key not in LEAVING]
    return [random.choice(FAVOURED if random.random() < 0.4 else keys)]


async def press_at_random(paths, against, seed, rounds):
    random = Random(seed)
    async with browsing(*paths, against=against, size=SIZES[seed % len(SIZES)], python="no-python") as ui:
        ui.app.exit = ui.app.suspend_job = ui.app.run_in_terminal = lambda *arguments: (
            None
        )  # A menu has these.
        for turn in range(1, rounds + 1):
            for _ in range(4):  # These are typed ahead, without waiting for the screen.
                ui.send(*random_keys(ui, random))
            await ui.settle()
            assert CANNOT_DRAW not in ui.screen, ui.screen
            if not turn % (rounds // len(SIZES)):
                await ui.pilot.resize_terminal(*SIZES[(seed + turn * len(SIZES) // rounds) % len(SIZES)])
        assert ui.app.is_running
        del ui.app.exit


@pytest.mark.parametrize("name", sorted(INPUTS))
async def test_random_keys(name, tmp_path, monkeypatch):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    await press_at_random(*INPUTS[name], seed=len(name), rounds=36)

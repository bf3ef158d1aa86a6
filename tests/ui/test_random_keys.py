"""Whatever is pressed, on any family and at any size, the browser neither crashes nor hangs."""

import tempfile
from random import Random

import pytest

from tests.helpers import DATA, DEMO
from tests.ui.driver import browsing

KEYS = [
    *"]]]]}}}[{><nnNjjjjkkhlgGbuwzZvo.,cemrdstTxSBLaOiyYMWPDDpp123456?",
    *["enter"] * 6,
    *["escape"] * 4,
    *["tab"] * 4,
    *("shift+tab", "space", "ctrl+d", "ctrl+u", "ctrl+o"),
]
PROMPTS = [
    ("/", "a", "enter"),
    ("/", "[(", "enter"),
    ("f", "add", "enter"),
    ("F", "mul", "enter"),
    ("F", "(", "enter"),
    ("ctrl+p", "previous re", "enter"),
]
INPUTS = {family.name: ([family], None) for family in DEMO.iterdir()} | {
    "awkward": ([DATA / "triton/awkward.ndjson.gz", DATA / "triton/two_ranks"], None),
    "two runs": ([DATA / "triton/norm_after.ndjson.gz", DEMO / "xla"], DATA / "triton/norm_before.ndjson.gz"),
    "two files": ([DATA / "ir/slicepad.hlo.gz"], DATA / "ir/ppermute.hlo.gz"),
}
SIZES = [(200, 50), (80, 24), (40, 10)]


async def press_at_random(paths, against, seed, rounds):
    random = Random(seed)
    async with browsing(*paths, against=against, size=SIZES[seed % len(SIZES)]) as ui:
        for turn in range(1, rounds + 1):
            keys = [
                key
                for _ in range(4)
                for key in (random.choice(PROMPTS) if random.random() < 0.05 else [random.choice(KEYS)])
            ]
            await ui.press(*keys)
            assert "This cannot be" not in ui.screen, ui.screen
            if not turn % (rounds // len(SIZES)):
                await ui.pilot.resize_terminal(*SIZES[(seed + turn * len(SIZES) // rounds) % len(SIZES)])
        assert ui.app.is_running


@pytest.mark.parametrize("name", sorted(INPUTS))
async def test_random_keys(name, tmp_path, monkeypatch):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    await press_at_random(*INPUTS[name], seed=len(name), rounds=36)

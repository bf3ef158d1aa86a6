"""A model in the browser: its outline, the module at the cursor, and what a pass missed."""

from tests.helpers import DATA
from tests.ui.driver import browsing

BLOCKS = DATA / "torch" / "swiglu_blocks.log.gz"


async def test_the_outline_opens_folded_and_leads_to_a_line():
    async with browsing(BLOCKS, at="dynamo_output_graph") as ui:
        await ui.until("layers ×3 ")
        assert "(also 1-2)" not in ui.screen
        await ui.press("t", "enter")
        assert "(also 1-2)" in ui.screen
        await ui.press("jj", "enter")
        assert "layers_modules_0_modules_gate" in ui.cursor_line


async def test_enter_on_a_missed_place_goes_there():
    async with browsing(DATA / "torch" / "add_norm_missed.log.xz", at="AddRmsNormFusionPass") as ui:
        await ui.until("missed in layers.9, line 391: `add` has another user, `amax`")
        assert "in layers 0-11" in ui.screen
        await ui.press("j", "enter")
        assert "mul_39" in ui.cursor_line
        assert "in layers.9" in ui.screen
        await ui.press("enter")
        await ui.until("arg50_1 is layers.9.gain2")


async def test_the_inspector_says_why_a_gather_is_there():
    async with browsing(DATA / "xla" / "scan_gather.tar.xz", at="0008.spmd-partitioning") as ui:
        await ui.press("/", "channel_id", "enter")
        await ui.press("enter")
        await ui.until("it gathers squeeze.2, sharded {devices=[4,1]<=[4]}, for a dot")


async def test_the_outline_of_a_compile_leads_to_its_final_graph():
    async with browsing(BLOCKS, at="dynamo_output_graph") as ui:
        await ui.until("layers ×3 ")
        await ui.press("O")
        await ui.until("Go to the final graph, ")
        await ui.press("t", "enter")
        await ui.until("layers ×3 ")
        assert "Go to the final graph" not in ui.screen

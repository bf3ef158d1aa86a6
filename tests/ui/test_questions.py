"""Blame, history and search, and what they say of the steps that were not compared."""

import re

from tests.helpers import DATA, DEMO
from tests.ui.driver import browsing
from tests.ui.samples import VLLM


async def test_blame_history_and_search_open_their_results():
    async with browsing(VLLM) as ui:
        await ui.press("ctrl+p", "blame a pattern", "enter", "reduce_scatter", "enter")
        await ui.press("enter")
        assert (ui.at.endswith("SequenceParallelismPass"), "reduce_scatter" in ui.cursor_line) == (True, True)
        await ui.press("]]B")
        assert re.search(
            r"History.*aot_inference_graph  .*SequenceParallelismPass  op changed", ui.screen, re.DOTALL
        )
        await ui.press("escape", "Frms_norm_quant", "enter")
        await ui.press("G", "enter")
        assert "Lines that match" in (await ui.press("L") or ui.screen)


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

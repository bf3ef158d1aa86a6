"""Two runs show a difference while they are still being read."""

import threading

import pytest

from irlens_tui.ui.browser import Browser
from irlens_tui.workspace import two_runs
from irlens_tui.workspace.run import Run
from tests.helpers import DATA
from tests.ui.driver import browsing
from tests.ui.samples import AFTER, BEFORE


@pytest.fixture
def slow_end(monkeypatch):
    """Make both runs seem to have more to read, until the event is set."""
    ended = threading.Event()
    read_batch = Run.read_batch
    monkeypatch.setattr(two_runs, "FIRST_PAIRING_SECONDS", 0)
    monkeypatch.setattr(Run, "read_batch", lambda run: read_batch(run) or not ended.wait(0.005))
    yield ended
    ended.set()


def tree_of(workspace):
    return [(entry.id, entry.node.marks, workspace.pair(entry).names) for entry in workspace.tree.walk()]


def both(old, new):
    return two_runs.TwoRuns(two_runs.Side(Run([str(old)])), two_runs.Side(Run([str(new)])))


@pytest.mark.parametrize("old", [BEFORE, DATA / "torch/train_llama.log.gz"])
def test_nothing_is_one_sided_early_and_the_tree_ends_as_it_would_have(old, slow_end):
    workspace = both(old, AFTER)
    news = threading.Semaphore(0)
    workspace.subscribe(news.release)
    workspace.start()
    while old == BEFORE and workspace.is_empty():
        assert news.acquire(timeout=20)
    assert all(all(names) for _, _, names in tree_of(workspace))
    slow_end.set()
    while workspace.is_reading():
        assert news.acquire(timeout=20)
    assert tree_of(workspace) == tree_of(both(old, AFTER).read())
    workspace.close()


async def test_the_browser_opens_on_the_difference_and_stays_there(slow_end, monkeypatch):
    at_rest = Browser.is_at_rest
    monkeypatch.setattr(
        Browser, "is_at_rest", property(lambda b: b.session.step and b.session.step.sheet.hunks)
    )
    async with browsing(AFTER, against=BEFORE) as ui:
        place = ui.at
        assert ui.app.workspace.is_reading()
        monkeypatch.setattr(Browser, "is_at_rest", at_rest)
        slow_end.set()
        await ui.settle()
        assert (ui.at, ui.app.workspace.is_reading()) == (place, False)
        assert "vs other run" in ui.screen

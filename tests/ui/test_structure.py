"""What lets the product grow: views and sections plug in, and a bug is survived."""

import os
import re
import stat
import sys
import tempfile
from types import SimpleNamespace
from typing import NamedTuple

import pytest

from irlens_tui.model import failure
from irlens_tui.model.node import Node
from irlens_tui.readers.base import OneShotScan, Reader
from irlens_tui.report.page import text_line
from irlens_tui.report.table import Table, column, fields_of
from irlens_tui.views import kernels
from irlens_tui.views.inspector import registry as inspector_registry
from irlens_tui.views.inspector.topic import Answer, Topic
from irlens_tui.views.registry import TABS, Tab
from irlens_tui.views.view import View
from irlens_tui.workspace import inputs
from irlens_tui.workspace.pairs import Pair
from tests.helpers import DEMO, cli, records
from tests.ui.driver import browsing

MATMUL = DEMO / "triton/matmul_fused.ndjson.gz"


class Fan(NamedTuple):
    name: str
    rpm: int


class FanReader(Reader):
    def claims(self, source, window):
        return window.startswith(b"fans")

    def scans(self, sources):
        yield OneShotScan(lambda: [[Node("rack", None, "rack"), Fan("front", 4200)]], sources)


def fan_table(workspace, request):
    columns = [column("fan", "name", numeric=False), column("rpm", "rpm")]
    return Table(columns, workspace.facts.of(Fan), "No fans.", fields_of("name", "rpm"))


@pytest.fixture
def register(monkeypatch):
    known = list(TABS)
    # The command reads the registry when it is imported.
    monkeypatch.delitem(sys.modules, "irlens_tui.cli.commands.stats", raising=False)

    def add_first(name, view):
        monkeypatch.setitem(sys.modules, f"irlens_tui.views.{name}", SimpleNamespace(VIEW=view))
        TABS.insert(0, Tab(name, name, lambda facts: False))

    yield add_first
    TABS[:] = known
    sys.modules.pop("irlens_tui.cli.commands.stats", None)


@pytest.fixture
def bugs(tmp_path, monkeypatch):
    """Collect the bugs that a test plants. Any other test fails if it meets a bug."""
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    return failure.bugs


async def test_a_new_record_and_its_view_need_only_their_registry_lines(tmp_path, monkeypatch, register):
    monkeypatch.setattr(inputs, "all_readers", lambda: [FanReader()])
    register("fans", View(fan_table))
    (tmp_path / "log").write_text("fans\n")
    assert records("stats", tmp_path / "log", "--table", "fans") == [{"name": "front", "rpm": 4200}]
    async with browsing(tmp_path / "log") as ui:
        await ui.press("1")
        assert re.search(r" Fans .*\n│ fan +rpm.*\n│ front +4200", ui.screen)


async def test_a_failing_view_runs_once_and_names_its_traceback(register, bugs):
    calls = []

    def broken(workspace, request):
        calls.append(request)
        raise KeyError("planted")

    register("broken", View(broken))
    async with browsing(MATMUL) as ui:
        await ui.press("1")
        await ui.press("]", "j")
        assert (len(calls), ui.at) == (1, "matmul_kernel/fb1ccc4e/llir")
        assert "this is a bug in irlens-tui" in ui.screen
        path = re.search(r"\S+irlens-bug-\w+\.txt", ui.screen)[0]
    with open(path) as file:
        assert "in broken" in file.read()
    assert stat.S_IMODE(os.stat(path).st_mode) == 0o600
    bugs.clear()


async def test_a_step_that_cannot_be_counted_is_tried_once(monkeypatch, bugs):
    texts = Pair.texts
    calls = []

    def broken(pair):
        if pair.entry.id.endswith("15b3be54/ptx"):
            calls.append(pair)
            raise IndexError
        return texts(pair)

    monkeypatch.setattr(Pair, "texts", broken)
    async with browsing(MATMUL, at="15b3be54/ttgir") as ui:
        await ui.press("jj")
        assert (len(calls), "⚠ 1 problem" in ui.status) == (1, True)
    bugs.clear()


def test_a_bug_in_a_command_exits_2(monkeypatch, bugs):
    monkeypatch.setattr(kernels, "kernel_rows", lambda workspace: 1 / 0)
    result = cli("stats", MATMUL)
    assert (result.code, "this is a bug in irlens-tui (ZeroDivisionError" in result.err) == (2, True)
    bugs.clear()


async def test_a_new_section_of_the_inspector_needs_only_its_registry_line(monkeypatch):
    described = []
    opened = []

    def rows():
        opened.append(True)
        return [text_line("It is in the parser's way")]

    def describe(line):
        described.append(line.op.name)
        return Answer([(f"about {line.op.name}", "")], rows)

    monkeypatch.setattr(
        inspector_registry, "LINE_TOPICS", [*inspector_registry.LINE_TOPICS, Topic("Fans", describe)]
    )
    async with browsing(MATMUL) as ui:
        await ui.press("jj", "/tt.dot", "enter")
        assert described == []
        await ui.press("enter")
        assert re.search(r"▸ Fans +about tt.dot", ui.screen)
        assert opened == []
        await ui.press("G", "enter")
        assert "It is in the parser's way" in ui.screen
        assert described == ["tt.dot"]


async def test_entries_on_screen_outlive_a_search_of_the_whole_trace():
    async with browsing(MATMUL) as ui:
        session = ui.app.browser.session
        tree = session.workspace.tree
        search = tree.walk(release=True)
        step = next(entry for entry in search if entry.id.startswith("fused") and entry.label == "ttgir")
        session.show(step)
        await ui.settle()
        list(search)
        assert tree.get(step.node.key) is step
        await ui.press("]")
        assert ui.at == step.id.replace("ttgir", "llir")

"""Blame names the pass that did it, or every pass that may have, and counts what it could not compare."""

import re

import pytest

from irlens_tui.analysis.lineage.history import history
from irlens_tui.analysis.unknowns import Unknowns
from irlens_tui.workspace.ids import find
from tests.helpers import DATA, cli, opened, records, unpack

LOGS = DATA / "mlir"
UNROLLED = r"mul nsw i32 .*, 7"
HOISTED = "mul nsw i32 %2, %2"


def events(workspace, entry, pattern):
    """Return the history of each matching line."""
    document = workspace.pair(entry).compare().new
    lines = [n for n, own in enumerate(document.statements) if re.search(pattern, own.text)]
    return [history(workspace, entry, document, line, Unknowns()) for line in lines]


@pytest.mark.parametrize("log", ["opt21_both", "opt21_function_scope", "opt17_after"])
def test_an_unrolled_loop_is_blamed_on_the_unroller(log):
    assert records("blame", LOGS / f"{log}.log.gz", "--find", UNROLLED)[0]["name"] == "LoopFullUnrollPass"


def test_both_passes_are_named_where_the_unroller_printed_nothing():
    row = records("blame", LOGS / "opt21_changed.log.gz", "--find", UNROLLED)[0]
    assert (row["name"], "no IR after LoopFullUnrollPass" in row["note"]) == ("GVNPass", True)


def test_a_pass_that_the_log_calls_unchanged_is_the_same():
    rows = records("ls", LOGS / "opt21_changed.log.gz", "--changes")
    assert {row["status"] for row in rows if row["name"] == "CoroEarlyPass"} == {"same"}


def test_a_hoist_is_listed_only_on_request():
    command = ("blame", LOGS / "opt21_function_scope.log.gz", "--find", HOISTED)
    assert [(row["name"], "moved" in row) for row in records(*command)] == [("InlinerPass", False)]
    moves = [(row["name"], len(row["moved"])) for row in records(*command, "--moves")]
    assert moves == [("InlinerPass", 0), ("LICMPass", 1)]


def test_blame_does_not_deny_what_it_did_not_compare():
    result = cli("blame", LOGS / "opt14_changed_diff.log.gz", "--find", "alloca")
    assert re.search(r"\d+ steps could not be compared.*leave out =diff", result.err)
    assert "no step adds" not in result.err


def test_blame_says_plainly_none_when_it_compared_all():
    result = cli("blame", LOGS / "plain_both.log", "--find", "absent")
    assert result.err == "irlens-tui: no step adds or removes a line that matches 'absent'\n"


def test_history_goes_from_a_module_pass_into_the_passes_on_each_function():
    workspace = opened(LOGS / "functions_first_both.log")
    found = events(workspace, find(workspace, "symbol-dce"), "constant")
    assert [own[-1].entry.id for own in found] == ["module/canonicalize@first", "module/canonicalize@second"]


def test_history_goes_past_loop_passes_to_the_first_step():
    workspace = opened(LOGS / "opt21_function_scope.log.gz")
    (found,) = events(workspace, find(workspace, "ConstantMergePass"), HOISTED)
    assert found[0].change == "present after this step, which could not be compared"
    assert (found[-1].entry.node.name, found[-1].change) == ("LICMPass", "moved")


def test_history_follows_an_op_into_a_fusion(tmp_path):
    workspace = opened(unpack(DATA / "xla" / "tanh_layers.tar.xz", tmp_path))
    found = events(workspace, find(workspace, "after_optimizations"), r" tanh\(")
    assert {own[0].entry.node.name for own in found} == {"before_optimizations"}
    assert len({own[0].line for own in found}) == 4  # The layers share their metadata, and are kept apart.
    assert all(own[-1].change.startswith("taken into ") for own in found)

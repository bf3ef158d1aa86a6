"""Every log of the corpus against its right answers."""

import pytest

from tests.helpers import CORPUS, expected, needs_corpus, opened

pytestmark = needs_corpus
FILES = expected("mlir").get("files", {})


def having(field):
    return [name for name in FILES if field in FILES[name]]


def read(name):
    workspace = opened(CORPUS / "mlir" / name)
    assert not workspace.facts.problems
    return workspace


def compared(workspace, steps):
    comparisons = [workspace.pair(step).compare() for step in steps]
    assert not any(comparison.damaged or comparison.warnings for comparison in comparisons)
    return comparisons


@pytest.mark.parametrize("name", having("compilations"))
def test_triton_logs(name):
    workspace = read(name)
    compilations = workspace.tree.root.children[:-1]
    for entry, right in zip(compilations, FILES[name]["compilations"], strict=True):
        steps = list(workspace.tree.steps(entry))
        statuses = [comparison.status for comparison in compared(workspace, steps)]
        assert entry.node.name == right["kernel"]
        assert [step.node.details()["pass"] for step in steps] == right["passes"]
        inputs = [workspace.pair(step).old_text or entry.children[0].node.text for step in steps]
        assert [text().content.count("\n") for text in inputs] == right["ir_lines"]
        assert [n for n, status in enumerate(statuses) if status in ("changed", "cosmetic")] == right[
            "changed"
        ]
        assert {n for n, status in enumerate(statuses) if status == "changed"} <= set(
            right["changed_without_locations"]
        )
        assert [n for n, status in enumerate(statuses) if status == "unknown"] == [right["result_unknown"]]


@pytest.mark.parametrize("name", having("dumps"))
def test_logs_of_other_tools(name):
    workspace = read(name)
    steps = list(workspace.tree.steps())
    results = [dump for dump in FILES[name]["dumps"] if dump["when"] == "after"]
    for step, comparison, right in zip(steps, compared(workspace, steps), results, strict=True):
        status = {None: "unknown", False: "same", True: "changed"}[
            right["differs_from_previous_dump_of_same_op"]
        ]
        assert (step.node.details()["pass"], comparison.status) == (right["name"], status)
        assert step.node.text().content.count("\n") == right["ir_lines"]


@pytest.mark.parametrize("name", having("by_scope"))
def test_llvm_logs(name):
    workspace = read(name)
    steps = list(workspace.tree.steps())
    statuses = [comparison.status for comparison in compared(workspace, steps)]
    assert [step.node.name for step in steps] == FILES[name]["passes"]
    assert (statuses[0], statuses.count("unknown"), statuses.count("lowered")) == ("unknown", 1, 1)

"""The framework, with a finder of the test's own."""

import pytest

from irlens_tui.analysis.findings.changes import finding_changes
from irlens_tui.analysis.findings.finding import Evidence, Finder, Finding
from irlens_tui.analysis.findings.search import FINDERS, Findings, findings_in
from irlens_tui.analysis.unknowns import Unknown
from irlens_tui.model.problem import TraceError
from irlens_tui.views.findings import VIEW
from irlens_tui.views.view import Request
from irlens_tui.workspace.ids import find
from tests.helpers import DATA, DEMO, cli, opened

MATMUL = DEMO / "triton" / "matmul_fused.ndjson.gz"


@pytest.fixture
def only_finder():
    known = list(FINDERS)

    def install(examine):
        FINDERS[:] = [Finder(lambda facts: True, examine)]

    yield install
    FINDERS[:] = known


def every_kernel(workspace, root):
    for key, kernel in workspace.facts.kernels.items():
        evidence = (Evidence((key, "ttgir"), 5),)
        yield Finding(workspace.tree.get(key), kernel.name, "odd", "It is odd.", "a.py", 3, evidence=evidence)
    yield Unknown(None, "even", "Nothing was recorded.")


def test_a_finder_fills_the_table_and_says_what_it_could_not_check(only_finder):
    only_finder(every_kernel)
    result = cli("stats", MATMUL, "--table", "findings", "--json")
    fields = ["id", "name", "rule", "file", "line", "cause", "message", "estimated", "severity"]
    assert list(result.records[0]) == fields
    assert "even: unknown. Nothing was recorded." in result.err


def test_findings_below_an_entry_are_worked_out_once(only_finder):
    calls = []
    only_finder(lambda workspace, root: calls.append(root) or every_kernel(workspace, root))
    workspace = opened(MATMUL)
    everything = findings_in(workspace).findings
    kernel = everything[0].entry
    assert findings_in(workspace, kernel).findings == everything[:1]
    assert findings_in(workspace, find(workspace, f"{kernel.id}/ptx")).findings == []
    assert len(calls) == 1


def test_equal_findings_are_grouped_and_lead_to_their_evidence(only_finder):
    only_finder(every_kernel)
    workspace = opened(MATMUL)
    groups = [section for section in VIEW.sections(workspace, Request()) if section.children]
    assert len(groups) == len({kernel.name for kernel in workspace.facts.kernels.values()})
    target = groups[0].target.find()
    assert (target.entry.node.name, target.line) == ("ttgir", 5)


def test_a_finder_that_meets_damage_says_unknown(only_finder):
    def examine(workspace, root):
        raise TraceError("the file is cut")

    only_finder(examine)
    assert "unknown. the file is cut" in cli("stats", MATMUL, "--table", "findings").err


def test_two_runs_pair_their_findings(only_finder):
    only_finder(every_kernel)
    old, new = (DATA / "triton" / f"norm_{run}.ndjson.gz" for run in ("before", "after"))
    rows = cli("stats", new, "--against", old, "--table", "findings", "--json").records
    assert "paired" in {row["status"] for row in rows}


def test_a_moved_finding_is_not_new_and_an_unchecked_one_has_not_vanished():
    def finding(rule, line):
        return Finding(None, "k", rule, f"a.py:{line}", "a.py", line)

    old = Findings([finding("moved", 3), finding("fixed", 4), finding("spills", None)], [])
    new = Findings([finding("moved", 5), finding("fresh", 6)], [Unknown(None, "spills", "No SASS.")])
    statuses = {change.row.rule: change.status for change in finding_changes(old, new)}
    assert statuses == {"moved": "paired", "fresh": "added", "fixed": "removed", "spills": "unknown"}

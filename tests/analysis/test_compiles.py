import pytest

from irlens_tui.analysis.findings.search import findings_in
from irlens_tui.views import compiles
from irlens_tui.views.view import Request
from irlens_tui.workspace.ids import find
from tests.helpers import DATA, cli, opened, records, unpack

TRACE = DATA / "torch" / "breaks.log.gz"
LOG = DATA / "torch" / "logs_breaks.log.gz"


def rows_of(*arguments):
    return {row["id"]: row for row in records("stats", *arguments, "--table", "compiles")}


def test_a_row():
    assert rows_of(TRACE)["6_1"] == {
        "id": "6_1",
        "function": "by_name",
        "file": "/home/user/project/breaks.py",
        "line": 14,
        "total_us": 47328,
        "cache": None,
        "recompile_reason": "6/0: name == 'a'",
        "graph_break": None,
        "failed": False,
        "same_code_as": None,
    }


@pytest.mark.parametrize("path", [TRACE, LOG])
def test_a_print_three_calls_deep_is_one_break_and_the_limit_is_found(path):
    findings = records("stats", path, "--table", "findings")
    findings = [row for row in findings if row["rule"] != "compile-failed"]
    assert [(row["rule"], row["name"] if row["line"] == 14 else "", row["line"]) for row in findings] == [
        ("recompile-limit", "by_name", 14),
        ("graph-break", "", 5),
        ("graph-break", "", 20),
        ("graph-break", "", 24),
    ]
    rows = rows_of(path)
    assert len({rows[name]["graph_break"] for name in ("0_0", "1_0", "2_0")}) == 1


def test_only_what_stopped_the_job_failed():
    assert [row["function"] for row in rows_of(TRACE).values() if row["failed"]] == ["strict", "doomed"]
    workspace = opened(TRACE)
    assert find(workspace, "7_0").node.marks == ("graph break", "ran eagerly")
    assert find(workspace, "6_3").node.marks == ("recompile", "recompile limit", "ran eagerly")
    assert not find(workspace, "7_0").node.has_failure


@pytest.mark.parametrize("path", [TRACE, LOG])
def test_the_page_groups_equal_reasons_under_the_users_line(path):
    page = list(compiles.VIEW.sections(opened(path), Request()))
    lines = ["".join(text for text, _ in section.parts) for section in page]
    assert "3 recompiles, 3 graph breaks" in lines[0]
    assert " ".join(lines[1].split()).startswith("recompile breaks.py:15 name == 'a', until it hit")
    assert len(page[1].children[0].children) == 3
    assert lines[2].startswith("graph break  breaks.py:5  Failed to trace builtin operator")
    assert 'print("inner")' in page[2].target.find().entry.node.text().content


def test_what_a_log_does_not_hold_is_unknown():
    result = cli("stats", LOG, "--table", "compiles", "--json")
    assert {(row["total_us"], row["failed"]) for row in result.records} == {(None, None)}
    assert "TORCH_TRACE" in result.err
    assert (
        "graph_breaks in TORCH_LOGS"
        in cli("stats", DATA / "torch" / "logs_ranks_part.log.gz", "--table", "findings").err
    )


def test_a_tlparse_folder(tmp_path):
    row = rows_of(unpack(DATA / "torch" / "tlparse_mlp.tar.xz", tmp_path))["0_0"]
    assert (row["function"], row["total_us"], row["cache"], row["failed"]) == (
        "forward",
        16640381,
        "miss",
        False,
    )
    assert row["graph_break"].startswith("mlp.py:16: Data-dependent branching")


def test_two_runs():
    cold, warm = (DATA / "torch" / f"logs_train_{name}.log.gz" for name in ("cold", "warm"))
    row = rows_of(warm, "--against", cold)["0_0"]
    assert (row["status"], row["old_cache"], row["new_cache"], row["delta_total_us"]) == (
        "paired",
        None,
        "hit",
        None,
    )
    assert {row["delta_total_us"] for row in rows_of(TRACE, "--against", TRACE).values()} == {0}


def test_each_rank_has_its_own_findings():
    ranks = DATA / "torch" / "logs_ranks.log.gz"
    findings = records("stats", ranks, "--table", "findings", "--at", "rank_1")
    assert [(row["id"], row["rule"]) for row in findings] == [
        ("rank_1/0_0", "graph-break"),
        ("rank_1/0_1", "recompile"),
        ("rank_1/1_1", "recompile"),
    ]
    assert "mark_dynamic" in findings[1]["message"]


def test_a_failed_compile_is_an_error_though_the_job_ran_on():
    (finding,) = findings_in(opened(DATA / "torch/backend_failed.log.gz")).findings
    assert (finding.rule, finding.name, finding.severity) == ("compile-failed", "scale", "error")


def test_a_graph_break_passes_on_torchs_hint():
    (finding,) = records("stats", DATA / "torch/break_with_hint.log.gz", "--table", "findings")
    assert "capture_dynamic_output_shape_ops = True" in finding["message"]

"""A question about a kernel works on one of its files alone, and says what it could not check."""

from tests.helpers import DATA, cli, opened, records, text_at

PLANTED = DATA / "triton" / "planted.ndjson.gz"


def saved_stage(tmp_path, rule, stage):
    finding = next(row for row in records("stats", PLANTED, "--table", "findings") if row["rule"] == rule)
    path = tmp_path / f"kernel.{stage}"
    path.write_text(text_at(opened(PLANTED), f"{finding['id']}/{stage}").content)
    return path, finding


def test_a_lone_ttgir_has_the_findings_that_need_no_machine_code(tmp_path):
    path, in_trace = saved_stage(tmp_path, "no-tensor-cores", "ttgir")
    result = cli("stats", path, "--table", "findings", "--json")
    assert [row["message"] for row in result.records] == [in_trace["message"]]
    assert "No ptx was recorded" in result.err


def test_a_lone_ptx_has_its_cost_by_line(tmp_path):
    path, finding = saved_stage(tmp_path, "fp64", "ptx")
    in_trace = records("stats", PLANTED, "--table", "lines", "--at", finding["id"])
    expected = [(row["line"], row["instructions"]) for row in in_trace if row["stage"] == "ptx"]
    assert [
        (row["line"], row["instructions"]) for row in records("stats", path, "--table", "lines")
    ] == expected

import re

import pytest

from irlens_tui.analysis.navigation import opening_entry
from irlens_tui.model.wording import rank_list
from irlens_tui.views import ranks
from irlens_tui.views.registry import tab_named
from irlens_tui.views.view import Request
from irlens_tui.workspace.run import Run
from tests.helpers import CORPUS, DATA, cli, needs_corpus, opened, records, unpack
from tests.readers.torch_samples import graph, record

SCHEDULE = re.compile(r'[^\n]*"inductor_collective_schedule"[^\n]*\n(?:\t[^\n]*\n)*')


def differences(*arguments):
    return [
        (r["aspect"], r["compile"], r["groups"]) for r in records("stats", *arguments, "--table", "ranks")
    ]


@pytest.fixture
def job(tmp_path):
    return unpack(DATA / "torch" / "ranks_part.tar.xz", tmp_path / "job")


def log_of(folder, rank):
    return next(folder.glob(f"*_rank_{rank}_*"))


def test_the_first_collective_that_differs(job):
    row = records("stats", job, "--table", "ranks")[0]
    assert row == {
        "aspect": "collectives",
        "compile": "0/0",
        "groups": [[0, 2], [1]],
        "detail": "entry 5 is missing on ranks 0, 2, but all_reduce_ on rank 1",
    }
    assert [(r["rule"], r["id"]) for r in records("stats", job, "--table", "findings")] == [
        ("ranks-part", "rank_1/0_0")
    ]


def test_enter_leads_to_the_odd_call(job):
    table = ranks.VIEW.table(opened(job), Request())
    target = table.target(table.rows[0]).find()
    assert target.entry.id == "rank_1/0_0/inductor_output_code"
    assert "all_reduce_.default(buf5, 'max'" in target.entry.node.text().content.split("\n")[target.line]


def test_torch_logs_show_it_in_their_code():
    assert differences(DATA / "torch" / "logs_ranks_part.log.gz") == [("collectives", "0/0", [[0, 2], [1]])]


def test_an_extra_compile_is_reported_once(tmp_path):
    assert differences(unpack(DATA / "torch" / "ranks.tar.xz", tmp_path)) == [("compiles", "0/1", [[0], [1]])]


def test_a_schedule_that_a_cache_hit_left_out_is_unknown(job):
    log_of(job, 1).unlink()
    log = log_of(job, 2)
    log.write_text(
        SCHEDULE.sub("", log.read_text()).replace(
            '{"name": "fx_graph_cache_miss"', '{"name": "fx_graph_cache_hit"'
        )
    )
    result = cli("stats", job, "--table", "ranks", "--json")
    assert [row["aspect"] for row in result.records] == ["cache"]
    assert "collectives: unknown" in result.err
    assert "TORCHINDUCTOR_FORCE_DISABLE_CACHES=1" in result.err


def test_a_rank_with_an_empty_log_parts(job):
    log_of(job, 1).write_text("")
    assert differences(job) == [("compiles", "0/0", [[0, 2], [1]])]


def test_two_runs_in_one_folder_are_not_compared(job):
    log = log_of(job, 1)
    log.with_name("dedicated_log_torch_trace_rank_0_again.log").write_text(log.read_text())
    assert "what rank 0 did: unknown" in cli("stats", job, "--table", "ranks").err


def test_equal_ranks_say_what_was_compared_and_one_rank_is_unknown(job):
    log_of(job, 1).unlink()
    assert (
        "No difference between ranks 0, 2 in what was compared" in cli("stats", job, "--table", "ranks").out
    )
    log_of(job, 2).unlink()
    assert "cannot be compared" in cli("stats", job, "--table", "ranks").out
    assert not tab_named("ranks").has_rows(opened(job).facts)


def test_the_tab_reads_the_ranks_that_wait_and_the_overview_does_not(job):
    for rank in range(3, 12):
        (job / f"dedicated_log_torch_trace_rank_{rank}_x.log").write_text(log_of(job, 0).read_text())
    workspace = Run([str(job)])
    workspace.loader.discover()
    while workspace.is_reading():
        workspace.loader.step()
    assert tab_named("ranks").has_rows(workspace.facts)
    assert "11 ranks not read yet" in next(ranks.VIEW.headline(workspace, workspace.tree.root)).parts[0][0]
    assert ranks.VIEW.table(workspace, Request()).rows[0].groups == [[0, *range(2, 12)], [1]]


def test_ranks_that_are_still_being_read_do_not_seem_to_part(job):
    log_of(job, 1).unlink()
    workspace = Run([str(job)])
    workspace.loader.discover()
    workspace.request_rank(workspace.tree.root.children[0].node.key, wait=True)
    assert ranks.VIEW.table(workspace, Request()).empty.startswith("No difference between ranks 0, 2")


def test_a_parting_that_one_run_could_not_see_is_unknown(job):
    rows = records("stats", job, "--against", DATA / "torch" / "logs_ranks_part.log.gz", "--table", "ranks")
    assert {row["aspect"]: row["status"] for row in rows} == {"collectives": "paired", "tensors": "unknown"}


def test_rank_lists():
    assert (rank_list([3]), rank_list([0, 2, 3, 4, 9])) == ("rank 3", "ranks 0, 2-4, 9")


@needs_corpus
def test_the_public_jobs():
    public = CORPUS / "torch" / "public"
    (row,) = records("stats", public / "multi_rank_schedule", "--table", "ranks")
    assert (row["compile"], row["groups"]) == ("0/0", [[0, 2], [1]])
    assert row["detail"].startswith("entry 4 is reduce_scatter_tensor on ranks 0, 2")
    rows = records("stats", public / "multi_rank_runtime", "--table", "ranks")
    assert [(r["aspect"], r["compile"]) for r in rows] == [
        ("compiles", "0/2"),
        ("compiles", "0/3"),
        ("tensors", "0/1"),
    ]
    assert "op1_op2_op4" in rows[2]["detail"]


def test_choosing_the_first_screen_reads_no_further_rank(tmp_path):
    for rank in range(12):
        log = tmp_path / f"dedicated_log_torch_trace_rank_{rank}_x.log"
        log.write_text(record("dynamo_output_graph", graph("sin")))
    run = Run([str(tmp_path)])
    run.loader.discover()
    assert opening_entry(run) is None
    while run.read_batch():
        pass
    assert opening_entry(run).id == "rank_0/0_0/dynamo_output_graph"
    assert run.unread_ranks() == 11


def test_a_log_that_ends_before_its_schedule_differs_in_no_collective(job):
    log_of(job, 1).unlink()
    text = log_of(job, 2).read_text()
    log_of(job, 2).write_text(SCHEDULE.sub("", text))
    result = cli("stats", job, "--table", "ranks", "--json")
    assert "collectives" not in [row["aspect"] for row in result.records]
    assert "lacks its schedule" in result.err

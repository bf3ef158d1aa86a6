"""Whatever is wrong with one run is still wrong when it is compared."""

import re
import shutil

import pytest

from irlens_tui.model.problem import Problem
from irlens_tui.workspace.run import Run
from irlens_tui.workspace.two_runs import Side, TwoRuns
from tests.helpers import DATA, cli, read_bytes, unpack

TRACE = DATA / "triton/norm_before.ndjson.gz"
HLO = "HloModule m\n\nENTRY e {\n  ROOT p = f32[] parameter(0)\n}\n"


@pytest.fixture
def written_twice(tmp_path):
    """Make a dump whose step 1 two runs wrote, which shows only once its module is opened."""
    (tmp_path / "new").mkdir()
    for step in ("before_optimizations", "0001.p.after_a.before_b", "0001.p.after_c.before_d"):
        (tmp_path / "new" / f"module_0001.m.{step}.txt").write_text(HLO)
    return shutil.copytree(tmp_path / "new", tmp_path / "old"), tmp_path / "new"


def test_damage_that_is_found_late_fails_the_comparison(written_twice):
    alone = cli("diff", written_twice[1], "--stat")
    both = cli("diff", *written_twice, "--stat")
    assert (alone.code, both.code) == (2, 2)
    assert set(alone.err.splitlines()) <= set(both.err.splitlines())


def test_a_refused_file_fails_the_table_of_two_runs(tmp_path):
    (tmp_path / "blob").write_bytes(b"\0\1\2" * 99)
    result = cli("stats", TRACE, tmp_path / "blob", "--against", TRACE)
    assert (result.code, "blob: is a binary file" in result.err) == (2, True)


def test_the_runs_are_asked_each_time_and_a_shared_problem_counts_once():
    old = Run([str(TRACE)])
    new = Run([str(TRACE)])
    runs = TwoRuns(Side(old), Side(new)).read()
    for run in (old, new):
        run.tree.merge([Problem("t", "found late")])
    assert runs.health() == ([Problem("t", "found late")], 1, True, False)


@pytest.mark.parametrize(
    ("old", "new", "code"), [("a", "a", 0), ("a", "b", 2), ("a", None, 2), ("\0a", "\0b", 0)]
)
def test_text_files_that_two_folders_leave_out_must_be_equal(tmp_path, old, new, code):
    for side, content in (("old", old), ("new", new)):
        (tmp_path / side / "sub").mkdir(parents=True)
        (tmp_path / side / "golden.hlo").write_text(HLO)
        if content:
            (tmp_path / side / "sub/notes.py").write_text(f"{content} = 1\n")
    result = cli("diff", tmp_path / "old", tmp_path / "new")
    assert (result.code, "was not compared" in result.err) == (code, bool(code))


def diff_of_logs(folder, old, new):
    (folder / "old.log").write_bytes(old)
    (folder / "new.log").write_bytes(new)
    return cli("diff", folder / "old.log", folder / "new.log", "--json")


@pytest.mark.parametrize(
    "sample,last_words",
    [
        ("torch/breaks.log.gz", b'\t"name": "d'),
        ("torch/logs_mlp.log.gz", b"\nV1225 15"),
        ("mlir/nested_after.log", b"IR Dump Af"),
        ("mlir/nested_both.log", b"= affine_ma"),
        ("mlir/opt14_before.log.gz", b"\ndefine i"),
    ],
)
def test_what_a_cut_log_lacks_is_unknown(tmp_path, sample, last_words):
    whole = read_bytes(DATA / sample)
    cut = whole[: whole.index(last_words, len(whole) // 3) + len(last_words)]
    result = diff_of_logs(tmp_path, whole, cut)
    assert result.code == 2
    assert "removed" not in {row["status"] for row in result.records}
    assert diff_of_logs(tmp_path, whole, whole.rstrip(b"\n")).code == 0


def test_a_trace_that_ends_between_the_lines_of_a_timing_event_is_damaged(tmp_path):
    whole = read_bytes(DATA / "torch/breaks.log.gz")
    result = diff_of_logs(tmp_path, whole, whole[: whole.rindex(b'\t"ph": ')])
    assert result.code == 2
    assert "ends inside a timing event" in result.err


@pytest.mark.parametrize("sample", ["nested_both.log", "nested_before.log", "pass_failed.log"])
def test_a_change_that_only_the_input_of_a_pass_shows(tmp_path, sample):
    log = read_bytes(DATA / "mlir" / sample)
    result = diff_of_logs(tmp_path, log, re.sub(rb"= (arith|math)\.", rb"= \1.x", log, count=1))
    assert result.code == 1
    (changed,) = [row for row in result.records if row["status"] == "changed"]
    assert changed["new"].endswith(" (input)")


def test_the_wrapper_of_a_vllm_dump_is_compared_and_its_uuids_are_not(tmp_path):
    old, new = (unpack(DATA / "torch/vllm_debug_dump.tar.xz", tmp_path / name) for name in ("old", "new"))
    for file in list(new.rglob("*.py")):
        file.rename(file.with_name(re.sub(r"_[0-9a-f]{12}\.", "_0123456789ab.", file.name)))
    assert cli("diff", old, new).code == 0
    wrapper = next(new.rglob("*.kernel_0.py"))
    wrapper.write_text(wrapper.read_text().replace("args.clear()", "args.reverse()"))
    changed = [row["new"] for row in cli("diff", old, new, "--json").records if row["status"] != "same"]
    assert [name.rpartition("/")[2] for name in changed] == ["kernel_0"]


def test_an_input_that_one_log_only_approximates_is_no_change():
    after, both = (DATA / f"mlir/opt22_unnamed_{name}.log.gz" for name in ("after", "both"))
    assert cli("diff", after, both).code == 0


def test_the_graphs_of_a_dump_part_and_end_in_the_order_of_their_stages(tmp_path):
    for run, op in (("old", "sin"), ("new", "cos")):
        (tmp_path / run).mkdir()
        graph = f"class G(nn.Module):\n    def forward(self, x):\n        y = x.{op}()\n        return y\n"
        for stage in ("AFTER_POST_GRAD", "BEFORE_PRE_GRAD", "tensorify_python_scalars"):
            (tmp_path / run / f"__compiled_fn_1.{stage}.0.py").write_text(graph)
    summary = cli("diff", tmp_path / "old", tmp_path / "new", "--summary").out
    assert "first in artifacts ▸ BEFORE_PRE_GRAD.0" in summary
    assert "the final code differs: artifacts ▸ AFTER_POST_GRAD.0" in summary

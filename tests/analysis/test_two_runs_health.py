"""Whatever is wrong with one run is still wrong when it is compared."""

import shutil

import pytest

from irlens_tui.model.problem import Problem
from irlens_tui.workspace.run import Run
from irlens_tui.workspace.two_runs import Side, TwoRuns
from tests.helpers import DATA, cli

TRACE = DATA / "triton/norm_before.ndjson.gz"
HLO = "HloModule m\n\nENTRY e {\n  ROOT p = f32[] parameter(0)\n}\n"


@pytest.fixture
def written_twice(tmp_path):
    """Two runs wrote step 1 of this dump, which shows only once its module is opened."""
    (tmp_path / "new").mkdir()
    for step in ("before_optimizations", "0001.p.after_a.before_b", "0001.p.after_c.before_d"):
        (tmp_path / "new" / f"module_0001.m.{step}.txt").write_text(HLO)
    return shutil.copytree(tmp_path / "new", tmp_path / "old"), tmp_path / "new"


def test_damage_that_is_found_late_fails_the_comparison(written_twice):
    alone, both = cli("diff", written_twice[1], "--stat"), cli("diff", *written_twice, "--stat")
    assert (alone.code, both.code) == (2, 2)
    assert set(alone.err.splitlines()) <= set(both.err.splitlines())


def test_a_refused_file_fails_the_table_of_two_runs(tmp_path):
    (tmp_path / "blob").write_bytes(b"\0\1\2" * 99)
    result = cli("stats", TRACE, tmp_path / "blob", "--against", TRACE)
    assert (result.code, "blob: is a binary file" in result.err) == (2, True)


def test_the_runs_are_asked_each_time_and_a_shared_problem_counts_once():
    old, new = Run([str(TRACE)]), Run([str(TRACE)])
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

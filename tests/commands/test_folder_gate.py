"""Folders of loose IR files: what is a pipeline, and what a comparison must not pass over."""

import pytest

from tests.helpers import cli, records


def write(path, op):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(f"func.func @f(%a: f32) -> f32 {{\n  %0 = math.{op} %a : f32\n  return %0 : f32\n}}\n")


@pytest.mark.parametrize("hidden", ["sub/.k.mlir", ".golden/k.mlir"])
@pytest.mark.parametrize(("op", "code"), [("exp", 0), ("log", 2)])
def test_a_hidden_file_that_differs_fails_the_comparison(tmp_path, hidden, op, code):
    for side, own in (("old", "exp"), ("new", op)):
        write(tmp_path / side / "a.mlir", "exp")
        write(tmp_path / side / hidden, own)
    assert cli("diff", tmp_path / "old", tmp_path / "new").code == code


@pytest.mark.parametrize(("numbers", "is_pipeline"), [((8, 9, 10), True), ((16, 32, 64), False)])
def test_a_number_may_follow_the_name_of_the_pass(tmp_path, numbers, is_pipeline):
    for name, number, op in zip(("input", "licm", "cse"), numbers, ("exp", "exp", "log"), strict=True):
        write(tmp_path / f"{name}.{number}.mlir", op)
    blamed = [row["name"] for row in records("blame", tmp_path, "--find", "math.log")]
    assert blamed == (["cse"] if is_pipeline else [])


def test_blame_denies_nothing_about_files_in_no_order(tmp_path):
    write(tmp_path / "input.mlir", "exp")
    write(tmp_path / "cse.mlir", "log")
    assert cli("blame", tmp_path, "--find", "math.log").err.startswith(
        "irlens-tui: Nothing could be compared"
    )
